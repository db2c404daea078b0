/* Follows tracks, several to a vector. There is one such function for each instruction set. */
#pragma once

#include "compression/flat.h"
#include "compression/track_model_tables.h"

/* In place of a row, for a cluster that does not come out. */
enum { TPCD_ROW_OF_STOPPED = TPCD_ALL_ROWS, TPCD_ROW_OF_CUT, TPCD_ROWS_AND_LOSSES };

/* What is computed of an attached cluster. */
typedef struct {
    uint32_t time;
    uint16_t pad;
    uint16_t row; /* 152 * sector + row */
} tpcd_position;

typedef struct {
    uint32_t first, end;
    uint32_t first_cluster;
} tpcd_track_range;

/* Writes the positions of these tracks' clusters, by their index in the frame, without shift and cut. */
typedef void tpcd_track_follower(const tpcd_flat *flat, const tpcd_track_tables *tables,
                                 tpcd_track_range tracks, tpcd_position *positions);

tpcd_track_follower tpcd_follow_tracks_portable, tpcd_follow_tracks_avx2, tpcd_follow_tracks_avx512;
