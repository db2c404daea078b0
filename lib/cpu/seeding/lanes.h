/* The operations on vectors that seeding needs, most of which differ between instruction sets. */
#pragma once

#include "cpu/seeding/seeding_steps.h"
#include "simd/unsigned_lanes.h"

typedef int8_t signed_bytes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t unsigned_bytes __attribute__((vector_size(VECTOR_BYTES)));
typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));

/* A vector whose lanes are also read one by one. To load a lane is quicker than to extract it. */
typedef struct {
    alignas(VECTOR_BYTES) int32_t lanes[WIDE_LANES];
} lane_array;

TPCD_INLINE ints vector_of(const lane_array *array)
{
    return (ints)load_words(array->lanes);
}

TPCD_INLINE void store_lanes(lane_array *array, ints vector)
{
    store_words(array->lanes, (words)vector);
}

TPCD_INLINE ints lesser_ints(ints a, ints b)
{
#ifdef TPCD_KERNEL_AVX2
    return (ints)_mm256_min_epi32((__m256i)a, (__m256i)b);
#else
    return blend(a < b, a, b);
#endif
}

TPCD_INLINE ints greater_ints(ints a, ints b)
{
#ifdef TPCD_KERNEL_AVX2
    return (ints)_mm256_max_epi32((__m256i)a, (__m256i)b);
#else
    return blend(a > b, a, b);
#endif
}

/* Gives `b` where `a` is NaN. */
TPCD_INLINE floats lesser_floats(floats a, floats b)
{
#ifdef TPCD_KERNEL_AVX2
    return _mm256_min_ps(a, b);
#else
    floats result;
    for (int lane = 0; lane < WIDE_LANES; lane++)
        result[lane] = TPCD_MIN(a[lane], b[lane]);
    return result;
#endif
}

/* A bit for each byte in which the condition holds. */
TPCD_INLINE uint32_t bytes_where(signed_bytes condition)
{
#ifdef TPCD_KERNEL_AVX2
    return (uint32_t)_mm256_movemask_epi8((__m256i)condition);
#else
    const uint64_t bit_of_each_byte = 0x8040201008040201, sum_of_bytes = 0x0101010101010101;
    uint64_t halves[2];
    store_words(halves, (words)condition);
    return (uint32_t)((halves[0] & bit_of_each_byte) * sum_of_bytes >> 56 |
                      (halves[1] & bit_of_each_byte) * sum_of_bytes >> 56 << 8);
#endif
}

/* Stores each lane as a byte, the nearest that there is. */
TPCD_INLINE void store_saturated(int8_t *to, ints values)
{
#ifdef TPCD_KERNEL_AVX2
    __m128i halves = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)values),
                                     _mm256_extracti128_si256((__m256i)values, 1));
    _mm_storel_epi64((__m128i *)to, _mm_packs_epi16(halves, halves));
#else
    values = lesser_ints(greater_ints(values, all_ints(INT8_MIN)), all_ints(INT8_MAX));
    for (int lane = 0; lane < WIDE_LANES; lane++)
        to[lane] = (int8_t)values[lane];
#endif
}

/* The lowest byte of each lane, four times. */
TPCD_INLINE ints in_each_byte(ints values)
{
#ifdef TPCD_KERNEL_AVX2
    return (ints)_mm256_shuffle_epi8((__m256i)values, (__m256i)((ints){0, 1, 2, 3, 0, 1, 2, 3} * 0x04040404));
#else
    return (ints)(((unsigned_ints)values & 0xFF) * 0x01010101);
#endif
}

/* Two 32-bit words for each lane. In memory they lie lane by lane. */
typedef struct {
    ints first, second;
} word_pairs;

TPCD_INLINE word_pairs load_pairs(const void *from)
{
#ifdef TPCD_KERNEL_AVX2
    const double *at = from;
    floats a = (floats)_mm256_loadu2_m128d(at + 4, at), b = (floats)_mm256_loadu2_m128d(at + 6, at + 2);
    return (word_pairs){(ints)_mm256_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0)),
                        (ints)_mm256_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1))};
