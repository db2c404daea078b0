#include "frame/frame_index.h"

#include "pages/rdh.h"

#include <stdlib.h>

/* A page in the order of arrival, with the header fields that sorting needs, so that it is touched once. */
typedef struct {
    const uint8_t *bytes;
    uint32_t orbit;
    uint16_t fee_id, size, counter;
} arrival;

typedef TPCD_ARRAY(arrival) arrival_list;

/* Counts on when memory runs out, so that even then the frame's pages are accounted for. */
static bool walk_payload(const tpcd_payload *payload, arrival_list *arrivals, tpcd_tally *tally)
{
    bool listed = true;
    for (size_t at = 0; at < payload->span.size; at += tpcd_rdh_stride(payload->span.bytes + at)) {
        const uint8_t *page = payload->span.bytes + at;
        size_t left = payload->span.size - at;
        if (left > 4 * TPCD_PAGE_BYTES)
            __builtin_prefetch(page +
                               4 * TPCD_PAGE_BYTES); /* most pages are full, and each is a cache miss */
        tpcd_fault fault = tpcd_rdh_check(page, left);
        if (fault != TPCD_NO_FAULT) {
            tally->faults[fault]++;
            tally->unreadable_bytes += left;
            break;
        }
        tally->pages++;
        if (!tpcd_rdh_is_zs(page) || (payload->mixed_detectors && !tpcd_rdh_is_tpc(page))) {
            tally->pages_skipped++;
        } else if (tpcd_rdh_stream(page) >= TPCD_STREAMS) {
            tpcd_tally_rejection(tally, TPCD_FAULT_CRU);
        } else {
            tally->streams[tpcd_rdh_stream(page)].pages++;
            arrival entry = {page, tpcd_rdh_orbit(page), (uint16_t)tpcd_rdh_fee_id(page),
                             (uint16_t)tpcd_rdh_size(page), tpcd_load16(page + TPCD_RDH_PAGE_COUNTER)};
            listed = listed && TPCD_APPEND(arrivals, entry);
        }
    }
    return listed;
}

/* The latest page of a FEE id. An endpoint can carry three. */
typedef struct {
    const arrival *header;
    tpcd_page *page;
} latest_page;

static uint32_t fee_link_number(uint32_t fee_id)
{
    return fee_id % 64 == TPCD_FEE_LINK_ROWS ? 0 : fee_id % 64 == TPCD_FEE_LINK_LINKS ? 1 : 2;
}

static void sort_pages(tpcd_frame_index *index, const arrival_list *arrivals, tpcd_tally *tally)
{
    tpcd_page *place[TPCD_STREAMS];
    size_t before = 0;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        tpcd_batch *batch = &index->batches[sector];
        batch->pages = index->all_pages + before;
        index->verdicts[sector] = index->all_verdicts + before;
        for (uint32_t endpoint = 0, stream = sector * TPCD_ENDPOINTS; endpoint < TPCD_ENDPOINTS;
             endpoint++, stream++) {
            place[stream] = index->all_pages + before;
            before += tally->streams[stream].pages;
            batch->endpoint_start[endpoint + 1] =
                batch->endpoint_start[endpoint] + tally->streams[stream].pages;
        }
    }

    latest_page latest[TPCD_STREAMS][3] = {0};
    for (const arrival *header = arrivals->at; header < arrivals->at + arrivals->count; header++) {
        uint32_t stream = header->fee_id / 64u;
        tpcd_batch *batch = &index->batches[stream / TPCD_ENDPOINTS];
        tpcd_page *page = place[stream]++;
        *page = (tpcd_page){header->bytes, header->size, TPCD_NO_NEXT_PAGE};
        batch->bytes += header->size;

        latest_page *previous = &latest[stream][fee_link_number(header->fee_id)];
        if (previous->page) {
            previous->page->next = (uint32_t)(page - batch->pages);
            tally->page_gaps += previous->header->orbit == header->orbit &&
                                (uint16_t)(previous->header->counter + 1) != header->counter;
        }
        *previous = (latest_page){header, page};
    }
}

