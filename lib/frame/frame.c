#include "frame/frame.h"

#include <stdlib.h>

bool tpcd_frame_add_pages(tpcd_frame *frame, tpcd_span pages, bool mixed_detectors)
{
    return TPCD_APPEND(&frame->payloads, (tpcd_payload){pages, mixed_detectors});
}

static const tpcd_spans *list_of(const tpcd_frame *frame, tpcd_data_kind kind)
{
    assert(kind > TPCD_DATA_PAGES && kind < TPCD_DATA_KINDS);
    const tpcd_spans *const lists[] = {[TPCD_DATA_DIGITS] = &frame->digit_payloads,
                                       [TPCD_DATA_CLUSTERS] = &frame->cluster_payloads,
                                       [TPCD_DATA_COMPRESSED] = &frame->compressed_payloads,
                                       [TPCD_DATA_TRIGGERS] = &frame->trigger_payloads};
    return lists[kind];
}

bool tpcd_frame_add(tpcd_frame *frame, tpcd_data_kind kind, tpcd_span payload)
{
    if (payload.size == 0 && kind != TPCD_DATA_COMPRESSED)
        return true;
    if (kind == TPCD_DATA_PAGES)
        return tpcd_frame_add_pages(frame, payload, false);
    tpcd_spans *list = (tpcd_spans *)list_of(frame, kind);
    return TPCD_APPEND(list, payload);
}

static bool has_array(const tpcd_frame *frame, tpcd_data_kind kind)
{
    return kind == TPCD_DATA_DIGITS && frame->digit_count > 0;
}

size_t tpcd_frame_count(const tpcd_frame *frame, tpcd_data_kind kind)
{
    return kind == TPCD_DATA_PAGES ? frame->payloads.count
                                   : has_array(frame, kind) + list_of(frame, kind)->count;
}

tpcd_span tpcd_frame_payload(const tpcd_frame *frame, tpcd_data_kind kind, size_t number)
{
    if (kind == TPCD_DATA_PAGES)
        return frame->payloads.at[number].span;
    if (has_array(frame, kind) && number == 0)
        return (tpcd_span){(const uint8_t *)frame->digits, frame->digit_count * sizeof(tpcd_digit)};
    return list_of(frame, kind)->at[number - has_array(frame, kind)];
}

uint32_t tpcd_frame_holds(const tpcd_frame *frame)
{
    uint32_t kinds = 0;
    for (tpcd_data_kind kind = 0; kind < TPCD_DATA_KINDS; kind++)
        kinds |= (uint32_t)(tpcd_frame_count(frame, kind) > 0) << kind;
    return kinds;
}

uint64_t tpcd_frame_bytes(const tpcd_frame *frame)
{
    uint64_t bytes = 0;
    for (tpcd_data_kind kind = 0; kind < TPCD_DATA_KINDS; kind++)
        for (size_t i = 0; i < tpcd_frame_count(frame, kind); i++)
            bytes += tpcd_frame_payload(frame, kind, i).size;
    return bytes;
}

void tpcd_frame_cut(tpcd_frame *frame, tpcd_data_kind kind, size_t count)
{
    if (kind == TPCD_DATA_DIGITS && count == 0)
        frame->digit_count = 0;
    if (kind == TPCD_DATA_PAGES)
        frame->payloads.count = count;
    else
        ((tpcd_spans *)list_of(frame, kind))->count = count - has_array(frame, kind);
}

size_t tpcd_frame_keep_rawest(tpcd_frame *frame, uint32_t accepted)
{
    size_t left_out = 0;
    for (tpcd_data_kind kind = 0; kind <= TPCD_DATA_COMPRESSED; kind++) {
        size_t count = tpcd_frame_count(frame, kind);
        if (count > 0 && accepted >> kind & 1) {
            accepted = 0;
        } else {
            left_out += count;
            tpcd_frame_cut(frame, kind, 0);
        }
    }
    return left_out;
}

tpcd_frame_kind tpcd_frame_kind_of(const tpcd_frame *frame)
{
    if (tpcd_frame_holds(frame) & TPCD_HOLDS_SAMPLES || frame->labels)
        return TPCD_FRAME_OF_SAMPLES;
    if (frame->cluster_payloads.count > 0)
        return TPCD_FRAME_OF_CLUSTERS;
    return frame->compressed_payloads.count > 0 ? TPCD_FRAME_OF_COMPRESSED_CLUSTERS : TPCD_FRAME_OF_SAMPLES;
}

void tpcd_frame_clear(tpcd_frame *frame)
{
    free(frame->payloads.at);
    free(frame->digit_payloads.at);
    free(frame->cluster_payloads.at);
    free(frame->compressed_payloads.at);
    free(frame->trigger_payloads.at);
    *frame = (tpcd_frame){0};
}
