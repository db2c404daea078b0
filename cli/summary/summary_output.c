#include "summary/summary_output.h"

#include "terminal/terminal_listener.h"
#include "util/json.h"
#include "util/log.h"
#include "util/totals.h"

#include <inttypes.h>

bool summary_warn(const summary *self)
{
    return summary_tell(self, &terminal_listener);
}

static json_t *compression_to_json(const summary *self)
{
    const tpcd_compression_report *report = &self->compression;
    return json_pack("{sosososfsf}", "bytes", json_of_count(self->compressed_bytes), "tracks",
                     json_of_count(report->tracks), "attached", json_of_count(report->attached),
                     "bits_per_cluster", summary_per_cluster(self, report->entropy_bits),
                     "unattached_bits_per_cluster",
                     summary_per_cluster(self, report->unattached_entropy_bits));
}

json_t *summary_to_json(const summary *self)
{
    const tpcd_tally *tally = &self->tally;
    const struct {
        const char *name;
        uint64_t count;
    } counts[] = {
        {"frames", self->frames},
        {"frames_dropped", self->frames_dropped},
        {"records_skipped", self->records_skipped},
        {"clusters_past_frame", self->late_clusters},
        {"doubts", self->doubts},
    };
    json_t *root = json_object(), *incomplete = json_array();
    for (size_t i = 0; i < TPCD_LENGTH(counts); i++)
        json_object_set_new(root, counts[i].name, json_of_count(counts[i].count));
    for (const tpcd_tally_field *each = tpcd_tally_fields; each->member; each++)
        if (each->command_name)
            json_object_set_new(root, each->command_name, json_of_count(*tpcd_tally_count(tally, each)));
    for (size_t i = 0; i < self->incomplete_frames.count; i++)
        json_array_append_new(incomplete, json_of_count(self->incomplete_frames.at[i]));
    json_object_set_new(root, "incomplete_frames", incomplete);
    json_object_set_new(root, "faults", json_of_faults(tally->faults));
    json_object_set_new(root, "faulty_endpoints", totals_faulty_endpoints(tally));
    if (self->compressed_bytes > 0)
        json_object_set_new(root, "compression", compression_to_json(self));
    return root;
}

/* The name of the rawest kind of data in the source, as output.products spells it. */
static const char *held_name(const source *self)
{
    return tpcd_products[tpcd_lowest_bit(source_holds(self))].name;
}

json_t *source_to_json(const source *self)
{
    static const char *const evidence_names[] = {
        [TPCD_BY_DEFAULT] = "default",    [TPCD_BY_SETTING] = "setting",       [TPCD_BY_HEADER] = "header",
        [TPCD_BY_MARKS] = "trigger_bits", [TPCD_BY_SPACING] = "frame_spacing", [TPCD_BY_EXTENT] = "extent",
    };
    const source_overview found = source_get_overview(self);
    json_t *formats = json_array();
    for (uint32_t rest = found.zs_formats; rest; rest &= rest - 1)
        json_append(&formats, json_of_count(tpcd_lowest_bit(rest)));
    return json_pack("{sososssssosososssoss}", "name", json_of_text(found.name), "files",
                     json_of_count(source_files(self)), "format", tpcd_file_extension(source_kind(self)) + 1,
                     "holds", held_name(self), "zs_formats", formats, "frames", json_of_count(found.frames),
                     "orbits", json_of_count(found.length.value), "orbits_from",
                     evidence_names[found.length.evidence], "first_orbit", json_of_count(found.origin.value),
                     "first_orbit_from", evidence_names[found.origin.evidence]);
}

bool frame_writer_warn(const frame_writer *self)
{
    const tpcd_encoding_losses *lost = &self->losses;
    if (lost->rounded > 0)
        log_info("%" PRIu64 " charge%s rounded to the step of format %u, %g ADC", lost->rounded,
                 plural(lost->rounded), self->zs_format, tpcd_charge_step(self->zs_format));
    if (lost->clipped > 0)
        log_warning("%" PRIu64 " digit%s clipped to %g ADC, the most that format %u holds", lost->clipped,
                    plural(lost->clipped), tpcd_largest_charge(self->zs_format), self->zs_format);
    return lost->clipped > 0;
}

void frame_writer_report(const frame_writer *self, json_t *report)
{
    json_object_set_new(report, "digits_clipped", json_of_count(self->losses.clipped));
    json_object_set_new(report, "digits_rounded", json_of_count(self->losses.rounded));
}
