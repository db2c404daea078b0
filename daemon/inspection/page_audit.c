#include "inspection/page_audit.h"

#include "frame/frame_index.h"
#include "inspection/block_samples.h"
#include "inspection/seen_cells.h"
#include "pages/page_check.h"

#include <stdatomic.h>

const uint32_t endpoint_links[ENDPOINT_LINKS] = {TPCD_FEE_LINK_ROWS, TPCD_FEE_LINK_LINKS,
                                                 TPCD_FEE_LINK_DENSE};

/* The samples of a page that replace earlier ones. */
typedef struct {
    uint32_t count;
    tpcd_digit first;
} repeats;

typedef struct {
    const tpcd_frame *frame;
    const tpcd_tally *tally;
    page_counts *counts;
    fault_list *faults;

    tpcd_frame_index index;
    tpcd_tally index_tally;
    repeats *repeated; /* beside the index's verdicts */
    atomic_bool is_out_of_memory;

    uint32_t pages_passed[TPCD_STREAMS];
    const uint8_t *latest[TPCD_STREAMS][ENDPOINT_LINKS];
} audit;

static bool has_faults(const tpcd_stream_tally *stream)
{
    for (tpcd_fault fault = 0; fault < TPCD_FAULTS; fault++)
        if (stream->faults[fault])
            return true;
    return false;
}

/* A CRU's two endpoints share their pads. */
static bool has_duplicates(const audit *self, uint32_t cru)
{
    const tpcd_stream_tally *streams = &self->tally->streams[2 * cru];
    return streams[0].faults[TPCD_FAULT_DUPLICATE] || streams[1].faults[TPCD_FAULT_DUPLICATE];
}

static void find_repeats(const tpcd_page_check *check, uint32_t blocks, uint8_t *cells, repeats *found)
{
    tpcd_digit digits[TPCD_MAX_BLOCK_SAMPLES];
    for (const tpcd_block *block = check->blocks; block < check->blocks + blocks; block++) {
        block_samples_read(block, tpcd_rdh_stream(check->page) / 2, digits);
        for (const tpcd_digit *digit = digits; digit < digits + block->samples; digit++)
            if (seen_cells_repeat(cells, check->geometry, digit) && found->count++ == 0)
                found->first = *digit;
    }
}

/* `cells` is NULL if there are no duplicates to be found. */
static void check_endpoint(audit *self, const tpcd_batch *batch, uint32_t endpoint, uint8_t *cells)
{
    tpcd_block blocks[TPCD_PAGE_BYTES / TPCD_MIN_BLOCK_BYTES];
    uint8_t joined[TPCD_JOINED_BYTES];
    tpcd_page_check check = {NULL,   NULL, batch->first_orbit, batch->orbits, tpcd_geometry_get(), blocks,
                             joined, false};
    for (uint32_t i = batch->endpoint_start[endpoint]; i < batch->endpoint_start[endpoint + 1]; i++) {
        const tpcd_page *page = &batch->pages[i];
        size_t number = (size_t)(page - self->index.all_pages);
        check.page = page->bytes;
        check.next = page->next == TPCD_NO_NEXT_PAGE ? NULL : batch->pages[page->next].bytes;
        self->index.all_verdicts[number] = tpcd_check_page(&check);
        if (cells)
            find_repeats(&check, self->index.all_verdicts[number].blocks, cells, &self->repeated[number]);
    }
}

static void check_sector(void *context, uint32_t sector, uint32_t worker)
{
    (void)worker;
    audit *self = context;
    uint8_t *cells = NULL;
    for (uint32_t endpoint = 0, stream = sector * TPCD_ENDPOINTS; endpoint < TPCD_ENDPOINTS;
         endpoint++, stream++) {
        bool seeks_duplicates = has_duplicates(self, stream / 2);
        if (seeks_duplicates && !cells && !(cells = seen_cells_new(self->frame->identity.orbits))) {
            self->is_out_of_memory = true;
            return;
        }
        if (seeks_duplicates || has_faults(&self->tally->streams[stream]))
            check_endpoint(self, &self->index.batches[sector], endpoint, seeks_duplicates ? cells : NULL);
    }
    free(cells);
}

static located_fault fault_of_page(const audit *self, const uint8_t *page, tpcd_fault fault, uint64_t count)
{
    return (located_fault){&tpcd_fault_descriptions[fault], page, self->frame, true, count};
}

static void list_rejection(audit *self, const uint8_t *page, tpcd_fault fault)
{
    const tpcd_frame_identity *frame = &self->frame->identity;
    if (fault == TPCD_FAULT_TIME)
        fault_list_add(self->faults, fault_of_page(self, page, fault, 1),
                       "orbit %u, and the frame has %u to %u; the page is dropped", tpcd_rdh_orbit(page),
                       frame->first_orbit, frame->first_orbit + frame->orbits - 1);
    else
        fault_list_add(self->faults, fault_of_page(self, page, fault, 1), "the page is dropped");
}

