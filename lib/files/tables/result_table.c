#include "files/tables/result_table.h"

#include "files/tables/pad_verdicts.h"
#include "pages/trigger_entries.h"
#include "seeding/chains.h"
#include "seeding/grid.h"

#include <stdlib.h>

#define HALF_LENGTH_CM 250.0

enum { SECTOR, ROW, PAD, TIME }; /* the columns that a position follows from */
enum { FIRST_TRIGGER_TYPE = 3, INDEX = 9, POSITIONS = 5, ADC_STEPS = 16 };

#define CLUSTER_COLUMNS                                                                                    \
    {"sector", CELL_INT16}, {"row", CELL_INT16}, {"pad", CELL_FLOAT}, {"time", CELL_FLOAT},                \
        {"sigma_pad", CELL_FLOAT}, {"sigma_time", CELL_FLOAT}, {"qmax", CELL_INT32}, {"qtot", CELL_INT32}, \
    {                                                                                                      \
        "flags", CELL_INT16                                                                                \
    }

static const written_column digit_columns[] = {{"sector", CELL_INT16}, {"row", CELL_INT16},
                                               {"pad", CELL_INT16},    {"time", CELL_INT32},
                                               {"charge", CELL_FLOAT}, {0}};
static const written_column cluster_columns[] = {CLUSTER_COLUMNS, {0}};
static const written_column start_columns[] = {CLUSTER_COLUMNS, {"index", CELL_INT64}, {0}};
static const written_column link_columns[] = {CLUSTER_COLUMNS,
                                              {"index", CELL_INT64},
                                              {"up", CELL_INT64},
                                              {"down", CELL_INT64},
                                              {"chain", CELL_INT64},
                                              {"chain_length", CELL_INT16},
                                              {0}};
static const written_column pad_columns[] = {
    {"sector", CELL_INT16},      {"row", CELL_INT16},       {"pad", CELL_INT16},
    {"cru", CELL_INT16},         {"fec", CELL_INT16},       {"channel", CELL_INT16},
    {"frames", CELL_INT64},      {"samples", CELL_INT64},   {"clusters", CELL_INT64},
    {"mean_charge", CELL_FLOAT}, {"mean_qmax", CELL_FLOAT}, {"mean_qtot", CELL_FLOAT},
    {"gain", CELL_FLOAT},        {"noisy", CELL_BOOL},      {"hot", CELL_BOOL},
    {"dead", CELL_BOOL},         {"local_x", CELL_FLOAT},   {"local_y", CELL_FLOAT},
    {"x", CELL_FLOAT},           {"y", CELL_FLOAT},         {0}};
static const written_column bare_start_columns[] = {
    {"sector", CELL_INT16}, {"row", CELL_INT16}, {"index", CELL_INT64}, {0}};
static const written_column trigger_columns[] = {{"orbit", CELL_INT64},
                                                 {"bc", CELL_INT16},
                                                 {"time", CELL_FLOAT},
                                                 {"physics", CELL_BOOL},
                                                 {"pulser", CELL_BOOL},
                                                 {"laser", CELL_BOOL},
                                                 {0}};
static const written_column position_columns[] = {{"local_x", CELL_FLOAT}, {"local_y", CELL_FLOAT},
                                                  {"x", CELL_FLOAT},       {"y", CELL_FLOAT},
                                                  {"z", CELL_FLOAT},       {0}};
static const written_column last_columns[] = {{"run", CELL_INT64}, {0}};

typedef struct {
    const result_table *table;
    const tpcd_frame_identity *identity;
    const tpcd_result *result;
    double cosines[TPCD_SECTORS], sines[TPCD_SECTORS];
    tpcd_row_scale scales[TPCD_ROWS]; /* of the A side */
    row_writer rows;
} frame_table;

static void prepare_positions(frame_table *self, const tpcd_seed_settings *drift)
{
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        double azimuth = (10 + 20 * (sector % (TPCD_SECTORS / 2))) * M_PI / 180;
        self->cosines[sector] = cos(azimuth);
        self->sines[sector] = sin(azimuth);
    }
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        self->scales[row] = tpcd_row_scale_of(tpcd_geometry_get(), drift, self->identity->orbits, 0, row);
}

