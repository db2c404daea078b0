/* Seeded random numbers (SplitMix64) that are the same on every machine. */
#pragma once

#include "base/portable.h"

typedef struct {
    uint64_t state; /* any value is a good seed */
} tpcd_random;

TPCD_INLINE uint64_t tpcd_random_next(tpcd_random *random)
{
    uint64_t bits = random->state += 0x9E3779B97F4A7C15u;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
    return bits ^ bits >> 31;
}

/* From 0 to limit - 1. */
TPCD_INLINE uint32_t tpcd_random_below(tpcd_random *random, uint32_t limit)
{
    return (uint32_t)((tpcd_random_next(random) >> 32) * limit >> 32);
}
