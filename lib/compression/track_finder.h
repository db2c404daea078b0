/* From chains of links to tracks through every row; see kernels.h. */
#pragma once

#include "compression/kernels.h"
#include "simd/vector.h"

#define find_tracks FOR_ISA(find_tracks)
bool find_tracks(tpcd_sector_plan *plan, int32_t last_time_bin);
