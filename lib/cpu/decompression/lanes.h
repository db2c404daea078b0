/* The track model's numbers (compression/track_model_numbers.h) as vectors, with a track in each lane. It
 * must be included before the model. */
#pragma once

#include "base/bytes.h"
#include "cpu/kernels/float_lanes.h"

#define TPCD_TRACK_LANES FLOAT_LANES

typedef floats tpcd_real;
typedef ints tpcd_whole;
typedef ints tpcd_truth;

/* Subtracting zero spreads a constant over the lanes, and leaves a vector as it is. */
#define TPCD_REAL(value) ((value) - (floats){0})
#define TPCD_WHOLE(value) ((value) - (ints){0})

#define TPCD_PICK(condition, yes, no) ((floats)blend(condition, (ints)TPCD_REAL(yes), (ints)TPCD_REAL(no)))
#define TPCD_PICK_WHOLE(condition, yes, no) blend(condition, TPCD_WHOLE(yes), TPCD_WHOLE(no))
#define TPCD_TAKE(to, from, condition) take_lanes(to, from, sizeof *(to), condition)

#define EACH_LANE(lane) \
    UNROLLED            \
    for (int(lane) = 0; (lane) < TPCD_TRACK_LANES; (lane)++)

TPCD_INLINE void take_lanes(void *to, const void *from, size_t size, tpcd_truth condition)
{
    for (size_t at = 0; at < size; at += VECTOR_BYTES) {
        ints old = (ints)load_words((uint8_t *)to + at), new = (ints)load_words((const uint8_t *)from + at);
        store_words((uint8_t *)to + at, (words)blend(condition, new, old));
    }
}

TPCD_INLINE tpcd_truth tpcd_not(tpcd_truth condition)
{
    return ~condition;
}

TPCD_INLINE bool tpcd_any(tpcd_truth condition)
{
    return lanes_where(condition) != 0;
}

TPCD_INLINE tpcd_truth tpcd_is_nan(tpcd_real value)
{
    return value != value; /* NOLINT(misc-redundant-expression) */
}

TPCD_INLINE tpcd_real tpcd_abs(tpcd_real value)
{
    return (floats)((ints)value & INT32_MAX);
}

TPCD_INLINE tpcd_real tpcd_root(tpcd_real value)
{
    return square_root(value);
}

TPCD_INLINE tpcd_real tpcd_to_real(tpcd_whole value)
{
    return __builtin_convertvector(value, floats);
}

TPCD_INLINE tpcd_whole tpcd_truncate(tpcd_real value)
{
    return __builtin_convertvector(value, ints);
}

/* The processor's maximum and minimum give their second operand if either is NaN, or both are zero. */
TPCD_INLINE tpcd_real tpcd_at_least(tpcd_real value, float least)
{
#if defined TPCD_KERNEL_AVX512
    return _mm512_max_ps(TPCD_REAL(least), value);
#elif defined TPCD_KERNEL_AVX2
    return _mm256_max_ps(TPCD_REAL(least), value);
#else
    return TPCD_PICK(value < least, least, value);
#endif
}

TPCD_INLINE tpcd_real tpcd_at_most(tpcd_real value, float most)
{
#if defined TPCD_KERNEL_AVX512
    return _mm512_min_ps(TPCD_REAL(most), value);
#elif defined TPCD_KERNEL_AVX2
    return _mm256_min_ps(TPCD_REAL(most), value);
#else
    return TPCD_PICK(value > most, most, value);
#endif
}

/* An element for each lane. The gather instructions are no faster, and on many processors far slower. */
#define FOUR_OF(array, at, lane) \
    (array)[(at)[lane]], (array)[(at)[(lane) + 1]], (array)[(at)[(lane) + 2]], (array)[(at)[(lane) + 3]]
#define EIGHT_OF(array, at, lane) FOUR_OF(array, at, lane), FOUR_OF(array, at, (lane) + 4)
#if defined TPCD_KERNEL_AVX512
#define GATHER(type, array, at) ((type){EIGHT_OF(array, at, 0), EIGHT_OF(array, at, 8)})
#elif defined TPCD_KERNEL_AVX2
#define GATHER(type, array, at) ((type){EIGHT_OF(array, at, 0)})
#else
#define GATHER(type, array, at) ((type){FOUR_OF(array, at, 0)})
#endif

#ifdef TPCD_KERNEL_AVX512

