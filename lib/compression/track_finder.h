/* From a sector's chains of links to the tracks that are worth a trial. */
#pragma once

#include "compression/sector_plan.h"

/* Adds tracks to a plan that has links, with neither curvatures nor residuals. False if memory ran out. */
bool tpcd_find_tracks(tpcd_sector_plan *plan, int32_t last_time_bin);
