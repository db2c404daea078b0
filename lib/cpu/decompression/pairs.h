/* Elements of two words, between an array and two vectors that have one element in each lane. */
#pragma once

#include "simd/quads.h"

typedef uint64_t pairs __attribute__((vector_size(VECTOR_BYTES)));

/* The lanes' elements, in the order that the cheapest shuffles give. */
typedef struct {
    pairs halves[2];
} lane_pairs;

#define PAIR_OF(all, lane) (all).halves[(lane) / 2 % 2][(lane) / 4 * 2 + (lane) % 2]

/* Each lane reads element `at` of the array. */
TPCD_INLINE void load_pairs(const void *array, const unsigned_ints *at, ints *first, ints *second)
{
    const uint8_t *bytes = array;
    pairs low = {0}, high = {0};
    UNROLLED
    for (int pair = 0; pair < WIDE_LANES / 2; pair++) {
        int lane = pair / 2 * 4 + pair % 2;
        low[pair] = tpcd_load64(bytes + sizeof(uint64_t) * (*at)[lane]);
        high[pair] = tpcd_load64(bytes + sizeof(uint64_t) * (*at)[lane + 2]);
    }
    *first = (ints)SHUFFLE_QUADS((floats)low, (floats)high, 0, 2, 4, 6);
    *second = (ints)SHUFFLE_QUADS((floats)low, (floats)high, 1, 3, 5, 7);
}

TPCD_INLINE void make_pairs(ints first, ints second, lane_pairs *all)
{
    all->halves[0] = (pairs)SHUFFLE_QUADS(first, second, 0, 4, 1, 5);
    all->halves[1] = (pairs)SHUFFLE_QUADS(first, second, 2, 6, 3, 7);
}
