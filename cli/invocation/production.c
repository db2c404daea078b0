#include "invocation/production.h"

#include "files/formats/packed_file.h"
#include "files/formats/tf_writer.h"
#include "pages/trigger_entries.h"
#include "util/log.h"

#include <inttypes.h>

enum { MAIN, SIDE };
enum { CONVINCING_CLUSTERS = 3 }; /* fewer may be strays */

typedef struct {
    const production *plan;
    bool checks_times; /* as seeding depends on the frame's length */
    bool is_length_set;
    bool recodes_to_flat;
    uint64_t clusters_checked, triggers_lost;
    output_series series[2];
    summary totals;
} production_run;

tpcd_file_kind format_of_output(const char *name)
{
    char room[PATH_MAX];
    return tpcd_file_kind_of_name(tpcd_unpacked_name(name, room));
}

static bool has_side_file(const production *plan)
{
    return plan->files[SIDE].pattern && plan->files[SIDE].pattern[0];
}

static bool writes(const production *plan, tpcd_data_kind kind)
{
    return plan->files[MAIN].kind == kind || (has_side_file(plan) && plan->files[SIDE].kind == kind);
}

static bool is_run(const production *plan, size_t file)
{
    return file == MAIN && plan->writes_run;
}

static content_kind content_of(const production *plan, size_t file)
{
    if (!is_run(plan, file))
        return (content_kind)plan->files[file].kind;
    return plan->files[file].kind == TPCD_DATA_CTF ? CONTENT_CTF_RUN : CONTENT_CLUSTER_RUN;
}

/* Checks the name of the main or the side file. */
static exit_status check_name(invocation *call, const production *plan, size_t file, const source *frames)
{
    const char *name = plan->files[file].pattern;
    content_kind kind = content_of(plan, file);
    exit_status status =
        check_output_name(call, name, kind, frames, source_frames(frames), !is_run(plan, file));
    tpcd_file_kind named = tpcd_file_kind_of_name(name);
    if (status != EXIT_DONE || named == TPCD_FILE_UNKNOWN || content_of_format(named) == kind ||
        (named == TPCD_FILE_TF && is_run(plan, file)))
        return status;
    if (named == TPCD_FILE_NPY || named == TPCD_FILE_CSV)
        log_warning("%s will hold O2's bytes, whatever its name; `tpcd convert` writes tables", name);
    else if (named == TPCD_FILE_ROOT && !call->outputs.is_forced)
        return COMMAND_FAIL(call, EXIT_USAGE,
                            "%s: tpcd writes no ROOT file; `tpcd compress` writes a .ctf or .tf file, which "
                            "`tpcd replay` can send to O2's CTF writer",
                            name);
    else if (!call->outputs.is_forced)
        return COMMAND_FAIL(call, EXIT_USAGE,
                            "%s would hold %s, and %s is the ending for %s; give the output another name, or "
                            "keep it with --force",
                            name, content_words(kind), tpcd_file_extension(named),
                            content_words(content_of_format(named)));
    return EXIT_DONE;
}

/* No reader takes CTFs end to end, and what `convert` writes is meant to be read again. */
static bool joins_frames_in_vain(const invocation *call, const production *plan, const source *frames)
{
    const char *name = plan->files[MAIN].pattern;
    return (plan->files[MAIN].kind == TPCD_DATA_CTF || call->setup.request.keeps_arrays) &&
           !plan->writes_run && source_frames(frames) > 1 && output_is_stream(name) &&
           strcmp(name, "/dev/null") != 0;
}

static exit_status check_usage(invocation *call, const production *plan, const source *frames)
{
    const char *name = plan->files[MAIN].pattern;
    if (plan->labels && (source_kind(frames) != TPCD_FILE_DIGITS || source_frames(frames) != 1))
        return COMMAND_FAIL(call, EXIT_USAGE, "--labels needs one input, a file of digits");
    if (joins_frames_in_vain(call, plan, frames))
        return COMMAND_FAIL(call, EXIT_USAGE,
                            "there are %zu frames, and %s can take one; choose one with --frame, or write "
                            "them all with --to tf",
                            source_frames(frames), name);
    exit_status status = refuse_idle_settings(call, steps_for(call, frames, plan->products), frames);
    if (status == EXIT_DONE)
        status = check_name(call, plan, MAIN, frames);
    if (status != EXIT_DONE || !has_side_file(plan))
        return status;
    if (output_paths_meet(plan->files[SIDE].pattern, name) && !output_is_stream(name))
        return COMMAND_FAIL(call, EXIT_USAGE, "%s is named twice; the two outputs need a file each", name);
    return check_name(call, plan, SIDE, frames);
}