/* z is that of a collision in time bin t0, unlike seeding's, which counts back from the frame's end. */
TPCD_INLINE void set_position(const frame_table *self, const double *values, double *position)
{
    size_t sector = (size_t)(int)values[SECTOR];
    const tpcd_row_scale *scale = &self->scales[(int)values[ROW]];
    double side = sector < TPCD_SECTORS / 2 ? 1 : -1, cosine = self->cosines[sector],
           sine = self->sines[sector];
    double x = scale->x, y = side * (values[PAD] - scale->middle_pad) * scale->pad_width;
    position[0] = x;
    position[1] = y;
    position[2] = x * cosine - y * sine;
    position[3] = x * sine + y * cosine;
    position[4] = side * (HALF_LENGTH_CM - (values[TIME] - scale->t0) * scale->drift_velocity);
}

static bool add_row(frame_table *self, double values[MAX_WRITTEN_COLUMNS])
{
    double *run = values + self->table->layout.count - 1;
    *run = self->identity->run;
    if (self->table->drift)
        set_position(self, values, run - POSITIONS);
    return row_writer_add(&self->rows, values);
}

/* As add_row, for the two tables that have millions of rows. `columns` are constants. */
TPCD_INLINE bool add_record(frame_table *self, const written_column *columns, size_t count,
                            const double *values)
{
    char *at = put_cells(columns, count, values, row_writer_begin_record(&self->rows));
    if (self->table->drift) {
        double position[POSITIONS];
        set_position(self, values, position);
        at = put_cells(position_columns, POSITIONS, position, at);
    }
    return row_writer_end_row(&self->rows, put_cells(last_columns, 1, &(double){self->identity->run}, at));
}

static bool is_array(const frame_table *self)
{
    return self->table->layout.format == TPCD_FILE_NPY;
}

static bool write_digits(frame_table *self)
{
    double values[MAX_WRITTEN_COLUMNS] = {0};
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        tpcd_span payload = self->result->payloads[TPCD_DATA_DIGITS].at[sector];
        const tpcd_digit *digits = (const tpcd_digit *)payload.bytes;
        for (size_t i = 0; i < payload.size / sizeof *digits; i++) {
            const double cells[] = {sector, digits[i].row, digits[i].pad, digits[i].time, digits[i].charge};
            if (!(is_array(self) ? add_record(self, digit_columns, TPCD_LENGTH(cells), cells)
                                 : add_row(self, memcpy(values, cells, sizeof cells))))
                return false;
        }
    }
    return true;
}

/* `line` is the row's place in the payload's table of counts, and `number` the cluster's in the payload. */
TPCD_INLINE void set_cluster(const frame_table *self, uint32_t line, size_t number, uint32_t index,
                             double *values)
{
    tpcd_cluster cluster;
    memcpy(&cluster,
           self->result->payloads[TPCD_DATA_CLUSTERS].at[0].bytes + TPCD_COUNT_TABLE_BYTES +
               number * sizeof cluster,
           sizeof cluster);
    uint32_t sector = line / TPCD_ROWS;
    const double step = 1.0 / TPCD_POSITION_SCALE, width_step = 1.0 / TPCD_WIDTH_SCALE;
    const double cells[INDEX + 1] = {sector,
                                     line % TPCD_ROWS,
                                     cluster.pad * step,
                                     tpcd_cluster_time(&cluster) * step,
                                     cluster.sigma_pad * width_step,
                                     cluster.sigma_time * width_step,
                                     cluster.qmax,
                                     cluster.qtot,
                                     cluster.time_and_flags >> TPCD_FLAGS_SHIFT,
                                     index};
    memcpy(values, cells, sizeof cells);
}

static bool add_cluster(frame_table *self, uint32_t line, size_t number, uint32_t index)
{
    double values[MAX_WRITTEN_COLUMNS];
    set_cluster(self, line, number, index, values);
    return add_row(self, values);
}

