/* What a command's inputs hold, gathered frame by frame. */
#pragma once

#include "inspect/ctf_sizes.h"
#include "inspect/digit_audit.h"
#include "inspect/page_audit.h"
#include "pages/trigger_entries.h"
#include "settings/settings.h"
#include "summary/odd_pads.h"
#include "summary/summary_output.h"

enum { FIRST_TRIGGERS = 5 };

typedef struct {
    tpcd_frame_identity identity;
    uint64_t bytes, pages, samples, clusters, starts, triggers, faults;
    uint32_t endpoints; /* that sent a page */
} frame_entry;

typedef struct {
    uint64_t cells; /* pads times time bins, of the CRUs that sent pages; of the whole sector, for digits */
    uint64_t clusters, starts, noisy_pads;
} sector_entry;

typedef struct {
    uint64_t count, of_type[TRIGGER_TYPES];
    struct {
        uint32_t orbit, entry;
    } first[FIRST_TRIGGERS];
} trigger_counts;

typedef struct {
    const source *files;
    const number_set *expected_crus; /* empty for every CRU of the sectors that have a page */
    const input_selection *selection;
    tpcd_pool *pool; /* lent while frames are added */
    fault_list faults;

    summary totals; /* filled by the runner */
    uint32_t holds; /* kinds of data */
    TPCD_ARRAY(frame_entry) frames;
    size_t damage_listed; /* the entries of the source's damage that are in `faults` */
    sector_entry sectors[TPCD_SECTORS];
    trigger_counts triggers;

    page_counts pages;
    uint64_t frames_of_pages, frames_with[TPCD_ALL_ENDPOINTS];
    digit_counts digits;
    pad_sums pads;
    odd_pads odd; /* set by inventory_finish */

    record_spread clusters; /* those that the input holds, compressed or not */
    uint64_t tracks, attached;
    tpcd_flat_header first_compressed;
    ctf_sizes ctf;
} inventory;

/* An empty inventory, which borrows the source, the selection and the settings. The caller lends it a `pool`
 * while frames are added. NULL if memory ran out. */
inventory *inventory_new(const source *files, const input_selection *selection, const settings *configured,
                         fault_listing listing);
void inventory_destroy(inventory **self);

/* The result needs clusters, trigger words and the survey of noisy pads, or else start hits from a file.
 * False if memory ran out. */
bool inventory_add(inventory *self, const tpcd_frame *frame, const tpcd_result *result);

/* Lists the last of the damage, and judges the pads. False if memory ran out. */
bool inventory_finish(inventory *self);

typedef struct {
    uint64_t endpoints, pages, samples, faults;
    bool is_empty;
} sector_totals;

sector_totals inventory_sector(const inventory *self, uint32_t sector);

/* The time bins that the samples span, if those are so small a part of a frame that its length may be only
 * assumed. Otherwise 0. */
uint32_t inventory_short_span(const inventory *self);

/* The share of cells that have a sample, over the short span if there is one. */
double inventory_occupancy(const inventory *self, uint64_t samples, uint64_t cells);

/* The number of frames in which an endpoint was expected, and sent no page. */
uint64_t inventory_frames_missed(const inventory *self, uint32_t endpoint);

typedef struct {
    uint32_t sector, row, pad, cru, fec, channel, frames;
} noisy_pad;

/* Finds the next noisy pad from `*position` on, which starts at 0. False if there is none. */
bool inventory_next_noisy_pad(const inventory *self, uint32_t *position, noisy_pad *pad);

/* Prints the inventory on standard output. Long lists are cut short, unless all is wanted. */
void inventory_print(const inventory *self, bool wants_all);

/* The inventory without the list of faults. */
json_t *inventory_to_json(const inventory *self);

/* The samples that the input holds, those past the time cut included. */
uint64_t inventory_samples(const tpcd_tally *tally);
