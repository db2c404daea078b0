#include "dispatcher.cuh"

#include "lane_seeding.cuh"

#include "base/clock.h"
#include "base/thread.h"

#include <stdlib.h>

/* A stream that fails does not call back, so busy ones are also asked this often. */
static const long POLL_NANOSECONDS = 50 * 1000 * 1000;

static void wake_and_unlock(dispatcher *self)
{
    self->has_news = true;
    pthread_cond_signal(&self->wake);
    pthread_mutex_unlock(&self->lock);
}

/* Called by a stream, by the pool, or by the job's owner. */
static void set_ready(void *context)
{
    dispatcher_slot *slot = (dispatcher_slot *)context;
    pthread_mutex_lock(&slot->owner->lock);
    slot->is_ready = true;
    wake_and_unlock(slot->owner);
}

static bool take_ready(dispatcher_slot *slot)
{
    pthread_mutex_lock(&slot->owner->lock);
    bool is_ready = slot->is_ready;
    slot->is_ready = false;
    pthread_mutex_unlock(&slot->owner->lock);
    return is_ready;
}

static bool is_on_stream(const dispatcher_slot *slot)
{
    return slot->stage == SLOT_COMPUTING || slot->stage == SLOT_EMITTING;
}

static bool any_stream_is_busy(const dispatcher *self)
{
    for (uint32_t i = 0; i < self->slot_count; i++)
        if (is_on_stream(&self->slots[i]))
            return true;
    return false;
}

static void end_job(dispatcher_slot *slot, tpcd_outcome outcome, const tpcd_error *error)
{
    tpcd_job *job = slot->task.job;
    slot->task.job = NULL;
    slot->stage = SLOT_FREE;
    job->outcome = outcome;
    if (outcome != TPCD_DONE)
        job->error = *error;
    job->step_ended(job);
}

static void fail_engine(dispatcher *self, const tpcd_error *error)
{
    if (!self->has_failed)
        self->failure = *error;
    self->has_failed = true;
}

/* Has the stream wake this thread once what was just queued is done. */
static void await_stream(dispatcher_slot *slot, slot_stage stage, bool was_queued, tpcd_error *error)
{
    slot->stage = stage;
    /* The seeding of each sector is a step of its own. */
    uint32_t steps = stage == SLOT_EMITTING ? TPCD_MAX(tpcd_seeded_sectors(&slot->task), 1u) : 1;
    slot->allowed_seconds = steps * slot->owner->timeout;
    slot->deadline = TPCD_DEVICE_SECONDS() + slot->allowed_seconds;
    if (!was_queued ||
        !tpcd_cuda_ok(cudaLaunchHostFunc(slot->lane.stream, set_ready, slot), "queue work on the GPU", error))
        fail_engine(slot->owner, error);
}

static void pack_piece(void *context, uint32_t piece, uint32_t)
{
    const cuda_task *task = &((dispatcher_slot *)context)->task;
    task->kind->pack_piece(task, piece);
}

/* The slot has room for its plan. */
static void start_packing(dispatcher_slot *slot)
{
    slot->task.kind->lay_out(&slot->task);
    if (slot->task.packed_beforehand) {
        slot->stage = SLOT_PACKED;
        return;
    }
    slot->stage = SLOT_PACKING;
    slot->packing_work.run = pack_piece;
    slot->packing_work.finish = set_ready;
    slot->packing_work.context = slot;
    slot->packing_work.count = TPCD_PACKING_PIECES;
    slot->packing_work.rank = slot->task.job->rank;
    tpcd_pool_start(slot->owner->pool, &slot->packing_work);
}

/* A whole frame may need more than a lane's share of the memory. It then has the device to itself. */
static bool runs_alone(const dispatcher_slot *slot)
{
    return slot->task.job && slot->task.needs.on_device > slot->owner->lane_share;
}

