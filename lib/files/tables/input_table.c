#include "files/tables/input_table.h"

#include "base/text.h"
#include "files/tables/pad_columns.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_FRAMES = 100000 };
enum { FRAME_COLUMN = PAD_COLUMNS, RUN_COLUMN, TIME_COLUMN, CHARGE_COLUMN };
enum { QMAX_COLUMN = TIME_COLUMN + 1, QTOT_COLUMN, SIGMA_PAD_COLUMN, SIGMA_TIME_COLUMN, FLAGS_COLUMN };

#define WANTED_FRAME_COLUMNS                                           \
    [FRAME_COLUMN] = {{"frame", "timeframe", "tf", "frameid", "tfid"}, \
                      COLUMN_WHOLE,                                    \
                      .most = 0x1p53 - 1,                              \
                      .is_optional = true},                            \
    [RUN_COLUMN] = {{"run", "runnumber"}, COLUMN_WHOLE, .most = UINT32_MAX, .is_optional = true}

#define TIME_NAMES "time", "timebin", "timebins"
#define CHARGE_NAMES "charge", "chargeadc", "adc", "q"
#define QMAX_NAMES "qmax", "qmaxadc"
#define QTOT_NAMES "qtot", "qtotadc", "qtotal"

static const wanted_column digit_columns[] = {
    WANTED_PAD_COLUMNS(false),
    WANTED_FRAME_COLUMNS,
    [TIME_COLUMN] = {{TIME_NAMES}, COLUMN_WHOLE, .most = INT32_MAX},
    /* The bound is the largest that rounds to FLT_MAX, which is not written exactly in decimal. */
    [CHARGE_COLUMN] = {{CHARGE_NAMES}, COLUMN_REAL, .most = 0x1.fffffefp127},
    {.names = {NULL}},
};

#define WANTED_WIDTH .type = COLUMN_REAL, .most = (double)UINT8_MAX / TPCD_WIDTH_SCALE, .is_optional = true

/* What a table of links has beside its clusters. */
static const char *const link_columns[] = {"up", "down", "chain", "chainlength", NULL};

static const wanted_column cluster_columns[] = {
    WANTED_PLACE_COLUMNS(false, COLUMN_REAL, TPCD_MAX_ROW_PADS),
    WANTED_FRAME_COLUMNS,
    [TIME_COLUMN] = {{TIME_NAMES},
                     COLUMN_REAL,
                     .most = ((1 << TPCD_FLAGS_SHIFT) - 1.0) / TPCD_POSITION_SCALE},
    [QMAX_COLUMN] = {{QMAX_NAMES}, COLUMN_REAL, .most = UINT16_MAX},
    [QTOT_COLUMN] = {{QTOT_NAMES}, COLUMN_REAL, .most = UINT16_MAX, .companions = link_columns},
    [SIGMA_PAD_COLUMN] = {{"sigmapad"}, WANTED_WIDTH},
    [SIGMA_TIME_COLUMN] = {{"sigmatime"}, WANTED_WIDTH},
    [FLAGS_COLUMN] = {{"flags", "flag"}, COLUMN_WHOLE, .most = UINT8_MAX, .is_optional = true},
    {.names = {NULL}},
};

tpcd_data_kind input_table_kind(tpcd_span content)
{
    enum { CHARGE, QMAX, QTOT };
    static const wanted_column telling[] = {
        [CHARGE] = {{CHARGE_NAMES}, .is_optional = true},
        [QMAX] = {{QMAX_NAMES}, .is_optional = true},
        [QTOT] = {{QTOT_NAMES}, .is_optional = true},
        {.names = {"row", "padrow", "globalrow"}},
        {.names = {"pad"}},
        {.names = {TIME_NAMES}},
        {.names = {NULL}},
    };
    table_reader table;
    tpcd_error unused; /* a table that does not open fails again when it is read */
    table_open(&table, content, telling, &unused);
    bool is_of_clusters = (table_has(&table, QMAX) || table_has(&table, QTOT)) && !table_has(&table, CHARGE);
    table_close(&table);
    return is_of_clusters ? TPCD_DATA_CLUSTERS : TPCD_DATA_DIGITS;
}

