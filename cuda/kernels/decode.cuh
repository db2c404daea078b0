/* Checked blocks to a line in shared memory. A warp takes a time bin, each half of it an endpoint, and each
 * lane a sample, a row or some digits.
 *
 * Samples are written in no order, which is right unless two fall on one cell. That is noticed, and such a
 * line is decoded again with a contest for each cell that the later sample wins. */
#pragma once

#include "kernels/page_check.cuh"
#include "kernels/tile.cuh"
#include "kernels/warp.cuh"
#include "kernels/wide.cuh"

#include "clustering/rules.h"

/* A sample's claim to its cell: its block's index, its own index in the block, and its value. */
typedef unsigned long long contest_entry;

enum { CONTEST_BYTES = TPCD_LINE_CELLS * sizeof(contest_entry), SAMPLE_INDEX_BITS = 11 };
static_assert(TPCD_MAX_BLOCK_SAMPLES <= 1 << SAMPLE_INDEX_BITS, "a sample's index fits its field");

/* One lane's view of the line that is being filled. */
typedef struct {
    const device_batch *batch;
    const tile *place;
    uint16_t *cells;
    contest_entry *contest; /* NULL on the first try */
    uint32_t lane;          /* in its half of the warp */
    uint32_t block;
    uint32_t collisions;
} line_writer;

TPCD_DEVICE float gain_of(const line_writer *writer, uint32_t cell)
{
    return writer->batch->gains ? writer->batch->gains[writer->place->layout->cell_pad_number[cell]] : 1.0f;
}

TPCD_DEVICE void put_charge(line_writer *writer, uint32_t sample, uint32_t cell, uint32_t charge)
{
    uint32_t value = tpcd_cell_value(charge);
    if (writer->contest) {
        contest_entry entry = ((contest_entry)writer->block << SAMPLE_INDEX_BITS | sample) << 16 | value;
        writer->collisions += atomicMax(&writer->contest[cell], entry) != 0;
    } else {
        uint32_t shift = cell % 2 * 16;
        writer->collisions += atomicOr((uint32_t *)writer->cells + cell / 2, value << shift) >> shift & 1;
    }
}

TPCD_DEVICE void put_stored(line_writer *writer, uint32_t kind, uint32_t sample, uint32_t cell,
                            uint32_t stored)
{
    uint32_t charge = stored << tpcd_block_charge_shift(kind);
    if (writer->batch->gains)
        charge = tpcd_corrected_charge(tpcd_block_charge(kind, stored), gain_of(writer, cell));
    put_charge(writer, sample, cell, charge);
}

/* One link of a dense block, with its mask spread out to all 80 channels. All zero is one without samples. */
typedef struct {
    uint32_t masks[3];
    uint32_t fec, kind;
    const uint8_t *samples; /* of the whole block */
} lane_link;

/* Every lane walks all headers, to find both its own and the samples after them. */
TPCD_DEVICE lane_link read_own_link(const tpcd_block *block, uint32_t lane)
{
    lane_link own = {{0, 0, 0}, 0, block->kind, block->bytes + 2};
    const uint8_t *header = NULL;
    for (uint32_t i = 0, links = block->bytes[0] & TPCD_DENSE_MAX_LINKS; i < links; i++) {
        header = i == lane ? own.samples : header;
        own.samples += tpcd_read_dense_link(own.samples).size;
    }
    if (!header)
        return own;
    tpcd_dense_link link = tpcd_read_dense_link(header);
    const uint8_t *mask = header + link.masks_offset;
    own.fec = link.fec;
    TPCD_UNROLLED
    for (uint32_t group = 0; group < TPCD_GROUPS; group++)
        if (link.groups >> group & 1)
            own.masks[group / 4] |= (uint32_t)*mask++ << group % 4 * 8;
    return own;
}

/* The position of the set bit that has `rank` others below it, in three words. */
TPCD_DEVICE uint32_t select_channel(uint32_t low, uint32_t middle, uint32_t high, uint32_t rank)
{
    uint32_t in_low = tpcd_count_bits(low), in_two = in_low + tpcd_count_bits(middle);
    uint32_t bits = rank < in_low ? low : rank < in_two ? middle : high;
    uint32_t first = rank < in_low ? 0 : rank < in_two ? 32 : 64, position = 0;
    rank -= rank < in_low ? 0 : rank < in_two ? in_low : in_two;
    TPCD_UNROLLED
    for (uint32_t step = 16; step > 0; step /= 2)
        position += tpcd_count_bits(bits << (32 - step - position)) <= rank ? step : 0;
    return first + position;
}

