/* The charges and widths that are stored for a cluster's own. */
#pragma once

#include "compression/compressor.h"

typedef struct {
    uint16_t qmax[1 << 16], qtot[1 << 16];
    uint8_t width[1 << 8];
} tpcd_rounding;

/* Without `rounds`, every value stands for itself. */
void tpcd_rounding_fill(tpcd_rounding *rounding, const tpcd_compression_settings *settings);