static bool has_clusters(const table_reader *table)
{
    return table->columns.wanted == cluster_columns;
}

/* Finds or adds the frame among those from `first` on, which stay sorted. */
static table_frame *find_frame(table_frames *frames, size_t first, uint32_t run, uint64_t id,
                               tpcd_error *error)
{
    size_t low = first;
    for (size_t high = frames->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const table_frame *other = &frames->at[middle];
        if (other->run != run ? other->run < run : other->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < frames->count && frames->at[low].run == run && frames->at[low].id == id)
        return &frames->at[low];
    if (frames->count - first == MAX_FRAMES) {
        tpcd_error_set(error, "the table has more than %d frames; split it", MAX_FRAMES);
        return NULL;
    }
    if (!TPCD_RESERVE(frames, 1)) {
        tpcd_error_set(error, "out of memory");
        return NULL;
    }
    memmove(&frames->at[low + 1], &frames->at[low], (frames->count++ - low) * sizeof frames->at[0]);
    frames->at[low] = (table_frame){.id = id, .run = run};
    return &frames->at[low];
}

static bool add_digit(table_frame *frame, pad_reader *pads, const double *values, tpcd_error *error)
{
    table_pad pad;
    if (!pad_reader_read(pads, values, &pad, error))
        return false;
    const tpcd_digit digit = {.time = (int32_t)values[TIME_COLUMN],
                              .charge = (float)values[CHARGE_COLUMN],
                              .cru =
                                  (uint16_t)(TPCD_REGIONS * pad.sector + pads->geometry->row_region[pad.row]),
                              .row = (uint8_t)pad.row,
                              .pad = (uint8_t)pad.pad};
    return TPCD_APPEND(&frame->digits, digit) || TPCD_FAIL(error, "out of memory");
}

static uint32_t steps_of(double value, uint32_t scale)
{
    return (uint32_t)lrint(value * scale);
}

static bool add_cluster(table_frame *frame, pad_reader *pads, const double *values, tpcd_error *error)
{
    table_pad pad;
    if (!pad_reader_read(pads, values, &pad, error))
        return false;
    /* Rounding must not carry a cluster past its row's end. */
    uint32_t last_step = pads->geometry->row_pads[pad.row] * TPCD_POSITION_SCALE - 1u;
    const tpcd_cluster cluster = {
        .time_and_flags = steps_of(values[TIME_COLUMN], TPCD_POSITION_SCALE) | (uint32_t)values[FLAGS_COLUMN]
                                                                                   << TPCD_FLAGS_SHIFT,
        .pad = (uint16_t)TPCD_MIN(steps_of(values[PAD_COLUMN], TPCD_POSITION_SCALE), last_step),
        .sigma_time = (uint8_t)steps_of(values[SIGMA_TIME_COLUMN], TPCD_WIDTH_SCALE),
        .sigma_pad = (uint8_t)steps_of(values[SIGMA_PAD_COLUMN], TPCD_WIDTH_SCALE),
        .qmax = (uint16_t)steps_of(values[QMAX_COLUMN], 1),
        .qtot = (uint16_t)steps_of(values[QTOT_COLUMN], 1),
    };
    return TPCD_APPEND(&frame->clusters, (table_cluster){cluster, TPCD_ROWS * pad.sector + pad.row}) ||
           TPCD_FAIL(error, "out of memory");
}

static bool check_other_columns(const table_reader *table, tpcd_error *error)
{
    return !table->decisive[0] ||
           TPCD_FAIL(error,
                     "the column '%s' may change which %s are meant, and is not understood; apply it to "
                     "the table and remove it, or begin its name with 'note_' if it changes nothing",
                     table->decisive, has_clusters(table) ? "clusters" : "digits");
}

static table_step read_rows(table_reader *table, uint64_t usual_id, table_frames *frames, tpcd_error *error)
{
    pad_reader pads;
    if (!pad_reader_start(&pads, table, error) || !check_other_columns(table, error)) {
        table_blame_header(table, error);
        return TABLE_FAILED;
    }
    const size_t first = frames->count;
    table_frame *frame = NULL;
    double values[MAX_WANTED_COLUMNS] = {[FRAME_COLUMN] = (double)usual_id};
    table_step step;
    while ((step = table_next(table, values, error)) == TABLE_ROW) {
        uint64_t id = (uint64_t)values[FRAME_COLUMN];
        uint32_t run = (uint32_t)values[RUN_COLUMN];
        if (!frame || frame->id != id || frame->run != run)
            frame = find_frame(frames, first, run, id, error);
        if (!frame || !(has_clusters(table) ? add_cluster : add_digit)(frame, &pads, values, error)) {
            table_blame_row(table, error);
            return TABLE_FAILED;
        }
    }
    if (!frame && (step != TABLE_END || !(frame = find_frame(frames, first, 0, usual_id, error))))
        return TABLE_FAILED;
    frame->may_lack_rows = step == TABLE_CUT;
    return step;
}

static void describe_doubts(const table_reader *table, tpcd_error *doubt)
{
    text words = {0};
    if (table->counter[0] && !table_has(table, FRAME_COLUMN))
        text_add(&words,
                 "all rows are taken as one frame; if the column '%s' numbers frames, name it 'frame'",
                 table->counter);
    if (table->unknown_count > 0) {
        text_separate(&words, "; and ");
        text_add(&words, "no use is made of the column%s %s", plural(table->unknown_count), table->unknown);
    }
    static const char *const optional[] = {
        [SIGMA_PAD_COLUMN] = "sigma_pad", [SIGMA_TIME_COLUMN] = "sigma_time", [FLAGS_COLUMN] = "flags"};
    text absent = {0};
    for (size_t column = SIGMA_PAD_COLUMN; has_clusters(table) && column <= FLAGS_COLUMN; column++) {
        if (table_has(table, column))
            continue;
        text_separate(&absent, " or ");
        text_add(&absent, "'%s'", optional[column]);
    }
    if (absent.length) {
        text_separate(&words, "; and ");
        text_add(&words, "no column is named %s, so every cluster gets 0 there", absent.chars);
    }
    tpcd_error_set(doubt, "%s", words.chars);
}

table_step input_table_read(tpcd_span content, uint64_t usual_id, table_frames *frames, tpcd_error *doubt,
                            tpcd_error *error)
{
    table_reader table;
    table_step step = TABLE_FAILED;
    bool is_of_clusters = input_table_kind(content) == TPCD_DATA_CLUSTERS;
    if (table_open(&table, content, is_of_clusters ? cluster_columns : digit_columns, error))
        step = read_rows(&table, usual_id, frames, error);
    else if (!is_of_clusters && table_has(&table, PAD_COLUMN) && !table_has(&table, CHARGE_COLUMN))
        tpcd_error_set(error, "%s. Only tables of digits, or of clusters with qmax and qtot, are read",
                       error->message);
    describe_doubts(&table, doubt);
    table_close(&table);
    return step;
}

bool table_frame_lay_out_clusters(const table_frame *frame, tpcd_bytes *payload)
{
    const table_cluster *rows = frame->clusters.at;
    const size_t size = TPCD_COUNT_TABLE_BYTES + frame->clusters.count * sizeof(tpcd_cluster);
    if (!TPCD_RESERVE(payload, size))
        return false;
    payload->count = size;
    size_t next[TPCD_SECTORS * TPCD_ROWS] = {0};
    for (size_t i = 0; i < frame->clusters.count; i++)
        next[rows[i].line]++;
    for (size_t line = 0, first = 0; line < TPCD_LENGTH(next); line++) {
        size_t count = next[line];
        tpcd_store32(payload->at + line * sizeof(uint32_t), (uint32_t)count);
        next[line] = first;
        first += count;
    }
    tpcd_cluster *records = (tpcd_cluster *)(payload->at + TPCD_COUNT_TABLE_BYTES);
    for (size_t i = 0; i < frame->clusters.count; i++)
        records[next[rows[i].line]++] = rows[i].cluster;
    return true;
}

void table_frames_clear(table_frames *frames)
{
    for (size_t i = 0; i < frames->count; i++) {
        free(frames->at[i].digits.at);
        free(frames->at[i].clusters.at);
    }
    free(frames->at);
    *frames = (table_frames){0};
}
