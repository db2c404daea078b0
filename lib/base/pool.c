#include "base/pool.h"

#include "base/thread.h"

#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>

typedef struct {
    tpcd_pool *pool;
    pthread_t thread;
} worker_thread;

struct tpcd_pool {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    tpcd_work *queue; /* by rank, then by age */
    bool closing;
    uint32_t size;
    worker_thread workers[];
};

uint32_t tpcd_cores_allowed(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1;
}

/* Runs one index of the first work in the queue. The lock is held on entry and on return. */
static void take_turn(tpcd_pool *pool, uint32_t worker)
{
    tpcd_work *work = pool->queue;
    uint32_t index = work->started++;
    if (work->started >= work->count)
        pool->queue = work->next;

    if (index < work->count) {
        pthread_mutex_unlock(&pool->lock);
        work->run(work->context, index, worker);
        pthread_mutex_lock(&pool->lock);
    }
    if (++work->ended >= work->count) {
        pthread_mutex_unlock(&pool->lock);
        work->finish(work->context);
        pthread_mutex_lock(&pool->lock);
    }
}

static void *serve(void *argument)
{
    worker_thread *self = argument;
    tpcd_pool *pool = self->pool;
    pthread_mutex_lock(&pool->lock);
    while (pool->queue || !pool->closing) {
        if (pool->queue)
            take_turn(pool, (uint32_t)(self - pool->workers));
        else
            pthread_cond_wait(&pool->wake, &pool->lock);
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

void tpcd_pool_start(tpcd_pool *pool, tpcd_work *work)
{
    work->started = work->ended = 0;
    pthread_mutex_lock(&pool->lock);
    tpcd_work **place = &pool->queue;
    while (*place && (*place)->rank <= work->rank)
        place = &(*place)->next;
    work->next = *place;
    *place = work;
    if (work->count > 1)
        pthread_cond_broadcast(&pool->wake);
    else
        pthread_cond_signal(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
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
