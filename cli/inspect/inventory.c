#include "inspect/inventory.h"

#include <stdlib.h>

#define SHORT_SHARE 0.6 /* as in a report */

static uint32_t pads_of_region(uint32_t number)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    const tpcd_region *region = &geometry->regions[number];
    return geometry->row_first_pad[region->first_row + region->rows] -
           geometry->row_first_pad[region->first_row];
}

static void count_endpoints(inventory *self, const tpcd_tally *tally, frame_entry *entry)
{
    self->frames_of_pages++;
    for (uint32_t endpoint = 0; endpoint < TPCD_ALL_ENDPOINTS; endpoint++) {
        self->frames_with[endpoint] += tally->endpoints[endpoint].pages > 0;
        entry->endpoints += tally->endpoints[endpoint].pages > 0;
    }
    for (uint32_t cru = 0; cru < TPCD_CRUS; cru++)
        if (tally->endpoints[2 * cru].pages || tally->endpoints[2 * cru + 1].pages)
            self->sectors[cru / TPCD_REGIONS].cells +=
                (uint64_t)pads_of_region(cru % TPCD_REGIONS) * tpcd_frame_bins(entry->identity.orbits);
}

typedef struct {
    pad_sums *sums;
    const tpcd_result *result;
} summing;

static void sum_pads(void *context, uint32_t sector, uint32_t worker)
{
    (void)worker;
    const summing *work = context;
    pad_sums_add_sector(work->sums, work->result, sector);
}

/* Lists the damage that the source has met outside its frames since the last call. */
static void note_damage(inventory *self)
{
    for (const source_damage *damage; (damage = source_damage_at(self->files, self->damage_listed));
         self->damage_listed++)
        fault_list_add_damage(&self->faults, damage);
}

static void count_clusters(inventory *self, tpcd_span payload, bool are_given)
{
    for (uint32_t row = 0; row < TPCD_ALL_ROWS; row++)
        self->sectors[row / TPCD_ROWS].clusters += tpcd_load32(payload.bytes + row * sizeof(uint32_t));
    for (size_t at = TPCD_COUNT_TABLE_BYTES; are_given && at < payload.size; at += sizeof(tpcd_cluster))
        record_spread_add(&self->clusters, &cluster_records, record_of_cluster(payload.bytes + at));
}

static void count_starts(inventory *self, tpcd_span payload)
{
    for (size_t at = sizeof(uint32_t); at < payload.size; at += sizeof(tpcd_start))
        self->sectors[payload.bytes[at + offsetof(tpcd_start, sector)]].starts++;
}

/* Returns their number. */
static uint64_t count_triggers(trigger_counts *counts, tpcd_span payload)
{
    uint64_t before = counts->count;
    trigger_walk walk = trigger_walk_of(payload);
    for (uint16_t entry; (entry = trigger_walk_next(&walk)); counts->count++) {
        for (uint32_t type = 0; type < TRIGGER_TYPES; type++)
            counts->of_type[type] += trigger_entry_is_of(entry, type);
        if (counts->count < FIRST_TRIGGERS) {
            counts->first[counts->count].orbit = walk.orbit;
            counts->first[counts->count].entry = entry;
        }
    }
    return counts->count - before;
}

static void count_tracks(inventory *self, const tpcd_flat_header *header)
{
    if (!(self->holds & TPCD_HOLDS_ANY_COMPRESSED))
        self->first_compressed = *header;
    self->tracks += header->tracks;
    self->attached += header->attached;
}

uint64_t inventory_samples(const tpcd_tally *tally)
{
    return tally->samples + tally->samples_cut;
}

bool inventory_add(inventory *self, const tpcd_frame *frame, const tpcd_result *result)
{
    const tpcd_tally *tally = &result->tally;
    uint32_t holds =
        tpcd_result_payload(result, TPCD_DATA_STARTS).size ? TPCD_HOLDS_STARTS : tpcd_frame_holds(frame);
    frame_entry entry = {
        .identity = frame->identity,
        .bytes = tpcd_frame_bytes(frame) + tpcd_result_payload(result, TPCD_DATA_STARTS).size,
        .pages = tally->pages,
        .samples = inventory_samples(tally),
        .clusters = tally->clusters,
        .starts = tally->starts,
        .triggers = count_triggers(&self->triggers, tpcd_result_payload(result, TPCD_DATA_TRIGGERS)),
        .faults = tpcd_tally_all_faults(tally)};
    if (holds & TPCD_HOLDS_PAGES)
        count_endpoints(self, tally, &entry);
    if (holds & TPCD_HOLDS_ANY_COMPRESSED)
        count_tracks(self, &result->source);
    if (holds & TPCD_HOLDS_CTF)
        ctf_sizes_add(&self->ctf, frame->payloads[TPCD_DATA_CTF].at[0]);
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        if (result->surveys[sector] && holds & TPCD_HOLDS_DIGITS)
            self->sectors[sector].cells += (uint64_t)TPCD_PADS * tpcd_frame_bins(frame->identity.orbits);
    if (holds & TPCD_HOLDS_STARTS) {
        count_starts(self, tpcd_result_payload(result, TPCD_DATA_STARTS));
    } else {
        count_clusters(self, tpcd_result_payload(result, TPCD_DATA_CLUSTERS), !(holds & TPCD_HOLDS_SAMPLES));
        tpcd_pool_run(self->pool, sum_pads, &(summing){&self->pads, result}, TPCD_SECTORS);
    }
    self->holds |= holds;

    note_damage(self);
    return TPCD_APPEND(&self->frames, entry) &&
           (!(holds & TPCD_HOLDS_PAGES) ||
            page_audit(frame, tally, self->pool, &self->pages, &self->faults)) &&
           (!(holds & TPCD_HOLDS_DIGITS) || digit_audit(frame, tally, &self->digits, &self->faults));
}

