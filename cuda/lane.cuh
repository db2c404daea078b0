/* A lane is a stream with its own pinned and device memory. It carries one batch at a time, from the copy in
 * to the copy out. It never waits, and is used by one thread at a time. */
#pragma once

#include "device.cuh"

#include "engine/engine.h"

typedef struct {
    uint8_t *bytes;
    size_t size;
} lane_memory;

typedef struct {
    const cuda_device *device;
    cudaStream_t stream;
    lane_memory pinned, on_device;

    /* The batch at hand. */
    tpcd_packing packing;
    device_batch batch;
    size_t summary_offset, summary_bytes; /* in pinned memory, after the packed input */
    uint8_t *zeroed;                      /* the part of device memory that must start as 0 */
    size_t zeroed_bytes;
    size_t device_bytes; /* that it needs */
} cuda_lane;

/* The steps that a lane queues, in order. */
typedef enum {
    STEP_COPY_IN,
    STEP_CLEAR,
    STEP_FIRST_KERNEL,
    STEP_COPY_COUNTS = STEP_FIRST_KERNEL + 7,
    STEP_COPY_OUT,
    LANE_STEPS,
} lane_step;

const char *tpcd_lane_step_name(uint32_t step);

bool tpcd_lane_open(cuda_lane *lane, const cuda_device *device, tpcd_error *error);

/* Both wait for every stream of the device, as any freeing of its memory does. */
void tpcd_lane_free_memory(cuda_lane *lane);
void tpcd_lane_close(cuda_lane *lane);

/* Plans a job, with room for at least `clusters` or, with 0, for a guess. False if it is too large for any
 * device. */
bool tpcd_lane_plan(cuda_lane *lane, const tpcd_job *job, uint32_t clusters, tpcd_error *error);

bool tpcd_lane_has_room(const cuda_lane *lane);

/* Grows the memory to the plan, keeping what is packed if that has room. It waits for every stream of the
 * device. */
tpcd_outcome tpcd_lane_make_room(cuda_lane *lane, size_t device_limit, tpcd_error *error);

/* Queues everything up to the copy of the counts. `packed` is pinned. With `marks`, marks[s] is recorded
 * before step s, and marks[STEP_COPY_OUT] at the end. */
bool tpcd_lane_queue_compute(cuda_lane *lane, const uint8_t *packed, const cudaEvent_t *marks,
                             tpcd_error *error);

/* Valid once that is done. */
const batch_summary *tpcd_lane_summary(const cuda_lane *lane);

bool tpcd_lane_queue_emit(cuda_lane *lane, tpcd_cluster *pinned_records, tpcd_error *error);
