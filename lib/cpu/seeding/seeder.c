#include "cpu/seeding/seeder.h"

#include "cpu/seeding/row.h"
#include "engine/buffer_cache.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    SLICE_CLUSTERS = 4096,
    LINKED_ROWS = TPCD_ROWS - TPCD_LINK_ROWS, /* those that have a row two above */
};

struct tpcd_cpu_seeder {
    tpcd_pool *pool;
    const tpcd_seed_kernels *kernels;
    tpcd_buffer_cache scratch;
};

typedef struct {
    tpcd_cpu_seeder *seeder;
    tpcd_job *job;
    tpcd_work work;
    atomic_bool out_of_memory;

    pthread_mutex_t scratch_lock;
    tpcd_buffer *scratch;
    size_t stride;      /* of its arrays of y, z and indices, which the cells follow */
    size_t cells_given; /* handed out one row after the other, so that the spare ones are never touched */

    tpcd_seed_row rows[TPCD_ROWS];
    uint32_t first_slice[TPCD_ROWS + 1];
    _Atomic uint64_t pairs;
    uint32_t row_starts[LINKED_ROWS];
} seeding_job;

static void end_job(seeding_job *self)
{
    tpcd_job *job = self->job;
    bool is_out_of_memory = self->out_of_memory;
    tpcd_buffer_give_back(&self->scratch);
    pthread_mutex_destroy(&self->scratch_lock);
    free(self);
    if (is_out_of_memory)
        tpcd_job_end_out_of_memory(job);
    else
        job->step_ended(job);
}

static tpcd_seed_slice slice_at(const seeding_job *self, uint32_t index)
{
    uint32_t row = 0;
    while (self->first_slice[row + 1] <= index)
        row++;
    uint32_t first = (index - self->first_slice[row]) * SLICE_CLUSTERS;
    return (tpcd_seed_slice){self->job->seedings->settings,
                             &self->rows[row],
                             {first, TPCD_MIN(first + SLICE_CLUSTERS, self->rows[row].count)}};
}

/* The steps follow in reverse, from the last to the first. */

static void list_starts(void *context)
{
    seeding_job *self = context;
    tpcd_seeding *seeding = self->job->seedings;
    size_t count = 0;
    for (uint32_t row = 0; row < LINKED_ROWS; row++)
        count += self->row_starts[row];
    self->out_of_memory = !TPCD_RESERVE(&seeding->starts, count);
    for (uint32_t row = 0; !self->out_of_memory && row < LINKED_ROWS; row++)
        for (uint32_t i = 0; i < self->row_starts[row]; i++)
            seeding->starts.at[seeding->starts.count++] =
                (tpcd_start){(uint8_t)seeding->sector, (uint8_t)row, 0, self->rows[row].indices[i]};
    end_job(self);
}

static void find_row_starts(void *context, uint32_t row, uint32_t worker)
{
    (void)worker;
    seeding_job *self = context;
    self->row_starts[row] = tpcd_seed_row_find_starts(&self->rows[row]);
}

static void after_linking(void *context)
{
    seeding_job *self = context;
    tpcd_work_start(&self->work, find_row_starts, LINKED_ROWS, list_starts);
}

static void link_row(void *context, uint32_t row, uint32_t worker)
{
    (void)worker;
    tpcd_seed_row_link(&((seeding_job *)context)->rows[row]);
}

static void after_proposing(void *context)
{
    seeding_job *self = context;
    tpcd_work_start(&self->work, link_row, LINKED_ROWS, after_linking);
}

static void propose(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    const seeding_job *self = context;
    tpcd_seed_slice slice = slice_at(self, index);
    self->seeder->kernels->propose(&slice);
}

static void after_ranking(void *context)
{
    seeding_job *self = context;
    if (self->out_of_memory)
        end_job(self);
    else
        tpcd_work_start(&self->work, propose, self->first_slice[TPCD_ROWS], after_proposing);
}

static void rank_row(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    seeding_job *self = context;
    tpcd_seed_row *row = &self->rows[index];
    if (!row->is_ranked && !tpcd_seed_row_rank(row))
        self->out_of_memory = true;
}

static void after_counting(void *context)
{
    seeding_job *self = context;
    tpcd_job *job = self->job;
    job->seedings->pairs = self->pairs;
    job->outcome = tpcd_check_pairs(job->seedings, &job->error);
    if (job->outcome == TPCD_DONE)
        tpcd_work_start(&self->work, rank_row, TPCD_ROWS, after_ranking);
    else
        end_job(self);
}

static void count_pairs(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    seeding_job *self = context;
    tpcd_seed_slice slice = slice_at(self, index);
    self->pairs += self->seeder->kernels->count_pairs(&slice);
}

