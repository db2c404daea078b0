#include "compression/track_finder.h"

#include "compression/follower.h"
#include "compression/radix_sort.h"

#include <stdlib.h>

/* The clusters of a chain from which a track is started. */
enum { LEAST_PIECE = 3, LONGEST_PIECE = 10, SEED_INTERVAL = 6 };

enum { SLAB_TIME = 64 * TPCD_POSITION_SCALE };

static tpcd_hit linked_above(const tpcd_sector_plan *plan, tpcd_hit hit)
{
    return (tpcd_hit){hit.row + TPCD_LINK_ROWS, plan->links[plan->row_first[hit.row] + hit.index].up};
}

/* A seed is the cluster at which a piece of a chain begins. Its key holds, from the top: its slab of time,
 * the number of the chain's clusters from it upward, its row and its index. A long chain is the likeliest to
 * be one particle's, so it chooses first, but only within a slab, whose clusters stay in the cache. */
enum { ROW_BYTE = 4, HEIGHT_BYTE = 5, SLAB_BYTE = 6 };

static uint64_t seed_key(tpcd_hit hit, uint32_t height, const tpcd_cluster *cluster)
{
    return (uint64_t)(tpcd_cluster_time(cluster) / SLAB_TIME) << 8 * SLAB_BYTE |
           (uint64_t)(UINT8_MAX - height) << 8 * HEIGHT_BYTE | (uint64_t)hit.row << 8 * ROW_BYTE | hit.index;
}

static tpcd_hit seed_of(uint64_t key)
{
    return (tpcd_hit){(uint8_t)(key >> 8 * ROW_BYTE), (uint32_t)key};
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
            (height >= LEAST_PIECE) & ((link.down == TPCD_NO_LINK) | (height % SEED_INTERVAL == 0));
    }
    return true;
}

static bool list_seeds(const tpcd_sector_plan *plan, tpcd_keys *seeds)
{
    uint8_t *heights = calloc(tpcd_planned_clusters(plan) + 1, 1);
    bool ok = heights;
    for (uint32_t row = TPCD_ROWS; ok && row-- > 0;)
        ok = list_seeds_of_row(plan, row, heights, seeds);
    free(heights);
    return ok && tpcd_radix_sort(seeds, HEIGHT_BYTE, sizeof seeds->at[0]);
}

static bool try_piece(tpcd_sector_plan *plan, tpcd_hit_map *map, const tpcd_hit *piece, uint32_t count)
{
    tpcd_trail trail;
    tpcd_follow(map, piece, count, &trail);
    uint32_t hits = trail.end - trail.first;
    if (hits < TPCD_LEAST_HITS)
        return true;

    tpcd_planned_track track = {.first_hit = (uint32_t)plan->hits.count, .hits = (uint8_t)hits};
    if (!TPCD_RESERVE(&plan->hits, hits) || !TPCD_APPEND(&plan->tracks, track))
        return false;
    for (const tpcd_hit *hit = trail.hits + trail.first; hit < trail.hits + trail.end; hit++) {
        tpcd_hit_take(&map->rows[hit->row], hit->index);
        plan->hits.at[plan->hits.count++] =
            (tpcd_planned_hit){.cluster = plan->row_first[hit->row] + hit->index, .row = (uint8_t)hit->row};
    }
    return true;
}

static bool try_seed(tpcd_sector_plan *plan, tpcd_hit_map *map, tpcd_hit hit)
{
    tpcd_hit piece[LONGEST_PIECE];
    uint32_t count = 0;
    while (hit.index != TPCD_NO_LINK && tpcd_hit_is_free(&map->rows[hit.row], hit.index)) {
        piece[count++] = hit;
        if (count == LONGEST_PIECE)
            break;
        hit = linked_above(plan, hit);
    }
    return count < LEAST_PIECE || try_piece(plan, map, piece, count);
}

static void prefetch_seed(const tpcd_sector_plan *plan, const tpcd_hit_map *map, tpcd_hit seed)
{
    __builtin_prefetch(&map->rows[seed.row].y[seed.index]);
    __builtin_prefetch(&plan->links[plan->row_first[seed.row] + seed.index]);
}

bool tpcd_find_tracks(tpcd_sector_plan *plan, int32_t last_time_bin)
{
    tpcd_keys seeds = {0};
    tpcd_hit_map map = {0};
    bool ok = list_seeds(plan, &seeds) && (seeds.count == 0 || tpcd_hit_map_build(&map, plan, last_time_bin));
    for (size_t i = 0; ok && i < seeds.count; i++) {
        prefetch_seed(plan, &map, seed_of(seeds.at[TPCD_MIN(i + 4, seeds.count - 1)]));
        ok = try_seed(plan, &map, seed_of(seeds.at[i]));
    }
    free(map.memory);
    free(seeds.at);
    return ok;
}
