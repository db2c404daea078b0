/* The columns that a table is read for, and where its header has them. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

enum { MAX_WANTED_COLUMNS = 8, COLUMN_NAME_CHARS = 40 };

#define NO_PLACE SIZE_MAX

typedef enum { COLUMN_WHOLE, COLUMN_REAL, COLUMN_SWITCH } column_type;

typedef struct {
    /* Its own name, then others that serve without it. Letter case and all but letters and digits are
     * ignored. A list of columns ends with one without a name. */
    const char *names[5];
    column_type type;
    double least, most;
    bool is_optional;
    bool may_be_blank; /* or NaN, which is how either is handed on */
} wanted_column;

typedef struct {
    const wanted_column *wanted;
    size_t count;
    size_t places[MAX_WANTED_COLUMNS]; /* among the table's columns, or NO_PLACE */
    size_t ranks[MAX_WANTED_COLUMNS];  /* of the name that was found, among the column's names */
    bool is_doubled[MAX_WANTED_COLUMNS];
} column_places;

column_places column_places_for(const wanted_column *wanted);

/* Takes note of one name of the header. Returns the wanted column that now lies there, or NO_PLACE. */
size_t column_places_add(column_places *self, tpcd_span name, size_t place);

size_t column_places_found(const column_places *self);

/* Fails if a column is lacking or named twice. */
bool column_places_check(const column_places *self, tpcd_error *error);

/* Whether this is what pandas or R call a table's index. */
bool column_is_index(tpcd_span name);

/* Holds a value against the column's type and range. */
bool column_check(const wanted_column *column, double value, tpcd_error *error);
