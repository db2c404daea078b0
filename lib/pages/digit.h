/* A digit is one sample outside a page, laid out as O2's o2::tpc::Digit. */
#pragma once

#include "base/array.h"
#include "geometry/geometry.h"
#include "pages/faults.h"

typedef struct {
    int32_t time;
    float charge; /* in ADC counts */
    uint16_t cru; /* only its sector counts: the row gives the region */
    uint8_t row, pad;
} tpcd_digit;

static_assert(sizeof(tpcd_digit) == 12, "O2's layout");

typedef TPCD_ARRAY(tpcd_digit) tpcd_digits;

/* Checks all but the CRU, which is checked when digits are dealt out to their sectors. */
TPCD_INLINE tpcd_fault tpcd_digit_check(const tpcd_digit *digit, const tpcd_geometry *geometry,
                                        uint32_t valid_bins)
{
    if (digit->row >= TPCD_ROWS || digit->pad >= geometry->row_pads[digit->row])
        return TPCD_FAULT_PAD;
    if ((uint32_t)digit->time >= valid_bins)
        return TPCD_FAULT_TIME;
    return digit->charge >= 0 && digit->charge <= __FLT_MAX__ ? TPCD_NO_FAULT : TPCD_FAULT_CHARGE;
}

/* Whether `next` is valid and has the time bin and the region of `first`, which is valid. */
TPCD_INLINE bool tpcd_digit_continues(const tpcd_digit *first, const tpcd_digit *next,
                                      const tpcd_geometry *geometry, uint32_t valid_bins)
{
    return next->time == first->time && tpcd_digit_check(next, geometry, valid_bins) == TPCD_NO_FAULT &&
           geometry->row_region[next->row] == geometry->row_region[first->row];
}
