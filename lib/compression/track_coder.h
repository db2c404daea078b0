/* Runs the decoder's track model along a plan's tracks, for their residuals. */
#pragma once

#include "compression/sector_plan.h"
#include "compression/track_model_tables.h"

/* Gives each track its curvature and residuals. Where the model loses a track, the rest
 * becomes a new one. False if memory ran out. */
bool tpcd_code_tracks(tpcd_sector_plan *plan, const tpcd_track_tables *tables);
