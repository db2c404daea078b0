#include "compression/track_seeds.h"

#include <stdlib.h>

enum { SEED_INTERVAL = 6, SLAB_TIME = TPCD_SLAB_BINS * TPCD_POSITION_SCALE };

static uint64_t seed_key(tpcd_hit hit, uint32_t height, const tpcd_cluster *cluster)
{
    return (uint64_t)(tpcd_cluster_time(cluster) / SLAB_TIME) << 8 * TPCD_SEED_SLAB_BYTE |
           (uint64_t)(UINT8_MAX - height) << 8 * TPCD_SEED_HEIGHT_BYTE |
           (uint64_t)hit.row << 8 * TPCD_SEED_ROW_BYTE | hit.index;
}

/* A chain can change particles on its way, so it has seeds at intervals as well as at its start. */
static bool list_seeds_of_row(const tpcd_sector_plan *plan, uint32_t row, uint8_t *heights, tpcd_keys *seeds)
{
    uint32_t first = plan->row_first[row], count = plan->row_first[row + 1] - first;
    uint32_t first_above = plan->row_first[TPCD_MIN(row + TPCD_LINK_ROWS, TPCD_ROWS)];
    if (!TPCD_RESERVE(seeds, count))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        tpcd_link link = plan->links[first + i];
        /* Its own entry is still 0, which saves a branch. */
        uint32_t height = 1 + heights[link.up == TPCD_NO_LINK ? first + i : first_above + link.up];
        heights[first + i] = (uint8_t)height;
        seeds->at[seeds->count] = seed_key((tpcd_hit){row, i}, height, &plan->records[first + i]);
        seeds->count +=
            (height >= TPCD_LEAST_PIECE) & ((link.down == TPCD_NO_LINK) | (height % SEED_INTERVAL == 0));
    }
    return true;
}

bool tpcd_list_seeds(const tpcd_sector_plan *plan, tpcd_keys *seeds)
{
    uint8_t *heights = calloc(tpcd_planned_clusters(plan) + 1, 1);
    bool ok = heights;
    for (uint32_t row = TPCD_ROWS; ok && row-- > 0;)
        ok = list_seeds_of_row(plan, row, heights, seeds);
    free(heights);
    return ok && tpcd_radix_sort(seeds, TPCD_SEED_HEIGHT_BYTE, sizeof seeds->at[0]);
}