/* A vector of a table's entries from `first` on, with zeros after its end. */
TPCD_INLINE floats entries_from(const float *table, uint32_t length, uint32_t first)
{
    if (first + FLOAT_LANES <= length)
        return load_floats(table + first);
    uint32_t left = first < length ? length - first : 0;
    return _mm512_maskz_loadu_ps((__mmask16)((1u << left) - 1), table + TPCD_MIN(first, length));
}

/* Tables are short, so all of one is loaded, and permuted two vectors at a time. */
TPCD_INLINE floats look_up_in(const float *table, uint32_t length, ints index)
{
    floats values = {0};
    UNROLLED
    for (uint32_t first = 0; first < length; first += 2 * FLOAT_LANES) {
        floats found = _mm512_permutex2var_ps(entries_from(table, length, first), (__m512i)index,
                                              entries_from(table, length, first + FLOAT_LANES));
        values = first == 0 ? found : TPCD_PICK(index >= (int32_t)first, found, values);
    }
    return values;
}

#define tpcd_look_up(table, index) look_up_in(table, TPCD_LENGTH(table), index)

#else

TPCD_INLINE tpcd_real tpcd_look_up(const float *table, tpcd_whole index)
{
    return GATHER(floats, table, (unsigned_ints)index);
}

#endif

typedef uint64_t pairs __attribute__((vector_size(VECTOR_BYTES)));

/* Half of the lanes go into each of two vectors of pairs, in the order that the cheapest shuffles have. */
#if defined TPCD_KERNEL_AVX512
#define EVEN_WORDS 0, 2, 16, 18, 4, 6, 20, 22, 8, 10, 24, 26, 12, 14, 28, 30
#define ODD_WORDS 1, 3, 17, 19, 5, 7, 21, 23, 9, 11, 25, 27, 13, 15, 29, 31
#define LOW_PAIRS 0, 16, 1, 17, 4, 20, 5, 21, 8, 24, 9, 25, 12, 28, 13, 29
#define HIGH_PAIRS 2, 18, 3, 19, 6, 22, 7, 23, 10, 26, 11, 27, 14, 30, 15, 31
#elif defined TPCD_KERNEL_AVX2
#define EVEN_WORDS 0, 2, 8, 10, 4, 6, 12, 14
#define ODD_WORDS 1, 3, 9, 11, 5, 7, 13, 15
#define LOW_PAIRS 0, 8, 1, 9, 4, 12, 5, 13
#define HIGH_PAIRS 2, 10, 3, 11, 6, 14, 7, 15
#else
#define EVEN_WORDS 0, 2, 4, 6
#define ODD_WORDS 1, 3, 5, 7
#define LOW_PAIRS 0, 4, 1, 5
#define HIGH_PAIRS 2, 6, 3, 7
#endif

TPCD_INLINE int lane_of_low_pair(int pair)
{
    return pair / 2 * 4 + pair % 2; /* and that of the high pair is 2 further */
}

/* Each lane reads element `at` of an array whose elements are two words. */
TPCD_INLINE void load_pairs(const void *array, unsigned_ints at, ints *first, ints *second)
{
    const uint8_t *bytes = array;
    pairs low = {0}, high = {0};
    UNROLLED
    for (int pair = 0; pair < FLOAT_LANES / 2; pair++) {
        low[pair] = tpcd_load64(bytes + sizeof(uint64_t) * at[lane_of_low_pair(pair)]);
        high[pair] = tpcd_load64(bytes + sizeof(uint64_t) * at[lane_of_low_pair(pair) + 2]);
    }
    *first = SHUFFLE((ints)low, (ints)high, EVEN_WORDS);
    *second = SHUFFLE((ints)low, (ints)high, ODD_WORDS);
}

/* The reverse, for the lanes whose bits are set. */
TPCD_INLINE void store_pairs(void *array, unsigned_ints at, uint32_t lanes, ints first, ints second)
{
    uint8_t *bytes = array;
    pairs low = (pairs)SHUFFLE(first, second, LOW_PAIRS), high = (pairs)SHUFFLE(first, second, HIGH_PAIRS);
    UNROLLED
    for (int pair = 0; pair < FLOAT_LANES / 2; pair++) {
        int lane = lane_of_low_pair(pair);
        if (lanes & 1u << lane)
            tpcd_store64(bytes + sizeof(uint64_t) * at[lane], low[pair]);
        if (lanes & 4u << lane)
            tpcd_store64(bytes + sizeof(uint64_t) * at[lane + 2], high[pair]);
    }
}
