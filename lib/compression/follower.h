/* Follows particles through every row, inward and outward from pieces of chains of links. Each of those walks
 * is one long chain of dependent operations, so a vector's lanes make several side by side. */
#pragma once

#include "compression/helix.h"
#include "compression/hit_map.h"

#define TPCD_NO_HIT UINT32_MAX

/* A parabola in y, and a line in time, through a piece. */
typedef struct {
    float x, y, slope, bend, time, drift;
} trail_start;

/* The clusters that two walks have found. They need not include the piece's. */
typedef struct {
    uint32_t walks;              /* that are under way */
    uint32_t first, end;         /* of the rows that have been searched, once no walk is under way */
    uint32_t indices[TPCD_ROWS]; /* by row; or TPCD_NO_HIT */
    trail_start start;
} trail;

/* An idle lane stays where it is, and writes to the unused trail. */
typedef struct {
    const tpcd_hit_map *map;
    helix particle;
    ints row, direction; /* the row that is searched next; and 1 or -1, or 0 in an idle lane */
    ints gap;            /* rows since the last cluster */
    trail *trails[WIDE_LANES], unused;
    uint32_t spans_ahead[WIDE_LANES];
    uint32_t busy; /* a bit for each lane */
} follower;

#define open_follower FOR_ISA(open_follower)
#define start_trail FOR_ISA(start_trail)
#define step_trails FOR_ISA(step_trails)
#define stop_trail FOR_ISA(stop_trail)

void open_follower(follower *self, const tpcd_hit_map *map);

TPCD_INLINE bool has_lanes_for_trail(const follower *self)
{
    return tpcd_count_bits(self->busy) + 2 <= WIDE_LANES;
}

/* The piece has at least three free clusters, in rising rows. If it is no helix, the trail ends at once. */
void start_trail(follower *self, const tpcd_hit *piece, uint32_t count, trail *found);

/* Takes every walk one row further. */
void step_trails(follower *self);

/* Gives up the trail's walks. */
void stop_trail(follower *self, trail *found);

/* Whether a free cluster is on the trail, or looks as if it will be. This is only a guess. */
TPCD_INLINE bool may_reach(const trail *found, const tpcd_hit_map *map, tpcd_hit hit)
{
    if (found->indices[hit.row] == hit.index)
        return true;
    const tpcd_hit_place *place = tpcd_place_of(map, hit);
    float dx = map->rows[hit.row].x - found->start.x;
    return found->walks > 0 &&
           fabsf(found->start.time + found->start.drift * dx - place->time) < 1 + 0.02f * fabsf(dx) &&
           fabsf(found->start.y + (found->start.slope + 0.5f * found->start.bend * dx) * dx - place->y) <
               0.5f + 0.02f * fabsf(dx);
}
