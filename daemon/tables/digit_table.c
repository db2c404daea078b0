#include "tables/digit_table.h"

#include "tables/pad_columns.h"

#include <stdlib.h>

enum { TIME_COLUMN = PAD_COLUMNS, CHARGE_COLUMN, FRAME_COLUMN, MAX_FRAMES = 100000 };

static const wanted_column columns[] = {
    WANTED_PAD_COLUMNS(false),
    [TIME_COLUMN] = {{"time", "timebin", "timebins"}, COLUMN_WHOLE, .most = INT32_MAX},
    /* The bound is the largest that rounds to FLT_MAX, which is not written exactly in decimal. */
    [CHARGE_COLUMN] = {{"charge", "chargeadc", "adc", "q"}, COLUMN_REAL, .most = 0x1.fffffefp127},
    [FRAME_COLUMN] = {{"frame", "timeframe", "tf", "frameid", "tfid"},
                      COLUMN_WHOLE,
                      .most = 0x1p53 - 1,
                      .is_optional = true},
    {.names = {NULL}},
};

/* Finds or adds the frame among those from `first` on, which stay sorted. */
static table_frame *frame_with_id(table_frames *frames, size_t first, uint64_t id, tpcd_error *error)
{
    size_t low = first;
    for (size_t high = frames->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (frames->at[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < frames->count && frames->at[low].id == id)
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
    frames->at[low] = (table_frame){.id = id};
    return &frames->at[low];
}

static tpcd_digit digit_of(const tpcd_geometry *geometry, const double *values)
{
    uint8_t row = (uint8_t)values[ROW_COLUMN];
    return (tpcd_digit){.time = (int32_t)values[TIME_COLUMN],
                        .charge = (float)values[CHARGE_COLUMN],
                        .cru =
                            (uint16_t)(TPCD_REGIONS * (int)values[SECTOR_COLUMN] + geometry->row_region[row]),
                        .row = row,
                        .pad = (uint8_t)values[PAD_COLUMN]};
}

static table_step read_rows(table_reader *table, uint64_t usual_id, table_frames *frames, tpcd_error *error)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    const size_t first = frames->count;
    table_frame *frame = NULL;
    double values[MAX_WANTED_COLUMNS] = {[FRAME_COLUMN] = (double)usual_id};
    table_step step;
    while ((step = table_next(table, values, error)) == TABLE_ROW) {
        uint64_t id = (uint64_t)values[FRAME_COLUMN];
        if (!frame || frame->id != id)
            frame = frame_with_id(frames, first, id, error);
        if (!frame || !check_pad_exists(geometry, values, error) ||
            !(TPCD_APPEND(&frame->digits, digit_of(geometry, values)) || TPCD_FAIL(error, "out of memory"))) {
            table_blame_row(table, error);
            return TABLE_FAILED;
        }
    }
    if (!frame && (step != TABLE_END || !(frame = frame_with_id(frames, first, usual_id, error))))
        return TABLE_FAILED;
    frame->may_lack_rows = step == TABLE_CUT;
    return step;
}

table_step digit_table_read(tpcd_span content, uint64_t usual_id, table_frames *frames, tpcd_error *doubt,
                            tpcd_error *error)
{
    table_reader table;
    table_step step = TABLE_FAILED;
    doubt->message[0] = '\0';
    if (table_open(&table, content, columns, error))
        step = read_rows(&table, usual_id, frames, error);
    else if (table_has(&table, PAD_COLUMN) && !table_has(&table, CHARGE_COLUMN))
        tpcd_error_set(error, "%s. Only tables of digits are read", error->message);
    if (table.stranger[0] && !table_has(&table, FRAME_COLUMN))
        tpcd_error_set(doubt,
                       "all rows are taken as one frame; if the column '%s' numbers frames, name it 'frame'",
                       table.stranger);
    table_close(&table);
    return step;
}

void table_frames_clear(table_frames *frames)
{
    for (size_t i = 0; i < frames->count; i++)
        free(frames->at[i].digits.at);
    free(frames->at);
    *frames = (table_frames){0};
}
