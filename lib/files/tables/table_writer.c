#include "files/tables/table_writer.h"

#include "base/text.h"
#include "files/tables/decimal.h"
#include "files/tables/npy.h"

enum { MAX_ROW_BYTES = (MAX_WRITTEN_COLUMNS + 1) * (DECIMAL_CHARS + 1) };

static const struct {
    const char *numpy_name;
    size_t size;
} cell_types[] = {
    [CELL_BOOL] = {"|b1", 1},  [CELL_INT16] = {"<i2", 2}, [CELL_INT32] = {"<i4", 4},
    [CELL_INT64] = {"<i8", 8}, [CELL_FLOAT] = {"<f4", 4},
};

bool table_write_header(const table_layout *layout, uint64_t rows, const tpcd_sink *sink, tpcd_error *error)
{
    text names = {0};
    const written_column *end = layout->columns + layout->count;
    if (layout->format == TPCD_FILE_CSV) {
        text_add(&names, "frame");
        for (const written_column *column = layout->columns; column < end; column++)
            text_add(&names, ",%s", column->name);
        text_add(&names, "\n");
        return tpcd_sink_write(sink, names.chars, names.length, error);
    }
    text_add(&names, "('frame', '<u8')");
    for (const written_column *column = layout->columns; column < end; column++)
        text_add(&names, ", ('%s', '%s')", column->name, cell_types[column->type].numpy_name);
    uint8_t header[NPY_HEADER_BYTES];
    npy_write_header(header, names.chars, rows);
    return tpcd_sink_write(sink, header, sizeof header, error);
}

/* A whole word is stored for each cell, and the next cell overwrites what was too much. */
static char *put_record(const table_layout *layout, uint64_t frame, const double *values, char *at)
{
    memcpy(at, &frame, sizeof frame);
    at += sizeof frame;
    for (size_t i = 0; i < layout->count; i++) {
        cell_type type = layout->columns[i].type;
        if (type == CELL_FLOAT)
            memcpy(at, &(float){(float)values[i]}, sizeof(float));
        else
            memcpy(at, &(int64_t){(int64_t)values[i]}, sizeof(int64_t));
        at += cell_types[type].size;
    }
    return at;
}

static char *put_integer(char *at, int64_t value)
{
    if (value < 0)
        *at++ = '-';
    return decimal_put_whole(at, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static char *put_line(const table_layout *layout, uint64_t frame, const double *values, char *at)
{
    at = decimal_put_whole(at, frame);
    for (size_t i = 0; i < layout->count; i++) {
        *at++ = ',';
        at = layout->columns[i].type == CELL_FLOAT ? decimal_put_float(at, (float)values[i])
                                                   : put_integer(at, (int64_t)values[i]);
    }
    *at++ = '\n';
    return at;
}

bool row_writer_add(row_writer *self, const double *values)
{
    char *at = self->buffer + self->buffered;
    at = self->layout->format == TPCD_FILE_CSV ? put_line(self->layout, self->frame, values, at)
                                               : put_record(self->layout, self->frame, values, at);
    self->buffered = (size_t)(at - self->buffer);
    return self->buffered + MAX_ROW_BYTES <= sizeof self->buffer || row_writer_flush(self);
}

bool row_writer_flush(row_writer *self)
{
    size_t size = self->buffered;
    self->buffered = 0;
    return tpcd_sink_write(self->sink, self->buffer, size, self->error);
}

void row_writer_init(row_writer *self, const table_layout *layout, const tpcd_sink *sink, uint64_t frame,
                     tpcd_error *error)
{
    *self = (row_writer){.layout = layout, .sink = sink, .frame = frame, .error = error};
}