/* The payload has passed its checks. */
static void count_late(production_run *self, tpcd_span clusters, uint32_t orbits)
{
    uint64_t sectors, count = tpcd_count_clusters(clusters, &sectors);
    self->clusters_checked += count;
    uint32_t end = tpcd_valid_bins(orbits) * TPCD_POSITION_SCALE;
    for (size_t i = 0; i < count; i++) {
        tpcd_cluster cluster;
        memcpy(&cluster, clusters.bytes + TPCD_COUNT_TABLE_BYTES + i * sizeof cluster, sizeof cluster);
        self->totals.late_clusters += tpcd_cluster_time(&cluster) >= end;
    }
}

/* Fails if most clusters so far lie past the length that is set. */
static bool check_times(production_run *self, const tpcd_frame *frame, const tpcd_result *result,
                        tpcd_error *error)
{
    const tpcd_spans *given = &frame->payloads[TPCD_DATA_CLUSTERS];
    for (size_t i = 0; i < given->count; i++)
        count_late(self, given->at[i], frame->identity.orbits);
    if (TPCD_HOLDS_ANY_COMPRESSED >> tpcd_frame_source(frame) & 1)
        count_late(self, tpcd_result_payload(result, TPCD_DATA_CLUSTERS), frame->identity.orbits);
    uint64_t late = self->totals.late_clusters;
    return !self->is_length_set || late < CONVINCING_CLUSTERS || 2 * late <= self->clusters_checked ||
           TPCD_FAIL(error,
                     "frame.orbits is %u, but most of the clusters lie past that; set frame.orbits to auto "
                     "or to the frames' length",
                     frame->identity.orbits);
}

static bool write_payload(production_run *self, size_t file, const processed_frame *made, tpcd_error *error)
{
    const tpcd_frame *frame = made->frame;
    const tpcd_result *result = made->result;
    const tpcd_data_kind kind = self->plan->files[file].kind;
    const tpcd_span payload = tpcd_result_payload(result, kind);
    const tpcd_sink *sink = output_series_begin_frame(&self->series[file], frame->identity.id, error);
    return sink && (is_run(self->plan, file) ? tpcd_tf_write_product(sink, &frame->identity, result, kind,
                                                                     made->is_incomplete, error)
                                             : tpcd_sink_write(sink, payload.bytes, payload.size, error));
}

/* Counts what a flat buffer with the input's arrays cannot hold, or cannot bring through O2's coder. */
static bool count_flat_losses(production_run *self, const tpcd_result *result, tpcd_error *error)
{
    tpcd_flat flat;
    if (!tpcd_flat_open_as_it_is(&flat, tpcd_result_payload(result, TPCD_DATA_COMPRESSED), UINT32_MAX, error))
        return false;
    uint64_t *large = &self->totals.compression.large_qmax;
    for (uint32_t i = 0; i < flat.header.attached; i++)
        *large += flat.attached_qmax[i] >> TPCD_COMBINED_QMAX_BITS != 0;
    for (uint32_t i = 0; i < flat.header.unattached; i++)
        *large += flat.unattached_qmax[i] >> TPCD_COMBINED_QMAX_BITS != 0;
    for (trigger_walk walk = trigger_walk_of(tpcd_result_payload(result, TPCD_DATA_TRIGGERS));
         trigger_walk_next(&walk);)
        self->triggers_lost++;
    return true;
}

static bool write_result(production_run *self, const processed_frame *made, tpcd_error *error)
{
    const tpcd_frame *frame = made->frame;
    const tpcd_result *result = made->result;
    if (self->recodes_to_flat && !count_flat_losses(self, result, error))
        return false;
    if (self->checks_times && !check_times(self, frame, result, error))
        return false;
    if (!write_payload(self, MAIN, made, error))
        return false;
    if (!has_side_file(self->plan))
        return output_series_end_frame(&self->series[MAIN], frame, error);
    /* The second file reaches the disk first, so that a full one lets neither appear. */
    return write_payload(self, SIDE, made, error) && output_file_flush(self->series[SIDE].file, error) &&
           output_series_end_frame(&self->series[MAIN], frame, error) &&
           output_series_end_frame(&self->series[SIDE], NULL, error);
}

