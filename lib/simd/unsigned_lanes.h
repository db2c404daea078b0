/* Loading, permuting and ordering vectors of unsigned 32-bit lanes. */
#pragma once

#include "simd/wide_lanes.h"

TPCD_INLINE unsigned_ints load_unsigned(const void *from)
{
    return (unsigned_ints)load_words(from);
}

TPCD_INLINE void store_unsigned(void *to, unsigned_ints vector)
{
    store_words(to, (words)vector);
}

/* Lane i takes lane from[i] of `a` and `b` laid end to end. It is fast if the compiler can work `from` out.
 */
TPCD_INLINE unsigned_ints shuffle_lanes(unsigned_ints a, unsigned_ints b, ints from)
{
#ifdef __clang__
    unsigned_ints shuffled = {0};
    UNROLLED
    for (int lane = 0; lane < WIDE_LANES; lane++)
        shuffled[lane] = (from[lane] < WIDE_LANES ? a : b)[from[lane] % WIDE_LANES];
    return shuffled;
#else
    return __builtin_shuffle(a, b, from);
#endif
}

/* Gives a0 b0 a1 b1 ..., which fills two vectors. */
TPCD_INLINE void zip_lanes(unsigned_ints a, unsigned_ints b, unsigned_ints zipped[2])
{
    ints from = (wide_lane_numbers() >> 1) + (wide_lane_numbers() & 1) * WIDE_LANES;
    zipped[0] = shuffle_lanes(a, b, from);
    zipped[1] = shuffle_lanes(a, b, from + WIDE_LANES / 2);
}

TPCD_INLINE unsigned_ints least_of(unsigned_ints a, unsigned_ints b)
{
#ifdef TPCD_KERNEL_AVX2
    return (unsigned_ints)_mm256_min_epu32((__m256i)a, (__m256i)b);
#else
    return a ^ ((a ^ b) & (unsigned_ints)(a > b));
#endif
}

TPCD_INLINE unsigned_ints greatest_of(unsigned_ints a, unsigned_ints b)
{
#ifdef TPCD_KERNEL_AVX2
    return (unsigned_ints)_mm256_max_epu32((__m256i)a, (__m256i)b);
#else
    return b ^ ((a ^ b) & (unsigned_ints)(a > b));
#endif
}

/* A byte for each lane. */
TPCD_INLINE unsigned_ints load_bytes_wide(const uint8_t *from)
{
#if defined TPCD_KERNEL_AVX512
    return (unsigned_ints)_mm512_cvtepu8_epi32((__m128i)load_eight(from));
#elif defined TPCD_KERNEL_AVX2
    return (unsigned_ints)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from));
#else
    return (unsigned_ints){from[0], from[1], from[2], from[3]};
#endif
}

/* A word for each lane. */
TPCD_INLINE unsigned_ints load_words_wide(const uint16_t *from)
{
#if defined TPCD_KERNEL_AVX512
    return (unsigned_ints)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)from));
#elif defined TPCD_KERNEL_AVX2
    return (unsigned_ints)_mm256_cvtepu16_epi32((__m128i)load_eight(from));
#else
    return (unsigned_ints){from[0], from[1], from[2], from[3]};
#endif
}
