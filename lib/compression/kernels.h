/* The compressor's inner loops: one table of functions for each instruction set. All give the same bytes. */
#pragma once

#include "compression/sector_plan.h"
#include "compression/track_model_tables.h"

/* Both functions return false if memory ran out. */
typedef struct tpcd_compression_kernels {
    /* Adds tracks to a plan that has links, without their residuals. */
    bool (*find_tracks)(tpcd_sector_plan *plan, int32_t last_time_bin);
    /* Gives each track its curvature and its residuals, by the decoder's own model. Where the model loses a
     * track, the rest becomes another. */
    bool (*code_tracks)(tpcd_sector_plan *plan, const tpcd_track_tables *tables);
} tpcd_compression_kernels;

extern const tpcd_compression_kernels tpcd_compression_portable, tpcd_compression_avx2;
