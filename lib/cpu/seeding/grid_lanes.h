/* The arithmetic of seeding/grid.h, a cluster to a lane.
 *
 * The search by runs *turns* z and the strips, so that they rise with time on both sides. A change of sign
 * changes no rounding. */
#pragma once

#include "cpu/seeding/lanes.h"

typedef struct {
    floats y, z;
} point_lanes;

/* Past the end of the row, its last record is repeated. */
TPCD_INLINE record_lanes records_at(const tpcd_cluster *records, size_t count, size_t first)
{
    enum { PREFETCHED = 256 };
    if (__builtin_expect(first + WIDE_LANES > count, false)) {
        tpcd_cluster last[WIDE_LANES];
        for (size_t lane = 0; lane < WIDE_LANES; lane++)
            last[lane] = records[TPCD_MIN(first + lane, count - 1)];
        return load_records(last);
    }
    __builtin_prefetch(records + first + PREFETCHED);
    __builtin_prefetch(records + first + PREFETCHED + WIDE_LANES / 2);
    return load_records(records + first);
}

TPCD_INLINE float turn_of(const tpcd_row_scale *scale)
{
    return scale->is_c_side ? 1.0f : -1.0f;
}

TPCD_INLINE point_lanes positions_of(const tpcd_row_scale *scale, record_lanes records)
{
    const float step = 1.0f / (float)TPCD_POSITION_SCALE, side = -turn_of(scale);
    floats drift =
        ((to_floats(records.times) * step - scale->t0) - scale->frame_end) * scale->drift_velocity + 250;
    return (point_lanes){(to_floats(records.pads) * step - scale->middle_pad) * (side * scale->pad_width),
                         side * (250 - drift)};
}

TPCD_INLINE ints codes_of(const tpcd_axis *axis, floats coordinates)
{
    return to_ints((coordinates - axis->low) * axis->units_per_cm + 0.5f);
}

TPCD_INLINE floats stored_of(const tpcd_axis *axis, ints codes)
{
    return axis->low + to_floats(codes) * axis->unit;
}

/* The cells of a row's own clusters, as if the grid had no last one. */
TPCD_INLINE ints open_cells_of(const tpcd_axis *axis, floats coordinates)
{
    return to_ints((coordinates - axis->low) * axis->cells_per_cm);
}
