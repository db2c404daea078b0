#include "reference/engine.h"

#include "reference/finder.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    tpcd_engine base;
    tpcd_pool *pool;
} reference_engine;

typedef struct {
    tpcd_work work;
    tpcd_found_clusters found;
    tpcd_cluster *records;
} job_state;

static void free_state(tpcd_job *job)
{
    job_state *state = job->state;
    tpcd_found_clusters_clear(&state->found);
    free(state);
}

static void run_finder(void *context)
{
    tpcd_job *job = context;
    job_state *state = job->state;
    tpcd_samples samples = {0};
    bool ok = tpcd_reference_decode(job->batch, &samples, job->verdicts, &job->findings) &&
              tpcd_reference_find(job->batch, &samples, job->settings, NULL, &state->found, &job->findings);
    tpcd_samples_clear(&samples);
    if (ok) {
        job->step_ended(job);
    } else {
        free_state(job);
        tpcd_job_end_out_of_memory(job);
    }
}

static void run_copy(void *context)
{
    tpcd_job *job = context;
    job_state *state = job->state;
    if (state->records && state->found.clusters.count > 0)
        memcpy(state->records, state->found.clusters.at, state->found.clusters.count * sizeof(tpcd_cluster));
    free_state(job);
    job->step_ended(job);
}

static void start(tpcd_engine *engine, tpcd_job *job, void (*step)(void *))
{
    job_state *state = job->state;
    state->work = (tpcd_work){.finish = step, .context = job, .rank = job->rank};
    tpcd_pool_start(((reference_engine *)engine)->pool, &state->work);
}

static bool find_clusters(tpcd_engine *engine, tpcd_job *job)
{
    job->state = calloc(1, sizeof(job_state));
    if (!job->state)
        return false;
    start(engine, job, run_finder);
    return true;
}

static void emit(tpcd_engine *engine, tpcd_job *job, tpcd_cluster *records)
{
    ((job_state *)job->state)->records = records;
    start(engine, job, run_copy);
}

static void destroy(tpcd_engine *engine)
{
    free(engine);
}

tpcd_engine *tpcd_reference_engine_new(const tpcd_processor_options *options, tpcd_pool *pool,
                                       tpcd_error *error)
{
    (void)options;
    reference_engine *engine = malloc(sizeof *engine);
    if (!engine) {
        tpcd_error_set(error, "out of memory for the reference engine");
        return NULL;
    }
    *engine = (reference_engine){.base = {.name = "reference",
                                          .find_clusters = find_clusters,
                                          .emit = emit,
                                          .allocate = tpcd_host_allocate,
                                          .release = tpcd_host_release,
                                          .destroy = destroy},
                                 .pool = pool};
    snprintf(engine->base.description, sizeof engine->base.description, "plain C, %u thread%s",
             tpcd_pool_size(pool), tpcd_pool_size(pool) == 1 ? "" : "s");
    return &engine->base;
}
