#include "inspect/inventory.h"

#include "terminal/listing.h"

#include <inttypes.h>

enum { FIRST_FRAMES = 10, FIRST_PADS = 5 };

static void print_contents(const inventory *self)
{
    const tpcd_tally *tally = &self->totals.tally;
    uint64_t bytes = 0, cells = 0;
    for (size_t i = 0; i < self->frames.count; i++)
        bytes += self->frames.at[i].bytes;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        cells += self->sectors[sector].cells;
    text kinds = {0}, size = {0}, span = {0};
    if (inventory_short_span(self))
        text_add(&span, " in the %u time bin%s that they span", inventory_short_span(self),
                 plural(inventory_short_span(self)));
    for (uint32_t rest = self->holds; rest; rest &= rest - 1) {
        text_separate(&kinds, " and ");
        text_add(&kinds, "%s", source_words(rest));
    }
    text_add_bytes(&size, (double)bytes);
    listing_print("Input", "%s: %zu frame%s, %s of %s", tpcd_file_extension(source_kind(self->files)),
                  self->frames.count, plural(self->frames.count), size.chars,
                  self->holds ? kinds.chars : "data");
    if (self->holds & TPCD_HOLDS_SAMPLES)
        listing_print("Digits", "%" PRIu64 ", an occupancy of %.3g %%%s; they give %" PRIu64 " cluster%s",
                      inventory_samples(tally),
                      100 * inventory_occupancy(self, inventory_samples(tally), cells), span.chars,
                      tally->clusters, plural(tally->clusters));
    else if (self->holds & TPCD_HOLDS_STARTS)
        listing_print("Start hits", "%" PRIu64, tally->starts);
    else
        listing_print("Clusters", "%" PRIu64, tally->clusters);
}

static void print_values(const record_spread *values, const record_kind *kind)
{
    for (uint32_t i = 0; values->count && i < kind->values; i++)
        listing_print("", "%-10s %.7g to %.7g %s, mean %.5g", kind->names[i], values->values[i].least,
                      values->values[i].most, value_units[i], spread_mean(&values->values[i]));
    text flags = {0};
    for (uint32_t flag = 0; flag < RECORD_FLAGS; flag++) {
        if (values->flagged[flag]) {
            text_separate(&flags, ", ");
            text_add(&flags, "%s %.3g %%", flag_names[flag], percent(values->flagged[flag], values->count));
        }
    }
    if (flags.length)
        listing_print("", "%-10s %s", "flags", flags.chars);
}

static void print_compression(const inventory *self)
{
    const tpcd_flat_header *header = &self->first_compressed;
    listing_print("Compressed", "%" PRIu64 " track%s with %" PRIu64 " of the clusters", self->tracks,
                  plural(self->tracks), self->attached);
    listing_print("", "%s rounding, %s differences, %s track model; field %g kG, last time bin %d",
                  header->mode & TPCD_MODE_ROUNDED ? "with" : "no",
                  header->mode & TPCD_MODE_DIFFERENCES ? "with" : "no",
                  header->mode & TPCD_MODE_TRACK_MODEL ? "with" : "no", (double)header->bz,
                  header->max_time_bin);
}

static void add_count(text *line, uint64_t count, const char *words)
{
    if (count == 0)
        return;
    text_separate(line, ", ");
    text_add(line, "%" PRIu64 " %s", count, words);
}

static void print_pages(const inventory *self)
{
    static const char *const formats[ZS_FORMATS + 1] = {"empty",       "in format 1", "in format 2",
                                                        "in format 3", "in format 4", "in format 5"};
    const tpcd_tally *tally = &self->totals.tally;
    text line = {0};
    for (uint32_t format = 1; format <= ZS_FORMATS; format++)
        add_count(&line, self->pages.of_format[format], formats[format]);
    add_count(&line, self->pages.of_format[0], formats[0]);
    add_count(&line, tally->pages_rejected, "rejected");
    add_count(&line, tally->pages_skipped, "skipped");
    listing_print("Pages", "%" PRIu64 ": %s", tally->pages, line.chars);
    for (skipped_kind kind = 0; kind < SKIPPED_KINDS; kind++)
        if (self->pages.skipped[kind])
            listing_print("", "skipped: %" PRIu64 " of %s", self->pages.skipped[kind],
                          skipped_descriptions[kind].words);
}

