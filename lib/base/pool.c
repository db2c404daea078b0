#include "base/pool.h"

#include "base/thread.h"

#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    tpcd_pool *pool;
    pthread_t thread;
} worker_thread;

struct tpcd_pool {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    tpcd_work *queue;          /* by rank, then by age */
    tpcd_work *_Atomic urgent; /* its first, for those that do not hold the lock */
    uint32_t sleeping;
    bool closing;
    uint32_t size;
    worker_thread workers[];
};

/* Set while a worker is in a `finish` that has not yet started work on its pool. */
static _Thread_local const tpcd_pool *returns_to;

uint32_t tpcd_cores_allowed(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1;
}

/* Under the lock. Whoever takes a work's last index takes it out of the queue. */
static uint32_t claim_first(tpcd_pool *pool)
{
    tpcd_work *work = pool->queue;
    uint32_t index = __atomic_fetch_add(&work->started, 1, __ATOMIC_RELAXED);
    if (index + 1 >= work->count) {
        pool->queue = work->next;
        atomic_store_explicit(&pool->urgent, pool->queue, memory_order_relaxed);
    }
    return index;
}

/* Without the lock, and so never the last index. The work cannot end meanwhile, as the caller has yet to
 * report an earlier one. */
static bool claim_another(tpcd_pool *pool, tpcd_work *work, uint32_t *index)
{
    *index = __atomic_load_n(&work->started, __ATOMIC_RELAXED);
    while (*index + 1 < work->count && atomic_load_explicit(&pool->urgent, memory_order_relaxed) == work)
        if (__atomic_compare_exchange_n(&work->started, index, *index + 1, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return true;
    return false;
}

/* Runs this index, and others for as long as no work is more urgent. */
static void take_turn(tpcd_pool *pool, tpcd_work *work, uint32_t index, uint32_t worker)
{
    const uint32_t count = work->count;
    uint32_t ran = 0;
    for (bool has_index = index < count; has_index; has_index = claim_another(pool, work, &index)) {
        work->run(work->context, index, worker);
        ran++;
    }
    if (__atomic_add_fetch(&work->ended, ran, __ATOMIC_ACQ_REL) == count) {
        returns_to = pool;
        work->finish(work->context);
        returns_to = NULL;
    }
}

static void *serve(void *argument)
{
    worker_thread *self = argument;
    tpcd_pool *pool = self->pool;
    pthread_mutex_lock(&pool->lock);
    while (pool->queue || !pool->closing) {
        tpcd_work *work = pool->queue;
        if (work) {
            uint32_t index = claim_first(pool);
            pthread_mutex_unlock(&pool->lock);
            take_turn(pool, work, index, (uint32_t)(self - pool->workers));
            pthread_mutex_lock(&pool->lock);
        } else {
            pool->sleeping++;
            pthread_cond_wait(&pool->wake, &pool->lock);
            pool->sleeping--;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

tpcd_pool *tpcd_pool_new(uint32_t threads, tpcd_error *error)
{
    assert(threads > 0);
    tpcd_pool *pool = calloc(1, sizeof *pool + threads * sizeof pool->workers[0]);
    if (!pool) {
        tpcd_error_set(error, "out of memory for %u threads", threads);
        return NULL;
    }
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wake, NULL);
    for (; pool->size < threads; pool->size++) {
        worker_thread *worker = &pool->workers[pool->size];
        worker->pool = pool;
        if (!tpcd_thread_start(&worker->thread, "tpcd-worker", serve, worker, error)) {
            tpcd_pool_destroy(&pool);
            break;
        }
    }
    return pool;
}

void tpcd_pool_destroy(tpcd_pool **pool)
{
    tpcd_pool *self = *pool;
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->closing = true;
    pthread_cond_broadcast(&self->wake);
    pthread_mutex_unlock(&self->lock);
    for (uint32_t i = 0; i < self->size; i++)
        pthread_join(self->workers[i].thread, NULL);
    pthread_cond_destroy(&self->wake);
    pthread_mutex_destroy(&self->lock);
    free(self);
    *pool = NULL;
}

uint32_t tpcd_pool_size(const tpcd_pool *pool)
{
    return pool->size;
}

void tpcd_pool_name(tpcd_pool *pool, const char *name)
{
    for (uint32_t i = 0; i < pool->size; i++)
        pthread_setname_np(pool->workers[i].thread, name);
}

/* One for each index, less the caller if it is about to come for one itself. */
static uint32_t workers_to_call(const tpcd_pool *pool, const tpcd_work *work)
{
    bool caller_comes = returns_to == pool;
    if (caller_comes)
        returns_to = NULL;
    return TPCD_MAX(work->count, 1) - caller_comes;
}

void tpcd_pool_start(tpcd_pool *pool, tpcd_work *work)
{
    work->started = work->ended = 0;
    uint32_t wanted = workers_to_call(pool, work);
    pthread_mutex_lock(&pool->lock);
    tpcd_work **place = &pool->queue;
    while (*place && (*place)->rank <= work->rank)
        place = &(*place)->next;
    work->next = *place;
    *place = work;
    atomic_store_explicit(&pool->urgent, pool->queue, memory_order_relaxed);
    uint32_t sleeping = pool->sleeping;
    pthread_mutex_unlock(&pool->lock); /* first, or those who wake would only wait for it */

    if (wanted >= sleeping)
        pthread_cond_broadcast(&pool->wake);
    else
        for (uint32_t i = 0; i < wanted; i++)
            pthread_cond_signal(&pool->wake);
}

tpcd_work tpcd_work_on(tpcd_pool *pool, void *context, uint64_t rank)
{
    return (tpcd_work){.pool = pool, .context = context, .rank = rank};
}

void tpcd_work_start(tpcd_work *work, void (*run)(void *context, uint32_t index, uint32_t worker),
                     uint32_t count, void (*finish)(void *context))
{
    work->run = run;
    work->count = count;
    work->finish = finish;
    tpcd_pool_start(work->pool, work);
}

typedef struct {
    void (*run)(void *context, uint32_t index, uint32_t worker);
    void *context;
    sem_t ended;
} awaited_loop;

static void run_awaited(void *context, uint32_t index, uint32_t worker)
{
    awaited_loop *loop = context;
    loop->run(loop->context, index, worker);
}

static void end_awaited(void *context)
{
    sem_post(&((awaited_loop *)context)->ended);
}

void tpcd_pool_run(tpcd_pool *pool, void (*run)(void *context, uint32_t index, uint32_t worker),
                   void *context, uint32_t count)
{
    awaited_loop loop = {.run = run, .context = context};
    sem_init(&loop.ended, 0, 0);
    tpcd_work work = {.run = run_awaited, .finish = end_awaited, .context = &loop, .count = count};
    tpcd_pool_start(pool, &work);
    while (sem_wait(&loop.ended) != 0)
        continue; /* a signal interrupted the wait */
    sem_destroy(&loop.ended);
}