static bool index_pages(tpcd_frame_index *index, const tpcd_frame *frame, tpcd_tally *tally)
{
    arrival_list arrivals = {0};
    bool ok = true;
    for (size_t i = 0; i < frame->payloads.count; i++)
        ok = walk_payload(&frame->payloads.at[i], &arrivals, tally) && ok;
    if (ok && arrivals.count > 0) {
        index->all_pages = reallocarray(NULL, arrivals.count, sizeof *index->all_pages);
        index->all_verdicts = reallocarray(NULL, arrivals.count, sizeof *index->all_verdicts);
        ok = index->all_pages && index->all_verdicts && arrivals.count <= UINT32_MAX;
        if (ok)
            sort_pages(index, &arrivals, tally);
    }
    free(arrivals.at);
    return ok;
}

/* Makes a copy of the digits that is sorted by sector and otherwise in their order. */
static bool sort_digits(tpcd_frame_index *index, const tpcd_frame *frame)
{
    index->sorted_digits = reallocarray(NULL, frame->digit_count, sizeof *index->sorted_digits);
    index->sorted_entries = reallocarray(NULL, frame->digit_count, sizeof *index->sorted_entries);
    if (!index->sorted_digits || !index->sorted_entries)
        return false;
    uint32_t place[TPCD_SECTORS];
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        tpcd_batch *batch = &index->batches[sector];
        place[sector] = batch->first_entry;
        batch->digits = index->sorted_digits + batch->first_entry;
        batch->digit_entries = index->sorted_entries + batch->first_entry;
    }
    for (uint32_t entry = 0; entry < frame->digit_count; entry++) {
        uint32_t sector = frame->digits[entry].cru / (uint32_t)TPCD_REGIONS;
        if (sector < TPCD_SECTORS) {
            index->sorted_digits[place[sector]] = frame->digits[entry];
            index->sorted_entries[place[sector]++] = entry;
        }
    }
    return true;
}

static bool index_digits(tpcd_frame_index *index, const tpcd_frame *frame, tpcd_tally *tally)
{
    if (frame->digit_count >= UINT32_MAX)
        return false;
    bool in_order = true;
    for (size_t start = 0, end = 0, previous = 0; start < frame->digit_count; start = end) {
        uint32_t sector = frame->digits[start].cru / (uint32_t)TPCD_REGIONS;
        while (end < frame->digit_count && frame->digits[end].cru - sector * TPCD_REGIONS < TPCD_REGIONS)
            end++;
        if (sector < TPCD_SECTORS)
            index->batches[sector].digit_count += (uint32_t)(end - start);
        else
            tally->faults[TPCD_FAULT_CRU] += end - start;
        in_order = in_order && sector >= previous;
        previous = sector;
    }
    for (uint32_t sector = 0, before = 0; sector < TPCD_SECTORS; sector++) {
        tpcd_batch *batch = &index->batches[sector];
        batch->first_entry = before;
        batch->digits = frame->digits + before;
        batch->bytes = batch->digit_count * sizeof(tpcd_digit);
        before += batch->digit_count;
    }
    return in_order || sort_digits(index, frame);
}

bool tpcd_frame_index_build(tpcd_frame_index *index, const tpcd_frame *frame, tpcd_tally *tally)
{
    assert(frame->digit_count == 0 || frame->payloads.count == 0);
    assert(frame->identity.orbits >= 1 && frame->identity.orbits <= TPCD_MAX_ORBITS);
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        index->batches[sector].sector = sector;
        index->batches[sector].first_orbit = frame->identity.first_orbit;
        index->batches[sector].orbits = frame->identity.orbits;
    }
    return frame->digit_count ? index_digits(index, frame, tally) : index_pages(index, frame, tally);
}

void tpcd_frame_index_clear(tpcd_frame_index *index)
{
    free(index->all_pages);
    free(index->all_verdicts);
    free(index->sorted_digits);
    free(index->sorted_entries);
    *index = (tpcd_frame_index){0};
}