static void print_links(const inventory *self)
{
    const char *label = "Links";
    for (uint32_t link = 0; link < ENDPOINT_LINKS; link++) {
        bool crus[TPCD_CRUS] = {0};
        uint32_t endpoints = 0;
        for (uint32_t endpoint = 0; endpoint < TPCD_ALL_ENDPOINTS; endpoint++) {
            crus[endpoint / 2] |= self->pages.links[endpoint][link].pages > 0;
            endpoints += self->pages.links[endpoint][link].pages > 0;
        }
        if (endpoints == 0)
            continue;
        text list = {0};
        text_add_numbers(&list, crus, TPCD_CRUS);
        listing_print(label, "link %u of %u endpoint%s, of CRU %s", endpoint_links[link], endpoints,
                      plural(endpoints), list.chars);
        label = "";
    }
}

/* A line for the CRUs that lack both endpoints, and one for each single endpoint. Returns the lines. */
static uint32_t print_missing_group(const inventory *self, bool always, uint32_t lines)
{
    static const char *const which[] = {NULL, "endpoint 0", "endpoint 1", "both endpoints"};
    bool crus[TPCD_LENGTH(which)][TPCD_CRUS] = {0};
    for (uint32_t cru = 0; cru < TPCD_CRUS; cru++) {
        uint32_t lacking = 0;
        for (uint32_t endpoint = 0; endpoint < 2; endpoint++) {
            uint64_t missed = inventory_frames_missed(self, 2 * cru + endpoint);
            lacking |= (uint32_t)(missed > 0 && (missed == self->frames_of_pages) == always) << endpoint;
        }
        crus[lacking][cru] = true;
    }
    for (size_t lacking = TPCD_LENGTH(which) - 1; lacking > 0; lacking--) {
        text list = {0};
        text_add_numbers(&list, crus[lacking], TPCD_CRUS);
        if (list.length)
            listing_print(lines++ ? "" : "Missing", "%s of CRU %s%s", which[lacking], list.chars,
                          always ? "" : ", in some frames");
    }
    return lines;
}

static void print_missing(const inventory *self)
{
    if (print_missing_group(self, false, print_missing_group(self, true, 0)) == 0)
        listing_print("Missing", "no endpoint of %s",
                      self->expected_crus->count ? "input.crus" : "the sectors that have pages");
}

static void print_triggers(const trigger_counts *triggers)
{
    text types = {0};
    for (uint32_t type = 0; type < TRIGGER_TYPES; type++)
        add_count(&types, triggers->of_type[type], trigger_type_names[type]);
    if (triggers->count == 0)
        listing_print("Triggers", "none");
    else
        listing_print("Triggers", "%" PRIu64 "%s%s", triggers->count, types.length ? ": " : "", types.chars);
    for (size_t i = 0; i < TPCD_MIN(triggers->count, FIRST_TRIGGERS); i++) {
        text entry = {0};
        text_add_trigger_entry(&entry, triggers->first[i].entry);
        listing_print("", "orbit %u, %s", triggers->first[i].orbit, entry.chars);
    }
    listing_print_rest(triggers->count, FIRST_TRIGGERS, "`tpcd convert`");
}

static void print_noisy_pads(const inventory *self, uint64_t most)
{
    uint64_t count = 0;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        count += self->sectors[sector].noisy_pads;
    if (count == 0)
        listing_print("Noisy pads", "none");
    else
        listing_print("Noisy pads", "%" PRIu64, count);
    noisy_pad pad;
    for (uint32_t position = 0, printed = 0;
         printed < most && inventory_next_noisy_pad(self, &position, &pad); printed++) {
        text frames = {0};
        if (self->frames.count > 1)
            text_add(&frames, ", in %u frame%s", pad.frames, plural(pad.frames));
        listing_print("", "sector %u row %u pad %u (CRU %u FEC %u channel %u)%s", pad.sector, pad.row,
                      pad.pad, pad.cru, pad.fec, pad.channel, frames.chars);
    }
    listing_print_rest(count, most, "--all");
}

static void print_odd_pads(const odd_pad_list *pads, uint64_t most)
{
    for (size_t i = 0; i < TPCD_MIN(pads->count, most); i++) {
        const odd_pad *pad = &pads->at[i];
        listing_print("",
                      "sector %u row %u pad %u (CRU %u FEC %u channel %u): %" PRIu64
                      " clusters, its neighbours %" PRIu64,
                      pad->sector, pad->row, pad->pad, pad->cru, pad->fec, pad->channel, pad->count,
                      pad->usual);
    }
    listing_print_rest(pads->count, most, "--all");
}

