/* The one thread that drives the device. It moves each job through a lane, sleeps until a stream, a packer or
 * a caller wakes it, and never waits inside CUDA for a stream: so it can notice one that has stalled. */
#pragma once

#include "task.cuh"

#include "base/array.h"

#include <pthread.h>

typedef enum {
    SLOT_FREE,
    SLOT_NEEDS_ROOM, /* until no stream is busy */
    SLOT_PACKING,    /* on the pool */
    SLOT_PACKED,
    SLOT_COMPUTING, /* on its stream */
    SLOT_COUNTED,   /* until the caller says where the records go */
    SLOT_EMITTING,  /* on its stream */
} slot_stage;

struct dispatcher;

/* A lane and the job in it. Other threads set `is_ready`, under the lock, and the task's `records` before
 * that. */
typedef struct {
    struct dispatcher *owner;
    cuda_lane lane;
    slot_stage stage;
    cuda_task task; /* without a job if the slot is free */
    tpcd_work packing_work;
    double allowed_seconds, deadline;
    bool is_ready; /* what the stage waits for has happened */
} dispatcher_slot;

typedef struct dispatcher {
    cuda_device device;
    tpcd_pool *pool;
    dispatcher_slot *slots;
    uint32_t slot_count;
    size_t memory_limit, lane_share; /* on the device */
    double timeout;
    bool has_failed; /* for good */
    bool is_at_rest; /* after that */
    tpcd_error failure;
    pthread_t thread;
    bool has_thread;
    struct dispatcher *next_abandoned;

    pthread_mutex_t lock; /* for all below */
    pthread_cond_t wake;
    bool has_news, is_closing;
    tpcd_job *first_waiting, *last_waiting;
    TPCD_ARRAY(void *) retired; /* pinned memory to free when no stream is busy */
    tpcd_engine_counters counters;
    const uint8_t *const *packed_sectors; /* while a benchmark has packed a frame beforehand */
} dispatcher;

dispatcher *tpcd_dispatcher_new(const tpcd_processor_options *options, tpcd_pool *pool, tpcd_error *error);
void tpcd_dispatcher_destroy(dispatcher *self);

/* The engine's operations. */
void tpcd_dispatcher_submit(dispatcher *self, tpcd_job *job);
void tpcd_dispatcher_retire(dispatcher *self, void *pinned);
tpcd_engine_counters tpcd_dispatcher_counters(dispatcher *self);

/* For its slots. The first is called with the lock held; the second fails the engine for good. */
void tpcd_dispatcher_wake_and_unlock(dispatcher *self);
void tpcd_dispatcher_fail(dispatcher *self, const tpcd_error *error);