static bool waits_to_be_alone(const dispatcher_slot *slot)
{
    const dispatcher *self = slot->owner;
    for (const dispatcher_slot *other = self->slots; other < self->slots + self->slot_count; other++)
        if (other != slot && other->task.job && !(runs_alone(other) && other->stage == SLOT_NEEDS_ROOM))
            return runs_alone(slot);
    return false;
}

/* No other lane can grow while one has more than its share, so no ordinary job may begin in that one. */
static bool has_room(const dispatcher_slot *slot)
{
    return tpcd_lane_has_room(&slot->lane, slot->task.needs) && !waits_to_be_alone(slot) &&
           (runs_alone(slot) || slot->lane.on_device.size <= slot->owner->lane_share);
}

static bool fits_the_limit(const dispatcher_slot *slot, tpcd_error *error)
{
    const cuda_task *task = &slot->task;
    size_t limit = task->kind->is_whole_frame ? slot->owner->memory_limit : slot->owner->lane_share;
    return task->needs.on_device <= limit ||
           TPCD_FAIL(error, "%s needs %zu bytes of device memory, but engine.device_memory leaves %s %zu",
                     task->kind->is_whole_frame ? "decompression" : "a sector", task->needs.on_device,
                     task->kind->is_whole_frame ? "it" : "each stream", limit);
}

static void plan_job(dispatcher_slot *slot)
{
    tpcd_error error;
    if (!slot->task.kind->plan(&slot->task, &error) || !fits_the_limit(slot, &error))
        end_job(slot, TPCD_OUT_OF_MEMORY, &error);
    else if (has_room(slot))
        start_packing(slot);
    else
        slot->stage = SLOT_NEEDS_ROOM;
}

static void take_counts(dispatcher_slot *slot)
{
    dispatcher *self = slot->owner;
    tpcd_error error;
    switch (slot->task.kind->take_counts(&slot->task, &error)) {
    case COUNTS_UNSOUND:
        tpcd_error_set(&error, "the GPU returned counts that contradict each other");
        fail_engine(self, &error);
        break;
    case COUNTS_REFUSED:
        end_job(slot, TPCD_OUT_OF_MEMORY, &error);
        break;
    case COUNTS_NEED_ROOM:
        pthread_mutex_lock(&self->lock);
        self->counters.batches_rerun++;
        pthread_mutex_unlock(&self->lock);
        plan_job(slot);
        break;
    case COUNTS_TAKEN:
        slot->stage = SLOT_COUNTED;
        slot->task.job->step_ended(slot->task.job);
        break;
    }
}

static void start_output(dispatcher_slot *slot)
{
    tpcd_error error;
    await_stream(slot, SLOT_EMITTING, slot->task.kind->queue_output(&slot->task, &error), &error);
}

static void take_output(dispatcher_slot *slot)
{
    tpcd_error error;
    tpcd_outcome outcome = tpcd_take_seedings(&slot->task, &error);
    if (outcome == TPCD_ENGINE_FAILED)
        fail_engine(slot->owner, &error);
    else
        end_job(slot, outcome, &error);
}

static void watch_stream(dispatcher_slot *slot)
{
    tpcd_error error;
    cudaError_t status = cudaStreamQuery(slot->lane.stream);
    if (status != cudaErrorNotReady && !tpcd_cuda_ok(status, "run the kernels", &error)) {
        fail_engine(slot->owner, &error);
    } else if (status == cudaErrorNotReady && TPCD_DEVICE_SECONDS() > slot->deadline) {
        tpcd_error_set(&error, "a stream has not finished its work after %g s (engine.device_timeout)",
                       slot->allowed_seconds);
        fail_engine(slot->owner, &error);
    }
}

/* Takes a slot to its next stage if what it waits for has happened. */
static void follow_up(dispatcher_slot *slot)
{
    if (!take_ready(slot)) {
        if (is_on_stream(slot))
            watch_stream(slot);
    } else if (slot->stage == SLOT_PACKING) {
        slot->stage = SLOT_PACKED;
    } else if (slot->stage == SLOT_COMPUTING) {
        take_counts(slot);
    } else if (slot->stage == SLOT_EMITTING) {
        take_output(slot);
    } else if (slot->task.records) {
        start_output(slot);
    } else {
        end_job(slot, TPCD_DONE, NULL);
    }
}