/* Called by a warp whose halves hold the links of up to two blocks. Links differ widely in their number of
 * samples, so from here on a lane takes a sample, and finds its link among the lanes by bisection. */
TPCD_DEVICE void decode_dense(line_writer *writer, const lane_link *own)
{
    uint32_t count =
        tpcd_count_bits(own->masks[0]) + tpcd_count_bits(own->masks[1]) + tpcd_count_bits(own->masks[2]);
    uint32_t first = sum_of_lower_lanes(count), total = __shfl_sync(ALL_LANES, first + count, WARP_LANES - 1);
    uint32_t upper_first = __shfl_sync(ALL_LANES, first, HALF_WARP_LANES);
    uint32_t high_and_more = own->masks[2] | own->fec << 16 | own->kind << 24;
    const uint8_t *lower_samples = pointer_of_lane(own->samples, 0),
                  *upper_samples = pointer_of_lane(own->samples, HALF_WARP_LANES);
    if (writer->contest) /* then only one half has a block */
        writer->block = __shfl_sync(ALL_LANES, writer->block, upper_first ? 0 : HALF_WARP_LANES);

    for (uint32_t start = 0; start < total; start += WARP_LANES) {
        uint32_t index = start + threadIdx.x % WARP_LANES, link = 0, link_first = 0;
        TPCD_UNROLLED
        for (uint32_t step = HALF_WARP_LANES; step > 0; step /= 2) {
            uint32_t later_first = __shfl_sync(ALL_LANES, first, link + step);
            link += later_first <= index ? step : 0;
            link_first = later_first <= index ? later_first : link_first;
        }
        uint32_t low = __shfl_sync(ALL_LANES, own->masks[0], link),
                 middle = __shfl_sync(ALL_LANES, own->masks[1], link);
        uint32_t more = __shfl_sync(ALL_LANES, high_and_more, link), kind = more >> 24;
        if (index >= total)
            continue;
        uint32_t channel = (more >> 16 & 0xFF) * TPCD_FEC_CHANNELS +
                           select_channel(low, middle, more & 0xFFFF, index - link_first);
        bool is_upper = index >= upper_first;
        uint32_t sample = is_upper ? index - upper_first : index;
        const uint8_t *samples = is_upper ? upper_samples : lower_samples;
        TPCD_ASSUME_GLOBAL(samples);
        put_stored(writer, kind, sample, writer->place->layout->channel_cell[channel],
                   tpcd_packed_sample(samples, sample, tpcd_block_sample_bits(kind)));
    }
}

/* A block of format 3 is a single link, so each lane takes a group of its channels. */
TPCD_DEVICE void decode_link(line_writer *writer, const tpcd_block *block)
{
    if (writer->lane >= TPCD_GROUPS)
        return;
    uint32_t first_channel = block->bytes[TPCD_LINK_FEC] * TPCD_FEC_CHANNELS + 8 * writer->lane;
    uint32_t sample = tpcd_count_channels(block->bytes, writer->lane);
    for (uint32_t channels = block->bytes[writer->lane]; channels; channels &= channels - 1, sample++)
        put_stored(writer, block->kind, sample,
                   writer->place->layout->channel_cell[first_channel + tpcd_lowest_bit(channels)],
                   tpcd_link_sample(block->bytes + TPCD_LINK_HEADER_BYTES, sample));
}

/* No cell comes twice in a block of rows, so the samples' order within it does not matter. */
TPCD_DEVICE void decode_rows(line_writer *writer, const tpcd_block *block)
{
    uint32_t rows = tpcd_load16(block->bytes) & TPCD_ROW_MASK, bits = tpcd_block_sample_bits(block->kind);
    if (!(rows >> writer->lane & 1))
        return;
    const uint8_t *record = tpcd_first_record(block->bytes);
    for (uint32_t before = tpcd_count_bits(rows & ((1u << writer->lane) - 1)); before > 0; before--)
        record = tpcd_next_record(record, bits);

    const tpcd_region *region = &writer->batch->geometry->regions[writer->place->region];
    uint32_t row_cell =
        writer->place->layout->row_cell[tpcd_endpoint_first_row(region, block->endpoint) + writer->lane];
    const uint8_t *samples = tpcd_record_samples(record);
    for (uint32_t run = 0, sample = 0; run < record[0]; run++) {
        uint32_t cell = row_cell + tpcd_record_run_pad(record, run);
        for (uint32_t end = tpcd_record_run_end(record, run); sample < end; sample++)
            put_stored(writer, block->kind, 0, cell++, tpcd_packed_sample(samples, sample, bits));
    }
}

