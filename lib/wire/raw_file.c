#include "wire/raw_file.h"

#include "wire/readout.h"

#include <stdlib.h>

enum {
    PASSED_STEP_BYTES = 2 << 20,
    PAYLOAD_BYTES = 1 << 20, /* runs stop growing here, so that workers can share out the payloads */
    START_REACH_BYTES = 2 * TPCD_PAGE_BYTES, /* the rest of a page, or of a block header */
    CONVINCING_PAGES = 3,                    /* in a frame, even if each is alone in its orbit */
};

/* An orbit up to this far before the origin is early, not three days late. */
#define EARLY_ORBITS (UINT32_C(1) << 30)
#define NO_FRAME UINT32_MAX

typedef struct {
    tpcd_raw_index *index;
    tpcd_span file;
    const tpcd_raw_listener *listener;
    const uint8_t *passed;
} file_scan;

static void report_passed(file_scan *scan, const uint8_t *end, size_t least)
{
    size_t size = (size_t)(end - scan->passed);
    if (size < least)
        return;
    scan->listener->passed(scan->listener->context, (tpcd_span){scan->passed, size});
    scan->passed = end;
}

static bool count_zs_pages(tpcd_raw_index *index, const tpcd_heartbeat *heartbeat)
{
    if (index->zs_pages == 0)
        index->first_seen_orbit = heartbeat->orbit;
    index->zs_pages += heartbeat->pages;
    uint32_t ahead = heartbeat->orbit - index->first_seen_orbit;
    index->spans_frames |= TPCD_MIN(ahead, 0 - ahead) >= index->framing.orbits;

    /* Closing merges equal orbits, so the census grows with the orbits and not with the links. */
    if (index->census.count == index->census.capacity && index->census.count >= 4096) {
        tpcd_census_close(&index->census, index->framing.orbits);
        if (!TPCD_RESERVE(&index->census, index->census.count))
            return false;
    }
    return tpcd_census_add(&index->census, heartbeat);
}

static bool extends(const tpcd_raw_run *last, const tpcd_raw_run *run)
{
    return last->has_orbit && !run->damaged && last->span.bytes + last->span.size == run->span.bytes &&
           (!run->has_orbit || run->orbit == last->orbit) && last->span.size < PAYLOAD_BYTES;
}

static bool add_run(tpcd_raw_index *index, tpcd_raw_run run)
{
    size_t count = index->runs.count;
    if (count > 0 && extends(&index->runs.at[count - 1], &run)) {
        index->runs.at[count - 1].span.size += run.span.size;
        return true;
    }
    run.order = index->runs.count;
    return TPCD_APPEND(&index->runs, run);
}

/* The bytes stay in a frame, so that they are counted where all faults are. */
static bool add_damage(file_scan *scan, tpcd_span bytes, tpcd_fault fault)
{
    scan->listener->damaged(scan->listener->context, (size_t)(bytes.bytes - scan->file.bytes), bytes.size,
                            fault);
    return add_run(scan->index, (tpcd_raw_run){.span = bytes, .damaged = true});
}

/* Leaves `pages` empty, unless it stops at a block header. */
static bool scan_pages(file_scan *scan, tpcd_span *pages, bool stops_at_block)
{
    tpcd_payload rest = {*pages, true};
    pages->size = 0;
    for (tpcd_heartbeat heartbeat; tpcd_heartbeat_next(&rest, &heartbeat);) {
        tpcd_span span = heartbeat.payload.span;
        if (heartbeat.pages == 0 && stops_at_block && tpcd_readout_is_block(span)) {
            *pages = span;
            break;
        }
        if (heartbeat.pages == 0)
            return add_damage(scan, span, tpcd_rdh_check(span.bytes, span.size));
        bool is_zs = heartbeat.stream != TPCD_NO_STREAM;
        if ((is_zs && !count_zs_pages(scan->index, &heartbeat)) ||
            !add_run(scan->index, (tpcd_raw_run){.span = span, .orbit = heartbeat.orbit, .has_orbit = is_zs}))
            return false;
        report_passed(scan, rest.span.bytes, PASSED_STEP_BYTES);
    }
    return true;
}

