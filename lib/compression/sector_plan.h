/* How one sector's clusters are to be stored: in order of time, and some of them on tracks. */
#pragma once

#include "seeding/seeding.h"

/* A cluster on a track. Those of one track lie in rising rows. */
typedef struct {
    uint32_t cluster;  /* its number in the sector */
    int16_t pad, time; /* less what the track model predicts; 0 for a track's first */
} tpcd_planned_hit;

typedef struct {
    uint8_t hits, curvature;
} tpcd_planned_track;

typedef struct {
    uint32_t sector;
    uint32_t row_first[TPCD_ROWS + 1];
    const tpcd_cluster *records; /* each row sorted */
    const tpcd_link *links;      /* in the same order, or NULL */
    void *sorted_copy;           /* of both, if the caller's were not sorted */

    TPCD_ARRAY(tpcd_planned_track) tracks;
    TPCD_ARRAY(tpcd_planned_hit) hits; /* track after track */
    uint64_t *attached;                /* a bit for each cluster */
} tpcd_sector_plan;

/* Starts a plan without tracks. It borrows the clusters and the links, which may be NULL. False if memory ran
 * out; the plan is to be closed either way. */
bool tpcd_sector_plan_open(tpcd_sector_plan *plan, uint32_t sector, const tpcd_sector_clusters *clusters,
                           const tpcd_link *links);
void tpcd_sector_plan_close(tpcd_sector_plan *plan);

void tpcd_sector_plan_drop_tracks(tpcd_sector_plan *plan);

TPCD_INLINE uint32_t tpcd_planned_clusters(const tpcd_sector_plan *plan)
{
    return plan->row_first[TPCD_ROWS];
}

/* The row of a cluster that lies in `row` or above. */
TPCD_INLINE uint32_t tpcd_planned_row(const tpcd_sector_plan *plan, uint32_t cluster, uint32_t row)
{
    while (cluster >= plan->row_first[row + 1])
        row++;
    return row;
}

TPCD_INLINE void tpcd_toggle_attached(tpcd_sector_plan *plan, uint32_t cluster)
{
    plan->attached[cluster / 64] ^= 1ull << cluster % 64;
}
