/* tpcd_corrected_charge in vectors. */
#pragma once

#include "cpu/kernels/steps.h"
#include "simd/wide_lanes.h"

#include "clustering/gain.h"
#include "clustering/rules.h"

TPCD_INLINE floats gains_at(const tpcd_workspace *workspace, const tpcd_place *places)
{
    floats gains = {0};
    UNROLLED
    for (int lane = 0; lane < WIDE_LANES; lane++)
        gains[lane] = workspace->gains[cell_of(places[lane])];
    return gains;
}

/* Corrects a vector of cells' values. Scaling by a power of two is exact, so a charge in 1/16 ADC rounds as
 * one in ADC counts does. */
TPCD_INLINE words with_gains(const tpcd_workspace *workspace, words values, const uint16_t *cells)
{
    ints corrected[2];
    UNROLLED
    for (int half = 0; half < 2; half++) {
        uint16_t own_cells[WIDE_LANES];
        UNROLLED
        for (int lane = 0; lane < WIDE_LANES; lane++)
            own_cells[lane] = cells[2 * lane + half];
        floats gains = GATHER(floats, workspace->gains, own_cells);
        corrected[half] = to_ints(to_floats(widen(values >> 1, half)) * gains);
    }
    static_assert(TPCD_MAX_CORRECTION * TPCD_MAX_CHARGE <= INT16_MAX, "a corrected charge fits a lane");
    words charges = smaller_words(join_halves(corrected[0], corrected[1]), all_lanes(TPCD_MAX_CHARGE));
    return cells_of_doubled(charges + charges);
}

/* Writes the values of cells. The charges are in ADC counts, have their gain, and are not negative. */
TPCD_INLINE void store_charges(int16_t *values, floats adc)
{
    const floats most = (floats){0} + (float)TPCD_MAX_CHARGE;
    floats scaled = adc * TPCD_CHARGE_SCALE;
    ints doubled = to_ints((floats)blend(scaled < most, (ints)scaled, (ints)most)) << 1;
    half_words cells = __builtin_convertvector(doubled, half_words);
    cells -= cells == 0;
    memcpy(values, &cells, sizeof cells);
}