static bool scan_blocks(file_scan *scan, tpcd_span rest)
{
    const uint8_t *end = scan->file.bytes + scan->file.size;
    for (tpcd_span pages; rest.size > 0;) {
        if (!tpcd_readout_block_pages(rest, &pages))
            return add_damage(scan, rest, rest.size < TPCD_RDH_BYTES ? TPCD_FAULT_TRUNCATED : TPCD_FAULT_RDH);
        pages.size = TPCD_MIN(pages.size, (size_t)(end - pages.bytes));
        rest.bytes = pages.bytes + pages.size;
        rest.size = (size_t)(end - rest.bytes);
        if (!scan_pages(scan, &pages, false))
            return false;
    }
    return true;
}

static tpcd_span after(tpcd_span bytes, size_t offset)
{
    offset = TPCD_MIN(offset, bytes.size);
    return (tpcd_span){bytes.bytes + offset, bytes.size - offset};
}

/* Samples can look like one header by chance, but not like two in their places. */
static bool begins_with_pages(tpcd_span bytes)
{
    if (tpcd_rdh_check(bytes.bytes, bytes.size) != TPCD_NO_FAULT)
        return false;
    const tpcd_span next = after(bytes, tpcd_rdh_stride(bytes.bytes));
    tpcd_fault fault = tpcd_rdh_check(next.bytes, next.size);
    return fault == TPCD_NO_FAULT || fault == TPCD_FAULT_TRUNCATED || tpcd_readout_is_block(next);
}

size_t tpcd_raw_find_start(tpcd_span file)
{
    for (size_t offset = 1; offset < TPCD_MIN(file.size, START_REACH_BYTES); offset++)
        if (begins_with_pages(after(file, offset)))
            return offset;
    return 0;
}

/* A file that lacks its beginning may begin among the pages of a block. */
static bool scan_file(file_scan *scan)
{
    const tpcd_span file = scan->file;
    if (tpcd_readout_is_block(file))
        return scan_blocks(scan, file);
    tpcd_fault fault = tpcd_rdh_check(file.bytes, file.size);
    size_t start = fault == TPCD_NO_FAULT ? 0 : tpcd_raw_find_start(file);
    if (start > 0 && !add_damage(scan, (tpcd_span){file.bytes, start}, fault))
        return false;
    tpcd_span rest = after(file, start);
    return scan_pages(scan, &rest, true) && scan_blocks(scan, rest);
}

bool tpcd_raw_index_add(tpcd_raw_index *index, tpcd_span file, const tpcd_raw_listener *listener)
{
    file_scan scan = {index, file, listener, file.bytes};
    bool fits = scan_file(&scan);
    report_passed(&scan, file.bytes + file.size, 1);
    return fits;
}

static uint32_t find_origin(const tpcd_raw_index *index)
{
    if (index->framing.has_first_orbit)
        return index->framing.first_orbit;
    const tpcd_orbit_count *earliest = index->census.at;
    while (earliest->lone)
        earliest++;
    /* The data may begin inside a frame, before the first that is marked. */
    uint32_t marked = tpcd_census_origin(&index->census)->orbit;
    return marked - TPCD_ROUND_UP(marked - earliest->orbit, index->framing.orbits);
}

static bool marks_disagree(const tpcd_raw_index *index, uint32_t origin)
{
    bool has_mark = false, disagree = false;
    for (size_t i = 0; i < index->census.count; i++) {
        const tpcd_orbit_count *entry = &index->census.at[i];
        if (entry->lone || entry->orbit - origin >= 0 - EARLY_ORBITS)
            continue;
        has_mark |= entry->starts_frame;
        disagree |= entry->starts_frame != ((entry->orbit - origin) % index->framing.orbits == 0);
    }
    return has_mark && disagree;
}

