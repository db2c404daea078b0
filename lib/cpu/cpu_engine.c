#include "cpu/cpu_engine.h"

#include "compression/kernels.h"
#include "cpu/decompression/decompressor.h"
#include "cpu/digits/decoder.h"
#include "cpu/rans/coder.h"
#include "cpu/sector.h"
#include "cpu/seeding/seeder.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    tpcd_engine base;
    tpcd_cpu_resources resources;
    tpcd_buffer_cache scratch;
    tpcd_cpu_decompressor *decompressor;
    tpcd_cpu_seeder *seeder;
    uint32_t threads;
    tpcd_isa isa;
} cpu_engine;

/* Each instruction set includes those before it. */
static tpcd_isa best_isa(void)
{
#ifdef __x86_64__
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                    __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2");
    if (has_avx2)
        return has_avx512 ? TPCD_ISA_AVX512 : TPCD_ISA_AVX2;
#endif
    return TPCD_ISA_PORTABLE;
}

bool tpcd_cpu_has_isa(tpcd_isa isa)
{
    return isa <= best_isa();
}

static const tpcd_cpu_kernels *const kernels_by_isa[] = {
    [TPCD_ISA_PORTABLE] = &tpcd_kernels_portable,
#ifdef __x86_64__
    [TPCD_ISA_AVX2] = &tpcd_kernels_avx2,
    [TPCD_ISA_AVX512] = &tpcd_kernels_avx512,
#endif
};

static const tpcd_rans_coder *const rans_by_isa[] = {
    [TPCD_ISA_PORTABLE] = &tpcd_rans_portable,
#ifdef __x86_64__
    [TPCD_ISA_AVX2] = &tpcd_rans_avx2,
    [TPCD_ISA_AVX512] = &tpcd_rans_avx2,
#endif
};

static const tpcd_compression_kernels *const compression_by_isa[] = {
    [TPCD_ISA_PORTABLE] = &tpcd_compression_portable,
#ifdef __x86_64__
    [TPCD_ISA_AVX2] = &tpcd_compression_avx2,
    [TPCD_ISA_AVX512] = &tpcd_compression_avx2,
#endif
};

static bool find_clusters(tpcd_engine *engine, tpcd_job *job)
{
    return tpcd_cpu_sector_start(&((cpu_engine *)engine)->resources, job);
}

static void emit(tpcd_engine *engine, tpcd_job *job, tpcd_cluster *records)
{
    (void)engine;
    tpcd_cpu_sector_emit(job, records);
}

static bool decompress(tpcd_engine *engine, tpcd_job *job)
{
    return tpcd_cpu_decompressor_start(((cpu_engine *)engine)->decompressor, job);
}

static void emit_frame(tpcd_engine *engine, tpcd_job *job)
{
    (void)engine;
    tpcd_cpu_decompressor_emit(job);
}

static bool seed(tpcd_engine *engine, tpcd_job *job)
{
    return tpcd_cpu_seeder_start(((cpu_engine *)engine)->seeder, job);
}

static bool decode_pages(tpcd_engine *engine, tpcd_decoding *decoding)
{
    const cpu_engine *self = (cpu_engine *)engine;
    return tpcd_cpu_decode_pages(decoding, self->resources.kernels->check_page, self->isa, &engine->outputs);
}

static void trim(tpcd_engine *engine)
{
    tpcd_buffer_cache_trim(&((cpu_engine *)engine)->scratch);
    tpcd_cpu_decompressor_trim(((cpu_engine *)engine)->decompressor);
    tpcd_cpu_seeder_trim(((cpu_engine *)engine)->seeder);
}

static void destroy(tpcd_engine *engine)
{
    cpu_engine *self = (cpu_engine *)engine;
    tpcd_buffer_cache_trim(&self->scratch);
    tpcd_cpu_decompressor_destroy(&self->decompressor);
    tpcd_cpu_seeder_destroy(&self->seeder);
    for (uint32_t worker = 0; worker < self->threads; worker++)
        for (uint32_t row = 0; row < TPCD_MAX_REGION_ROWS; row++)
            free(self->resources.workspaces[worker].rows[row].at);
    tpcd_host_release(engine, self->resources.workspaces, self->threads * sizeof(tpcd_workspace));
    free(self);
}

tpcd_engine *tpcd_cpu_engine_new(const tpcd_processor_options *options, tpcd_pool *pool, tpcd_error *error)
{
    tpcd_isa isa = options->isa == TPCD_ISA_AUTO ? best_isa() : options->isa;
    if (!tpcd_cpu_has_isa(isa)) {
        tpcd_error_set(error, "this processor has no %s; set engine.isa to auto or portable",
                       isa == TPCD_ISA_AVX2 ? "AVX2" : "AVX-512 with VBMI2");
        return NULL;
    }
    const tpcd_cpu_kernels *kernels = kernels_by_isa[isa];
    uint32_t threads = tpcd_pool_size(pool);
    cpu_engine *self = malloc(sizeof *self);
    /* Fresh pages are zero, and each worker is the first to touch its own, which keeps them near its core. */
    void *workspaces = NULL;
    if (!self ||
        tpcd_host_allocate(NULL, threads * sizeof(tpcd_workspace), &workspaces, error) != TPCD_DONE) {
        free(self);
        tpcd_error_set(error, "out of memory for the cpu engine's %u threads", threads);
        return NULL;
    }
    *self = (cpu_engine){.base = {.name = "cpu",
                                  .find_clusters = find_clusters,
                                  .emit = emit,
                                  .decompress = decompress,
                                  .emit_frame = emit_frame,
                                  .seed = seed,
                                  .has_scratch_for_links = true,
                                  .rans = rans_by_isa[isa],
                                  .compression = compression_by_isa[isa],
                                  .decode_pages = decode_pages,
                                  .outputs = tpcd_buffer_cache_of(tpcd_host_allocator),
                                  .trim = trim,
                                  .destroy = destroy},
                         .resources = {pool, kernels, workspaces, &self->scratch},
                         .scratch = tpcd_buffer_cache_of(tpcd_scratch_allocator),
                         .threads = threads,
                         .isa = isa};
    snprintf(self->base.description, sizeof self->base.description, "%s, %u thread%s", kernels->name, threads,
             threads == 1 ? "" : "s");
    self->decompressor = tpcd_cpu_decompressor_new(pool, isa);
    self->seeder = tpcd_cpu_seeder_new(pool, isa);
    if (self->decompressor && self->seeder)
        return &self->base;
    destroy(&self->base);
    tpcd_error_set(error, "out of memory for the cpu engine");
    return NULL;
}
