/* The clusters from which tracks are tried, in the order of trying. */
#pragma once

#include "compression/hit_map.h"
#include "compression/radix_sort.h"

/* The clusters of a chain from which a track is started. */
enum { TPCD_LEAST_PIECE = 3, TPCD_LONGEST_PIECE = 10 };

enum { TPCD_SLAB_BINS = 64 };

/* A seed is the cluster at which a piece of a chain begins. Its key holds, from the top: its slab of time,
 * the number of the chain's clusters from it upward, its row and its index. A long chain is the likeliest to
 * be one particle's, so it chooses first, but only within a slab, whose clusters stay in the cache. */
enum { TPCD_SEED_ROW_BYTE = 4, TPCD_SEED_HEIGHT_BYTE = 5, TPCD_SEED_SLAB_BYTE = 6 };

TPCD_INLINE tpcd_hit tpcd_seed_hit(uint64_t key)
{
    return (tpcd_hit){(uint8_t)(key >> 8 * TPCD_SEED_ROW_BYTE), (uint32_t)key};
}

TPCD_INLINE uint32_t tpcd_seed_slab(uint64_t key)
{
    return (uint32_t)(key >> 8 * TPCD_SEED_SLAB_BYTE);
}

/* The plan has links. False if memory ran out; the caller frees the keys either way. */
bool tpcd_list_seeds(const tpcd_sector_plan *plan, tpcd_keys *seeds);