/* Returns what they add to the counters. */
static uint64_t list_faults(audit *self, const uint8_t *page, const tpcd_page_verdict *verdict,
                            const repeats *repeated)
{
    if (verdict->rejection != TPCD_NO_FAULT) {
        list_rejection(self, page, verdict->rejection);
        return 1;
    }
    for (uint32_t remarks = verdict->remarks; remarks; remarks &= remarks - 1) {
        tpcd_fault fault = tpcd_lowest_bit(remarks);
        fault_list_add(self->faults, fault_of_page(self, page, fault, 1), "%s is dropped",
                       fault == TPCD_FAULT_LOST_PAGE || fault == TPCD_FAULT_SHORT_REST ? "the block"
                                                                                       : "nothing");
    }
    if (verdict->late_samples)
        fault_list_add(self->faults, fault_of_page(self, page, TPCD_FAULT_TIME, verdict->late_samples),
                       "samples after bin %u are dropped", tpcd_valid_bins(self->frame->identity.orbits) - 1);
    if (repeated->count)
        fault_list_add(self->faults, fault_of_page(self, page, TPCD_FAULT_DUPLICATE, repeated->count),
                       "first at row %u pad %u time %d; this page's sample is kept", repeated->first.row,
                       repeated->first.pad, repeated->first.time);
    return tpcd_count_bits(verdict->remarks) + verdict->late_samples + repeated->count;
}

static void list_gap(audit *self, const uint8_t *previous, const uint8_t *page)
{
    if (previous && tpcd_rdh_orbit(previous) == tpcd_rdh_orbit(page) && !tpcd_rdh_follows(previous, page))
        fault_list_add(self->faults, (located_fault){&page_gap_description, page, self->frame, true, 1},
                       "from %u to %u in orbit %u", tpcd_load16(previous + TPCD_RDH_PAGE_COUNTER),
                       tpcd_load16(page + TPCD_RDH_PAGE_COUNTER), tpcd_rdh_orbit(page));
}

static void count_page(audit *self, const uint8_t *page)
{
    uint32_t stream = tpcd_rdh_stream(page), link = 0;
    while (endpoint_links[link] != tpcd_rdh_fee_link(page))
        link++;
    list_gap(self, self->latest[stream][link], page);
    self->latest[stream][link] = page;
    link_count *count = &self->counts->links[stream][link];
    count->pages++;
    count->bytes += tpcd_rdh_size(page);

    /* Where the engine found no fault, a page holds just what its header says. */
    tpcd_zs_header header = {0};
    if (tpcd_rdh_size(page) > TPCD_RDH_BYTES)
        tpcd_read_zs_header(page, &header);
    if (has_faults(&self->tally->streams[stream])) {
        const tpcd_batch *batch = &self->index.batches[stream / TPCD_ENDPOINTS];
        size_t number = (size_t)(batch->pages - self->index.all_pages) +
                        batch->endpoint_start[stream % TPCD_ENDPOINTS] + self->pages_passed[stream]++;
        const tpcd_page_verdict *verdict = &self->index.all_verdicts[number];
        count->faults += list_faults(self, page, verdict, &self->repeated[number]);
        if (verdict->rejection != TPCD_NO_FAULT) {
            count->rejected++;
            return;
        }
        header.samples = verdict->samples - self->repeated[number].count;
    }
    count->samples += header.samples;
    count->formats |= 1u << header.version;
    self->counts->of_format[header.version]++;
}

static void walk_pages(audit *self)
{
    for (page_walk walk = {.frame = self->frame}; page_walk_next(&walk);) {
        const uint8_t *page = walk.bytes.bytes;
        if (walk.class == PAGE_OF_SAMPLES) {
            count_page(self, page);
        } else if (walk.class == PAGE_OF_NO_CRU) {
            list_rejection(self, page, TPCD_FAULT_CRU);
        } else if (walk.class == PAGE_SKIPPED) {
            self->counts->skipped[skipped_kind_of(page)]++;
        } else {
            tpcd_fault fault = tpcd_rdh_check(page, walk.left);
            assert(fault < TPCD_FAULTS);
            located_fault unreadable = fault_of_page(self, page, fault, 1);
            unreadable.names_link = fault != TPCD_FAULT_RDH && walk.left >= TPCD_RDH_BYTES;
            fault_list_add(self->faults, unreadable, "%zu byte%s cannot be read", walk.left,
                           plural(walk.left));
        }
    }
}

bool page_audit(const tpcd_frame *frame, const tpcd_tally *tally, tpcd_pool *pool, page_counts *counts,
                fault_list *faults)
{
    audit *self = calloc(1, sizeof *self);
    if (!self)
        return false;
    self->frame = frame;
    self->tally = tally;
    self->counts = counts;
    self->faults = faults;
    bool done = tpcd_frame_index_build(&self->index, frame, &self->index_tally) &&
                (self->repeated = calloc(self->index_tally.pages + 1, sizeof *self->repeated));
    if (done)
        tpcd_pool_run(pool, check_sector, self, TPCD_SECTORS);
    done = done && !self->is_out_of_memory;
    if (done)
        walk_pages(self);
    tpcd_frame_index_clear(&self->index);
    free(self->repeated);
    free(self);
    return done;
}
