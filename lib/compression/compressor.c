#include "compression/compressor.h"

#include "compression/flat_writer.h"

#include <stdatomic.h>
#include <stdlib.h>

const tpcd_compression_settings tpcd_default_compression_settings = {
    .charge_bits = 4, .width_bits = 3, .uses_tracks = true, .bz = -5.00668f};

typedef struct compressor compressor;
typedef void loop_body(compressor *self, uint32_t index, uint32_t worker);
typedef void next_step(compressor *self);

/* A compression is a series of parallel loops, each started by the end of the one before. */
struct compressor {
    tpcd_compression *job;
    tpcd_work work;
    loop_body *body;
    next_step *after_loop, *after_census;
    atomic_bool is_out_of_memory;

    tpcd_rounding rounding;
    tpcd_sector_plan plans[TPCD_SECTORS];
    tpcd_flat_lengths before[TPCD_SECTORS];

    double column_bits[TPCD_FLAT_ARRAY_COUNT]; /* of the latest census */
    tpcd_census *census;
    uint32_t workers;
    tpcd_census *worker_censuses[]; /* each made when first needed */
};

static void end(compressor *self)
{
    tpcd_compression *job = self->job;
    job->outcome = self->is_out_of_memory ? TPCD_OUT_OF_MEMORY : TPCD_DONE;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        tpcd_sector_plan_close(&self->plans[sector]);
    for (uint32_t worker = 0; worker < self->workers; worker++)
        tpcd_census_destroy(&self->worker_censuses[worker]);
    tpcd_census_destroy(&self->census);
    free(self);
    job->done(job->context);
}

static void run_body(void *context, uint32_t index, uint32_t worker)
{
    compressor *self = context;
    if (!self->is_out_of_memory)
        self->body(self, index, worker);
}

static void finish_loop(void *context)
{
    compressor *self = context;
    if (self->is_out_of_memory)
        end(self);
    else
        self->after_loop(self);
}

static void start_loop(compressor *self, uint32_t count, loop_body *body, next_step *after)
{
    self->body = body;
    self->after_loop = after;
    self->work = (tpcd_work){
        .run = run_body, .finish = finish_loop, .context = self, .count = count, .rank = self->job->rank};
    tpcd_pool_start(self->job->pool, &self->work);
}

static void count_sector(compressor *self, uint32_t sector, uint32_t worker)
{
    tpcd_census **census = &self->worker_censuses[worker];
    if (!*census)
        *census = tpcd_census_new();
    if (*census)
        tpcd_flat_count_sector(&self->plans[sector], &self->rounding, *census);
    else
        self->is_out_of_memory = true;
}

static void sum_column(compressor *self, uint32_t column, uint32_t worker)
{
    (void)worker;
    tpcd_census_clear(self->census, column);
    for (uint32_t i = 0; i < self->workers; i++)
        if (self->worker_censuses[i])
            tpcd_census_move(self->census, self->worker_censuses[i], column);
    if (!tpcd_census_entropy(self->census, column, &self->column_bits[column]))
        self->is_out_of_memory = true;
}

static void sum_columns(compressor *self)
{
    start_loop(self, TPCD_FLAT_ARRAY_COUNT, sum_column, self->after_census);
}

/* Runs a body that changes a sector's plan and counts its values, then adds up the counts. */
static void start_census(compressor *self, loop_body *body, next_step *after)
{
    self->after_census = after;
    start_loop(self, TPCD_SECTORS, body, sum_columns);
}

static double counted_bits(const compressor *self)
{
    double bits = 0;
    for (uint32_t column = 0; column < TPCD_FLAT_ARRAY_COUNT; column++)
        bits += self->column_bits[column];
    return bits;
}

static void write_sector(compressor *self, uint32_t sector, uint32_t worker)
{
    (void)worker;
    tpcd_flat_write_sector(&self->plans[sector], &self->rounding, &self->before[sector],
                           self->job->buffer.at);
    tpcd_sector_plan_close(&self->plans[sector]);
}

static int32_t last_time_bin(uint32_t orbits)
{
    return (int32_t)((3564 * orbits + 14) / 8);
}

static void write_buffer(compressor *self)
{
    tpcd_compression *job = self->job;
    tpcd_flat_lengths lengths = {0};
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        self->before[sector] = lengths;
        tpcd_flat_lengths_add(&lengths, &self->plans[sector]);
    }
    tpcd_flat_header header = tpcd_flat_lay_out(&lengths);
    header.mode = TPCD_MODE_DIFFERENCES | (job->settings->rounds ? TPCD_MODE_ROUNDED : 0) |
                  (lengths.tracks ? TPCD_MODE_TRACK_MODEL : 0);
    header.bz = job->settings->bz;
    header.max_time_bin = last_time_bin(job->orbits);

    uint8_t *bytes = calloc(1, header.size);
    if (!bytes) {
        self->is_out_of_memory = true;
        end(self);
        return;
    }
    memcpy(bytes, &header, sizeof header);
    job->buffer = (tpcd_bytes){.at = bytes, .count = header.size, .capacity = header.size};
    job->report.tracks = lengths.tracks;
    job->report.attached = lengths.attached;
    start_loop(self, TPCD_SECTORS, write_sector, end);
}

static void after_opening(compressor *self)
{
    tpcd_compression_report *report = &self->job->report;
    report->entropy_bits = report->unattached_entropy_bits = counted_bits(self);
    write_buffer(self);
}

static void open_sector(compressor *self, uint32_t sector, uint32_t worker)
{
    const tpcd_compression *job = self->job;
    const tpcd_link *links = job->links;
    for (uint32_t earlier = 0; links && earlier < sector; earlier++)
        links += tpcd_clusters_in_rows(job->sectors[earlier].row_clusters);
    if (tpcd_sector_plan_open(&self->plans[sector], sector, &job->sectors[sector], links))
        count_sector(self, sector, worker);
    else
        self->is_out_of_memory = true;
}

static void begin(compressor *self)
{
    tpcd_rounding_fill(&self->rounding, self->job->settings);
    start_census(self, open_sector, after_opening);
}

bool tpcd_compression_start(tpcd_compression *compression)
{
    uint32_t workers = tpcd_pool_size(compression->pool);
    compressor *self = calloc(1, sizeof *self + workers * sizeof(tpcd_census *));
    if (self)
        self->census = tpcd_census_new();
    if (!self || !self->census) {
        free(self);
        return false;
    }
    self->job = compression;
    self->workers = workers;
    start_loop(self, 0, NULL, begin);
    return true;
}
