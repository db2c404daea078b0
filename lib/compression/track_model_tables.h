/* All that the track model looks up. It holds no pointer, so a copy on a device is as good. */
#pragma once

#include "geometry/geometry.h"

TPCD_BEGIN_C

enum {
    TPCD_CURVATURE_CODES = 256,
    TPCD_SIDE_SECTORS = TPCD_SECTORS / 2,
};

/* What a step needs of its row, side by side so that a lane reads it in two loads. Lengths in cm. */
#define TPCD_ROW_TERMS \
    x, pad_width, half_pads, y_error, y_error_by_drift, y_error_by_angle, z_error, z_error_by_drift

typedef struct {
    float TPCD_ROW_TERMS;
} tpcd_row_entry;

typedef struct {
    float field; /* the curvature in 1/cm for a q/pT of 1 c/GeV */

    float sector_sin[TPCD_SECTORS], sector_cos[TPCD_SECTORS];
    tpcd_row_entry rows[TPCD_ROWS];

    /* By a track's code of curvature. The last three are the gas's effect on it, for each cm of path. */
    float q_over_pt[TPCD_CURVATURE_CODES];
    float longest_path[TPCD_CURVATURE_CODES]; /* from which on the gas is ignored */
    float energy_loss[TPCD_CURVATURE_CODES], straggling[TPCD_CURVATURE_CODES];
    float scattering[TPCD_CURVATURE_CODES];
} tpcd_track_tables;

/* Fills the tables for a field of `bz` kG, which takes some microseconds. */
void tpcd_track_tables_fill(tpcd_track_tables *tables, float bz);

TPCD_END_C
