#include "cpu/seeding/seeder.h"

#include "cpu/arena.h"
#include "cpu/seeding/row.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    SLICE_CLUSTERS = 8192,
    LINKED_ROWS = TPCD_ROWS - TPCD_LINK_ROWS, /* those that have a row two above */
};

struct tpcd_cpu_seeder {
    tpcd_pool *pool;
    const tpcd_seed_kernels *kernels;
    tpcd_buffer_cache scratch;
};

/* What the job knows of a row's proposals. */
typedef struct {
    _Atomic uint64_t pairs; /* a bound, until the row is counted */
    atomic_bool has_deferred;
    bool is_to_count, is_counted;
    tpcd_starts starts;
} row_state;

typedef struct {
    tpcd_cpu_seeder *seeder;
    tpcd_job *job;
    tpcd_work work;
    atomic_bool out_of_memory;
    tpcd_arena scratch; /* for bins, and for links if the caller has no room */

    tpcd_seed_row rows[TPCD_ROWS];
    row_state states[TPCD_ROWS];
    uint32_t first_slice[TPCD_ROWS + 1];
} seeding_job;

static void end_job(seeding_job *self)
{
    tpcd_job *job = self->job;
    bool is_out_of_memory = self->out_of_memory;
    tpcd_arena_clear(&self->scratch);
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        free(self->states[row].starts.at);
    free(self);
    if (is_out_of_memory)
        tpcd_job_end_out_of_memory(job);
    else
        job->step_ended(job);
}