/* Frames are numbered from 1, and 0 is before the origin. */
static uint64_t frame_id(const tpcd_raw_index *index, uint32_t origin, uint32_t orbit)
{
    uint32_t distance = orbit - origin;
    return distance >= 0 - EARLY_ORBITS ? 0 : 1 + distance / index->framing.orbits;
}

static bool add_frame(tpcd_raw_index *index, uint32_t origin, uint64_t id, uint32_t earliest_orbit)
{
    tpcd_raw_frame frame = {.id = id, .first_orbit = origin + (uint32_t)(id - 1) * index->framing.orbits};
    if (index->frames.count == 0)
        frame.missing_orbits = earliest_orbit - frame.first_orbit;
    return TPCD_APPEND(&index->frames, frame);
}

static int by_id(const void *a, const void *b)
{
    uint64_t first = ((const tpcd_raw_frame *)a)->id, second = ((const tpcd_raw_frame *)b)->id;
    return (first > second) - (first < second);
}

static bool find_frames(tpcd_raw_index *index, uint32_t origin)
{
    const tpcd_orbit_count *entry = index->census.at, *end = entry + index->census.count;
    for (uint64_t last_id = 0; entry < end;) {
        const tpcd_orbit_count *first = entry;
        uint64_t id = frame_id(index, origin, first->orbit), pages = 0;
        bool real = id == 1 || (first->starts_frame && id == last_id + 1);
        for (; entry < end && frame_id(index, origin, entry->orbit) == id; entry++) {
            pages += entry->pages;
            real |= !entry->lone || pages >= CONVINCING_PAGES;
        }
        if (id == 0 || !real)
            continue;
        if (!add_frame(index, origin, id, first->orbit))
            return false;
        last_id = id;
    }
    if (index->frames.count == 0)
        return add_frame(index, origin, 1, origin);
    qsort(index->frames.at, index->frames.count, sizeof index->frames.at[0], by_id);
    return true;
}

static uint32_t own_frame(const tpcd_raw_index *index, uint32_t origin, const tpcd_raw_run *run)
{
    if (!run->has_orbit)
        return NO_FRAME;
    const tpcd_raw_frame wanted = {.id = frame_id(index, origin, run->orbit)};
    const tpcd_raw_frame *found =
        bsearch(&wanted, index->frames.at, index->frames.count, sizeof wanted, by_id);
    return found ? (uint32_t)(found - index->frames.at) : NO_FRAME;
}

static int by_frame_then_order(const void *a, const void *b)
{
    const tpcd_raw_run *first = a, *second = b;
    if (first->frame != second->frame)
        return first->frame < second->frame ? -1 : 1;
    return (first->order > second->order) - (first->order < second->order);
}

bool tpcd_raw_index_close(tpcd_raw_index *index)
{
    assert(index->zs_pages > 0);
    tpcd_census_close(&index->census, index->framing.orbits);
    index->length = tpcd_length_from_marks(&index->census, index->framing.orbits);
    if (index->framing.orbits_are_default)
        index->framing.orbits = index->length.value;
    uint32_t origin = find_origin(index);
    index->marks_disagree = marks_disagree(index, origin);
    if (!find_frames(index, origin))
        return false;

    uint32_t current = 0;
    for (size_t i = 0; i < index->runs.count; i++) {
        tpcd_raw_run *run = &index->runs.at[i];
        uint32_t own = own_frame(index, origin, run);
        run->frame = current = own == NO_FRAME ? current : own;
        index->frames.at[current].runs++;
        index->frames.at[current].damaged |= run->damaged;
    }
    if (index->frames.count > 1)
        qsort(index->runs.at, index->runs.count, sizeof index->runs.at[0], by_frame_then_order);
    for (size_t i = 1; i < index->frames.count; i++)
        index->frames.at[i].first_run = index->frames.at[i - 1].first_run + index->frames.at[i - 1].runs;
    return true;
}

