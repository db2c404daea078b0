/* The maps, spectra and profiles of a report, summed over frames. Their size does not grow with the data. */
#pragma once

#include "base/pool.h"
#include "clustering/sector_clusters.h"
#include "engine/result.h"
#include "files/tables/pad_sums.h"
#include "frame/frame.h"

#include <jansson.h>

/* A frame that has been through the processor. */
typedef struct {
    const tpcd_frame *frame;
    const tpcd_result *result; /* with a whole survey, if the frame is of samples */
    const tpcd_sector_clusters *sectors;
} surveyed_frame;

enum { MAX_PLOT_SUMS_BYTES = 18000000 }; /* as JSON */

typedef struct plot_sums plot_sums;

/* Borrows the pool. NULL if memory ran out. */
plot_sums *plot_sums_new(tpcd_pool *pool);
void plot_sums_destroy(plot_sums **self);

void plot_sums_add(plot_sums *self, const surveyed_frame *surveyed);

const pad_sums *plot_sums_pads(const plot_sums *self);

/* How many maxima each cut removed, and how many were kept. */
json_t *plot_sums_maxima(const plot_sums *self);

/* The sums in the form that page/data.js reads. No frame may be added afterwards. */
json_t *plot_sums_finish(plot_sums *self);
