/* Pages to the `digits` product. */
#pragma once

#include "cpu/kernels.h"
#include "engine/engine.h"

enum {
    TPCD_DIGIT_LINES = 16, /* time bins in a band */
    TPCD_DIGIT_CELLS = TPCD_DIGIT_LINES * TPCD_LINE_STRIDE,
    TPCD_SECTION_CELLS = 64,
    TPCD_GROUP_CELLS = 8,
    TPCD_SPARE_DIGITS = 8, /* any list may be written so far beyond its end */
};

/* The scratch memory for a band of time bins. All before `sections` starts as zero. */
typedef struct {
    /* One region. */
    alignas(64) int16_t cells[TPCD_DIGIT_CELLS];
    uint8_t has_sample[TPCD_DIGIT_CELLS / TPCD_SECTION_CELLS];
    uint16_t sections[TPCD_DIGIT_CELLS / TPCD_SECTION_CELLS + TPCD_SPARE_DIGITS]; /* that have a sample */
    uint16_t groups[TPCD_DIGIT_CELLS / TPCD_GROUP_CELLS + TPCD_SPARE_DIGITS];     /* that have a sample */
    uint8_t masks[TPCD_DIGIT_CELLS / TPCD_GROUP_CELLS]; /* a bit for each cell with a sample */

    /* The sector's samples, by region, time, row and pad. */
    uint32_t line_start[TPCD_REGIONS][TPCD_DIGIT_LINES + 1];
    int16_t values[TPCD_DIGIT_LINES * TPCD_PADS + TPCD_SPARE_DIGITS];
    tpcd_pad pads[TPCD_DIGIT_LINES * TPCD_PADS + TPCD_SPARE_DIGITS];
} tpcd_digit_band;

/* Writes the samples of a sector's checked blocks by time, row and pad, each cell once, and counts the
 * duplicates. Returns the number of digits. `digits` has room for all samples and TPCD_SPARE_DIGITS more. */
typedef size_t tpcd_digit_writer(const tpcd_block_list lists[TPCD_SECTOR_ENDPOINTS], uint32_t sector,
                                 tpcd_digit_band *band, tpcd_digit *digits, tpcd_findings *findings);

tpcd_digit_writer tpcd_write_digits_portable, tpcd_write_digits_avx2;

/* The engine's `decode_pages`. */
bool tpcd_cpu_decode_pages(tpcd_decoding *decoding, tpcd_page_checker *check_page, tpcd_isa isa,
                           tpcd_buffer_cache *outputs);