static void go_on(seeding_job *self, void (*step)(void *, uint32_t, uint32_t), uint32_t count,
                  void (*next)(void *))
{
    if (self->out_of_memory)
        end_job(self);
    else
        tpcd_work_start(&self->work, step, count, next);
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

static bool proposes(const seeding_job *self, uint32_t row)
{
    return tpcd_row_proposes(self->job->seedings->clusters.row_clusters, row);
}

static row_state *state_of(seeding_job *self, const tpcd_seed_slice *slice)
{
    return &self->states[slice->row - self->rows];
}

/* The steps follow in reverse, from the last to the first. */

static void list_starts(void *context)
{
    seeding_job *self = context;
    tpcd_starts *starts = &self->job->seedings->starts;
    size_t count = 0;
    for (uint32_t row = 0; row < LINKED_ROWS; row++)
        count += self->states[row].starts.count;
    if (!TPCD_RESERVE(starts, count))
        self->out_of_memory = true;
    for (uint32_t row = 0; !self->out_of_memory && row < LINKED_ROWS; row++) {
        const tpcd_starts *found = &self->states[row].starts;
        if (found->count > 0)
            memcpy(starts->at + starts->count, found->at, found->count * sizeof *found->at);
        starts->count += found->count;
    }
    end_job(self);
}

static void find_row_starts(void *context, uint32_t row, uint32_t worker)
{
    (void)worker;
    seeding_job *self = context;
    const tpcd_start start = {.sector = (uint8_t)self->job->seedings->sector, .row = (uint8_t)row};
    if (!self->seeder->kernels->find_starts(&self->rows[row], start, &self->states[row].starts))
        self->out_of_memory = true;
}

static void after_linking(void *context)
{
    go_on(context, find_row_starts, LINKED_ROWS, list_starts);
}

/* A row may not change while a neighbour reads it, so the rows are linked in two turns: 0, 1, 4, 5 ... and
 * the others. */
static void link_row(const seeding_job *self, uint32_t index, uint32_t turn)
{
    uint32_t row = (2 * (index / TPCD_LINK_ROWS) + turn) * TPCD_LINK_ROWS + index % TPCD_LINK_ROWS;
    if (proposes(self, row))
        self->seeder->kernels->link(&self->rows[row]);
}

static void link_in_second_turn(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    link_row(context, index, 1);
}

static void after_first_turn(void *context)
{
    go_on(context, link_in_second_turn, TPCD_ROWS / 2, after_linking);
}

static void link_in_first_turn(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    link_row(context, index, 0);
}

static void after_proposing(void *context)
{
    go_on(context, link_in_first_turn, TPCD_ROWS / 2, after_first_turn);
}

static void search_cells(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    seeding_job *self = context;
    tpcd_seed_slice slice = slice_at(self, index);
    if (state_of(self, &slice)->has_deferred)
        self->seeder->kernels->search_cells(&slice);
}

static void after_ranking(void *context)
{
    seeding_job *self = context;
    go_on(self, search_cells, self->first_slice[TPCD_ROWS], after_proposing);
}

static void rank_row(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    seeding_job *self = context;
    tpcd_seed_row *row = &self->rows[index];
    if (row->cell_starts && !row->is_ranked && !tpcd_seed_row_rank(row))
        self->out_of_memory = true;
}

static void check_pairs(void *context);

static void count_pairs(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    seeding_job *self = context;
    tpcd_seed_slice slice = slice_at(self, index);
    row_state *state = state_of(self, &slice);
    if (state->is_to_count)
        state->pairs += self->seeder->kernels->count_pairs(&slice);
}

static void after_binning(void *context)
{
    seeding_job *self = context;
    go_on(self, count_pairs, self->first_slice[TPCD_ROWS], check_pairs);
}

static bool needs_bins(const seeding_job *self, uint32_t row)
{
    return !self->rows[row].cell_starts &&
           (self->states[row].is_to_count ||
            (row >= TPCD_LINK_ROWS && self->states[row - TPCD_LINK_ROWS].is_to_count) ||
            (row < LINKED_ROWS && self->states[row + TPCD_LINK_ROWS].is_to_count));
}

static void bin_row(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    seeding_job *self = context;
    if (!needs_bins(self, index))
        return;
    tpcd_seed_row *row = &self->rows[index];
    uint32_t *room = tpcd_arena_take(&self->scratch, tpcd_seed_bin_words(row) * sizeof *room);
    uint32_t *turns = reallocarray(NULL, row->count, sizeof *turns);
    if (room && turns)
        self->seeder->kernels->bin(row, room, turns);
    else
        self->out_of_memory = true;
    free(turns);
}

/* Chooses the rows with deferred clusters, or all, unless they are counted already. False if that is none. */
static bool choose_rows_to_count(seeding_job *self, bool takes_all)
{
    bool has_any = false;
    for (uint32_t row = 0; row < TPCD_ROWS; row++) {
        row_state *state = &self->states[row];
        state->is_to_count = proposes(self, row) && !state->is_counted && (takes_all || state->has_deferred);
        if (state->is_to_count) {
            state->pairs = 0;
            state->is_counted = has_any = true;
        }
    }
    return has_any;
}

/* The search by runs is linear, so only the search by cells has to wait for the limit on pairs. Bounds can
 * show that a sector is within the limit. Only counts can show that it is not. */
static void check_pairs(void *context)
{
    seeding_job *self = context;
    tpcd_job *job = self->job;
    bool has_deferred = false;
    job->seedings->pairs = 0;
    for (uint32_t row = 0; row < TPCD_ROWS; row++) {
        job->seedings->pairs += self->states[row].pairs;
        has_deferred |= self->states[row].has_deferred;
    }
    tpcd_error error;
    tpcd_outcome outcome = tpcd_check_pairs(job->seedings, &error);
    if (choose_rows_to_count(self, outcome != TPCD_DONE)) {
        go_on(self, bin_row, TPCD_ROWS, after_binning);
    } else if (outcome != TPCD_DONE) {
        job->outcome = outcome;
        job->error = error;
        end_job(self);
    } else if (has_deferred) {
        go_on(self, rank_row, TPCD_ROWS, after_ranking);
    } else {
        after_proposing(self);
    }
}

static void search_runs(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    seeding_job *self = context;
    tpcd_seed_slice slice = slice_at(self, index);
    tpcd_run_report report = self->seeder->kernels->search_runs(&slice);
    row_state *state = state_of(self, &slice);
    if (report.deferred > 0)
        state->has_deferred = true;
    else
        state->pairs += report.most_pairs;
}

static void after_measuring(void *context)
{
    seeding_job *self = context;
    go_on(self, search_runs, self->first_slice[TPCD_ROWS], check_pairs);
}

static void measure_row(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    seeding_job *self = context;
    const tpcd_seeding *seeding = self->job->seedings;
    tpcd_seed_row *row = &self->rows[index];
    if (row->count == 0)
        return;
    if (!row->links && !(row->links = tpcd_arena_take(&self->scratch, row->count * sizeof *row->links))) {
        self->out_of_memory = true;
        return;
    }
    row->scale =
        tpcd_row_scale_of(tpcd_geometry_get(), seeding->settings, seeding->orbits, seeding->sector, index);
    self->seeder->kernels->measure(row);
    if (!proposes(self, index))
        memset(row->links, TPCD_NO_LINK & 0xFF, row->count * sizeof *row->links);
}

static void plan_rows(seeding_job *self, const tpcd_seeding *seeding)
{
    size_t before = 0;
    for (uint32_t row = 0; row < TPCD_ROWS; row++) {
        uint32_t count = seeding->clusters.row_clusters[row];
        self->rows[row] = (tpcd_seed_row){.count = count,
                                          .records = seeding->clusters.records + before,
                                          .links = seeding->links ? seeding->links + before : NULL};
        self->first_slice[row + 1] =
            self->first_slice[row] + (proposes(self, row) ? TPCD_DIVIDE_UP(count, SLICE_CLUSTERS) : 0);
        before += count;
    }
}

bool tpcd_cpu_seeder_start(tpcd_cpu_seeder *seeder, tpcd_job *job)
{
    seeding_job *self = calloc(1, sizeof *self);
    if (!self)
        return false;
    self->seeder = seeder;
    self->job = job;
    self->work = tpcd_work_on(seeder->pool, self, job->rank);
    self->scratch = tpcd_arena_of(&seeder->scratch);
    plan_rows(self, job->seedings);
    job->outcome = TPCD_DONE;
    go_on(self, measure_row, TPCD_ROWS, after_measuring);
    return true;
}

tpcd_cpu_seeder *tpcd_cpu_seeder_new(tpcd_pool *pool, tpcd_isa isa)
{
    tpcd_cpu_seeder *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (tpcd_cpu_seeder){.pool = pool,
                              .kernels = &tpcd_seed_kernels_portable,
                              .scratch = tpcd_buffer_cache_of(tpcd_scratch_allocator)};
#ifdef __x86_64__
    if (isa >= TPCD_ISA_AVX2) /* which also serves for AVX-512 */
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
