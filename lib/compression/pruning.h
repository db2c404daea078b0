/* Keeps of each track what saves bits, at the prices that this frame's own values set. */
#pragma once

#include "compression/entropy.h"
#include "compression/sector_plan.h"

/* In bits. */
typedef struct {
    float unattached; /* what is saved on pad and time by one unattached cluster less */
    float track;      /* of all that is stored once for a track */
    float step_row[1 << 8], step_pad[1 << 16], step_time[1 << 16]; /* by the low 16 bits of a value */
} tpcd_prices;

/* The unattached price comes from a buffer without tracks; the attached prices come from a buffer with every
 * track on trial. */
void tpcd_prices_set_unattached(tpcd_prices *prices, const tpcd_entropy *entropy);
void tpcd_prices_set_attached(tpcd_prices *prices, const tpcd_entropy *entropy);

/* Cuts each track where it has saved the most, drops it if that is nothing, and settles the plan. Counts
 * the steps that are cut off in `lost`. */
void tpcd_prune_tracks(tpcd_sector_plan *plan, const tpcd_prices *prices, tpcd_entropy *lost);
