/* The pads of a sector: they sum the clouds of charge that reach them, add noise, and report what passes the
 * threshold. Time only moves on, so a few bins of the pad plane exist at once. */
#pragma once

#include "base/random.h"
#include "pages/digit.h"

/* How far a cloud may lie ahead of the bins that were read out. */
enum { TPCD_CLOUD_HORIZON_BINS = 1024 };

/* What one particle leaves in one row. Positions and widths are in pads and time bins. */
typedef struct {
    uint32_t row;
    double pad, time;
    double pad_width, time_width; /* standard deviations */
    double charge;                /* in ADC counts, over all its cells */
} tpcd_cloud;

typedef struct tpcd_electronics tpcd_electronics;

/* NULL if memory ran out. */
tpcd_electronics *tpcd_electronics_new(uint32_t sector, uint32_t bins, tpcd_random noise,
                                       tpcd_digits *digits);

/* Takes the sector's part of a tpcd_pad_conditions, before the first cloud. */
void tpcd_electronics_set_conditions(tpcd_electronics *electronics, const float gains[TPCD_PADS],
                                     const uint8_t noise[TPCD_PADS], tpcd_random firing);

void tpcd_electronics_destroy(tpcd_electronics **electronics);

/* A cloud outside the row or the frame is ignored. False if memory ran out. */
bool tpcd_electronics_add(tpcd_electronics *electronics, const tpcd_cloud *cloud);

/* Appends the digits of the bins that no cloud at `time` or later can reach. False if memory ran out. */
bool tpcd_electronics_read_out(tpcd_electronics *electronics, double time);
