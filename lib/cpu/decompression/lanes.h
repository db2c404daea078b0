/* The track model's numbers (compression/track_model_numbers.h) as vectors, with a track in each lane. It
 * must be included before the model. */
#pragma once

#include "base/bytes.h"
#include "cpu/kernels/vector.h"

#define TPCD_TRACK_LANES (VECTOR_BYTES / 4)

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

TPCD_INLINE ints blend(tpcd_truth condition, ints yes, ints no)
{
#ifdef TPCD_KERNEL_AVX2
    return (ints)_mm256_blendv_ps((floats)no, (floats)yes, (floats)condition);
#else
    return (yes & condition) | (no & ~condition);
#endif
}

/* A bit for each lane in which the condition holds. */
TPCD_INLINE uint32_t lanes_where(tpcd_truth condition)
{
#ifdef TPCD_KERNEL_AVX2
    return (uint32_t)_mm256_movemask_ps((floats)condition);
#else
    uint64_t halves[2];
    store_words(halves, (words)(condition & (ints){1, 2, 4, 8}));
    uint64_t pair = halves[0] | halves[1];
    return (uint32_t)(pair | pair >> 32);
#endif
}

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

/* An element for each lane. The gather instructions are no faster, and on many processors far slower. */
#ifdef TPCD_KERNEL_AVX2
#define GATHER(type, array, at)                                                                       \
    ((type){(array)[(at)[0]], (array)[(at)[1]], (array)[(at)[2]], (array)[(at)[3]], (array)[(at)[4]], \
            (array)[(at)[5]], (array)[(at)[6]], (array)[(at)[7]]})
#else
#define GATHER(type, array, at) \
    ((type){(array)[(at)[0]], (array)[(at)[1]], (array)[(at)[2]], (array)[(at)[3]]})
#endif

TPCD_INLINE tpcd_real tpcd_look_up(const float *table, tpcd_whole index)
{
    return GATHER(floats, table, (unsigned_ints)index);
}

typedef uint64_t pairs __attribute__((vector_size(VECTOR_BYTES)));

/* Half of the lanes go into each of two vectors of pairs, in the order that the cheapest shuffles have. */
#ifdef TPCD_KERNEL_AVX2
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
    for (int pair = 0; pair < TPCD_TRACK_LANES / 2; pair++) {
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
    for (int pair = 0; pair < TPCD_TRACK_LANES / 2; pair++) {
        int lane = lane_of_low_pair(pair);
        if (lanes & 1u << lane)
            tpcd_store64(bytes + sizeof(uint64_t) * at[lane], low[pair]);
        if (lanes & 4u << lane)
            tpcd_store64(bytes + sizeof(uint64_t) * at[lane + 2], high[pair]);
    }
}
