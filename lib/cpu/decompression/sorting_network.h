/* A bitonic network that sorts a fixed number of keys in registers. The keys end up in columns: the one of
 * rank r lies in lane r / 16 of vector r % 16. That way only a few stages compare lanes of one vector. */
#pragma once

#include "simd/unsigned_lanes.h"

enum { NETWORK_VECTORS = 16, NETWORK_KEYS = NETWORK_VECTORS * WIDE_LANES };

TPCD_INLINE void order_pair(unsigned_ints *low, unsigned_ints *high)
{
    unsigned_ints least = least_of(*low, *high);
    *high = greatest_of(*low, *high);
    *low = least;
}

/* Orders vectors that are `distance` apart, then those half as far apart, and so on. */
TPCD_INLINE void order_vectors(unsigned_ints keys[NETWORK_VECTORS], int distance)
{
    UNROLLED
    for (int step = 3; step >= 0; step--) {
        UNROLLED
        for (int i = 0; i < NETWORK_VECTORS; i++)
            if (1 << step <= distance && !(i & 1 << step))
                order_pair(&keys[i], &keys[i + (1 << step)]);
    }
}

/* Merges sorted runs of vectors, in each lane apart, into runs of `length`. */
TPCD_INLINE void merge_vectors(unsigned_ints keys[NETWORK_VECTORS], int length)
{
    UNROLLED
    for (int i = 0; i < NETWORK_VECTORS; i++)
        if (!(i & length / 2))
            order_pair(&keys[i], &keys[i ^ (length - 1)]);
    order_vectors(keys, length / 4);
}

/* Each lane takes that whose number differs from its own in these bits. */
TPCD_INLINE unsigned_ints flip_lanes(unsigned_ints keys, int bits)
{
    return shuffle_lanes(keys, keys, wide_lane_numbers() ^ bits);
}

/* `low` in the lanes whose number lacks the bit, and `high` in the others. */
TPCD_INLINE unsigned_ints choose_by_lane(unsigned_ints low, unsigned_ints high, int bit)
{
    return shuffle_lanes(low, high, wide_lane_numbers() + (((wide_lane_numbers() & bit) != 0) & WIDE_LANES));
}

/* Merges sorted runs of whole columns into runs of `columns`. */
TPCD_INLINE void merge_columns(unsigned_ints keys[NETWORK_VECTORS], int columns)
{
    UNROLLED
    for (int i = 0; i < NETWORK_VECTORS / 2; i++) {
        unsigned_ints *mirror = &keys[NETWORK_VECTORS - 1 - i];
        unsigned_ints low = keys[i], high = flip_lanes(*mirror, columns - 1);
        order_pair(&low, &high);
        keys[i] = choose_by_lane(low, high, columns / 2);
        *mirror = flip_lanes(choose_by_lane(high, low, columns / 2), columns - 1);
    }
    UNROLLED
    for (int i = 0; i < NETWORK_VECTORS; i++) {
        UNROLLED
        for (int step = 2; step >= 0; step--)
            if (4 << step <= columns) {
                unsigned_ints low = keys[i], high = flip_lanes(keys[i], 1 << step);
                order_pair(&low, &high);
                keys[i] = choose_by_lane(low, high, 1 << step);
            }
    }
    order_vectors(keys, NETWORK_VECTORS / 2);
}

TPCD_INLINE void sort_keys(unsigned_ints keys[NETWORK_VECTORS])
{
    UNROLLED
    for (int level = 1; level <= 4; level++)
        merge_vectors(keys, 1 << level);
    UNROLLED
    for (int level = 1; level <= 4; level++)
        if (1 << level <= WIDE_LANES)
            merge_columns(keys, 1 << level);
}