bool tpcd_raw_index_load(const tpcd_raw_index *index, size_t number, tpcd_frame *frame)
{
    const tpcd_raw_frame *entry = &index->frames.at[number];
    frame->identity = (tpcd_frame_identity){
        .id = entry->id, .first_orbit = entry->first_orbit, .orbits = index->framing.orbits};
    for (size_t i = 0; i < entry->runs; i++)
        if (!tpcd_frame_add_pages(frame, index->runs.at[entry->first_run + i].span, true))
            return false;
    return true;
}

void tpcd_raw_index_clear(tpcd_raw_index *index)
{
    free(index->runs.at);
    free(index->frames.at);
    free(index->census.at);
    *index = (tpcd_raw_index){0};
}

/* In a plain file only its source field makes a page the TPC's. Until now a header may have done so. */
static bool write_as_tpc(const tpcd_sink *sink, tpcd_span pages, tpcd_error *error)
{
    static const uint8_t tpc = TPCD_SOURCE_TPC;
    size_t written = 0;
    for (size_t at = 0; at < pages.size; at += tpcd_rdh_stride(pages.bytes + at)) {
        if (tpcd_rdh_is_tpc(pages.bytes + at))
            continue;
        if (!tpcd_sink_write(sink, pages.bytes + written, at + TPCD_RDH_SOURCE - written, error) ||
            !tpcd_sink_write(sink, &tpc, sizeof tpc, error))
            return false;
        written = at + TPCD_RDH_SOURCE + sizeof tpc;
    }
    return tpcd_sink_write(sink, pages.bytes + written, pages.size - written, error);
}

bool tpcd_raw_write_pages(tpcd_raw_writer *writer, tpcd_payload pages, tpcd_error *error)
{
    static const uint8_t padding[TPCD_PAGE_BYTES];
    for (tpcd_heartbeat heartbeat; tpcd_heartbeat_next(&pages, &heartbeat) && heartbeat.pages > 0;) {
        if (heartbeat.stream != TPCD_NO_STREAM) {
            writer->has_first_orbit |= heartbeat.orbit == writer->first_orbit;
            writer->zs_fee_id = heartbeat.fee_id;
        }
        tpcd_span span = heartbeat.payload.span;
        bool written = heartbeat.stream != TPCD_NO_STREAM
                           ? write_as_tpc(writer->sink, span, error)
                           : tpcd_sink_write(writer->sink, span.bytes, span.size, error);
        if (!written ||
            !tpcd_sink_write(writer->sink, padding, tpcd_heartbeat_missing_padding(&heartbeat), error))
            return false;
    }
    return true;
}

bool tpcd_raw_write_end(tpcd_raw_writer *writer, tpcd_error *error)
{
    uint8_t page[TPCD_RDH_BYTES] = {[TPCD_RDH_VERSION] = 7,
                                    [TPCD_RDH_HEADER_SIZE] = TPCD_RDH_BYTES,
                                    [TPCD_RDH_SOURCE] = TPCD_SOURCE_TPC,
                                    [TPCD_RDH_OFFSET_TO_NEXT] = TPCD_RDH_BYTES,
                                    [TPCD_RDH_MEMORY_SIZE] = TPCD_RDH_BYTES,
                                    [TPCD_RDH_STOP] = 1,
                                    [TPCD_RDH_DETECTOR_FIELD] = TPCD_DETECTOR_FIELD_ZS};
    tpcd_store16(page + TPCD_RDH_FEE_ID, writer->zs_fee_id ? writer->zs_fee_id : TPCD_FEE_LINK_DENSE);
    tpcd_store32(page + TPCD_RDH_ORBIT, writer->first_orbit);
    tpcd_store32(page + TPCD_RDH_TRIGGER_TYPE, TPCD_TRIGGER_FRAME_START);
    return writer->has_first_orbit || tpcd_sink_write(writer->sink, page, sizeof page, error);
}
