/* The steps of finding clusters, one by one, for timing them. */
#pragma once

#include "task.cuh"

enum {
    STEP_COPY_IN,
    STEP_CLEAR,
    STEP_CHECK_PAGES,
    STEP_INDEX_DIGITS,
    STEP_MEASURE_ACTIVITY,
    STEP_JUDGE_PADS,
    STEP_FIND_CLUSTERS,
    STEP_SCAN_BUCKETS,
    STEP_GATHER_CLUSTERS,
    STEP_COPY_COUNTS,
    STEP_COPY_OUT,
    CLUSTERING_STEPS,
};

const char *tpcd_clustering_step_name(uint32_t step);

/* Queues one of the steps before the copy out. */
bool tpcd_queue_clustering_step(cuda_task *task, uint32_t step, tpcd_error *error);