bool inventory_finish(inventory *self)
{
    note_damage(self);
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        for (uint32_t pad = 0; self->pads.sectors[sector].is_surveyed && pad < TPCD_PADS; pad++)
            self->sectors[sector].noisy_pads += self->pads.sectors[sector].noisy_frames[pad] > 0;
    const pad_scope scope = selection_pad_scope(self->selection, self->expected_crus->has);
    return odd_pads_find(&self->odd, &self->pads, &scope);
}

inventory *inventory_new(const source *files, const input_selection *selection, const settings *configured,
                         fault_listing listing)
{
    inventory *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->files = files;
    self->selection = selection;
    self->expected_crus = &configured->crus;
    fault_list_init(&self->faults, files, listing);
    return self;
}

void inventory_destroy(inventory **self)
{
    if (!*self)
        return;
    free((*self)->frames.at);
    summary_clear(&(*self)->totals);
    odd_pads_clear(&(*self)->odd);
    free(*self);
    *self = NULL;
}

sector_totals inventory_sector(const inventory *self, uint32_t sector)
{
    sector_totals totals = {.samples = self->digits.of_sector[sector]};
    for (uint32_t endpoint = sector * TPCD_SECTOR_ENDPOINTS; endpoint < (sector + 1) * TPCD_SECTOR_ENDPOINTS;
         endpoint++) {
        totals.endpoints += self->frames_with[endpoint] > 0;
        for (uint32_t link = 0; link < ENDPOINT_LINKS; link++) {
            totals.pages += self->pages.links[endpoint][link].pages;
            totals.samples += self->pages.links[endpoint][link].samples;
        }
        for (tpcd_fault fault = 0; fault < TPCD_FAULTS; fault++)
            totals.faults += self->totals.tally.endpoints[endpoint].faults[fault];
    }
    const sector_entry *entry = &self->sectors[sector];
    totals.is_empty = entry->cells == 0 && entry->clusters == 0 && entry->starts == 0;
    return totals;
}

uint32_t inventory_short_span(const inventory *self)
{
    const spread *times =
        self->pages.times.count ? &self->pages.times : &self->digits.values.values[VALUE_TIME];
    double span = times->most - times->least + 1;
    return times->count && span <= SHORT_SHARE * tpcd_frame_bins(self->frames.at[0].identity.orbits)
               ? (uint32_t)span
               : 0;
}

double inventory_occupancy(const inventory *self, uint64_t samples, uint64_t cells)
{
    uint32_t span = inventory_short_span(self);
    double share = span ? (double)span / tpcd_frame_bins(self->frames.at[0].identity.orbits) : 1;
    return cells ? (double)samples / (share * (double)cells) : 0;
}

uint64_t inventory_frames_missed(const inventory *self, uint32_t endpoint)
{
    bool is_expected = self->expected_crus->count
                           ? self->expected_crus->has[endpoint / 2]
                           : inventory_sector(self, endpoint / TPCD_SECTOR_ENDPOINTS).endpoints > 0;
    is_expected &= selection_takes(self->selection, BY_SECTOR, endpoint / TPCD_SECTOR_ENDPOINTS);
    return is_expected ? self->frames_of_pages - self->frames_with[endpoint] : 0;
}

bool inventory_next_noisy_pad(const inventory *self, uint32_t *position, noisy_pad *pad)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    while (*position < TPCD_SECTORS * TPCD_PADS) {
        uint32_t sector = *position / TPCD_PADS, number = (*position)++ % TPCD_PADS, row = 0;
        if (self->pads.sectors[sector].noisy_frames[number] == 0)
            continue;
        while (geometry->row_first_pad[row + 1] <= number)
            row++;
        *pad = (noisy_pad){.sector = sector,
                           .row = row,
                           .pad = number - geometry->row_first_pad[row],
                           .cru = sector * TPCD_REGIONS + geometry->row_region[row],
                           .fec = geometry->pad_channel[number].fec,
                           .channel = geometry->pad_channel[number].channel,
                           .frames = (uint32_t)self->pads.sectors[sector].noisy_frames[number]};
        return true;
    }
    return false;
}
