#include "cpu/decompression/decompressor.h"

#include "cpu/decompression/long_rows.h"
#include "cpu/decompression/parts.h"
#include "engine/buffer_cache.h"

#include <stdlib.h>

enum { ROWS_PER_TURN = 8, REPORTED_LOOPS = 3 };

static_assert(TPCD_ALL_ROWS % ROWS_PER_TURN == 0, "every turn is whole");

struct tpcd_cpu_decompressor {
    tpcd_pool *pool;
    const tpcd_decompression_kernels *kernels;
    tpcd_sort_room *rooms; /* one for each worker */
    tpcd_buffer_cache scratch;
};

typedef struct {
    tpcd_cpu_decompressor *decompressor;
    tpcd_job *job;
    tpcd_work work;
    tpcd_buffer *scratch; /* first for the positions of attached clusters, then for sorting long rows */
    tpcd_parts parts;
    tpcd_cluster *rows[TPCD_ALL_ROWS];
} frame_job;

static const tpcd_decompression_kernels kernels_by_isa[] = {
    [TPCD_ISA_PORTABLE] = {tpcd_follow_tracks_portable, tpcd_write_attached_portable, tpcd_sort_row_portable},
#ifdef __x86_64__
    [TPCD_ISA_AVX2] = {tpcd_follow_tracks_avx2, tpcd_write_attached_avx2, tpcd_sort_row_avx2},
    [TPCD_ISA_AVX512] = {tpcd_follow_tracks_avx512, tpcd_write_attached_avx512, tpcd_sort_row_avx2},
#endif
};

tpcd_cpu_decompressor *tpcd_cpu_decompressor_new(tpcd_pool *pool, tpcd_isa isa)
{
    tpcd_cpu_decompressor *self = malloc(sizeof *self);
    tpcd_sort_room *rooms = reallocarray(NULL, tpcd_pool_size(pool), sizeof *rooms);
    if (!self || !rooms) {
        free(self);
        free(rooms);
        return NULL;
    }
    *self = (tpcd_cpu_decompressor){.pool = pool,
                                    .kernels = &kernels_by_isa[isa],
                                    .rooms = rooms,
                                    .scratch = tpcd_buffer_cache_of(tpcd_scratch_allocator)};
    return self;
}

void tpcd_cpu_decompressor_trim(tpcd_cpu_decompressor *decompressor)
{
    tpcd_buffer_cache_trim(&decompressor->scratch);
}

void tpcd_cpu_decompressor_destroy(tpcd_cpu_decompressor **decompressor)
{
    if (!*decompressor)
        return;
    tpcd_cpu_decompressor_trim(*decompressor);
    free((*decompressor)->rooms);
    free(*decompressor);
    *decompressor = NULL;
}

static bool take_scratch(frame_job *self, size_t size)
{
    return tpcd_buffer_take(&self->decompressor->scratch, size, &self->scratch, &self->job->error) ==
           TPCD_DONE;
}

static tpcd_job *free_frame(frame_job *self)
{
    tpcd_job *job = self->job;
    tpcd_buffer_give_back(&self->scratch);
    free(self->parts.at);
    free(self);
    return job;
}

static void report_turn(const frame_job *self)
{
    tpcd_progress_report(&self->job->decompression->progress, TPCD_PHASE_FIND, 1,
                         (uint64_t)REPORTED_LOOPS * self->work.count);
}

static uint32_t row_length(const frame_job *self, uint32_t row)
{
    return self->job->decompression->counts.row_clusters[row / TPCD_ROWS][row % TPCD_ROWS];
}

/* The second step, from its end to its start: records go to their rows in the output, and are sorted there.
 */

static void end_emit(void *context)
{
    tpcd_job *job = free_frame(context);
    job->step_ended(job);
}

static bool start_long_sort(frame_job *self, size_t rows, size_t clusters)
{
    tpcd_long_row *list = calloc(rows, sizeof *list);
    bool ok = list && take_scratch(self, clusters * sizeof(tpcd_cluster));
    if (ok) {
        for (uint32_t row = 0, listed = 0; row < TPCD_ALL_ROWS; row++)
            if (row_length(self, row) > TPCD_MOST_TO_SORT)
                list[listed++] = (tpcd_long_row){self->rows[row], row_length(self, row)};
        tpcd_long_sort_order order = {.pool = self->decompressor->pool,
                                      .rank = self->job->rank,
                                      .sort_row = self->decompressor->kernels->sort_row,
                                      .rooms = self->decompressor->rooms,
                                      .spare = (tpcd_cluster *)self->scratch->bytes,
                                      .done = end_emit,
                                      .context = self};
        ok = tpcd_sort_long_rows(&order, list, rows);
    }
    free(list);
    return ok;
}

