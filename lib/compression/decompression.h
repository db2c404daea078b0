/* The decompression of one frame, as an engine gets it. */
#pragma once

#include "base/progress.h"
#include "compression/flat.h"

typedef struct {
    uint32_t row_clusters[TPCD_SECTORS][TPCD_ROWS];
    uint32_t stopped; /* clusters after the place where the model could not follow their track */
    uint32_t cut;     /* clusters at or after the time cut */
} tpcd_decompression_counts;

typedef struct {
    tpcd_flat flat; /* aligned */
    const tpcd_decompression_settings *settings;
    tpcd_decompression_counts counts; /* written by the first step, and zero at the start */
    /* Set for the second step: where each sector's records go. All are NULL if they are only to be freed. */
    tpcd_cluster *records[TPCD_SECTORS];
    tpcd_progress progress;
} tpcd_decompression;
