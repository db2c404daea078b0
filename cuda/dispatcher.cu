#include "dispatcher.cuh"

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
    tpcd_job *job = slot->job;
    slot->job = NULL;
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
    slot->deadline = TPCD_DEVICE_SECONDS() + slot->owner->timeout;
    if (!was_queued ||
        !tpcd_cuda_ok(cudaLaunchHostFunc(slot->lane.stream, set_ready, slot), "queue work on the GPU", error))
        fail_engine(slot->owner, error);
}

static void pack_piece(void *context, uint32_t piece, uint32_t)
{
    cuda_lane *lane = &((dispatcher_slot *)context)->lane;
    tpcd_pack_piece(&lane->packing, piece, lane->pinned.bytes);
}

/* The slot has room for its plan. */
static void start_packing(dispatcher_slot *slot)
{
    if (slot->packed) {
        slot->stage = SLOT_PACKED;
        return;
    }
    slot->stage = SLOT_PACKING;
    slot->packed = slot->lane.pinned.bytes;
    slot->packing_work.run = pack_piece;
    slot->packing_work.finish = set_ready;
    slot->packing_work.context = slot;
    slot->packing_work.count = TPCD_PACKING_PIECES;
    slot->packing_work.rank = slot->job->rank;
    tpcd_pool_start(slot->owner->pool, &slot->packing_work);
}

static void plan_job(dispatcher_slot *slot, uint32_t clusters)
{
    tpcd_error error;
    if (!tpcd_lane_plan(&slot->lane, slot->job, clusters, &error))
        end_job(slot, TPCD_OUT_OF_MEMORY, &error);
    else if (tpcd_lane_has_room(&slot->lane))
        start_packing(slot);
    else
        slot->stage = SLOT_NEEDS_ROOM;
}

/* The host sizes its output by the rows and copies by the total, so a device that has gone wrong must not be
 * able to make the two differ. */
static bool summary_is_sound(const cuda_lane *lane)
{
    const batch_summary *summary = tpcd_lane_summary(lane);
    const tpcd_page_verdict *verdicts = (const tpcd_page_verdict *)(summary + 1);
    for (uint32_t page = 0; page < lane->batch.page_count; page++)
        if ((verdicts[page].rejection >= TPCD_FAULTS && verdicts[page].rejection != TPCD_NO_FAULT) ||
            verdicts[page].remarks >> TPCD_FAULTS)
            return false;
    uint64_t in_rows = 0;
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        in_rows += summary->findings.row_clusters[row];
    return in_rows == TPCD_MIN(summary->clusters, lane->batch.capacity);
}

static void take_counts(dispatcher_slot *slot)
{
    dispatcher *self = slot->owner;
    const batch_summary *summary = tpcd_lane_summary(&slot->lane);
    tpcd_error error;
    if (!summary_is_sound(&slot->lane)) {
        tpcd_error_set(&error, "the GPU returned counts that contradict each other");
        fail_engine(self, &error);
    } else if (summary->crowded_blocks > 0) {
        tpcd_error_set(&error, "sector %u repeats one time bin more often than the cuda engine has room for",
                       slot->job->batch->sector);
        end_job(slot, TPCD_OUT_OF_MEMORY, &error);
    } else if (summary->clusters > slot->lane.batch.capacity) {
        pthread_mutex_lock(&self->lock);
        self->counters.batches_rerun++;
        pthread_mutex_unlock(&self->lock);
        plan_job(slot, summary->clusters);
    } else {
        tpcd_job *job = slot->job;
        job->findings = summary->findings;
        if (slot->lane.batch.page_count > 0)
            memcpy(job->verdicts, summary + 1, slot->lane.summary_bytes - sizeof *summary);
        slot->stage = SLOT_COUNTED;
        job->step_ended(job);
    }
}

static void start_emit(dispatcher_slot *slot)
{
    tpcd_error error;
    if (slot->records && tpcd_lane_summary(&slot->lane)->clusters > 0)
        await_stream(slot, SLOT_EMITTING, tpcd_lane_queue_emit(&slot->lane, slot->records, &error), &error);
    else
        end_job(slot, TPCD_DONE, NULL);
}

