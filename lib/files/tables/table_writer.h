/* Writes rows of numbers as a structured .npy array or as CSV, a buffer at a time. */
#pragma once

#include "base/sink.h"
#include "files/formats/file_kind.h"
#include "files/tables/decimal.h"

enum { MAX_WRITTEN_COLUMNS = 24, TABLE_BUFFER_BYTES = 1 << 16 };
enum { MAX_ROW_BYTES = (MAX_WRITTEN_COLUMNS + 1) * (DECIMAL_CHARS + 1) };

/* Integers are signed, so that arithmetic in numpy does not wrap around. */
typedef enum { CELL_BOOL, CELL_INT16, CELL_INT32, CELL_INT64, CELL_FLOAT } cell_type;

typedef struct {
    const char *name;
    cell_type type;
} written_column;

/* Every row begins with the frame's id, which is not among the columns. */
typedef struct {
    tpcd_file_kind format; /* TPCD_FILE_NPY or TPCD_FILE_CSV */
    written_column columns[MAX_WRITTEN_COLUMNS];
    size_t count;
} table_layout;

/* The name of a record's column, of which 0 is the frame's id, and numpy's name for its type. NULL past the
 * last. */
const char *table_describe_column(const table_layout *layout, size_t number, const char **type);

/* The bytes of one row of a .npy array. */
size_t table_record_size(const table_layout *layout);

/* Writes a header. Its size does not depend on `rows`, so a later header can take its place. */
bool table_write_header(const table_layout *layout, uint64_t rows, const tpcd_sink *sink, tpcd_error *error);

/* A sink that only a row writer takes. The records of an array go straight to the memory, which has room for
 * all. */
static inline tpcd_sink sink_for_records(void *memory)
{
    return (tpcd_sink){.context = memory};
}

/* Buffers the rows of one frame. */
typedef struct {
    const table_layout *layout;
    const tpcd_sink *sink;
    uint64_t frame;
    tpcd_error *error;
    char *next;       /* in the buffer, or in the memory of a sink for records */
    const char *full; /* a row that ends past this fills the buffer; NULL if it is not used */
    char buffer[TABLE_BUFFER_BYTES];
} row_writer;

/* `frame` is the id that begins each row. A failure of the functions below sets `error`. */
void row_writer_init(row_writer *self, const table_layout *layout, const tpcd_sink *sink, uint64_t frame,
                     tpcd_error *error);

/* Takes a value for each column. */
bool row_writer_add(row_writer *self, const double *values);
bool row_writer_flush(row_writer *self);

/* The steps of row_writer_add for a .npy array. A caller whose columns are constants gets code without a loop
 * or a choice of type, which is several times as fast. */

TPCD_INLINE size_t cell_size(cell_type type)
{
    return type == CELL_BOOL ? 1 : type == CELL_INT16 ? 2 : type == CELL_INT64 ? 8 : 4;
}

TPCD_INLINE char *row_writer_begin_record(row_writer *self)
{
    char *at = self->next;
    memcpy(at, &self->frame, sizeof self->frame);
    return at + sizeof self->frame;
}

/* A whole word is stored for each integer, and the next cell overwrites what was too much. */
TPCD_INLINE char *put_cells(const written_column *columns, size_t count, const double *values, char *at)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++) {
        if (columns[i].type == CELL_FLOAT)
            memcpy(at, &(float){(float)values[i]}, sizeof(float));
        else
            memcpy(at, &(int64_t){(int64_t)values[i]}, sizeof(int64_t));
        at += cell_size(columns[i].type);
    }
    return at;
}

TPCD_INLINE bool row_writer_end_row(row_writer *self, char *end)
{
    self->next = end;
    return !self->full || end <= self->full || row_writer_flush(self);
}
