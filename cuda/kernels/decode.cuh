/* Checked blocks to a line in shared memory. A warp takes a time bin, each half of it an endpoint, and each
 * lane a link, a row or some digits.
 *
 * Samples are written in no order, which is right unless two fall on one cell. That is noticed, and such a
 * line is decoded again with a contest for each cell that the later sample wins. */
#pragma once

#include "kernels/tile.cuh"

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

/* The sum of `count` over the lower lanes of this half of the warp, all of which must call it. */
TPCD_DEVICE uint32_t sum_before(uint32_t count, uint32_t lane)
{
    unsigned half = 0xFFFFu << (threadIdx.x & HALF_WARP_LANES);
    uint32_t sum = count;
    TPCD_UNROLLED
    for (uint32_t distance = 1; distance < HALF_WARP_LANES; distance *= 2) {
        uint32_t lower = __shfl_up_sync(half, sum, distance, HALF_WARP_LANES);
        sum += lane >= distance ? lower : 0;
    }
    return sum - count;
}

TPCD_DEVICE void decode_dense(line_writer *writer, const tpcd_block *block)
{
    /* Every lane walks all headers, to find both its own and the samples after them. */
    const uint8_t *samples = block->bytes + 2, *masks = samples;
    tpcd_dense_link own = {0, 0, 0, 0};
    for (uint32_t i = 0, links = block->bytes[0] & TPCD_DENSE_MAX_LINKS; i < links; i++) {
        tpcd_dense_link link = tpcd_read_dense_link(samples);
        if (i == writer->lane) {
            own = link;
            masks = samples + link.masks_offset;
        }
        samples += link.size;
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < own.size - own.masks_offset; i++)
        count += tpcd_count_bits(masks[i]);

    const uint16_t *link_cells = writer->place->layout->channel_cell + own.fec * TPCD_FEC_CHANNELS;
    uint32_t sample = sum_before(count, writer->lane), bits = tpcd_block_sample_bits(block->kind);
    uint32_t channels = 0, first_channel = 0;
    /* One loop over samples, not one within another over groups, keeps the lanes together for longer. */
    for (uint32_t end = sample + count; sample < end; sample++, channels &= channels - 1) {
        for (; channels == 0; own.groups &= own.groups - 1) {
            channels = *masks++;
            first_channel = 8 * tpcd_lowest_bit(own.groups);
        }
        put_stored(writer, block->kind, sample, link_cells[first_channel + tpcd_lowest_bit(channels)],
                   tpcd_packed_sample(samples, sample, bits));
    }
}

/* A block of format 3 is a single link, so each lane takes a group of its channels. */
TPCD_DEVICE void decode_link(line_writer *writer, const tpcd_block *block)
{
    uint32_t channels = writer->lane < TPCD_GROUPS ? block->bytes[writer->lane] : 0;
    uint32_t first_channel = block->bytes[TPCD_LINK_FEC] * TPCD_FEC_CHANNELS + 8 * writer->lane;
    for (uint32_t sample = sum_before(tpcd_count_bits(channels), writer->lane); channels;
         channels &= channels - 1, sample++)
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

/* Called by half a warp. Returns how many of this lane's samples met another. */
TPCD_DEVICE uint32_t decode_endpoint(const device_batch *batch, const tile *place, int32_t time,
                                     uint16_t *cells, contest_entry *contest)
{
    line_writer writer = {batch, place, cells, contest, threadIdx.x % HALF_WARP_LANES, 0, 0};
    uint32_t endpoint = 2 * place->region + threadIdx.x / HALF_WARP_LANES % 2;
    for (uint32_t link = batch->first_block[endpoint * batch->bins + time]; link;) {
        writer.block = link - 1;
        tpcd_block block = batch->blocks[writer.block];
        link = batch->next_block[writer.block];
        if (block.kind == TPCD_BLOCK_DENSE_12 || block.kind == TPCD_BLOCK_DENSE_10)
            decode_dense(&writer, &block);
        else if (block.kind == TPCD_BLOCK_LINK)
            decode_link(&writer, &block);
        else if (block.kind == TPCD_BLOCK_DIGITS)
            decode_digits(&writer, &block);
        else
            decode_rows(&writer, &block);
    }
    return writer.collisions;
}

/* Called by a warp. The endpoints take turns, so that a duplicate counts for the endpoint of the later
 * sample. */
TPCD_DEVICE uint32_t decode_by_contest(const device_batch *batch, const tile *place, int32_t time,
                                       uint16_t *cells, contest_entry *contest)
{
    uint32_t lane = threadIdx.x % WARP_LANES, duplicates = 0;
    for (uint32_t cell = lane; cell < TPCD_LINE_CELLS; cell += WARP_LANES)
        contest[cell] = 0;
    for (uint32_t half = 0; half < 2; half++) {
        __syncwarp(ALL_LANES);
        if (lane / HALF_WARP_LANES == half)
            duplicates = decode_endpoint(batch, place, time, cells, contest);
    }
    __syncwarp(ALL_LANES);
    for (uint32_t cell = lane; cell < TPCD_LINE_CELLS; cell += WARP_LANES)
        cells[cell] = (uint16_t)contest[cell];
    return duplicates;
}

/* Called by the whole thread block, and a barrier for it. Each warp fills its own line, `cells`, which is
 * zero, with the bin `time` if that is before `end`. Returns this lane's share of its endpoint's duplicates.
 */
TPCD_DEVICE uint32_t decode_lines(const device_batch *batch, const tile *place, int32_t time, int32_t end,
                                  uint16_t *cells, contest_entry *contest)
{
    bool exists = time >= 0 && time < end && time < (int32_t)batch->bins;
    bool has_collided = exists && decode_endpoint(batch, place, time, cells, NULL) > 0;
    if (!__syncthreads_or(has_collided))
        return 0;

    /* There is room for one contest at a time. */
    uint32_t duplicates = 0;
    has_collided = __any_sync(ALL_LANES, has_collided);
    for (uint32_t warp = 0; warp < blockDim.x / WARP_LANES; warp++) {
        if (has_collided && warp == threadIdx.x / WARP_LANES)
            duplicates = decode_by_contest(batch, place, time, cells, contest);
        __syncthreads();
    }
    return duplicates;
}
