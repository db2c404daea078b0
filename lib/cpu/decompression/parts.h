/* A frame's clusters, cut into parts that threads count and then write to their rows, each on its own. A part
 * has either whole tracks or a stretch of the unattached clusters, which may begin and end inside a row. */
#pragma once

#include "compression/decompression.h"
#include "cpu/decompression/kernels.h"

typedef struct {
    uint32_t first, end; /* among the attached clusters, or among the unattached ones */

    tpcd_track_range tracks; /* empty in a part of unattached clusters, which has these instead: */
    uint32_t row, row_first; /* the row of its first cluster, and where that row begins */
    uint32_t pad, time;      /* what the first differences are added to */

    /* At first the part's clusters in each row; after tpcd_parts_place, the clusters of earlier parts. */
    uint32_t rows[TPCD_ROWS_AND_LOSSES];
} tpcd_part;

typedef struct {
    tpcd_decompression *decompression;
    const tpcd_decompression_kernels *kernels;
    tpcd_position *positions; /* the caller's room for one for each attached cluster */

    tpcd_track_tables tables;
    tpcd_part *at; /* those with tracks come first. The caller frees it */
    uint32_t count, with_tracks;
} tpcd_parts;

/* The steps, in their order. A step that takes an index runs for every part, on any thread. */

/* Initialises `parts` and cuts the frame. False if memory ran out. */
bool tpcd_parts_plan(tpcd_parts *parts, tpcd_decompression *decompression,
                     const tpcd_decompression_kernels *kernels, tpcd_position *positions, uint32_t threads);
void tpcd_parts_decode(tpcd_parts *parts, uint32_t index);
void tpcd_parts_carry_sums(tpcd_parts *parts);
void tpcd_parts_count_unattached(tpcd_parts *parts, uint32_t index);

/* Fills the decompression's counts. */
void tpcd_parts_place(tpcd_parts *parts);

/* Leaves the rows unsorted. */
void tpcd_parts_write(const tpcd_parts *parts, uint32_t index, tpcd_cluster *const rows[TPCD_ALL_ROWS]);
