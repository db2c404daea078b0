/* Simulated collisions as digits. The same options give the same bytes on every machine. */
#pragma once

#include "base/array.h"
#include "pages/digit.h"
#include "simulation/pad_conditions.h"

TPCD_BEGIN_C

typedef enum { TPCD_COLLISIONS_PP, TPCD_COLLISIONS_PBPB } tpcd_collisions;

typedef struct {
    uint64_t seed;
    tpcd_collisions collisions;
    double rate_khz; /* 0 for the usual one: 650 for pp, 50 for Pb-Pb */
    uint32_t orbits;
    const tpcd_pad_conditions
        *pads; /* NULL for ideal pads. A pad's conditions change no other pad's digits */
} tpcd_simulation;

/* Appends the digits of one sector in one frame, by time, row and pad. They do not depend on which other
 * sectors or frames are made, and calls may run in parallel. False if memory ran out. */
bool tpcd_simulate_sector(const tpcd_simulation *simulation, uint64_t frame, uint32_t sector,
                          tpcd_digits *digits);

TPCD_END_C
