/* Runs the decoder's track model along a plan's tracks; see kernels.h. */
#pragma once

#include "compression/kernels.h"
#include "simd/vector.h"

#define code_tracks FOR_ISA(code_tracks)
bool code_tracks(tpcd_sector_plan *plan, const tpcd_track_tables *tables);
