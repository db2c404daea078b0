/* The AVX2 form of the operations that vector.h lists. */
#pragma once

#include "simd/vector_x86.h"

#define ISA_NAME "AVX2"

TPCD_INLINE words smaller_words(words a, words b)
{
    return (words)_mm256_min_epi16((__m256i)a, (__m256i)b);
}

TPCD_INLINE words larger(words a, words b)
{
    return (words)_mm256_max_epi16((__m256i)a, (__m256i)b);
}

TPCD_INLINE uint32_t lane_bits(words mask)
{
    __m128i low = _mm256_castsi256_si128((__m256i)mask), high = _mm256_extracti128_si256((__m256i)mask, 1);
    return (uint32_t)_mm_movemask_epi8(_mm_packs_epi16(low, high));
}

TPCD_INLINE words load_eights(const int16_t *from, const uint16_t *at, size_t step)
{
    return (words)_mm256_set_m128i((__m128i)load_eight(from + at[step]), (__m128i)load_eight(from + at[0]));
}

TPCD_INLINE uint32_t bits_where_above(const words a[STRETCH_VECTORS], const words b[STRETCH_VECTORS])
{
    __m256i bytes = _mm256_packs_epi16((__m256i)(a[0] > b[0]), (__m256i)(a[1] > b[1]));
    return (uint32_t)_mm256_movemask_epi8(_mm256_permute4x64_epi64(bytes, _MM_SHUFFLE(3, 1, 2, 0)));
}

TPCD_INLINE words left_neighbours(words previous, words vector)
{
    __m256i middle = _mm256_permute2x128_si256((__m256i)previous, (__m256i)vector, 0x21);
    return (words)_mm256_alignr_epi8((__m256i)vector, middle, 14);
}

TPCD_INLINE words right_neighbours(words vector, words next)
{
    __m256i middle = _mm256_permute2x128_si256((__m256i)vector, (__m256i)next, 0x21);
    return (words)_mm256_alignr_epi8(middle, (__m256i)vector, 2);
}

TPCD_INLINE words divide_small(words charge, words n)
{
    /* The two bytes of 32768 / n, rounded up. */
    const __m128i low = _mm_setr_epi8(0, 0, 0, (char)0xAB, 0, (char)0x9A, 0x56, 0x4A, 0, 0, 0, 0, 0, 0, 0, 0);
    const __m128i high =
        _mm_setr_epi8((char)0x80, (char)0x80, 0x40, 0x2A, 0x20, 0x19, 0x15, 0x12, 0x10, 0, 0, 0, 0, 0, 0, 0);
    words reciprocal =
        (words)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(low), (__m256i)n) |
        (words)_mm256_slli_epi16(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(high), (__m256i)n), 8);
    words quotient = (words)_mm256_mulhi_epu16((__m256i)(charge + charge), (__m256i)reciprocal);
    return quotient + (quotient * n > charge); /* the rounding can make it one too large */
}

TPCD_INLINE floats square_root(floats x)
{
    return _mm256_sqrt_ps(x);
}

TPCD_INLINE words interleave_low(words a, words b)
{
    return (words)_mm256_unpacklo_epi16((__m256i)a, (__m256i)b);
}

TPCD_INLINE words interleave_high(words a, words b)
{
    return (words)_mm256_unpackhi_epi16((__m256i)a, (__m256i)b);
}
