#include "compression/compressor.h"

#include "compression/flat_writer.h"
#include "compression/huge_pages.h"
#include "compression/kernels.h"
#include "compression/pruning.h"
#include "pages/rdh.h"

#include <stdatomic.h>
#include <stdlib.h>

const tpcd_compression_settings tpcd_default_compression_settings = {
    .charge_bits = 4, .width_bits = 3, .uses_tracks = true, .bz = TPCD_UNKNOWN};

/* A header without tracks may hold 0 for no field in particular. */
float tpcd_compression_field(const tpcd_compression_settings *settings, const tpcd_flat_header *source)
{
    if (settings->bz != TPCD_UNKNOWN)
        return settings->bz;
    return source && (source->tracks > 0 || source->bz != 0) ? source->bz : TPCD_NOMINAL_BZ;
}

enum { SECTOR_LOOPS = 4 }; /* at most */

typedef struct compressor compressor;
typedef bool loop_body(compressor *self, uint32_t index, uint32_t worker); /* false if memory ran out */
typedef void next_step(compressor *self);

/* A compression is a series of loops over the sectors, each started by the end of the one before:
 *
 *     open_sector    sorts, and counts the values with every cluster unattached
 *     try_tracks     finds and codes tracks, and counts their values, which sets the prices
 *     prune_sector   keeps what pays at those prices, and counts what that changes
 *     write_sector   with the tracks if that count has less entropy than the first */
struct compressor {
    tpcd_compression *compression;
    tpcd_work work;
    loop_body *body;
    next_step *after_loop, *after_counting;
    atomic_bool is_out_of_memory;
    bool is_pruning;

    tpcd_rounding rounding;
    tpcd_sector_plan plans[TPCD_SECTORS];
    tpcd_flat_lengths before[TPCD_SECTORS];

    tpcd_track_tables tables;
    tpcd_prices prices;

    tpcd_entropy *entropy; /* the latest */
    uint32_t workers;
    tpcd_entropy *worker_entropies[]; /* each made when first needed */
};

static void end(compressor *self)
{
    tpcd_compression *compression = self->compression;
    compression->outcome = self->is_out_of_memory ? TPCD_OUT_OF_MEMORY : TPCD_DONE;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        tpcd_sector_plan_close(&self->plans[sector]);
    for (uint32_t worker = 0; worker < self->workers; worker++)
        tpcd_entropy_destroy(&self->worker_entropies[worker]);
    tpcd_entropy_destroy(&self->entropy);
    free(self);
    compression->done(compression->context);
}

static void run_body(void *context, uint32_t index, uint32_t worker)
{
    compressor *self = context;
    if (!self->is_out_of_memory && !self->body(self, index, worker))
        self->is_out_of_memory = true;
    const tpcd_compression *compression = self->compression;
    if (compression->progress.advance && self->work.count == TPCD_SECTORS)
        tpcd_progress_report(&compression->progress, TPCD_PHASE_COMPRESS,
                             tpcd_clusters_in_rows(compression->sectors[index].row_clusters),
                             SECTOR_LOOPS * tpcd_clusters_in_sectors(compression->sectors));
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
    tpcd_work_start(&self->work, run_body, count, finish_loop);
}

/* Each worker counts by itself. NULL if memory ran out. */
static tpcd_entropy *entropy_of(compressor *self, uint32_t worker)
{
    if (!self->worker_entropies[worker])
        self->worker_entropies[worker] = tpcd_entropy_new();
    return self->worker_entropies[worker];
}

/* Each loop counts little, and the totals follow from those before it:
 *
 *     after          steps                        attached shapes                  all else
 *     open_sector    none                         none                             as counted
 *     try_tracks     as counted                   every cluster's                  as counted
 *     prune_sector   less those that were cut     less the unattached shapes       as counted */
static const tpcd_column attached_shapes[] = {tpcd_column_attached_qtot, tpcd_column_attached_qmax,
                                              tpcd_column_attached_flags, tpcd_column_attached_sigma_pad,
                                              tpcd_column_attached_sigma_time};