static void print_dead_links(const dead_links *links)
{
    text fecs = {0};
    if (links->first_fec == links->last_fec)
        text_add(&fecs, " FEC %u", links->first_fec);
    else if (!links->is_whole_cru)
        text_add(&fecs, " FECs %u-%u", links->first_fec, links->last_fec);
    listing_print("", "sector %u CRU %u%s: all %u pads", links->cru / TPCD_REGIONS, links->cru, fecs.chars,
                  TPCD_FEC_CHANNELS * (links->last_fec - links->first_fec + 1));
}

static void print_hot_and_dead_pads(const odd_pads *odd, uint64_t most)
{
    if (odd->hot.count == 0)
        listing_print("Hot pads", "none");
    else
        listing_print("Hot pads", "%zu", odd->hot.count);
    print_odd_pads(&odd->hot, most);
    if (odd_pads_count_dead(odd) == 0)
        listing_print("Dead pads", "none found");
    else
        listing_print("Dead pads", "%" PRIu64, odd_pads_count_dead(odd));
    for (size_t i = 0; i < TPCD_MIN(odd->links.count, most); i++)
        print_dead_links(&odd->links.at[i]);
    listing_print_rest(odd->links.count, most, "--all");
    print_odd_pads(&odd->dead, most);
}

/* A column of a table, which is left out unless the input holds one of these kinds of data. */
typedef struct {
    const char *heading;
    int width;
    uint32_t kinds;
    double value;
    int decimals;
} cell;

enum {
    PAGES = TPCD_HOLDS_PAGES,
    SAMPLES = TPCD_HOLDS_SAMPLES,
    CLUSTERS = TPCD_HOLDS_ANY_SOURCE,
    STARTS = TPCD_HOLDS_STARTS,
    ANY = CLUSTERS | STARTS,
};

/* The first row of a table has its label, and brings the headings. */
static void print_row(const inventory *self, const char *label, const cell *cells, size_t count)
{
    text headings = {0}, values = {0};
    for (const cell *column = cells; column < cells + count; column++) {
        if (column->kinds == ANY || column->kinds & self->holds) {
            text_add(&headings, " %*s", column->width, column->heading);
            text_add(&values, " %*.*f", column->width, column->decimals, column->value);
        }
    }
    if (label) {
        putchar('\n');
        listing_print(label, "%s", headings.chars + 1);
    }
    listing_print("", "%s", values.chars + 1);
}

static void print_frames(const inventory *self, uint64_t most)
{
    tpcd_file_kind kind = source_kind(self->files);
    uint32_t with_headers =
        kind == TPCD_FILE_TF || kind == TPCD_FILE_CAPTURE || kind == TPCD_FILE_ROOT ? ANY : 0;
    for (size_t i = 0; i < TPCD_MIN(self->frames.count, most); i++) {
        const frame_entry *frame = &self->frames.at[i];
        const cell cells[] = {
            {"id", 6, ANY, (double)frame->identity.id, 0},
            {"run", 7, with_headers, frame->identity.run, 0},
            {"first orbit", 12, with_headers | PAGES, frame->identity.first_orbit, 0},
            {"orbits", 7, SAMPLES, frame->identity.orbits, 0},
            {"endpoints", 10, PAGES, frame->endpoints, 0},
            {"pages", 7, PAGES, (double)frame->pages, 0},
            {"digits", 10, SAMPLES, (double)frame->samples, 0},
            {"clusters", 9, CLUSTERS, (double)frame->clusters, 0},
            {"start hits", 11, STARTS, (double)frame->starts, 0},
            {"triggers", 9, self->triggers.count ? ANY : 0, (double)frame->triggers, 0},
            {"faults", 7, SAMPLES, (double)frame->faults, 0},
        };
        print_row(self, i == 0 ? "Frames" : NULL, cells, TPCD_LENGTH(cells));
    }
    listing_print_rest(self->frames.count, most, "--all");
}

static void print_sectors(const inventory *self)
{
    const char *label = "Sectors";
    for (uint32_t number = 0; number < TPCD_SECTORS; number++) {
        const sector_entry *sector = &self->sectors[number];
        sector_totals totals = inventory_sector(self, number);
        if (totals.is_empty)
            continue;
        const cell cells[] = {
            {"sector", 6, ANY, number, 0},
            {"endpoints", 10, PAGES, (double)totals.endpoints, 0},
            {"pages", 7, PAGES, (double)totals.pages, 0},
            {"digits", 10, SAMPLES, (double)totals.samples, 0},
            {"occupancy %", 12, SAMPLES, 100 * inventory_occupancy(self, totals.samples, sector->cells), 3},
            {"clusters", 9, CLUSTERS, (double)sector->clusters, 0},
            {"start hits", 11, STARTS, (double)sector->starts, 0},
            {"noisy pads", 11, SAMPLES, (double)sector->noisy_pads, 0},
            {"faults", 7, SAMPLES, (double)totals.faults, 0},
        };
        print_row(self, label, cells, TPCD_LENGTH(cells));
        label = NULL;
    }
}