static bool take_waiting(dispatcher_slot *slot)
{
    dispatcher *self = slot->owner;
    pthread_mutex_lock(&self->lock);
    tpcd_job *job = self->first_waiting;
    if (job) {
        self->first_waiting = job->next;
        job->state = slot;
        slot->task = {};
        slot->task.lane = &slot->lane;
        slot->task.job = job;
        slot->task.kind = job->batch           ? &tpcd_clustering_task
                          : job->decompression ? &tpcd_decompression_task
                                               : &tpcd_seeding_task;
        if (job->batch && self->packed_sectors)
            slot->task.packed_beforehand = self->packed_sectors[job->batch->sector];
    }
    pthread_mutex_unlock(&self->lock);
    return job != NULL;
}

static bool any_runs_alone(const dispatcher *self)
{
    for (uint32_t i = 0; i < self->slot_count; i++)
        if (runs_alone(&self->slots[i]))
            return true;
    return false;
}

/* Jobs get their slots in the order in which they came, so the one that others wait for always has one. */
static void admit_jobs(dispatcher_slot *slot)
{
    dispatcher *self = slot->owner;
    while (slot->stage == SLOT_FREE && (self->has_failed || !any_runs_alone(self)) && take_waiting(slot)) {
        if (self->has_failed)
            end_job(slot, TPCD_ENGINE_FAILED, &self->failure);
        else
            plan_job(slot);
    }
}

static void *take_retired(dispatcher *self)
{
    pthread_mutex_lock(&self->lock);
    void *memory = self->retired.count ? self->retired.at[--self->retired.count] : NULL;
    pthread_mutex_unlock(&self->lock);
    return memory;
}

static void free_retired(dispatcher *self)
{
    for (void *memory; (memory = take_retired(self)) != NULL;)
        cudaFreeHost(memory);
}

static void count_device_bytes(dispatcher *self)
{
    size_t bytes = sizeof(device_tables);
    for (uint32_t i = 0; i < self->slot_count; i++)
        bytes += self->slots[i].lane.on_device.size;
    pthread_mutex_lock(&self->lock);
    self->counters.device_bytes = bytes;
    pthread_mutex_unlock(&self->lock);
}

static void grow_slot(dispatcher_slot *slot)
{
    dispatcher *self = slot->owner;
    tpcd_error error;
    for (dispatcher_slot *other = self->slots; other < self->slots + self->slot_count; other++)
        if (runs_alone(slot) ? other != slot : other->lane.on_device.size > self->lane_share)
            tpcd_lane_free_memory(&other->lane);
    tpcd_outcome outcome = tpcd_lane_grow(&slot->lane, slot->task.needs,
                                          runs_alone(slot) ? self->memory_limit : self->lane_share, &error);
    count_device_bytes(self);
    pthread_mutex_lock(&self->lock);
    wake_and_unlock(self); /* the slot may be free again */
    if (outcome == TPCD_DONE)
        start_packing(slot);
    else if (outcome == TPCD_ENGINE_FAILED)
        fail_engine(self, &error);
    else
        end_job(slot, outcome, &error);
}

/* Freeing memory waits for every stream, so it is done only while none is busy. False if some is still due.
 */
static bool tend_memory(dispatcher *self)
{
    bool is_quiet = !any_stream_is_busy(self), is_due = false;
    for (uint32_t i = 0; i < self->slot_count && !self->has_failed; i++) {
        dispatcher_slot *slot = &self->slots[i];
        if (slot->stage != SLOT_NEEDS_ROOM || waits_to_be_alone(slot))
            continue;
        if (is_quiet)
            grow_slot(slot);
        is_due |= !is_quiet;
    }
    if (is_quiet && !self->has_failed)
        free_retired(self);
    pthread_mutex_lock(&self->lock);
    is_due |= self->retired.count > 0;
    pthread_mutex_unlock(&self->lock);
    return !is_due;
}