static const tpcd_column unattached_shapes[] = {
    tpcd_column_unattached_qtot, tpcd_column_unattached_qmax, tpcd_column_unattached_flags,
    tpcd_column_unattached_sigma_pad, tpcd_column_unattached_sigma_time};

/* Adds the unattached shapes to the attached ones, or with a factor of -1 takes them out. */
static void add_shapes(tpcd_entropy *entropy, int32_t factor)
{
    for (size_t i = 0; i < TPCD_LENGTH(attached_shapes); i++) {
        tpcd_entropy_add_counts(entropy, attached_shapes[i], entropy, unattached_shapes[i], factor);
        tpcd_entropy_measure(entropy, attached_shapes[i]); /* needs no memory without large values */
    }
}

static bool is_attached_shape(tpcd_column column)
{
    for (size_t i = 0; i < TPCD_LENGTH(attached_shapes); i++)
        if (column == attached_shapes[i])
            return true;
    return false;
}

static bool is_of_step(tpcd_column column)
{
    return column == tpcd_column_step_sector || column == tpcd_column_step_row ||
           column == tpcd_column_step_pad || column == tpcd_column_step_time;
}

static bool sum_column(compressor *self, uint32_t column, uint32_t worker)
{
    (void)worker;
    if (is_attached_shape(column))
        return true;
    bool subtracts = self->is_pruning && is_of_step(column);
    if (!subtracts)
        tpcd_entropy_clear(self->entropy, column);
    for (uint32_t i = 0; i < self->workers; i++) {
        tpcd_entropy *part = self->worker_entropies[i];
        if (part && subtracts)
            tpcd_entropy_add_counts(self->entropy, column, part, column, -1);
        else if (part)
            tpcd_entropy_move(self->entropy, part, column);
    }
    return tpcd_entropy_measure(self->entropy, column);
}

static void sum_columns(compressor *self)
{
    start_loop(self, TPCD_FLAT_ARRAY_COUNT, sum_column, self->after_counting);
}

/* Runs a body that changes a sector's plan and counts its values, then adds up the counts. */
static void start_counting(compressor *self, loop_body *body, next_step *after)
{
    self->after_counting = after;
    start_loop(self, TPCD_SECTORS, body, sum_columns);
}

static bool write_sector(compressor *self, uint32_t sector, uint32_t worker)
{
    (void)worker;
    tpcd_flat_write_sector(&self->plans[sector], &self->rounding, &self->before[sector],
                           self->compression->buffer.at);
    tpcd_sector_plan_close(&self->plans[sector]);
    return true;
}

static int32_t last_time_bin(uint32_t orbits)
{
    return (int32_t)tpcd_valid_bins(orbits) - 1;
}

static void write_buffer(compressor *self)
{
    tpcd_compression *compression = self->compression;
    tpcd_flat_lengths lengths = {0};
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        self->before[sector] = lengths;
        tpcd_flat_lengths_add(&lengths, &self->plans[sector]);
    }
    tpcd_flat_header header = tpcd_flat_lay_out(&lengths);
    header.mode = TPCD_MODE_DIFFERENCES | (compression->settings->rounds ? TPCD_MODE_ROUNDED : 0) |
                  (lengths.tracks ? TPCD_MODE_TRACK_MODEL : 0);
    header.bz = tpcd_compression_field(compression->settings, compression->source);
    header.max_time_bin = last_time_bin(compression->orbits);

    uint8_t *bytes = malloc(header.size);
    if (!bytes) {
        self->is_out_of_memory = true;
        end(self);
        return;
    }
    tpcd_prefer_huge_pages(bytes, header.size);
    tpcd_flat_write_header(&header, &lengths, bytes);
    compression->buffer = (tpcd_bytes){.at = bytes, .count = header.size, .capacity = header.size};
    compression->report.tracks = lengths.tracks;
    compression->report.attached = lengths.attached;
    start_loop(self, TPCD_SECTORS, write_sector, end);
}

static void after_pruning(compressor *self)
{
    tpcd_compression_report *report = &self->compression->report;
    add_shapes(self->entropy, -1);
    double bits = tpcd_entropy_bits(self->entropy);
    if (bits < report->entropy_bits)
        report->entropy_bits = bits;
    else
        for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
            tpcd_sector_plan_drop_tracks(&self->plans[sector]);
    write_buffer(self);
}