static void watch_stream(dispatcher_slot *slot)
{
    tpcd_error error;
    cudaError_t status = cudaStreamQuery(slot->lane.stream);
    if (status != cudaErrorNotReady && !tpcd_cuda_ok(status, "run the kernels", &error)) {
        fail_engine(slot->owner, &error);
    } else if (status == cudaErrorNotReady && TPCD_DEVICE_SECONDS() > slot->deadline) {
        tpcd_error_set(&error, "a stream has not finished sector %u after %g s (engine.device_timeout)",
                       slot->job->batch->sector, slot->owner->timeout);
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
    } else if (slot->stage == SLOT_COUNTED) {
        start_emit(slot);
    } else {
        end_job(slot, TPCD_DONE, NULL);
    }
}

static tpcd_job *take_waiting(dispatcher *self, const uint8_t **packed)
{
    pthread_mutex_lock(&self->lock);
    tpcd_job *job = self->first_waiting;
    if (job) {
        self->first_waiting = job->next;
        *packed = self->packed_sectors ? self->packed_sectors[job->batch->sector] : NULL;
    }
    pthread_mutex_unlock(&self->lock);
    return job;
}

/* Jobs get their slots in the order in which they came, so the one that others wait for always has one. */
static void admit_jobs(dispatcher_slot *slot)
{
    dispatcher *self = slot->owner;
    while (slot->stage == SLOT_FREE && (slot->job = take_waiting(self, &slot->packed)) != NULL) {
        slot->job->state = slot;
        if (self->has_failed)
            end_job(slot, TPCD_ENGINE_FAILED, &self->failure);
        else
            plan_job(slot, 0);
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

static void grow_slot(dispatcher_slot *slot)
{
    dispatcher *self = slot->owner;
    tpcd_error error;
    size_t before = slot->lane.on_device.size;
    tpcd_outcome outcome = tpcd_lane_make_room(&slot->lane, self->lane_limit, &error);
    pthread_mutex_lock(&self->lock);
    self->counters.device_bytes += slot->lane.on_device.size - before;
    self->has_news = true; /* the slot may be free again */
    pthread_mutex_unlock(&self->lock);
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
        if (self->slots[i].stage == SLOT_NEEDS_ROOM && is_quiet)
            grow_slot(&self->slots[i]);
        is_due |= self->slots[i].stage == SLOT_NEEDS_ROOM;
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
            if (slot->stage == SLOT_PACKED && (!oldest || slot->job->rank < oldest->job->rank))
                oldest = slot;
        if (!oldest)
            return;
        tpcd_error error;
        await_stream(oldest, SLOT_COMPUTING,
                     tpcd_lane_queue_compute(&oldest->lane, oldest->packed, NULL, &error), &error);
    }
}

/* Once the device has failed, each job ends as soon as no packer and no owner is busy with it. */
static void turn_jobs_away(dispatcher_slot *slot)
{
    bool is_held = slot->stage == SLOT_PACKING || slot->stage == SLOT_COUNTED;
    if (slot->job && (!is_held || take_ready(slot)))
        end_job(slot, TPCD_ENGINE_FAILED, &slot->owner->failure);
    admit_jobs(slot);
}

/* A failed device gives its memory back, once neither a job nor a stream can still be using it. */
static void free_after_failure(dispatcher *self)
{
    for (uint32_t i = 0; i < self->slot_count && !self->is_at_rest; i++)
        if (self->slots[i].job || cudaStreamQuery(self->slots[i].lane.stream) == cudaErrorNotReady)
            return;
    self->is_at_rest = true;
    for (uint32_t i = 0; i < self->slot_count; i++)
        tpcd_lane_free_memory(&self->slots[i].lane);
    free_retired(self);
    pthread_mutex_lock(&self->lock);
    self->counters.device_bytes = sizeof(device_tables);
    pthread_mutex_unlock(&self->lock);
}

static void take_turn(dispatcher *self)
{
    for (uint32_t i = 0; i < self->slot_count && !self->has_failed; i++) {
        follow_up(&self->slots[i]);
        admit_jobs(&self->slots[i]);
    }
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
    slot->records = records;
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
    self->lane_limit =
        (options->device_memory - TPCD_MIN(options->device_memory, sizeof(device_tables))) / options->streams;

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
