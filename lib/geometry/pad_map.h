#pragma once

#include "geometry/geometry.h"

/* Fills channel_pad and pad_channel from the other members. */
void tpcd_build_pad_map(tpcd_geometry *geometry);
