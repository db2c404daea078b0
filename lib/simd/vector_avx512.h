/* The AVX-512 form of the operations that vector.h lists. */
#pragma once

#include "simd/vector_x86.h"

#define ISA_NAME "AVX-512"

TPCD_INLINE words smaller_words(words a, words b)
{
    return (words)_mm512_min_epi16((__m512i)a, (__m512i)b);
}

TPCD_INLINE words larger(words a, words b)
{
    return (words)_mm512_max_epi16((__m512i)a, (__m512i)b);
}

TPCD_INLINE uint32_t lane_bits(words mask)
{
    return _mm512_movepi16_mask((__m512i)mask);
}

TPCD_INLINE words load_eights(const int16_t *from, const uint16_t *at, size_t step)
{
    __m512i all = _mm512_castsi128_si512((__m128i)load_eight(from + at[0]));
    all = _mm512_inserti32x4(all, (__m128i)load_eight(from + at[step]), 1);
    all = _mm512_inserti32x4(all, (__m128i)load_eight(from + at[2 * step]), 2);
    return (words)_mm512_inserti32x4(all, (__m128i)load_eight(from + at[3 * step]), 3);
}

TPCD_INLINE uint32_t bits_where_above(const words a[STRETCH_VECTORS], const words b[STRETCH_VECTORS])
{
    return _mm512_cmpgt_epi16_mask((__m512i)a[0], (__m512i)b[0]);
}

TPCD_INLINE words left_neighbours(words previous, words vector)
{
    return (words)_mm512_permutex2var_epi16((__m512i)vector, (__m512i)(lane_numbers() - 1),
                                            (__m512i)previous);
}

TPCD_INLINE words right_neighbours(words vector, words next)
{
    return (words)_mm512_permutex2var_epi16((__m512i)vector, (__m512i)(lane_numbers() + 1), (__m512i)next);
}

TPCD_INLINE words divide_small(words charge, words n)
{
    /* 2^17 / n, rounded up, is exact for these charges. With n up to 2 it does not fit, and a shift does. */
    static const uint16_t reciprocals[LANES] = {0, 0, 0, 43691, 32768, 26215, 21846, 18725, 16384};
    __m512i reciprocal = _mm512_permutexvar_epi16((__m512i)n, (__m512i)load_words(reciprocals));
    __mmask32 is_above_one = _mm512_cmpgt_epi16_mask((__m512i)n, (__m512i)all_lanes(1));
    __mmask32 is_above_two = _mm512_cmpgt_epi16_mask((__m512i)n, (__m512i)all_lanes(2));
    __m512i doubled = _mm512_mask_mulhi_epu16((__m512i)charge, is_above_two, (__m512i)charge, reciprocal);
    return (words)_mm512_mask_srli_epi16(doubled, is_above_one, doubled, 1);
}

TPCD_INLINE floats square_root(floats x)
{
    return _mm512_sqrt_ps(x);
}

TPCD_INLINE words interleave_low(words a, words b)
{
    return (words)_mm512_unpacklo_epi16((__m512i)a, (__m512i)b);
}

TPCD_INLINE words interleave_high(words a, words b)
{
    return (words)_mm512_unpackhi_epi16((__m512i)a, (__m512i)b);
}

/* The lanes whose bits are set, packed at the front. */
TPCD_INLINE words pack_lanes(words vector, uint32_t bits)
{
    /* Keeping the other lanes spares Zen 4 and 5 a false dependency on the result's register. */
    return (words)_mm512_mask_compress_epi16((__m512i)vector, bits, (__m512i)vector);
}
