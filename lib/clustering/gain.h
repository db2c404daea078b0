/* The gain correction of every pad. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

TPCD_BEGIN_C

typedef struct tpcd_gain_map tpcd_gain_map;

enum { TPCD_MAX_CORRECTION = 2 }; /* a larger one counts as this */

bool tpcd_gain_map_check_size(size_t bytes, tpcd_error *error);

/* Reads float32 corrections by pad number, for one sector (serving all) or for 36, and rounds them as O2
 * does. The bytes are copied. */
tpcd_gain_map *tpcd_gain_map_new(tpcd_span corrections, tpcd_error *error);

void tpcd_gain_map_destroy(tpcd_gain_map **map);

/* A sector's TPCD_PADS factors, by pad number. */
const float *tpcd_gain_map_sector(const tpcd_gain_map *map, uint32_t sector);

TPCD_END_C
