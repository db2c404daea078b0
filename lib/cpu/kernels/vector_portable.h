/* Part of vector.h, which says what these do. Nothing here is tied to one kind of processor. */
#pragma once

#include <math.h>

#define ISA_NAME "portable"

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
    store_words(halves, mask & (words){1, 1 << 2, 1 << 4, 1 << 6, 1 << 8, 1 << 10, 1 << 12, 1 << 14});
    return (uint32_t)((halves[0] | halves[1]) * 0x0001000100010001u >> 48); /* the sum of the four words */
}

TPCD_INLINE words divide_small(words charge, words n)
{
    words quotient = charge ^ ((charge ^ charge >> 1) & (n == 2));
    for (uint32_t rare = lane_bits(n > 2); rare; rare &= rare - 1) {
        uint32_t lane = tpcd_lowest_bit(rare) / 2;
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

TPCD_INLINE void pick_words(uint16_t *to, const uint16_t *from, uint32_t mask, const tpcd_mask_tables *tables)
{
    UNROLLED
    for (int i = 0; i < 8; i++)
        memcpy(&to[i], (const uint8_t *)from + tables->set_words[mask][2 * i], sizeof to[i]);
}

TPCD_INLINE eight_words unpack_eight(const uint8_t *bytes, uint32_t bits)
{
    eight_words samples = {0};
    UNROLLED
    for (uint32_t i = 0; i < 8; i++)
        samples[i] = (int16_t)tpcd_packed_sample(bytes, i, bits);
    return samples;
}