static bool write_results(invocation *call, source *input, const tpcd_request *request, production_run *self)
{
    runner *frames = runner_start(&(runner_plan){input, call->setup.processor, request, self->plan->labels},
                                  &self->totals);
    bool done = true;
    for (processed_frame next; done && runner_next(frames, &next);)
        done = write_result(self, &next, &call->error);
    return runner_finish(&frames, done, &call->error);
}

static void say_totals(const invocation *call, const production_run *self, const source *frames)
{
    const summary *totals = &self->totals;
    text line = {0};
    text_add(&line, "%" PRIu64 " frame%s", totals->frames, plural(totals->frames));
    if (source_holds(frames) & TPCD_HOLDS_SAMPLES)
        text_add(&line, ", %" PRIu64 " pages, %" PRIu64 " digits", totals->tally.pages,
                 totals->tally.samples);
    if (totals->tally.samples_cut > 0)
        text_add(&line, " (and %" PRIu64 " past the time cut)", totals->tally.samples_cut);
    text_add(&line, ": %" PRIu64 " clusters", totals->tally.clusters);
    if (totals->tally.clusters_cut > 0)
        text_add(&line, ", after the time cut took %" PRIu64, totals->tally.clusters_cut);
    if (self->plan->describe)
        self->plan->describe(totals, &line);
    command_say(call, "%s", line.chars);
}

static void warn_of_large_qmax(uint64_t clusters)
{
    if (clusters > 0)
        log_warning("%" PRIu64 " cluster%s a qMax above %d, which O2's entropy coder would damage; a .ctf or "
                    ".tf file that tpcd writes keeps it",
                    clusters, clusters == 1 ? " has" : "s have", (1 << TPCD_COMBINED_QMAX_BITS) - 1);
}

static exit_status produce_frames(invocation *call, const production *plan, source *frames)
{
    tpcd_error *error = &call->error;
    tpcd_request request = call->setup.request;
    bool recodes_to_flat = request.keeps_arrays && plan->files[MAIN].kind == TPCD_DATA_COMPRESSED;
    request.products = plan->products | (plan->writes_run || recodes_to_flat ? TPCD_WANT_TRIGGERS : 0);
    request.per_sector = false;
    request.omits_links = !writes(plan, TPCD_DATA_LINKS);
    production_run self = {
        .plan = plan,
        .recodes_to_flat = recodes_to_flat,
        .checks_times = !request.keeps_arrays &&
                        tpcd_products_needed(plan->products) & (TPCD_WANT_STARTS | TPCD_WANT_COMPRESSED),
        .is_length_set = !settings_framing(&call->settings).orbits_are_default,
        .series = {command_series(call, plan->files[MAIN].pattern, content_of(plan, MAIN)),
                   command_series(call, plan->files[SIDE].pattern, content_of(plan, SIDE))}};
    if (self.checks_times && !(source_holds(frames) & ~(uint32_t)TPCD_HOLDS_ANY_COMPRESSED) &&
        !selection_limits(&call->selection, BY_TIME))
        request.products |= TPCD_WANT_CLUSTERS; /* they are made anyway, but would renumber start hits */

    bool done = output_series_start(&self.series[MAIN], error) &&
                (!has_side_file(plan) || output_series_start(&self.series[SIDE], error)) &&
                command_start_processor(call) && write_results(call, frames, &request, &self);
    done = output_series_finish(&self.series[SIDE], output_series_finish(&self.series[MAIN], done, error),
                                error);

    if (done && plan->files[MAIN].kind == TPCD_DATA_COMPRESSED)
        warn_of_large_qmax(self.totals.compression.large_qmax);
    exit_status status = done ? conclude(call, &self.totals, plan->strict) : EXIT_FAILED;
    if (done && self.triggers_lost > 0) {
        log_warning("%" PRIu64
                    " trigger%s left out, as a flat buffer holds none; a .ctf or .tf file keeps them",
                    self.triggers_lost, plural(self.triggers_lost));
        status = plan->strict ? EXIT_FAULTS : status;
    }
    if (done)
        say_totals(call, &self, frames);
    summary_clear(&self.totals);
    return status;
}

exit_status produce_from(invocation *call, const production *plan, source *frames)
{
    exit_status status = check_usage(call, plan, frames);
    return status == EXIT_DONE ? produce_frames(call, plan, frames) : status;
}

exit_status produce(invocation *call, const production *plan)
{
    source *frames = NULL;
    exit_status status = open_inputs(call, plan->accepted, &frames);
    if (status == EXIT_DONE)
        status = produce_from(call, plan, frames);
    source_close(&frames);
    return status;
}
