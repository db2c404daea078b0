/* The clusters of a sector that a track may still take, by position. */
#pragma once

#include "compression/sector_plan.h"

#include <math.h>

/* O2's decompression kernels have room for so many attached clusters in a row. */
enum { TPCD_MAX_ROW_ATTACHED = 51000 };

/* A search looks at whole groups of clusters, and at no more than the reach, however many share a spot. */
enum { TPCD_HIT_GROUP = 8, TPCD_HIT_REACH = 64 };

/* The y of a cluster that is not to be had. Its chi-square passes no gate. */
#define TPCD_FAR_AWAY INFINITY

typedef struct {
    uint32_t row, index;
} tpcd_hit;

typedef struct {
    float y, time; /* cm and time bins */
} tpcd_hit_place;

/* A search loads this as two quads. */
typedef struct {
    float first_time, spans_per_bin, last_span;
    uint32_t first_span, first_place; /* in the map's arrays */
    float x, half_width;              /* cm */
    uint32_t room;                    /* for more attached clusters */
} tpcd_hit_row;

typedef struct {
    tpcd_hit_row rows[TPCD_ROWS];
    tpcd_hit_place *places; /* a group of far clusters follows each row. The caller frees this array alone */
    uint32_t *span_first;   /* the place of the first cluster of each span of time */
    const uint32_t *row_first;
} tpcd_hit_map;

/* Leaves out the clusters that a decoder would clamp. False if memory ran out. */
bool tpcd_hit_map_build(tpcd_hit_map *map, const tpcd_sector_plan *plan, int32_t last_time_bin);

/* Takes all clusters of a row away. */
void tpcd_hit_map_close_row(tpcd_hit_map *map, uint32_t row);

TPCD_INLINE tpcd_hit_place *tpcd_place_of(const tpcd_hit_map *map, tpcd_hit hit)
{
    return &map->places[map->rows[hit.row].first_place + hit.index];
}

TPCD_INLINE bool tpcd_hit_is_free(const tpcd_hit_map *map, tpcd_hit hit)
{
    return tpcd_place_of(map, hit)->y != TPCD_FAR_AWAY;
}

TPCD_INLINE void tpcd_hit_take(tpcd_hit_map *map, tpcd_hit hit)
{
    tpcd_place_of(map, hit)->y = TPCD_FAR_AWAY;
    if (--map->rows[hit.row].room == 0)
        tpcd_hit_map_close_row(map, hit.row);
}

TPCD_INLINE uint32_t tpcd_hit_span(const tpcd_hit_row *row, float time)
{
    float span = (time - row->first_time) * row->spans_per_bin, raised = span > 0 ? span : 0;
    return row->first_span + (uint32_t)(int32_t)TPCD_MIN(raised, row->last_span);
}