static bool prune_sector(compressor *self, uint32_t sector, uint32_t worker)
{
    tpcd_sector_plan *plan = &self->plans[sector];
    tpcd_entropy *entropy = entropy_of(self, worker);
    if (!entropy)
        return false;
    tpcd_prune_tracks(plan, &self->prices, entropy);
    tpcd_flat_count_tracks(plan, entropy);
    tpcd_flat_count_unattached(plan, &self->rounding, entropy);
    return true;
}

static void after_trial(compressor *self)
{
    tpcd_prices_set_attached(&self->prices, self->entropy);
    self->is_pruning = true;
    start_counting(self, prune_sector, after_pruning);
}

static bool try_tracks(compressor *self, uint32_t sector, uint32_t worker)
{
    tpcd_sector_plan *plan = &self->plans[sector];
    tpcd_entropy *entropy = entropy_of(self, worker);
    const tpcd_compression_kernels *kernels = self->compression->kernels;
    if (!entropy || !kernels->find_tracks(plan, last_time_bin(self->compression->orbits)) ||
        !kernels->code_tracks(plan, &self->tables))
        return false;
    tpcd_flat_count_tracks(plan, entropy);
    for (size_t i = 0; i < plan->tracks.count; i++)
        tpcd_flat_count_steps(plan, plan->tracks.at[i], 0, entropy);
    return true;
}

/* While every cluster is counted as unattached. */
static uint64_t count_large_qmax(const tpcd_entropy *entropy)
{
    uint64_t count = 0;
    TPCD_EACH_COUNTED(value, entropy, tpcd_column_unattached_qmax)
    {
        count += value >> TPCD_COMBINED_QMAX_BITS
                     ? entropy->columns[tpcd_column_unattached_qmax].counts[value]
                     : 0;
    }
    return count;
}

static void after_opening(compressor *self)
{
    tpcd_compression *compression = self->compression;
    compression->report.large_qmax = count_large_qmax(self->entropy);
    compression->report.entropy_bits = compression->report.unattached_entropy_bits =
        tpcd_entropy_bits(self->entropy);
    if (!compression->settings->uses_tracks || !compression->links) {
        write_buffer(self);
        return;
    }
    tpcd_track_tables_fill(&self->tables, tpcd_compression_field(compression->settings, compression->source));
    tpcd_prices_set_unattached(&self->prices, self->entropy);
    add_shapes(self->entropy, 1);
    start_counting(self, try_tracks, after_trial);
}

static bool open_sector(compressor *self, uint32_t sector, uint32_t worker)
{
    const tpcd_compression *compression = self->compression;
    const tpcd_link *links = compression->links;
    for (uint32_t earlier = 0; links && earlier < sector; earlier++)
        links += tpcd_clusters_in_rows(compression->sectors[earlier].row_clusters);
    tpcd_sector_plan *plan = &self->plans[sector];
    tpcd_entropy *entropy = entropy_of(self, worker);
    if (!entropy || !tpcd_sector_plan_open(plan, sector, &compression->sectors[sector], links))
        return false;
    tpcd_flat_count_unattached(plan, &self->rounding, entropy);
    return true;
}

static void begin(compressor *self)
{
    tpcd_rounding_fill(&self->rounding, self->compression->settings);
    start_counting(self, open_sector, after_opening);
}

bool tpcd_compression_start(tpcd_compression *compression)
{
    compression->buffer = (tpcd_bytes){0};
    compression->report = (tpcd_compression_report){0};
    uint32_t workers = tpcd_pool_size(compression->pool);
    compressor *self = calloc(1, sizeof *self + workers * sizeof(tpcd_entropy *));
    if (self)
        self->entropy = tpcd_entropy_new();
    if (!self || !self->entropy) {
        free(self);
        return false;
    }
    self->compression = compression;
    self->workers = workers;
    self->work = tpcd_work_on(compression->pool, self, compression->rank);
    start_loop(self, 0, NULL, begin);
    return true;
}
