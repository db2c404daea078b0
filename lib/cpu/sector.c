#include "cpu/sector.h"

#include "cpu/arena.h"
#include "cpu/row_order.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The time bins of a tile; every region is cut alike. */
typedef struct {
    int32_t start, end;
    uint32_t window;
} time_span;

typedef TPCD_ARRAY(time_span) time_spans;

typedef struct {
    tpcd_cluster *clusters; /* by row */
    uint32_t row_start[TPCD_MAX_REGION_ROWS + 1];
    uint32_t duplicates[2];
} tile_result;

typedef struct {
    const tpcd_cpu_resources *resources;
    tpcd_job *job;
    tpcd_work work;
    atomic_bool out_of_memory;

    tpcd_block_list lists[TPCD_SECTOR_ENDPOINTS];
    uint32_t regions[TPCD_REGIONS], region_count; /* those that have samples */
    tpcd_windows windows;
    time_spans watched; /* for noisy pads; one for each window, with its overlap */
    time_spans spans;   /* for clusters */

    pthread_mutex_t noisy_lock;
    uint16_t noisy_from[TPCD_PADS];

    tpcd_arena memory; /* of the results */
    tile_result *results;
    tpcd_cluster *records;
} sector_job;

static void free_inputs(sector_job *self)
{
    for (uint32_t endpoint = 0; endpoint < TPCD_SECTOR_ENDPOINTS; endpoint++)
        tpcd_block_list_clear(&self->lists[endpoint]);
}

static tpcd_job *free_sector(sector_job *self)
{
    tpcd_job *job = self->job;
    free_inputs(self);
    tpcd_arena_clear(&self->memory);
    free(self->results);
    free(self->watched.at);
    free(self->spans.at);
    free(self);
    return job;
}

static bool ended_out_of_memory(sector_job *self)
{
    if (!self->out_of_memory)
        return false;
    tpcd_job_end_out_of_memory(free_sector(self));
    return true;
}

/* Tiles are numbered by region, then by span. */
static tpcd_tile tile_at(const sector_job *self, size_t index, const time_spans *spans)
{
    const tpcd_cluster_settings *settings = self->job->settings;
    const time_span *span = &spans->at[index % spans->count];
    uint32_t region = self->regions[index / spans->count];
    return (tpcd_tile){
        .region = region,
        .start = span->start,
        .end = span->end,
        .lists = &self->lists[2 * region],
        .settings = settings,
        .gains = settings->gain ? tpcd_gain_map_sector(settings->gain, self->job->batch->sector) : NULL,
        .noisy_from = self->noisy_from,
        .window = span->window};
}

static void write_region(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    const sector_job *self = context;
    const tpcd_region *region = &tpcd_geometry_get()->regions[self->regions[index]];
    tpcd_cluster *records = self->records;
    for (uint32_t row = 0; row < region->first_row; row++)
        records += self->job->findings.row_clusters[row];

    for (uint32_t row = 0; row < region->rows; row++) {
        size_t count = 0;
        for (size_t span = 0; span < self->spans.count; span++) {
            const tile_result *result = &self->results[index * self->spans.count + span];
            size_t more = result->row_start[row + 1] - result->row_start[row];
            if (more > 0)
                memcpy(records + count, result->clusters + result->row_start[row], more * sizeof *records);
            tpcd_join_rows(records, count, more);
            count += more;
        }
        records += count;
    }
}

static void end_emit(void *context)
{
    tpcd_job *job = free_sector(context);
    job->step_ended(job);
}

void tpcd_cpu_sector_emit(tpcd_job *job, tpcd_cluster *records)
{
    sector_job *self = job->state;
    self->records = records;
    tpcd_work_start(&self->work, write_region, records ? self->region_count : 0, end_emit);
}

static void count_clusters(void *context)
{
    sector_job *self = context;
    if (ended_out_of_memory(self))
        return;
    free_inputs(self);
    tpcd_findings *findings = &self->job->findings;
    for (size_t index = 0; index < self->region_count * self->spans.count; index++) {
        const tile_result *result = &self->results[index];
        uint32_t region_index = self->regions[index / self->spans.count];
        const tpcd_region *region = &tpcd_geometry_get()->regions[region_index];
        for (uint32_t row = 0; row < region->rows; row++)
            findings->row_clusters[region->first_row + row] +=
                result->row_start[row + 1] - result->row_start[row];
        for (uint32_t endpoint = 0; endpoint < 2; endpoint++)
            findings->duplicates[2 * region_index + endpoint] += result->duplicates[endpoint];
    }
    for (uint32_t pad = 0; pad < TPCD_PADS; pad++)
        findings->noisy_pads += self->noisy_from[pad] != TPCD_NEVER_NOISY;
    if (self->job->survey)
        memcpy(self->job->survey->noisy_from, self->noisy_from, sizeof self->noisy_from);
    self->job->step_ended(self->job);
}