static uint32_t clusters_in_line(const tpcd_result *result, uint32_t line)
{
    return tpcd_load32(tpcd_result_payload(result, TPCD_DATA_CLUSTERS).bytes + line * sizeof(uint32_t));
}

TPCD_INLINE bool add_cluster_record(frame_table *self, uint32_t line, size_t number)
{
    double cells[INDEX + 1];
    set_cluster(self, line, number, 0, cells);
    return add_record(self, cluster_columns, INDEX, cells);
}

static bool write_clusters(frame_table *self)
{
    size_t number = 0;
    for (uint32_t line = 0; line < TPCD_SECTORS * TPCD_ROWS; line++)
        for (uint32_t index = 0, count = clusters_in_line(self->result, line); index < count;
             index++, number++)
            if (!(is_array(self) ? add_cluster_record(self, line, number)
                                 : add_cluster(self, line, number, index)))
                return false;
    return true;
}

static bool write_starts(frame_table *self)
{
    const tpcd_span starts = tpcd_result_payload(self->result, TPCD_DATA_STARTS);
    uint32_t line = 0;
    size_t first_of_line = 0;
    for (size_t offset = sizeof(uint32_t); offset < starts.size; offset += sizeof(tpcd_start)) {
        tpcd_start start;
        memcpy(&start, starts.bytes + offset, sizeof start);
        while (line < (uint32_t)start.sector * TPCD_ROWS + start.row)
            first_of_line += clusters_in_line(self->result, line++);
        assert(start.index < clusters_in_line(self->result, line));
        if (!add_cluster(self, line, first_of_line + start.index, start.index))
            return false;
    }
    return true;
}

static double link_value(uint32_t index)
{
    return index == TPCD_NO_LINK ? -1 : (double)index;
}

/* `first` is the number of the sector's first cluster in the payload. */
static bool add_links(frame_table *self, uint32_t sector, size_t first, const tpcd_link *links,
                      const tpcd_chain *chains)
{
    size_t at = 0;
    for (uint32_t line = sector * TPCD_ROWS; line < (sector + 1) * TPCD_ROWS; line++) {
        for (uint32_t index = 0, count = clusters_in_line(self->result, line); index < count; index++, at++) {
            double values[MAX_WRITTEN_COLUMNS];
            const double cells[] = {link_value(links[at].up), link_value(links[at].down),
                                    chains[at].length ? (double)chains[at].number : -1, chains[at].length};
            set_cluster(self, line, first + at, index, values);
            memcpy(values + INDEX + 1, cells, sizeof cells);
            if (!add_row(self, values))
                return false;
        }
    }
    return true;
}

static bool write_links(frame_table *self)
{
    const tpcd_link *links = (const tpcd_link *)tpcd_result_payload(self->result, TPCD_DATA_LINKS).bytes;
    uint32_t next_chain = 0;
    size_t first = 0;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        const tpcd_sector_clusters found = result_clusters_of(self->result, sector);
        size_t count = tpcd_clusters_in_rows(found.row_clusters);
        if (count == 0)
            continue;
        tpcd_chain *chains = calloc(count, sizeof *chains);
        if (!chains)
            return TPCD_FAIL(self->rows.error, "out of memory");
        tpcd_find_chains(found.row_clusters, links + first, &next_chain, chains);
        bool written = add_links(self, sector, first, links + first, chains);
        free(chains);
        if (!written)
            return false;
        first += count;
    }
    return true;
}

static double mean_of(uint64_t sum, uint64_t count)
{
    return count ? (double)sum / (double)count : NAN;
}

