/* The portable form of the operations that vector.h lists. */
#pragma once

#include <math.h>

#define ISA_NAME "portable"

TPCD_INLINE words smaller_words(words a, words b)
{
    words result;
    for (int lane = 0; lane < LANES; lane++)
        result[lane] = TPCD_MIN(a[lane], b[lane]);
    return result;
}

TPCD_INLINE words larger(words a, words b)
{
    words result;
    for (int lane = 0; lane < LANES; lane++)
        result[lane] = TPCD_MAX(a[lane], b[lane]);
    return result;
}

TPCD_INLINE uint32_t lane_bits(words mask)
{
    uint64_t halves[2];
    store_words(halves, mask & (words){1, 2, 4, 8, 16, 32, 64, 128});
    return (uint32_t)((halves[0] | halves[1]) * 0x0001000100010001u >> 48); /* the sum of the four words */
}

TPCD_INLINE words load_eights(const int16_t *from, const uint16_t *at, size_t step)
{
    (void)step;
    return load_words(from + at[0]);
}

TPCD_INLINE uint32_t bits_where_above(const words a[STRETCH_VECTORS], const words b[STRETCH_VECTORS])
{
    uint32_t bits = 0;
    UNROLLED
    for (int i = 0; i < STRETCH_VECTORS; i++)
        bits |= lane_bits(a[i] > b[i]) << i * LANES;
    return bits;
}

TPCD_INLINE words left_neighbours(words previous, words vector)
{
    const words zero = {0}; /* SSE2 can shift in nothing else */
    return SHUFFLE(previous, zero, 7, 8, 9, 10, 11, 12, 13, 14) |
           SHUFFLE(zero, vector, 7, 8, 9, 10, 11, 12, 13, 14);
}

TPCD_INLINE words right_neighbours(words vector, words next)
{
    const words zero = {0};
    return SHUFFLE(vector, zero, 1, 2, 3, 4, 5, 6, 7, 8) | SHUFFLE(zero, next, 1, 2, 3, 4, 5, 6, 7, 8);
}

TPCD_INLINE words divide_small(words charge, words n)
{
    words quotient = charge ^ ((charge ^ charge >> 1) & (n == 2));
    for (uint32_t rare = lane_bits(n > 2); rare; rare &= rare - 1) {
        uint32_t lane = tpcd_lowest_bit(rare);
        quotient[lane] = (int16_t)(charge[lane] / n[lane]);
    }
    return quotient;
}

TPCD_INLINE floats square_root(floats x)
{
    return (floats){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

TPCD_INLINE words interleave_low(words a, words b)
{
    return SHUFFLE(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
}

TPCD_INLINE words interleave_high(words a, words b)
{
    return SHUFFLE(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
}

TPCD_INLINE eight_words expand_bytes(const uint8_t *from, size_t mask, const tpcd_mask_tables *tables)
{
    uint8_t bytes[sizeof(eight_words)] = {0};
    for (uint32_t i = 0, count = tpcd_count_bits((uint32_t)mask); i < count; i++)
        bytes[tables->positions[mask][i]] = from[i];
    return load_eight(bytes);
}

TPCD_INLINE eight_words pick_words(const uint16_t *from, size_t mask, const tpcd_mask_tables *tables)
{
    eight_words picked = {0};
    UNROLLED
    for (int i = 0; i < 8; i++)
        picked[i] = (int16_t)tpcd_load16((const uint8_t *)from + tables->set_words[mask][2 * i]);
    return picked;
}
