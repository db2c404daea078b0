/* The columns that name a pad, with which tables of digits and of gains both begin. */
#pragma once

#include "geometry/geometry.h"
#include "tables/columns.h"

enum { SECTOR_COLUMN, ROW_COLUMN, PAD_COLUMN, PAD_COLUMNS };

#define WANTED_PAD_COLUMNS(sector_is_optional)                                            \
    [SECTOR_COLUMN] = {{"sector", "sec"},                                                 \
                       COLUMN_WHOLE,                                                      \
                       0,                                                                 \
                       TPCD_SECTORS - 1,                                                  \
                       .is_optional = sector_is_optional},                                \
    [ROW_COLUMN] = {{"row", "padrow", "globalrow"}, COLUMN_WHOLE, .most = TPCD_ROWS - 1}, \
    [PAD_COLUMN] = {{"pad"}, COLUMN_WHOLE, .most = TPCD_MAX_ROW_PADS - 1}

static inline bool check_pad_exists(const tpcd_geometry *geometry, const double *values, tpcd_error *error)
{
    unsigned row = (unsigned)values[ROW_COLUMN], pad = (unsigned)values[PAD_COLUMN];
    return pad < geometry->row_pads[row] ||
           TPCD_FAIL(error, "row %u has pads 0 to %d, not %u; rows count from 0 through the whole sector",
                     row, geometry->row_pads[row] - 1, pad);
}
