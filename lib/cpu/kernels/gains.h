/* tpcd_corrected_charge in vectors. */
#pragma once

#include "cpu/kernels/steps.h"

#include "clustering/rules.h"

/* Of every second place. */
TPCD_INLINE floats gains_at(const tpcd_workspace *workspace, const tpcd_place *places, int half)
{
    floats gains = {0};
    UNROLLED
    for (int lane = 0; lane < LANES / 2; lane++)
        gains[lane] = workspace->gains[cell_of(places[2 * lane + half])];
    return gains;
}

/* The values of a vector of cells, from their halves' charges in ADC counts: finite, and not negative. */
TPCD_INLINE words corrected_cells(const tpcd_workspace *workspace, bool has_gains, const tpcd_place *places,
                                  const floats adc[2])
{
    const floats most = (floats){0} + (float)TPCD_MAX_CHARGE;
    ints charges[2];
    UNROLLED
    for (int half = 0; half < 2; half++) {
        floats scaled =
            (has_gains ? adc[half] * gains_at(workspace, places, half) : adc[half]) * TPCD_CHARGE_SCALE;
        ints fits = scaled < most;
        charges[half] = to_ints((floats)(((ints)scaled & fits) | ((ints)most & ~fits)));
    }
    return cells_of_doubled(join_halves(charges[0], charges[1]) << 1);
}
