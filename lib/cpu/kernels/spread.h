/* A checked block to two lists: the places of its samples, and their values. No loop has a branch for each
 * sample, and each may write up to a vector beyond the last. */
#pragma once

#include "cpu/kernels/channels.h"
#include "cpu/kernels/gains.h"
#include "cpu/kernels/unpack.h"

/* What has come of a line, a bit for each. Two samples can meet in a cell only if they are of the same FEC,
 * or of the same row. */
typedef struct {
    uint32_t fecs, rows;
} sources;

/* These, and the functions that spread, return whether a cell may have come before. */
TPCD_INLINE bool note_fecs(sources *seen, uint32_t fecs, uint32_t links)
{
    uint32_t repeats = (seen->fecs & fecs) | seen->rows | (tpcd_count_bits(fecs) ^ links);
    seen->fecs |= fecs;
    return repeats != 0;
}

TPCD_INLINE bool note_rows(sources *seen, uint32_t rows)
{
    uint32_t repeats = (seen->rows & rows) | seen->fecs;
    seen->rows |= rows;
    return repeats != 0;
}

TPCD_INLINE channel_map map_for(const tile_pass *pass, const tpcd_block *block)
{
    return (channel_map){pass->layout->channel_cell, pass->tables,
                         (int16_t)place_of_line((int32_t)block->time)};
}

TPCD_INLINE bool spread_dense(const tile_pass *pass, const tpcd_block *block, tpcd_place *places,
                              int16_t *values, sources *seen)
{
    uint32_t fecs = 0;
    const uint8_t *packed = list_dense_links(map_for(pass, block), block->bytes, places, &fecs);
    if (block->kind == TPCD_BLOCK_DENSE_12)
        unpack_samples(packed, block->samples, TPCD_DENSE_SPARE_BYTES, TPCD_BLOCK_DENSE_12, values);
    else
        unpack_samples(packed, block->samples, TPCD_DENSE_SPARE_BYTES, TPCD_BLOCK_DENSE_10, values);
    return note_fecs(seen, fecs, block->bytes[0] & TPCD_DENSE_MAX_LINKS);
}

/* The check has joined the links that follow each other in one time bin. */
TPCD_INLINE bool spread_links(const tile_pass *pass, const tpcd_block *block, tpcd_place *places,
                              int16_t *values, sources *seen)
{
    const channel_map map = map_for(pass, block);
    const uint8_t *header = block->bytes;
    uint32_t fecs = 0, links = 0;
    for (const tpcd_place *end = places + block->samples; places < end; links++) {
        uint32_t count = (uint32_t)(list_link(map, header, places) - places),
                 size = tpcd_link_sample_bytes(header);
        fecs |= 1u << header[TPCD_LINK_FEC];
        unpack_link_samples(header + TPCD_LINK_HEADER_BYTES, size, values);
        header += TPCD_LINK_HEADER_BYTES + size;
        places += count;
        values += count;
    }
    return note_fecs(seen, fecs, links);
}

/* Lists the places of a row's samples, and returns their number. */
TPCD_INLINE uint32_t list_runs(const uint8_t *record, uint32_t first_pad, tpcd_place *places)
{
    uint32_t count = 0;
    for (uint32_t run = 0, runs = record[0]; run < runs; run++) {
        uint32_t end = tpcd_record_run_end(record, run);
        unsigned_words run_places =
            (unsigned_words)lane_numbers() + (uint16_t)(first_pad + tpcd_record_run_pad(record, run));
        do {
            store_words(places + count, (words)run_places);
            run_places += LANES;
            count += LANES;
        } while (count < end);
        count = end;
    }
    return count;
}

TPCD_INLINE bool spread_rows(const tile_pass *pass, const tpcd_block *block, tpcd_block_kind kind,
                             tpcd_place *places, int16_t *values, sources *seen)
{
    const tpcd_region *region = &pass->geometry->regions[pass->tile->region];
    uint32_t first_row = tpcd_endpoint_first_row(region, block->endpoint),
             bits = tpcd_block_sample_bits(kind);
    uint32_t rows = tpcd_load16(block->bytes) & TPCD_ROW_MASK, left = block->samples;
    uint32_t line = place_of_line((int32_t)block->time);
    bool may_repeat = note_rows(seen, rows << (first_row - region->first_row));
    for (const uint8_t *record = tpcd_first_record(block->bytes); rows; rows &= rows - 1) {
        uint32_t count =
            list_runs(record, line + pass->layout->row_cell[first_row + tpcd_lowest_bit(rows)], places);
        const uint8_t *packed = tpcd_record_samples(record);
        left -= count;
        unpack_samples(packed, count, left, kind, values); /* each later sample takes more than a byte */
        record = packed + tpcd_packed_bytes(count, bits);
        places += count;
        values += count;
    }
    return may_repeat;
}

/* A digit's charge has more bits than a cell, so it takes its gain here, before it is rounded. */
TPCD_INLINE bool spread_digits(const tile_pass *pass, const tpcd_block *block, tpcd_place *places,
                               int16_t *values)
{
    const tpcd_digit *digits = (const tpcd_digit *)block->bytes;
    const uint16_t *row_cell = pass->layout->row_cell;
    const size_t count = block->samples, line = place_of_line((int32_t)block->time);
    float adc[TPCD_MAX_DIGIT_RUN + LANES];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        adc[i] = digits[i].charge;
        places[i] = (tpcd_place)(line + row_cell[digits[i].row] + digits[i].pad);
    }
    memset(adc + count, 0, LANES * sizeof adc[0]);
    store_words(places + count, (words){0});
    for (size_t i = 0; i < count; i += LANES) {
        floats halves[2];
        UNROLLED
        for (int lane = 0; lane < LANES / 2; lane++) {
            halves[0][lane] = adc[i + 2 * lane];
            halves[1][lane] = adc[i + 2 * lane + 1];
        }
        store_words(values + i, corrected_cells(pass->workspace, pass->tile->gains, places + i, halves));
    }
    return true;
}

TPCD_INLINE bool spread_block(const tile_pass *pass, const tpcd_block *block, tpcd_place *places,
                              int16_t *values, sources *seen)
{
    if (block->kind == TPCD_BLOCK_DENSE_12 || block->kind == TPCD_BLOCK_DENSE_10)
        return spread_dense(pass, block, places, values, seen);
    if (block->kind == TPCD_BLOCK_LINK)
        return spread_links(pass, block, places, values, seen);
    if (block->kind == TPCD_BLOCK_ROWS_12)
        return spread_rows(pass, block, TPCD_BLOCK_ROWS_12, places, values, seen);
    if (block->kind == TPCD_BLOCK_ROWS_10)
        return spread_rows(pass, block, TPCD_BLOCK_ROWS_10, places, values, seen);
    return spread_digits(pass, block, places, values);
}