static void print_link_table(const inventory *self)
{
    const char *label = "Each link";
    for (uint32_t i = 0; i < TPCD_ALL_ENDPOINTS * ENDPOINT_LINKS; i++) {
        uint32_t endpoint = i / ENDPOINT_LINKS, cru = endpoint / 2;
        const link_count *link = &self->pages.links[endpoint][i % ENDPOINT_LINKS];
        if (link->pages == 0)
            continue;
        const cell cells[] = {
            {"CRU", 6, ANY, cru, 0},
            {"endpoint", 10, ANY, endpoint % 2, 0},
            {"link", 5, ANY, endpoint_links[i % ENDPOINT_LINKS], 0},
            {"pages", 7, ANY, (double)link->pages, 0},
            {"rejected", 9, ANY, (double)link->rejected, 0},
            {"bytes", 11, ANY, (double)link->bytes, 0},
            {"digits", 10, ANY, (double)link->samples, 0},
            {"faults", 7, ANY, (double)link->faults, 0},
        };
        print_row(self, label, cells, TPCD_LENGTH(cells));
        label = NULL;
    }
}

static void print_faults(const inventory *self)
{
    const summary *totals = &self->totals;
    const char *label = "Faults";
    putchar('\n');
    for (tpcd_fault fault = 0; fault < TPCD_FAULTS; fault++) {
        if (totals->tally.faults[fault] == 0)
            continue;
        text line = {0};
        summary_describe_fault(totals, fault, &line);
        listing_print(label, "%s", line.chars);
        label = "";
    }
    const struct {
        const char *words;
        uint64_t count;
    } losses[] = {
        {"gaps in the page counters", totals->tally.page_gaps},
        {"heartbeat frames that are missing", totals->tally.heartbeats_missing},
        {"heartbeat frames without a stop bit", totals->tally.heartbeats_without_stop},
        {"records skipped", totals->records_skipped},
        {"bytes that cannot be read", totals->tally.unreadable_bytes},
        {"frames dropped", totals->frames_dropped},
        {"warnings that put the data or their frames in doubt", totals->doubts},
        {"frames that are incomplete", totals->incomplete_frames.count},
        {"clusters lost to limits.clusters_per_row", totals->tally.clusters_lost},
        {"clusters lost on tracks that the model cannot follow", totals->tally.clusters_stopped},
    };
    for (size_t i = 0; i < TPCD_LENGTH(losses); i++) {
        if (losses[i].count) {
            listing_print(label, "%s: %" PRIu64, losses[i].words, losses[i].count);
            label = "";
        }
    }
    if (totals->incomplete_frames.count > 0)
        listing_print(label, "the first incomplete frame is %" PRIu64 ": %s", totals->incomplete_frames.at[0],
                      totals->first_loss.chars);
    if (label[0])
        listing_print(label, "none");
    fault_list_print_kept(&self->faults);
}

void inventory_print(const inventory *self, bool wants_all)
{
    print_contents(self);
    print_values(&self->digits.values, &digit_records);
    print_values(&self->clusters, &cluster_records);
    if (self->holds & TPCD_HOLDS_ANY_COMPRESSED)
        print_compression(self);
    if (self->holds & TPCD_HOLDS_CTF)
        ctf_sizes_print(&self->ctf);
    if (self->holds & TPCD_HOLDS_PAGES) {
        print_pages(self);
        print_links(self);
        print_missing(self);
    }
    if (self->holds & (TPCD_HOLDS_PAGES | TPCD_HOLDS_CTF | TPCD_HOLDS_TRIGGERS))
        print_triggers(&self->triggers);
    if (self->holds & TPCD_HOLDS_SAMPLES)
        print_noisy_pads(self, wants_all ? UINT64_MAX : FIRST_PADS);
    if (self->holds & TPCD_HOLDS_ANY_SOURCE)
        print_hot_and_dead_pads(&self->odd, wants_all ? UINT64_MAX : FIRST_PADS);
    print_frames(self, wants_all ? UINT64_MAX : FIRST_FRAMES);
    print_sectors(self);
    if (wants_all)
        print_link_table(self);
    print_faults(self);
}