/* A gain that is measured after a correction is what that has left, so the correction is taken out again. */
static bool add_pads(frame_table *self, const pad_sums *all, uint32_t sector)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    const sector_sums *sums = &all->sectors[sector];
    const tpcd_gain_map *map = sums->is_surveyed ? self->table->gain : NULL;
    sector_verdicts verdicts;
    float gains[TPCD_PADS];
    judge_pads(all, sector, &self->table->pads, &verdicts);
    measure_gains(sums, &verdicts, gains);
    for (uint32_t number = 0, row = 0; number < TPCD_PADS; number++) {
        row += number == geometry->row_first_pad[row + 1];
        if (self->table->pads.lacks_row[row])
            continue;
        float correction = map ? tpcd_gain_map_sector(map, sector)[number] : 1;
        pad_verdict verdict = correction == 0 ? PAD_DEAD : verdicts.pads[number];
        double values[MAX_WRITTEN_COLUMNS] = {
            sector,
            row,
            number - geometry->row_first_pad[row],
            TPCD_REGIONS * sector + geometry->row_region[row],
            geometry->pad_channel[number].fec,
            geometry->pad_channel[number].channel,
            (double)sums->frames,
            (double)sums->samples[number],
            (double)sums->clusters[number],
            mean_of(sums->charge[number], ADC_STEPS * sums->samples[number]),
            mean_of(sums->qmax[number], sums->clusters[number]),
            mean_of(sums->qtot[number], sums->clusters[number]),
            verdict == PAD_DEAD ? NAN : gains[number] / correction,
            sums->noisy_frames[number] > 0,
            pad_verdict_is_hot(verdict),
            verdict == PAD_DEAD};
        /* The run takes the place of z. */
        set_position(self, values, values + self->table->layout.count - POSITIONS);
        if (!add_row(self, values))
            return false;
    }
    return true;
}

static bool write_sums(frame_table *self, const pad_sums *sums)
{
    prepare_positions(self, &tpcd_default_seed_settings);
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        if (sums->sectors[sector].frames > 0 && !add_pads(self, sums, sector))
            return false;
    return true;
}

static bool write_pads(frame_table *self)
{
    pad_sums *sums = calloc(1, sizeof *sums);
    if (!sums)
        return TPCD_FAIL(self->rows.error, "out of memory");
    pad_sums_add(sums, self->result);
    bool written = write_sums(self, sums);
    free(sums);
    return written;
}

static bool write_bare_starts(frame_table *self)
{
    const tpcd_span starts = tpcd_result_payload(self->result, TPCD_DATA_STARTS);
    for (size_t offset = sizeof(uint32_t); offset < starts.size; offset += sizeof(tpcd_start)) {
        tpcd_start start;
        memcpy(&start, starts.bytes + offset, sizeof start);
        if (!add_row(self, (double[MAX_WRITTEN_COLUMNS]){start.sector, start.row, start.index}))
            return false;
    }
    return true;
}

static bool write_triggers(frame_table *self)
{
    trigger_walk walk = trigger_walk_of(tpcd_result_payload(self->result, TPCD_DATA_TRIGGERS));
    for (uint16_t entry; (entry = trigger_walk_next(&walk));) {
        double orbits = (int32_t)(walk.orbit - self->identity->first_orbit);
        double values[MAX_WRITTEN_COLUMNS] = {
            walk.orbit, walk.crossing, (orbits * TPCD_ORBIT_CROSSINGS + walk.crossing) / TPCD_BIN_CROSSINGS};
        for (uint32_t type = 0; type < TRIGGER_TYPES; type++)
            values[FIRST_TRIGGER_TYPE + type] = trigger_entry_is_of(entry, type);
        if (!add_row(self, values))
            return false;
    }
    return true;
}

static const struct {
    const char *noun;
    const written_column *columns;
    uint32_t products;
    bool (*write)(frame_table *self);
} subjects[] = {
    [TABLE_OF_DIGITS] = {"digit", digit_columns, TPCD_WANT_DIGITS, write_digits},
    [TABLE_OF_CLUSTERS] = {"cluster", cluster_columns, TPCD_WANT_CLUSTERS, write_clusters},
    [TABLE_OF_STARTS] = {"start hit", start_columns, TPCD_WANT_CLUSTERS | TPCD_WANT_STARTS, write_starts},
    [TABLE_OF_BARE_STARTS] = {"start hit", bare_start_columns, TPCD_WANT_STARTS, write_bare_starts},
    [TABLE_OF_TRIGGERS] = {"trigger", trigger_columns, TPCD_WANT_TRIGGERS, write_triggers},
    [TABLE_OF_LINKS] = {"cluster", link_columns, TPCD_WANT_CLUSTERS | TPCD_WANT_STARTS, write_links},
    [TABLE_OF_PADS] = {"pad", pad_columns, TPCD_WANT_CLUSTERS, write_pads},
};