/* The oldest first: the bus carries one copy at a time, and later sectors wait for the counts of earlier
 * ones. */
static void launch_packed(dispatcher *self)
{
    while (!self->has_failed) {
        dispatcher_slot *oldest = NULL;
        for (dispatcher_slot *slot = self->slots; slot < self->slots + self->slot_count; slot++)
            if (slot->stage == SLOT_PACKED && (!oldest || slot->task.job->rank < oldest->task.job->rank))
                oldest = slot;
        if (!oldest)
            return;
        tpcd_error error;
        if (oldest->task.kind->queue_count)
            await_stream(oldest, SLOT_COMPUTING, oldest->task.kind->queue_count(&oldest->task, &error),
                         &error);
        else
            start_output(oldest);
    }
}

/* Once the device has failed, each job ends as soon as no packer and no owner is busy with it. */
static void turn_jobs_away(dispatcher_slot *slot)
{
    bool is_held = slot->stage == SLOT_PACKING || slot->stage == SLOT_COUNTED;
    if (slot->task.job && (!is_held || take_ready(slot)))
        end_job(slot, TPCD_ENGINE_FAILED, &slot->owner->failure);
    admit_jobs(slot);
}

/* A failed device gives its memory back, once neither a job nor a stream can still be using it. */
static void free_after_failure(dispatcher *self)
{
    for (uint32_t i = 0; i < self->slot_count && !self->is_at_rest; i++)
        if (self->slots[i].task.job || cudaStreamQuery(self->slots[i].lane.stream) == cudaErrorNotReady)
            return;
    self->is_at_rest = true;
    for (uint32_t i = 0; i < self->slot_count; i++)
        tpcd_lane_free_memory(&self->slots[i].lane);
    free_retired(self);
    count_device_bytes(self);
}

static void take_turn(dispatcher *self)
{
    for (uint32_t i = 0; i < self->slot_count && !self->has_failed; i++)
        follow_up(&self->slots[i]);
    for (uint32_t i = 0; i < self->slot_count && !self->has_failed; i++)
        admit_jobs(&self->slots[i]);
    if (tend_memory(self))
        launch_packed(self);
    for (uint32_t i = 0; i < self->slot_count && self->has_failed; i++)
        turn_jobs_away(&self->slots[i]);
    if (self->has_failed)
        free_after_failure(self);
}

/* False once the dispatcher is to end. */
static bool wait_for_news(dispatcher *self)
{
    struct timespec limit;
    clock_gettime(CLOCK_MONOTONIC, &limit);
    limit.tv_nsec += POLL_NANOSECONDS;
    limit.tv_sec += limit.tv_nsec / 1000000000;
    limit.tv_nsec %= 1000000000;

    pthread_mutex_lock(&self->lock);
    if (!self->has_news && (self->has_failed ? !self->is_at_rest : any_stream_is_busy(self)))
        pthread_cond_timedwait(&self->wake, &self->lock, &limit);
    else
        while (!self->has_news)
            pthread_cond_wait(&self->wake, &self->lock);
    self->has_news = false;
    bool goes_on = !self->is_closing;
    pthread_mutex_unlock(&self->lock);
    return goes_on;
}

static void *dispatch(void *argument)
{
    dispatcher *self = (dispatcher *)argument;
    tpcd_error error;
    if (!tpcd_cuda_ok(cudaSetDevice(self->device.index), "open the GPU", &error))
        fail_engine(self, &error);
    while (wait_for_news(self))
        take_turn(self);
    return NULL;
}

void tpcd_dispatcher_submit(dispatcher *self, tpcd_job *job)
{
    job->next = NULL;
    pthread_mutex_lock(&self->lock);
    *(self->first_waiting ? &self->last_waiting->next : &self->first_waiting) = job;
    self->last_waiting = job;
    wake_and_unlock(self);
}

