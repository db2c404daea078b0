/* How the pads of a simulated detector depart from ideal ones. */
#pragma once

#include "geometry/geometry.h"

TPCD_BEGIN_C

enum { TPCD_MAX_SIMULATED_GAIN = 10 };

typedef enum {
    TPCD_PAD_QUIET,
    TPCD_PAD_HOT,   /* fires in a tenth of the time bins, which the test for noisy pads lets pass */
    TPCD_PAD_NOISY, /* has charge in every time bin, and never enough to be exempt from that test */
} tpcd_pad_noise;

/* By sector and pad number. */
typedef struct {
    float gains[TPCD_SECTORS][TPCD_PADS];   /* up to TPCD_MAX_SIMULATED_GAIN. With 0 a pad has no sample */
    uint8_t noise[TPCD_SECTORS][TPCD_PADS]; /* a tpcd_pad_noise */
} tpcd_pad_conditions;

/* Quiet pads with a gain of 1, which one call of free() frees. NULL if memory ran out. */
tpcd_pad_conditions *tpcd_pad_conditions_new(void);

/* Gives the gain 0 to the pads that one FEC sends to one CRU. */
void tpcd_pad_conditions_kill_link(tpcd_pad_conditions *conditions, uint32_t cru, uint32_t fec);

#define TPCD_CONDITIONS_MISS_WORDS "every hot, noisy or dead pad lies in a sector that is not simulated"

/* Whether there are hot, noisy or dead pads, and none in these sectors. */
bool tpcd_pad_conditions_miss(const tpcd_pad_conditions *conditions, const bool sectors[TPCD_SECTORS]);

TPCD_END_C
