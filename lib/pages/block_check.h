/* Checks one block of each format. A check reads nothing at or past `end`, but for a dense block's spare
 * bytes, and reports the first fault in byte order. */
#pragma once

#include "geometry/geometry.h"
#include "pages/block.h"

typedef struct {
    uint32_t end;      /* the offset after the block */
    uint32_t crossing; /* as the block gives it; formats 3 to 5 */
    uint32_t samples;
    uint32_t fecs; /* a bit for each FEC that it names */
    tpcd_block_kind kind;
} tpcd_block_extent;

#ifndef TPCD_HAS_OWN_MASK_LOADS /* as cuda/kernels/page_check.cuh does */
TPCD_INLINE void tpcd_load_masks(const uint8_t *masks, uint64_t *low, uint32_t *high)
{
    *low = tpcd_load64(masks);
    *high = tpcd_load16(masks + 8);
}
#endif

/* The channels in `groups` mask bytes. Always reads ten, which keeps it free of branches. */
TPCD_INLINE uint32_t tpcd_count_channels(const uint8_t *masks, uint32_t groups)
{
    uint32_t low_groups = TPCD_MIN(groups, 8u), high_groups = groups - low_groups, high;
    uint64_t low;
    tpcd_load_masks(masks, &low, &high);
#if defined TPCD_KERNEL_AVX2 || defined TPCD_KERNEL_AVX512 /* device code may see __BMI2__ too */
    low = __builtin_ia32_bzhi_di(low, 8 * groups);
    high = __builtin_ia32_bzhi_si(high, 8 * high_groups);
#else
    low &= ~(UINT64_MAX << 4 * low_groups << 4 * low_groups);
    high &= (1u << 8 * high_groups) - 1;
#endif
    return tpcd_count_bits64(low) + tpcd_count_bits(high);
}

/* Moves the block's end past one row record, and adds its samples. */
TPCD_INLINE tpcd_fault tpcd_check_row_record(const uint8_t *page, uint32_t end, uint32_t pads,
                                             tpcd_block_extent *block)
{
    const uint8_t *record = page + block->end;
    if (block->end >= end)
        return TPCD_FAULT_OVERRUN;
    uint32_t runs = record[0], samples = 0, free_pad = 0;
    if (runs == 0)
        return TPCD_FAULT_RUN;
    for (uint32_t run = 0; run < runs; run++) {
        if (block->end + 3 + 2 * run > end)
            return TPCD_FAULT_OVERRUN;
        uint32_t pad = tpcd_record_run_pad(record, run), run_end = tpcd_record_run_end(record, run);
        if (run_end <= samples || pad < free_pad || pad + run_end - samples > pads)
            return TPCD_FAULT_RUN;
        free_pad = pad + run_end - samples;
        samples = run_end;
    }
    block->samples += samples;
    block->end += 1 + 2 * runs + tpcd_packed_bytes(samples, tpcd_block_sample_bits(block->kind));
    return block->end > end ? TPCD_FAULT_OVERRUN : TPCD_NO_FAULT;
}

/* `row_pads` begins at the first of the endpoint's `rows` rows. */
TPCD_INLINE tpcd_fault tpcd_check_rows_block(const uint8_t *page, uint32_t start, uint32_t end,
                                             uint32_t version, const uint8_t *row_pads, uint32_t rows,
                                             tpcd_block_extent *block)
{
    block->kind = version == 1 ? TPCD_BLOCK_ROWS_10 : TPCD_BLOCK_ROWS_12;
    block->crossing = block->samples = block->fecs = 0;
    block->end = start + 2;
    if (block->end > end)
        return TPCD_FAULT_OVERRUN;
    uint32_t word = tpcd_load16(page + start), mask = word & TPCD_ROW_MASK;
    if (mask == 0)
        return TPCD_NO_FAULT;
    if (mask >> rows || word >> TPCD_ROW_MASK_ENDPOINT_SHIFT != tpcd_rdh_endpoint(page) % 2)
        return TPCD_FAULT_ROW;

    block->end = start + 2 * tpcd_count_bits(mask);
    if (block->end > end)
        return TPCD_FAULT_OVERRUN;
    for (uint32_t record = 0; mask; record++, mask &= mask - 1) {
        if (record > 0 && tpcd_load16(page + start + 2 * record) != block->end)
            return TPCD_FAULT_ROW_OFFSET;
        tpcd_fault fault = tpcd_check_row_record(page, end, row_pads[tpcd_lowest_bit(mask)], block);
        if (fault != TPCD_NO_FAULT)
            return fault;
    }
    return TPCD_NO_FAULT;
}

TPCD_INLINE tpcd_fault tpcd_check_link_block(const uint8_t *page, uint32_t start, uint32_t end, uint32_t fecs,
                                             tpcd_block_extent *block)
{
    const uint8_t *header = page + start;
    if (start + TPCD_LINK_HEADER_BYTES > end)
        return TPCD_FAULT_OVERRUN;
    uint32_t word = tpcd_load16(header + TPCD_LINK_TIME_AND_WORDS),
             sample_words = word >> TPCD_LINK_WORDS_SHIFT;
    block->kind = TPCD_BLOCK_LINK;
    block->crossing = word & TPCD_LINK_CROSSING_MASK;
    block->samples = tpcd_count_channels(header, TPCD_GROUPS);
    if (sample_words != TPCD_DIVIDE_UP(block->samples, TPCD_LINK_WORD_SAMPLES))
        return TPCD_FAULT_WORDS;
    if (header[TPCD_LINK_FEC] >= fecs)
        return TPCD_FAULT_FEC;
    if (header[TPCD_LINK_MAGIC] != TPCD_LINK_MAGIC_BYTE)
        return TPCD_FAULT_MAGIC;
    block->fecs = 1u << header[TPCD_LINK_FEC];
    block->end = start + TPCD_LINK_HEADER_BYTES + TPCD_LINK_WORD_BYTES * sample_words;
    return block->end > end ? TPCD_FAULT_OVERRUN : TPCD_NO_FAULT;
}

TPCD_INLINE tpcd_fault tpcd_check_dense_block(const uint8_t *bytes, uint32_t start, uint32_t end,
                                              uint32_t version, uint32_t fecs, tpcd_block_extent *block)
{
    uint32_t at = start + 2;
    if (at > end)
        return TPCD_FAULT_OVERRUN;
    uint32_t word = tpcd_load16(bytes + start), flags = version == 5 ? word & TPCD_DENSE_V5_FLAGS : 0;
    block->kind = flags & TPCD_DENSE_TEN_BITS ? TPCD_BLOCK_DENSE_10 : TPCD_BLOCK_DENSE_12;
    block->crossing = (word ^ flags) >> 4;
    block->samples = block->fecs = 0;
    for (uint32_t links = word & TPCD_DENSE_MAX_LINKS; links > 0; links--) {
        if (at >= end)
            return TPCD_FAULT_OVERRUN;
        tpcd_dense_link link = tpcd_read_dense_link(bytes + at);
        if (link.fec >= fecs)
            return TPCD_FAULT_FEC;
        block->fecs |= 1u << link.fec;
        block->samples += tpcd_count_channels(bytes + at + link.masks_offset, link.size - link.masks_offset);
        at += link.size;
    }
    block->end = at + tpcd_packed_bytes(block->samples, tpcd_block_sample_bits(block->kind));
    return block->end > end ? TPCD_FAULT_OVERRUN : TPCD_NO_FAULT;
}