#else
    ints a = (ints)load_words(from), b = (ints)load_words((const uint8_t *)from + VECTOR_BYTES);
    return (word_pairs){SHUFFLE(a, b, 0, 2, 4, 6), SHUFFLE(a, b, 1, 3, 5, 7)};
#endif
}

TPCD_INLINE void store_pairs(void *to, word_pairs pairs)
{
    unsigned_ints zipped[2];
    zip_lanes((unsigned_ints)pairs.first, (unsigned_ints)pairs.second, zipped);
    store_unsigned(to, zipped[0]);
    store_unsigned((uint8_t *)to + VECTOR_BYTES, zipped[1]);
}

/* Stores no more than `room` pairs. */
TPCD_INLINE void store_some_pairs(void *to, word_pairs pairs, size_t room)
{
    if (__builtin_expect(room >= WIDE_LANES, true)) {
        store_pairs(to, pairs);
        return;
    }
    uint64_t all[WIDE_LANES];
    store_pairs(all, pairs);
    memcpy(to, all, room * sizeof *all);
}

/* A pair is fetched whole, as if it were a double. */
TPCD_INLINE word_pairs gather_pairs(const void *pairs, const lane_array *indices)
{
    typedef double __attribute__((may_alias)) whole_pair;
    const whole_pair *from = pairs;
    const int32_t *at = indices->lanes;
#ifdef TPCD_KERNEL_AVX2
    floats a = (floats)(doubles){from[at[0]], from[at[1]], from[at[4]], from[at[5]]};
    floats b = (floats)(doubles){from[at[2]], from[at[3]], from[at[6]], from[at[7]]};
    return (word_pairs){(ints)_mm256_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0)),
                        (ints)_mm256_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1))};
#else
    ints a = (ints)(doubles){from[at[0]], from[at[1]]}, b = (ints)(doubles){from[at[2]], from[at[3]]};
    return (word_pairs){SHUFFLE(a, b, 0, 2, 4, 6), SHUFFLE(a, b, 1, 3, 5, 7)};
#endif
}

/* So many bits in each lane, but at least none and at most 31. */
TPCD_INLINE ints lowest_bits(ints counts)
{
#ifdef TPCD_KERNEL_AVX2
    return (ints)_mm256_srlv_epi32((__m256i)all_ints(INT32_MAX),
                                   (__m256i)greater_ints(31 - counts, all_ints(0)));
#else
    /* Not every CPU can shift each lane by its own count, but a power of two is a float. */
    ints exponents = counts & (counts > 0) & (counts < 31);
    return ((to_ints((floats)((exponents + 127) << 23)) - 1) | (counts >= 31)) & INT32_MAX;
#endif
}

typedef struct {
    ints pads, times;
} record_lanes;

/* A record is three words: the time is in the first, and the pad in the second. */
TPCD_INLINE record_lanes load_records(const tpcd_cluster *records)
{
    const uint8_t *bytes = (const uint8_t *)records;
    ints a = (ints)load_words(bytes), b = (ints)load_words(bytes + VECTOR_BYTES);
    ints c = (ints)load_words(bytes + 2 * VECTOR_BYTES);
#ifdef TPCD_KERNEL_AVX2
    ints times = SHUFFLE(SHUFFLE(a, b, 0, 9, 2, 3, 12, 5, 6, 15), c, 0, 1, 10, 3, 4, 13, 6, 7);
    ints pads = SHUFFLE(SHUFFLE(a, b, 0, 1, 10, 3, 4, 13, 6, 7), c, 8, 1, 2, 11, 4, 5, 14, 7);
    times = SHUFFLE(times, times, 0, 3, 6, 1, 4, 7, 2, 5);
    pads = SHUFFLE(pads, pads, 1, 4, 7, 2, 5, 0, 3, 6);
#else
    ints times = {a[0], a[3], b[2], c[1]}, pads = {a[1], b[0], b[3], c[2]};
#endif
    return (record_lanes){pads & UINT16_MAX, times & ((1 << TPCD_FLAGS_SHIFT) - 1)};
}
