#include "files/tables/table_writer.h"

#include "base/text.h"
#include "files/tables/npy.h"

static const char *const numpy_names[] = {[CELL_BOOL] = "|b1",
                                          [CELL_INT16] = "<i2",
                                          [CELL_INT32] = "<i4",
                                          [CELL_INT64] = "<i8",
                                          [CELL_FLOAT] = "<f4"};

const char *table_describe_column(const table_layout *layout, size_t number, const char **type)
{
    if (number > layout->count)
        return NULL;
    *type = number == 0 ? "<u8" : numpy_names[layout->columns[number - 1].type];
    return number == 0 ? "frame" : layout->columns[number - 1].name;
}

size_t table_record_size(const table_layout *layout)
{
    size_t size = sizeof(uint64_t);
    for (size_t i = 0; i < layout->count; i++)
        size += cell_size(layout->columns[i].type);
    return size;
}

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
        text_add(&names, ", ('%s', '%s')", column->name, numpy_names[column->type]);
    uint8_t header[NPY_HEADER_BYTES];
    npy_write_header(header, names.chars, rows);
    return tpcd_sink_write(sink, header, sizeof header, error);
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
    const table_layout *layout = self->layout;
    return row_writer_end_row(
        self, layout->format == TPCD_FILE_CSV
                  ? put_line(layout, self->frame, values, self->next)
                  : put_cells(layout->columns, layout->count, values, row_writer_begin_record(self)));
}

bool row_writer_flush(row_writer *self)
{
    if (!self->full)
        return true;
    size_t size = (size_t)(self->next - self->buffer);
    self->next = self->buffer;
    return tpcd_sink_write(self->sink, self->buffer, size, self->error);
}

void row_writer_init(row_writer *self, const table_layout *layout, const tpcd_sink *sink, uint64_t frame,
                     tpcd_error *error)
{
    *self = (row_writer){.layout = layout, .sink = sink, .frame = frame, .error = error};
    /* The last cell is a whole word, so nothing is stored past a record. */
    assert(sink->write ||
           (layout->format == TPCD_FILE_NPY && layout->columns[layout->count - 1].type == CELL_INT64));
    self->next = sink->write ? self->buffer : sink->context;
    self->full = sink->write ? self->buffer + sizeof self->buffer - MAX_ROW_BYTES : NULL;
}