static void add_columns(table_layout *layout, const written_column *columns)
{
    for (; columns->name; columns++)
        layout->columns[layout->count++] = *columns;
}

result_table result_table_of(table_subject subject, tpcd_file_kind format, const tpcd_seed_settings *drift)
{
    assert(!drift ||
           (subject != TABLE_OF_TRIGGERS && subject != TABLE_OF_BARE_STARTS && subject != TABLE_OF_PADS));
    result_table self = {.subject = subject,
                         .drift = drift,
                         .layout = {.format = format},
                         .products = subjects[subject].products,
                         .noun = subjects[subject].noun};
    add_columns(&self.layout, subjects[subject].columns);
    if (drift)
        add_columns(&self.layout, position_columns);
    add_columns(&self.layout, last_columns);
    return self;
}

void result_table_ask(result_table *self, tpcd_request *request)
{
    request->products = self->products;
    request->per_sector = false;
    request->survey = self->subject == TABLE_OF_PADS ? TPCD_SURVEY_ALL : TPCD_NO_SURVEY;
    self->gain = request->clustering.gain;
}

static uint64_t pads_in_scope(const pad_scope *scope)
{
    uint64_t pads = 0;
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        pads += scope->lacks_row[row] ? 0 : tpcd_geometry_get()->row_pads[row];
    return pads;
}

uint64_t result_table_count_sums(const result_table *self, const pad_sums *sums)
{
    uint64_t sectors = 0;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        sectors += sums->sectors[sector].frames > 0;
    return sectors * pads_in_scope(&self->pads);
}

uint64_t result_table_count(const result_table *self, const tpcd_result *result)
{
    uint64_t rows = 0;
    switch (self->subject) {
    case TABLE_OF_DIGITS:
        for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
            rows += result->payloads[TPCD_DATA_DIGITS].at[sector].size / sizeof(tpcd_digit);
        break;
    case TABLE_OF_PADS:
        for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
            rows += result_has_sector(result, sector) ? pads_in_scope(&self->pads) : 0;
        break;
    case TABLE_OF_CLUSTERS:
    case TABLE_OF_LINKS:
        rows = (tpcd_result_payload(result, TPCD_DATA_CLUSTERS).size - TPCD_COUNT_TABLE_BYTES) /
               sizeof(tpcd_cluster);
        break;
    case TABLE_OF_STARTS:
    case TABLE_OF_BARE_STARTS:
        rows = tpcd_load32(tpcd_result_payload(result, TPCD_DATA_STARTS).bytes);
        break;
    case TABLE_OF_TRIGGERS:
        for (trigger_walk walk = trigger_walk_of(tpcd_result_payload(result, TPCD_DATA_TRIGGERS));
             trigger_walk_next(&walk);)
            rows++;
        break;
    }
    return rows;
}

bool result_table_write(const result_table *self, const tpcd_frame_identity *identity,
                        const tpcd_result *result, const tpcd_sink *sink, tpcd_error *error)
{
    frame_table frame = {.table = self, .identity = identity, .result = result};
    row_writer_init(&frame.rows, &self->layout, sink, identity->id, error);
    if (self->drift)
        prepare_positions(&frame, self->drift);
    return subjects[self->subject].write(&frame) && row_writer_flush(&frame.rows);
}

bool result_table_write_sums(const result_table *self, const tpcd_frame_identity *identity,
                             const pad_sums *sums, const tpcd_sink *sink, tpcd_error *error)
{
    assert(self->subject == TABLE_OF_PADS);
    frame_table frame = {.table = self, .identity = identity};
    row_writer_init(&frame.rows, &self->layout, sink, identity->id, error);
    return write_sums(&frame, sums) && row_writer_flush(&frame.rows);
}
