/* Follows a particle through every row, inward and outward from a piece of a chain of links. */
#pragma once

#include "compression/hit_map.h"

typedef struct {
    uint32_t row, index;
} tpcd_hit;

/* Free clusters in rising rows: from hits[first] to before hits[end]. */
typedef struct {
    uint32_t first, end;
    tpcd_hit hits[TPCD_ROWS];
} tpcd_trail;

/* The piece has at least three free clusters, in rising rows. The trail need not include them. */
void tpcd_follow(const tpcd_hit_map *map, const tpcd_hit *piece, uint32_t count, tpcd_trail *trail);
