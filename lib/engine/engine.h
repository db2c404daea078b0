/* What the processor asks of an engine. Every call returns at once and is safe from any thread. An engine
 * reports the end of a step from a worker of its pool, never from within the call. */
#pragma once

#include "clustering/cluster.h"
#include "clustering/survey.h"
#include "compression/decompression.h"
#include "engine/buffer_cache.h"
#include "engine/device_times.h"
#include "engine/options.h"
#include "frame/batch.h"
#include "frame/frame.h"
#include "seeding/seeding.h"

TPCD_BEGIN_C

/* A job is one piece of a frame that an engine works on. It has two steps, because a sector's place in the
 * output depends on the sectors before it. The first yields the counts and keeps the records in the engine;
 * the second writes them out. A job that only seeds has one. */
typedef struct tpcd_job {
    const tpcd_batch *batch; /* set to find its clusters */
    const tpcd_cluster_settings *settings;
    tpcd_decompression *decompression; /* or set to decompress a frame */
    /* Set alone, `seedings` is one sector to seed. Beside `batch` or `decompression`, it asks an engine that
     * `seeds_as_it_emits` to seed that sector or all 36. The seedings are then filled in for the second step,
     * without the records' address, and their rows may be shorter than the job's, or all empty. */
    tpcd_seeding *seedings;
    /* Lower is more urgent. A job's second step waits only for jobs that were started earlier. */
    uint64_t rank;
    bool is_followed; /* another batch of the frame is submitted at once, so the engine may wait for it */
    void (*step_ended)(struct tpcd_job *job);
    void *owner;

    /* Written by the engine. A job that has failed holds nothing and takes no further step. */
    tpcd_outcome outcome;
    tpcd_error error;
    tpcd_page_verdict *verdicts; /* the caller's array, an entry for each page */
    tpcd_findings findings;      /* all zero at the start */
    tpcd_survey *survey;         /* NULL, or an empty survey to fill; only for engines on the host */
    tpcd_survey_depth survey_depth;

    void *state; /* the engine's own, with the members below */
    struct tpcd_job *next;
    tpcd_work report;
} tpcd_job;

/* The pages of one sector, to be turned into digits. */
typedef struct {
    const tpcd_batch *batch;
    tpcd_page_verdict *verdicts; /* the caller's array, an entry for each page */
    tpcd_findings *findings;     /* the caller's, for the duplicates */

    /* Written by the engine, and zero at the start. */
    tpcd_buffer *digits; /* of `outputs`, by time, row and pad; NULL without a sample */
    size_t count;
} tpcd_decoding;

typedef struct {
    uint64_t batches_rerun, device_bytes, device_limit;
} tpcd_engine_counters;

struct tpcd_engine {
    const char *name;
    char description[320];

    /* False if memory ran out before the job could start; then no step ends. */
    bool (*find_clusters)(tpcd_engine *engine, tpcd_job *job);
    /* Writes the job's records, to a buffer of `outputs`, and frees them. With NULL it only frees them. */
    void (*emit)(tpcd_engine *engine, tpcd_job *job, tpcd_cluster *records);

    /* The two steps of a job with a frame of compressed clusters. */
    bool (*decompress)(tpcd_engine *engine, tpcd_job *job);
    void (*emit_frame)(tpcd_engine *engine, tpcd_job *job);
    /* Seeds clusters in the host's memory. The links go to a buffer of `outputs`. */
    bool (*seed)(tpcd_engine *engine, tpcd_job *job);
    bool seeds_as_it_emits;     /* it takes its own clusters where they lie */
    bool has_scratch_for_links; /* so a seeding whose links nobody reads need not bring room for them */

    const struct tpcd_rans_coder *rans; /* for the columns of a CTF; only an engine on the host has one */
    const struct tpcd_compression_kernels *compression; /* likewise */
    /* Works on the caller's thread. False if memory ran out. NULL if the reference decoder is to serve. */
    bool (*decode_pages)(tpcd_engine *engine, tpcd_decoding *decoding);

    tpcd_buffer_cache outputs; /* of the kind of memory that the engine writes fastest */

    /* For benchmarks, while no job is running. NULL in an engine on the host. */
    bool (*time_device)(tpcd_engine *engine, const tpcd_timing_order *order, tpcd_device_times *times,
                        tpcd_error *error);

    void (*trim)(tpcd_engine *engine); /* frees working memory that it keeps for reuse; may be NULL */
    tpcd_engine_counters (*counters)(tpcd_engine *engine); /* NULL if the engine has none */
    void (*destroy)(tpcd_engine *engine);                  /* after its last job has ended */
};

/* Ends the job's step with TPCD_OUT_OF_MEMORY. */
void tpcd_job_end_out_of_memory(tpcd_job *job);

TPCD_END_C
