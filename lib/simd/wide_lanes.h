/* Operations on vectors whose lanes have 32 bits. */
#pragma once

#include "simd/vector.h"

enum { ALL_WIDE_LANES = (1 << WIDE_LANES) - 1 };

TPCD_INLINE floats load_floats(const float *from)
{
    return (floats)load_words(from);
}

TPCD_INLINE ints all_ints(int32_t value)
{
    return (ints){0} + value;
}

/* Adding to zero would lose the sign of -0, and so the compiler would have to do the addition. */
TPCD_INLINE floats all_floats(float value)
{
    return value - (floats){0};
}

/* 0, 1, 2 ... */
TPCD_INLINE ints wide_lane_numbers(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (ints)load_words(numbers);
}

TPCD_INLINE ints blend(ints condition, ints yes, ints no)
{
#ifdef TPCD_KERNEL_AVX2
    return (ints)_mm256_blendv_ps((floats)no, (floats)yes, (floats)condition);
#else
    return (yes & condition) | (no & ~condition);
#endif
}

/* A bit for each lane in which the condition holds. */
TPCD_INLINE uint32_t lanes_where(ints condition)
{
#if defined TPCD_KERNEL_AVX512
    return _mm512_movepi32_mask((__m512i)condition);
#elif defined TPCD_KERNEL_AVX2
    return (uint32_t)_mm256_movemask_ps((floats)condition);
#else
    uint64_t halves[2];
    store_words(halves, (words)(condition & (ints){1, 2, 4, 8}));
    uint64_t pair = halves[0] | halves[1];
    return (uint32_t)(pair | pair >> 32);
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
