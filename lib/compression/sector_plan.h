/* How one sector's clusters are to be stored: in order of time, and some of them on tracks. */
#pragma once

#include "seeding/seeding.h"

/* A cluster on a track. The hits of one track lie in rising rows. */
typedef struct {
    uint32_t cluster; /* its number in the sector */
    uint32_t row : 8;
    uint32_t pad : 12, time : 12; /* less what the track model predicts; see tpcd_residual */
} tpcd_planned_hit;

enum {
    TPCD_MAX_RESIDUAL = 2047, /* 32 pads or time bins. A model that is farther off has lost its track */
    TPCD_RESIDUAL_MASK = 2 * TPCD_MAX_RESIDUAL + 1,
    TPCD_LEAST_HITS = 8, /* a shorter track seldom repays its first two clusters */
};

/* Gives a hit's pad or time its sign back. */
TPCD_INLINE int32_t tpcd_residual(int32_t bits)
{
    return (bits ^ (TPCD_MAX_RESIDUAL + 1)) - (TPCD_MAX_RESIDUAL + 1);
}

typedef struct {
    uint32_t first_hit;
    uint8_t hits;

    /* What starts the track model: the code of the curvature, and where the first hit is. */
    uint8_t curvature;
    uint16_t pad;
    uint32_t time : 24, row : 8;
} tpcd_planned_track;

typedef struct {
    uint32_t sector;
    uint32_t row_first[TPCD_ROWS + 1];
    const tpcd_cluster *records; /* each row sorted */
    const tpcd_link *links;      /* in the same order, or NULL */
    void *sorted_copy;           /* of both, if the caller's were not sorted */

    TPCD_ARRAY(tpcd_planned_track) tracks;
    TPCD_ARRAY(tpcd_planned_hit) hits; /* with those that tracks have lost since */
    uint64_t *attached;                /* a bit for each cluster */
    uint32_t attached_count;
} tpcd_sector_plan;

/* Starts a plan without tracks. It borrows the clusters and the links, which may be NULL. False if memory ran
 * out; the plan is to be closed either way. */
bool tpcd_sector_plan_open(tpcd_sector_plan *plan, uint32_t sector, const tpcd_sector_clusters *clusters,
                           const tpcd_link *links);
void tpcd_sector_plan_close(tpcd_sector_plan *plan);

/* Removes the tracks without hits, and marks the hits of the others. Call it whenever the tracks have
 * changed. */
void tpcd_sector_plan_settle(tpcd_sector_plan *plan);

void tpcd_sector_plan_drop_tracks(tpcd_sector_plan *plan);

TPCD_INLINE uint32_t tpcd_planned_clusters(const tpcd_sector_plan *plan)
{
    return plan->row_first[TPCD_ROWS];
}

/* The record of the plan's hit of that number. A track's records lie far apart, and waiting for one after the
 * other would take most of the time, so this also fetches that of a later hit. */
TPCD_INLINE tpcd_cluster tpcd_record_of_hit(const tpcd_sector_plan *plan, size_t number)
{
    enum { HITS_AHEAD = 64 };
    const tpcd_planned_hit *hits = plan->hits.at;
    const tpcd_cluster *later =
        &plan->records[hits[TPCD_MIN(number + HITS_AHEAD, plan->hits.count - 1)].cluster];
    __builtin_prefetch(later);
    __builtin_prefetch(&later->qtot); /* which may lie in the next line of the cache */
    return plan->records[hits[number].cluster];
}
