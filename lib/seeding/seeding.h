/* Track seeding: from a sector's clusters to links between every other row, and the hits that start chains.
 */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/outcome.h"
#include "clustering/sector_clusters.h"

TPCD_BEGIN_C

/* The arithmetic is safe, and grids keep their bound, only within these ranges. */
typedef struct {
    float drift_velocity; /* cm a time bin, 0.001 to 2 */
    float t0;             /* time bins, up to 100000 either way */
    float drift_length;   /* by which grids are sized, 100 to 1000 cm */
    float search_area;    /* half the window's width in y, 0 to 1000 cm */
    float search_dzdr;    /* the steepest slope searched, 0 to 1000; 0 selects the vertex window */
    uint32_t max_pairs;   /* that a sector may try for each of its clusters, on average; at least 1 */
} tpcd_seed_settings;

extern const tpcd_seed_settings tpcd_default_seed_settings;

#define TPCD_NO_LINK UINT32_MAX

enum { TPCD_LINK_ROWS = 2 }; /* from one end of a link to the other */

/* Indices within the rows two above and two below. */
typedef struct {
    uint32_t up, down;
} tpcd_link;

typedef struct {
    uint8_t sector, row;
    uint16_t zero;
    uint32_t index;
} tpcd_start;

typedef TPCD_ARRAY(tpcd_start) tpcd_starts;

/* The seeding of one sector, of 1 to 2^31 clusters. */
typedef struct {
    const tpcd_seed_settings *settings;
    uint32_t sector, orbits;
    tpcd_sector_clusters clusters;
    /* The caller's room for one for each cluster, with any content. It may be NULL if the engine
     * `has_scratch_for_links`. */
    tpcd_link *links;

    /* Written by the engine, and zero at the start. */
    tpcd_starts starts; /* by row and index; the caller frees them, whatever the outcome */
    uint64_t pairs;     /* the sum of tpcd_cluster_pairs; within the limit, it may be only a bound */
} tpcd_seeding;

/* For the limit on pairs a sector counts as having at least this many clusters, since a few can well be
 * crowded. */
enum { TPCD_LEAST_CLUSTERS_FOR_LIMIT = 16384 };

/* The most pairs that a sector may have. */
TPCD_INLINE uint64_t tpcd_pair_limit(const tpcd_seed_settings *settings, uint64_t clusters)
{
    return settings->max_pairs * TPCD_MAX(clusters, (uint64_t)TPCD_LEAST_CLUSTERS_FOR_LIMIT);
}

/* Holds the seeding's `pairs` against tpcd_pair_limit: TPCD_DONE, or TPCD_TOO_MANY_PAIRS and its message. */
tpcd_outcome tpcd_check_pairs(const tpcd_seeding *seeding, tpcd_error *error);

TPCD_END_C
