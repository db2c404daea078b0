/* Where things lie in a zero-suppressed (ZS) page. docs/formats.md describes the five formats. */
#pragma once

#include "pages/rdh.h"

/* Byte offsets in the ZS header. Formats 1 and 2 have only the first four fields. */
enum {
    TPCD_ZS_VERSION = 0,
    TPCD_ZS_SPAN = 1,
    TPCD_ZS_CRU = 2,
    TPCD_ZS_TIME_OFFSET = 4,
    TPCD_ZS_SAMPLES = 6,
    TPCD_ZS_FIRST_BLOCK = 8,
    TPCD_ZS_BLOCKS = 10,
    TPCD_ZS_FLAGS = 12,
    TPCD_ZS_MAGIC = 15,
};

enum {
    TPCD_ZS_ROWS_HEADER_BYTES = 8,
    TPCD_ZS_HEADER_BYTES = 16,
    TPCD_ZS_MAGIC_BYTE = 0xFD,
    TPCD_ZS_HAS_TRIGGER = 1,
    TPCD_ZS_LONG_SPAN = 2,
    TPCD_ZS_RUNS_OVER = 4,
    TPCD_TRIGGER_WORD_BYTES = 16,
    TPCD_TRIGGER_ENTRY_VALID = 1 << 15,
};

/* Formats 1 and 2: a block begins with a mask of rows. */
enum { TPCD_ROW_MASK = 0x7FFF, TPCD_ROW_MASK_ENDPOINT_SHIFT = 15 };

/* Format 3: a block is one link. It begins with the mask of its 80 channels. */
enum {
    TPCD_LINK_TIME_AND_WORDS = 10,
    TPCD_LINK_FEC = 13,
    TPCD_LINK_MAGIC = 15,
    TPCD_LINK_HEADER_BYTES = 16,
    TPCD_LINK_MAGIC_BYTE = 0xFC,
    TPCD_LINK_WORD_BYTES = 16,
    TPCD_LINK_WORD_SAMPLES = 10,
    TPCD_LINK_WORDS_SHIFT = 12, /* the crossing lies below the number of words */
    TPCD_LINK_CROSSING_MASK = (1 << TPCD_LINK_WORDS_SHIFT) - 1,
};

/* Formats 4 and 5: a block is one time bin, with a header for each link and then all samples. */
enum {
    TPCD_GROUPS = 10, /* of eight channels in a link */
    TPCD_DENSE_MAX_LINKS = 15,
    TPCD_DENSE_FEC_MASK = 31,
    TPCD_DENSE_FLAT = 32,
    TPCD_DENSE_TEN_BITS = 1 << 4, /* format 5, in a block's first two bytes */
    TPCD_DENSE_V5_FLAGS = 3 << 4,
    TPCD_DENSE_MAX_BLOCK_BYTES = 1982,
    TPCD_DENSE_MAX_BLOCK_SAMPLES = 1200,
    TPCD_DENSE_SLACK_BYTES = 32,
};

/* The bytes that packed samples fill. */
TPCD_INLINE uint32_t tpcd_packed_bytes(uint32_t samples, uint32_t bits)
{
    return (samples * bits + 7) / 8;
}

/* Reads a packed sample of 10 or 12 bits. Each lies in exactly two bytes. */
TPCD_INLINE uint32_t tpcd_packed_sample(const uint8_t *samples, uint32_t index, uint32_t bits)
{
    uint32_t bit = index * bits;
    return (uint32_t)(tpcd_load16(samples + bit / 8) >> bit % 8) & ((1u << bits) - 1);
}

/* Reads a sample of format 3, where every eight bytes hold five. */
TPCD_INLINE uint32_t tpcd_link_sample(const uint8_t *samples, uint32_t index)
{
    return tpcd_packed_sample(samples + index / 5 * 8, index % 5, 12);
}

/* The bytes that follow a header of format 3. */
TPCD_INLINE uint32_t tpcd_link_sample_bytes(const uint8_t *header)
{
    return (tpcd_load16(header + TPCD_LINK_TIME_AND_WORDS) >> TPCD_LINK_WORDS_SHIFT) *
           (uint32_t)TPCD_LINK_WORD_BYTES;
}

/* The header of a link in a dense block. */
typedef struct {
    uint32_t fec;
    uint32_t groups;       /* a bit for each group that has a mask */
    uint32_t masks_offset; /* from the header's first byte */
    uint32_t size;
} tpcd_dense_link;

/* Reads two bytes; every link header has them. */
TPCD_INLINE tpcd_dense_link tpcd_read_dense_link(const uint8_t *header)
{
    uint32_t first = header[0], word = first | (uint32_t)header[1] << 8,
             flat = (first & TPCD_DENSE_FLAT) != 0;
    tpcd_dense_link link;
    link.fec = first & TPCD_DENSE_FEC_MASK;
    link.groups = flat ? (1u << TPCD_GROUPS) - 1 : (word >> 8 | (word << 2 & 0x300));
    link.masks_offset = 2 - flat;
    /* The next header waits for this, so it is not counted from `groups`. */
    link.size = flat ? 1u + TPCD_GROUPS : 2 + tpcd_count_bits(word >> 6);
    return link;
}