static void sort_long_rows(void *context)
{
    frame_job *self = context;
    size_t rows = 0, clusters = 0;
    for (uint32_t row = 0; row < TPCD_ALL_ROWS; row++)
        if (row_length(self, row) > TPCD_MOST_TO_SORT) {
            rows++;
            clusters += row_length(self, row);
        }
    if (rows == 0)
        end_emit(self);
    else if (!start_long_sort(self, rows, clusters))
        tpcd_job_end_out_of_memory(free_frame(self));
}

static void sort_short_rows(void *context, uint32_t turn, uint32_t worker)
{
    const frame_job *self = context;
    for (uint32_t row = ROWS_PER_TURN * turn; row < ROWS_PER_TURN * (turn + 1); row++)
        if (row_length(self, row) <= TPCD_MOST_TO_SORT)
            self->decompressor->kernels->sort_row(self->rows[row], self->rows[row], row_length(self, row),
                                                  &self->decompressor->rooms[worker]);
    report_turn(self);
}

static void after_writing(void *context)
{
    frame_job *self = context;
    tpcd_buffer_give_back(&self->scratch);
    tpcd_work_start(&self->work, sort_short_rows, TPCD_ALL_ROWS / ROWS_PER_TURN, sort_long_rows);
}

static void write_part(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    const frame_job *self = context;
    tpcd_parts_write(&self->parts, index, self->rows);
    report_turn(self);
}

void tpcd_cpu_decompressor_emit(tpcd_job *job)
{
    frame_job *self = job->state;
    tpcd_cluster *const *sectors = job->decompression->records;
    if (!sectors[0]) {
        tpcd_work_start(&self->work, NULL, 0, end_emit);
        return;
    }
    for (uint32_t row = 0; row < TPCD_ALL_ROWS; row++)
        self->rows[row] =
            row % TPCD_ROWS == 0 ? sectors[row / TPCD_ROWS] : self->rows[row - 1] + row_length(self, row - 1);
    tpcd_work_start(&self->work, write_part, self->parts.count, after_writing);
}

/* The first step, likewise: tracks are followed, and every part counts its clusters by row. */

static void end_counting(void *context)
{
    frame_job *self = context;
    tpcd_parts_place(&self->parts);
    self->job->step_ended(self->job);
}

static void count_part(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    tpcd_parts_count_unattached(&((frame_job *)context)->parts, index);
}

static void after_decoding(void *context)
{
    frame_job *self = context;
    tpcd_parts_carry_sums(&self->parts);
    tpcd_work_start(&self->work, count_part, self->parts.count, end_counting);
}

static void decode_part(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    tpcd_parts_decode(&((frame_job *)context)->parts, index);
    report_turn(context);
}

static void plan(void *context)
{
    frame_job *self = context;
    size_t attached = self->job->decompression->flat.header.attached;
    if ((attached > 0 && !take_scratch(self, attached * sizeof(tpcd_position))) ||
        !tpcd_parts_plan(&self->parts, self->job->decompression, self->decompressor->kernels,
                         self->scratch ? (tpcd_position *)self->scratch->bytes : NULL,
                         tpcd_pool_size(self->decompressor->pool))) {
        tpcd_job_end_out_of_memory(free_frame(self));
        return;
    }
    tpcd_work_start(&self->work, decode_part, self->parts.count, after_decoding);
}

bool tpcd_cpu_decompressor_start(tpcd_cpu_decompressor *decompressor, tpcd_job *job)
{
    frame_job *self = calloc(1, sizeof *self);
    if (!self)
        return false;
    job->state = self;
    self->decompressor = decompressor;
    self->job = job;
    self->work = tpcd_work_on(decompressor->pool, self, job->rank);
    tpcd_work_start(&self->work, NULL, 0, plan);
    return true;
}