TPCD_DEVICE void decode_digits(line_writer *writer, const tpcd_block *block)
{
    for (uint32_t sample = writer->lane; sample < block->samples; sample += HALF_WARP_LANES) {
        tpcd_digit digit = ((const tpcd_digit *)block->bytes)[sample];
        uint32_t cell = writer->place->layout->row_cell[digit.row] + digit.pad;
        put_charge(writer, sample, cell, tpcd_corrected_charge(digit.charge, gain_of(writer, cell)));
    }
}

/* Called by a warp; the halves for which `takes_part` holds decode their endpoints. Returns how many of this
 * lane's samples met another. */
TPCD_DEVICE uint32_t decode_endpoints(const device_batch *batch, const tile *place, int32_t time,
                                      bool takes_part, uint16_t *cells, contest_entry *contest)
{
    line_writer writer = {batch, place, cells, contest, threadIdx.x % HALF_WARP_LANES, 0, 0};
    uint32_t endpoint = 2 * place->region + threadIdx.x / HALF_WARP_LANES % 2;
    uint32_t next = takes_part ? batch->first_block[endpoint * batch->bins + time] : 0;
    while (__any_sync(ALL_LANES, next != 0)) {
        lane_link own = {};
        if (next != 0) {
            writer.block = next - 1;
            tpcd_block block = load_as<uint4>(&batch->blocks[writer.block]);
            TPCD_ASSUME_GLOBAL(block.bytes);
            next = batch->next_block[writer.block];
            if (block.kind == TPCD_BLOCK_DENSE_12 || block.kind == TPCD_BLOCK_DENSE_10)
                own = read_own_link(&block, writer.lane);
            else if (block.kind == TPCD_BLOCK_LINK)
                decode_link(&writer, &block);
            else if (block.kind == TPCD_BLOCK_DIGITS)
                decode_digits(&writer, &block);
            else
                decode_rows(&writer, &block);
        }
        if (__any_sync(ALL_LANES, own.samples != NULL))
            decode_dense(&writer, &own);
    }
    return writer.collisions;
}

/* Called by a warp. The endpoints take turns, so that a duplicate counts for that of the later sample. */
TPCD_DEVICE void decode_by_contest(const device_batch *batch, const tile *place, int32_t time,
                                   uint16_t *cells, contest_entry *contest, bool counts_duplicates)
{
    uint32_t lane = threadIdx.x % WARP_LANES;
    for (uint32_t cell = lane; cell < TPCD_LINE_CELLS; cell += WARP_LANES)
        contest[cell] = 0;
    for (uint32_t half = 0; half < 2; half++) {
        __syncwarp(ALL_LANES);
        uint32_t duplicates =
            decode_endpoints(batch, place, time, lane / HALF_WARP_LANES == half, cells, contest);
        if (counts_duplicates && duplicates > 0)
            atomicAdd(&batch->summary->findings.duplicates[2 * place->region + half], duplicates);
    }
    __syncwarp(ALL_LANES);
    for (uint32_t cell = lane; cell < TPCD_LINE_CELLS; cell += WARP_LANES)
        cells[cell] = (uint16_t)contest[cell];
}

/* Called by the whole thread block, and a barrier for it. Each warp fills its own line, `cells`, which is
 * zero, with the bin `time` if that is before `end`. */
TPCD_DEVICE void decode_lines(const device_batch *batch, const tile *place, int32_t time, int32_t end,
                              uint16_t *cells, contest_entry *contest, bool counts_duplicates)
{
    bool exists = time >= 0 && time < end && time < (int32_t)batch->bins;
    bool has_collided = exists && decode_endpoints(batch, place, time, true, cells, NULL) > 0;
    if (!__syncthreads_or(has_collided))
        return;

    /* There is room for one contest at a time. */
    has_collided = __any_sync(ALL_LANES, has_collided);
    for (uint32_t warp = 0; warp < blockDim.x / WARP_LANES; warp++) {
        if (has_collided && warp == threadIdx.x / WARP_LANES)
            decode_by_contest(batch, place, time, cells, contest, counts_duplicates);
        __syncthreads();
    }
}