static void after_binning(void *context)
{
    seeding_job *self = context;
    if (self->out_of_memory)
        end_job(self);
    else
        tpcd_work_start(&self->work, count_pairs, self->first_slice[TPCD_ROWS], after_counting);
}

static void take_scratch(seeding_job *self)
{
    size_t items = 3 * self->stride;
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        items += tpcd_cell_bound(self->rows[row].count);
    tpcd_error unused;
    if (tpcd_buffer_take(&self->seeder->scratch, items * sizeof(uint32_t), &self->scratch, &unused) !=
        TPCD_DONE)
        self->out_of_memory = true;
}

/* The first row takes the scratch memory. Were that a step of its own, idle workers would take it for as many
 * waiting sectors at once. */
static bool give_room(seeding_job *self, tpcd_seed_row *row)
{
    assert(tpcd_grid_cells(&row->grid) < tpcd_cell_bound(row->count));
    pthread_mutex_lock(&self->scratch_lock);
    if (!self->scratch && !self->out_of_memory)
        take_scratch(self);
    size_t first_cell = self->cells_given;
    self->cells_given += tpcd_grid_cells(&row->grid) + 1;
    pthread_mutex_unlock(&self->scratch_lock);
    if (self->out_of_memory)
        return false;

    size_t before = (size_t)(row->records - self->rows[0].records);
    row->y = (float *)self->scratch->bytes + before;
    row->z = row->y + self->stride;
    row->indices = (uint32_t *)self->scratch->bytes + 2 * self->stride + before;
    row->cell_starts = (uint32_t *)self->scratch->bytes + 3 * self->stride + first_cell;
    return true;
}

static void bin_row(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    seeding_job *self = context;
    const tpcd_seeding *seeding = self->job->seedings;
    tpcd_seed_row *row = &self->rows[index];
    if (row->count == 0)
        return;
    row->scale =
        tpcd_row_scale_of(tpcd_geometry_get(), seeding->settings, seeding->orbits, seeding->sector, index);
    tpcd_extent extent = tpcd_extent_of(row->records, row->count);
    row->grid = tpcd_grid_of(&row->scale, &extent, row->count);
    if (!give_room(self, row))
        return;
    self->seeder->kernels->bin(row);
    if (!tpcd_row_proposes(seeding->clusters.row_clusters, index))
        memset(row->links, TPCD_NO_LINK & 0xFF, row->count * sizeof *row->links);
}

static void plan_rows(seeding_job *self, const tpcd_seeding *seeding)
{
    size_t before = 0;
    for (uint32_t row = 0; row < TPCD_ROWS; row++) {
        uint32_t count = seeding->clusters.row_clusters[row];
        self->rows[row] = (tpcd_seed_row){.count = count,
                                          .records = seeding->clusters.records + before,
                                          .links = seeding->links + before,
                                          .is_ranked = count == 0};
        bool proposes = tpcd_row_proposes(seeding->clusters.row_clusters, row);
        self->first_slice[row + 1] =
            self->first_slice[row] + (proposes ? TPCD_DIVIDE_UP(count, SLICE_CLUSTERS) : 0);
        before += count;
    }
    self->stride = before + TPCD_SEED_OVERREAD;
}

bool tpcd_cpu_seeder_start(tpcd_cpu_seeder *seeder, tpcd_job *job)
{
    seeding_job *self = calloc(1, sizeof *self);
    if (!self)
        return false;
    self->seeder = seeder;
    self->job = job;
    self->work = tpcd_work_on(seeder->pool, self, job->rank);
    pthread_mutex_init(&self->scratch_lock, NULL);
    plan_rows(self, job->seedings);
    tpcd_work_start(&self->work, bin_row, TPCD_ROWS, after_binning);
    return true;
}

tpcd_cpu_seeder *tpcd_cpu_seeder_new(tpcd_pool *pool, tpcd_isa isa)
{
    tpcd_cpu_seeder *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (tpcd_cpu_seeder){.pool = pool,
                              .kernels = &tpcd_seed_kernels_portable,
                              .scratch = tpcd_buffer_cache_of(tpcd_host_allocator)};
#ifdef __x86_64__
    if (isa >= TPCD_ISA_AVX2) /* a strip has about five clusters, so wider vectors are only slower */
        self->kernels = &tpcd_seed_kernels_avx2;
#else
    (void)isa;
#endif
    return self;
}

void tpcd_cpu_seeder_trim(tpcd_cpu_seeder *seeder)
{
    tpcd_buffer_cache_trim(&seeder->scratch);
}

void tpcd_cpu_seeder_destroy(tpcd_cpu_seeder **seeder)
{
    if (*seeder)
        tpcd_cpu_seeder_trim(*seeder);
    free(*seeder);
    *seeder = NULL;
}