void tpcd_dispatcher_emit(tpcd_job *job, tpcd_cluster *records)
{
    dispatcher_slot *slot = (dispatcher_slot *)job->state;
    slot->task.records = records;
    set_ready(slot);
}

void tpcd_dispatcher_retire(dispatcher *self, void *pinned)
{
    pthread_mutex_lock(&self->lock);
    (void)TPCD_APPEND(&self->retired, pinned); /* without room to note it, it stays until the process ends */
    wake_and_unlock(self);
}

tpcd_engine_counters tpcd_dispatcher_counters(dispatcher *self)
{
    pthread_mutex_lock(&self->lock);
    tpcd_engine_counters counters = self->counters;
    pthread_mutex_unlock(&self->lock);
    return counters;
}

static bool open_slots(dispatcher *self, uint32_t count, tpcd_error *error)
{
    self->slots = (dispatcher_slot *)calloc(count, sizeof *self->slots);
    if (!self->slots)
        return TPCD_FAIL(error, "out of memory for %u streams", count);
    for (; self->slot_count < count; self->slot_count++) {
        self->slots[self->slot_count].owner = self;
        if (!tpcd_lane_open(&self->slots[self->slot_count].lane, &self->device, error))
            return false;
    }
    return true;
}

dispatcher *tpcd_dispatcher_new(const tpcd_processor_options *options, tpcd_pool *pool, tpcd_error *error)
{
    assert(options->streams > 0);
    dispatcher *self = (dispatcher *)calloc(1, sizeof *self);
    if (!self) {
        tpcd_error_set(error, "out of memory for the cuda engine");
        return NULL;
    }
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&self->wake, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&self->lock, NULL);
    self->pool = pool;
    self->timeout = options->device_timeout;
    self->counters.device_bytes = sizeof(device_tables);
    self->memory_limit = options->device_memory - TPCD_MIN(options->device_memory, sizeof(device_tables));
    self->lane_share = self->memory_limit / options->streams;

    self->has_thread = tpcd_device_open(&self->device, options->device, error) &&
                       open_slots(self, options->streams, error) &&
                       tpcd_thread_start(&self->thread, "tpcd-cuda", dispatch, self, error);
    if (self->has_thread)
        return self;
    tpcd_dispatcher_destroy(self);
    return NULL;
}

/* After a failure, streams may still have work. Each gets until its deadline. */
static bool streams_come_to_rest(const dispatcher *self)
{
    const struct timespec pause = {0, POLL_NANOSECONDS / 10};
    for (uint32_t i = 0; self->has_failed && i < self->slot_count; i++) {
        while (cudaStreamQuery(self->slots[i].lane.stream) == cudaErrorNotReady) {
            if (TPCD_DEVICE_SECONDS() > self->slots[i].deadline)
                return false;
            nanosleep(&pause, NULL);
        }
    }
    return true;
}

void tpcd_dispatcher_destroy(dispatcher *self)
{
    if (self->has_thread) {
        pthread_mutex_lock(&self->lock);
        self->is_closing = true;
        wake_and_unlock(self);
        pthread_join(self->thread, NULL);
        cudaSetDevice(self->device.index);
    }
    /* Freeing would wait for ever for a stalled stream, and one that recovers still uses all of this. */
    if (!streams_come_to_rest(self)) {
        static dispatcher *abandoned;
        self->next_abandoned = __atomic_exchange_n(&abandoned, self, __ATOMIC_RELAXED);
        return;
    }
    free_retired(self);
    for (uint32_t i = 0; i < self->slot_count; i++)
        tpcd_lane_close(&self->slots[i].lane);
    tpcd_device_close(&self->device);
    pthread_cond_destroy(&self->wake);
    pthread_mutex_destroy(&self->lock);
    free(self->retired.at);
    free(self->slots);
    free(self);
}
