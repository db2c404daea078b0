#include "reference/reference_engine.h"

#include "compression/kernels.h"
#include "reference/decompressor.h"
#include "reference/finder.h"
#include "reference/rans.h"
#include "reference/seeder.h"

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
    state->found.survey = job->survey;
    state->found.survey_depth = job->survey_depth;
    bool ok =
        tpcd_reference_decode(job->batch, job->settings->time_cut, &samples, job->verdicts, &job->findings) &&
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

static void run_decompressor(void *context)
{
    tpcd_job *job = context;
    job_state *state = job->state;
    if (tpcd_reference_decompress(job->decompression, &state->found.clusters.at)) {
        job->step_ended(job);
    } else {
        free_state(job);
        tpcd_job_end_out_of_memory(job);
    }
}

static void run_frame_copy(void *context)
{
    tpcd_job *job = context;
    const tpcd_decompression *decompression = job->decompression;
    const tpcd_cluster *from = ((job_state *)job->state)->found.clusters.at;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        size_t count = tpcd_clusters_in_rows(decompression->counts.row_clusters[sector]);
        if (decompression->records[sector] && count > 0) {
            memcpy(decompression->records[sector], from, count * sizeof *from);
            from += count;
        }
    }
    free_state(job);
    job->step_ended(job);
}

static void run_seeder(void *context)
{
    tpcd_job *job = context;
    job->outcome = tpcd_reference_seed(job->seedings, &job->error);
    free_state(job);
    job->step_ended(job);
}

static void start_step(tpcd_engine *engine, tpcd_job *job, void (*step)(void *))
{
    job_state *state = job->state;
    state->work = (tpcd_work){.finish = step, .context = job, .rank = job->rank};
    tpcd_pool_start(((reference_engine *)engine)->pool, &state->work);
}

static bool start_job(tpcd_engine *engine, tpcd_job *job, void (*step)(void *))
{
    job->state = calloc(1, sizeof(job_state));
    if (!job->state)
        return false;
    start_step(engine, job, step);
    return true;
}

static bool find_clusters(tpcd_engine *engine, tpcd_job *job)
{
    return start_job(engine, job, run_finder);
}

static void emit(tpcd_engine *engine, tpcd_job *job, tpcd_cluster *records)
{
    ((job_state *)job->state)->records = records;
    start_step(engine, job, run_copy);
}

static bool decompress(tpcd_engine *engine, tpcd_job *job)
{
    return start_job(engine, job, run_decompressor);
}

static void emit_frame(tpcd_engine *engine, tpcd_job *job)
{
    start_step(engine, job, run_frame_copy);
}

static bool seed(tpcd_engine *engine, tpcd_job *job)
{
    return start_job(engine, job, run_seeder);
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
                                          .decompress = decompress,
                                          .emit_frame = emit_frame,
                                          .seed = seed,
                                          .rans = &tpcd_reference_rans,
                                          .compression = &tpcd_compression_portable,
                                          .outputs = tpcd_buffer_cache_of(tpcd_host_allocator),
                                          .destroy = destroy},
                                 .pool = pool};
    snprintf(engine->base.description, sizeof engine->base.description, "plain C, %u thread%s",
             tpcd_pool_size(pool), tpcd_pool_size(pool) == 1 ? "" : "s");
    return &engine->base;
}
