/* Writes rows of numbers as a structured .npy array or as CSV, a buffer at a time. */
#pragma once

#include "base/sink.h"
#include "files/formats/file_kind.h"

enum { MAX_WRITTEN_COLUMNS = 24, TABLE_BUFFER_BYTES = 1 << 16 };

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

/* Writes a header. Its size does not depend on `rows`, so a later header can take its place. */
bool table_write_header(const table_layout *layout, uint64_t rows, const tpcd_sink *sink, tpcd_error *error);

/* Buffers the rows of one frame. */
typedef struct {
    const table_layout *layout;
    const tpcd_sink *sink;
    uint64_t frame;
    tpcd_error *error;
    size_t buffered;
    char buffer[TABLE_BUFFER_BYTES];
} row_writer;

/* `frame` is the id that begins each row. A failure of the functions below sets `error`. */
void row_writer_init(row_writer *self, const table_layout *layout, const tpcd_sink *sink, uint64_t frame,
                     tpcd_error *error);

/* Takes a value for each column. */
bool row_writer_add(row_writer *self, const double *values);
bool row_writer_flush(row_writer *self);
