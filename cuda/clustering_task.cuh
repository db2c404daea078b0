/* The steps of finding clusters, one by one, for timing them. */
#pragma once

#include "task.cuh"

typedef enum {
    STEP_COPY_IN,
    STEP_CLEAR,
    STEP_FIRST_KERNEL,
    STEP_COPY_COUNTS = STEP_FIRST_KERNEL + 7,
    STEP_COPY_OUT,
    CLUSTERING_STEPS,
} clustering_step;

const char *tpcd_clustering_step_name(uint32_t step);

/* Queues one of the steps before the copy out. */
bool tpcd_queue_clustering_step(cuda_task *task, uint32_t step, tpcd_error *error);
