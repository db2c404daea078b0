/* One batch on the cpu engine. It goes through four parallel loops: check the pages of each endpoint, look
 * for noisy pads, find clusters in each tile, and later write out each region. */
#pragma once

#include "cpu/kernels.h"
#include "engine/engine.h"

/* What all batches of an engine share. */
typedef struct {
    tpcd_pool *pool;
    const tpcd_cpu_kernels *kernels;
    tpcd_workspace *workspaces; /* one for each worker */
    tpcd_buffer_cache *scratch;
} tpcd_cpu_resources;

/* The engine's find_clusters and emit. */
bool tpcd_cpu_sector_start(const tpcd_cpu_resources *resources, tpcd_job *job);
void tpcd_cpu_sector_emit(tpcd_job *job, tpcd_cluster *records);