static void find_in_tile(void *context, uint32_t index, uint32_t worker)
{
    sector_job *self = context;
    tpcd_workspace *workspace = &self->resources->workspaces[worker];
    tpcd_tile tile = tile_at(self, index, &self->spans);
    uint32_t peaks_by_cuts[TPCD_CUT_SETS] = {0};
    tile.peaks_by_cuts = self->job->survey_depth == TPCD_SURVEY_ALL ? peaks_by_cuts : NULL;
    self->resources->kernels->find_clusters(workspace, &tile);

    tile_result *result = &self->results[index];
    memcpy(result->duplicates, workspace->duplicates, sizeof result->duplicates);
    for (uint32_t row = 0; row < TPCD_MAX_REGION_ROWS; row++)
        result->row_start[row + 1] = result->row_start[row] + (uint32_t)workspace->rows[row].count;
    size_t total = result->row_start[TPCD_MAX_REGION_ROWS];
    result->clusters = total ? tpcd_arena_take(&self->memory, total * sizeof(tpcd_cluster)) : NULL;
    if (workspace->out_of_memory || (total && !result->clusters))
        self->out_of_memory = true;
    for (uint32_t row = 0; result->clusters && row < TPCD_MAX_REGION_ROWS; row++)
        tpcd_order_row(workspace->rows[row].at, workspace->rows[row].count,
                       result->clusters + result->row_start[row]);
    if (tile.peaks_by_cuts)
        self->resources->kernels->survey(workspace, &tile, self->job->survey);
}

static void look_for_clusters(void *context)
{
    sector_job *self = context;
    tpcd_work_start(&self->work, find_in_tile, (uint32_t)(self->region_count * self->spans.count),
                    count_clusters);
}

static void watch_window(void *context, uint32_t index, uint32_t worker)
{
    sector_job *self = context;
    tpcd_workspace *workspace = &self->resources->workspaces[worker];
    tpcd_tile tile = tile_at(self, index, &self->watched);
    self->resources->kernels->find_noisy_pads(workspace, &tile, &self->windows);

    const tpcd_line_layout *layout = &tpcd_line_layouts()[tile.region];
    for (uint32_t i = 0; i < workspace->noisy_count; i++) {
        uint32_t cell = workspace->noisy_cells[i];
        tpcd_pad pad = layout->cell_pad[cell];
        if (!tpcd_pad_is_watched(tpcd_geometry_get(), pad.row, pad.pad, tile.settings))
            continue;
        pthread_mutex_lock(&self->noisy_lock);
        uint16_t *noisy_from = &self->noisy_from[layout->cell_pad_number[cell]];
        *noisy_from = (uint16_t)TPCD_MIN(*noisy_from, tile.window);
        pthread_mutex_unlock(&self->noisy_lock);
    }
}

/* Cuts a stretch of time into equal spans. */
static bool add_spans(time_spans *spans, uint32_t start, uint32_t end, uint32_t window)
{
    uint32_t length = end > start ? end - start : 0, count = TPCD_DIVIDE_UP(length, TPCD_MAX_TILE_BINS);
    for (uint32_t i = 0; i < count; i++) {
        time_span span = {(int32_t)(start + length * i / count), (int32_t)(start + length * (i + 1) / count),
                          window};
        if (!TPCD_APPEND(spans, span))
            return false;
    }
    return true;
}

/* No span crosses the end of a window that is judged, so one set of noisy pads holds in each. */
static bool plan_tiles(sector_job *self)
{
    uint32_t bins = tpcd_valid_bins(self->job->batch->orbits);
    const tpcd_windows *windows = &self->windows;
    for (uint32_t window = 0; window < windows->judged; window++) {
        time_span watched = {(int32_t)tpcd_watch_start(windows, window),
                             (int32_t)TPCD_MIN(tpcd_watch_end(windows, window), bins), window};
        if ((watched.start < watched.end && !TPCD_APPEND(&self->watched, watched)) ||
            !add_spans(&self->spans, tpcd_window_start(windows, window),
                       TPCD_MIN(tpcd_window_start(windows, window + 1), bins), window))
            return false;
    }
    if (!add_spans(&self->spans, tpcd_window_start(windows, windows->judged), bins, windows->count - 1))
        return false;

    for (uint32_t region = 0; region < TPCD_REGIONS; region++)
        if (self->lists[2 * region].blocks.count + self->lists[2 * region + 1].blocks.count > 0)
            self->regions[self->region_count++] = region;
    self->results = calloc(self->region_count * self->spans.count + 1, sizeof *self->results);
    return self->results != NULL;
}

static void look_for_noise(void *context)
{
    sector_job *self = context;
    if (!self->out_of_memory && !plan_tiles(self))
        self->out_of_memory = true;
    if (!ended_out_of_memory(self))
        tpcd_work_start(&self->work, watch_window, (uint32_t)(self->region_count * self->watched.count),
                        look_for_clusters);
}

static void index_input(void *context, uint32_t endpoint, uint32_t worker)
{
    (void)worker;
    sector_job *self = context;
    tpcd_job *job = self->job;
    bool ok = job->batch->digit_count
                  ? tpcd_index_digits(job->batch, self->lists, &job->findings)
                  : tpcd_index_endpoint(job->batch, endpoint, self->resources->kernels->check_page,
                                        &self->lists[endpoint], job->verdicts);
    if (ok)
        job->findings.samples_cut[endpoint] =
            tpcd_block_list_cut(&self->lists[endpoint], job->settings->time_cut);
    else
        self->out_of_memory = true;
}

bool tpcd_cpu_sector_start(const tpcd_cpu_resources *resources, tpcd_job *job)
{
    sector_job *self = calloc(1, sizeof *self);
    if (!self)
        return false;
    job->state = self;
    self->resources = resources;
    self->job = job;
    self->work = tpcd_work_on(resources->pool, self, job->rank);
    self->memory = tpcd_arena_of(resources->scratch);
    self->windows = tpcd_plan_windows(job->settings, job->batch->orbits, job->batch->digit_count > 0);
    self->noisy_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    memset(self->noisy_from, TPCD_NEVER_NOISY & 0xFF, sizeof self->noisy_from);
    tpcd_work_start(&self->work, index_input, job->batch->digit_count ? 1 : TPCD_SECTOR_ENDPOINTS,
                    look_for_noise);
    return true;
}
