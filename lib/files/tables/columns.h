/* The columns that a table is read for, and where its header has them. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

enum { MAX_WANTED_COLUMNS = 16, COLUMN_NAME_CHARS = 40 };

#define NO_PLACE SIZE_MAX

/* A cell's characters, as the arguments of "%.*s" in a message. */
#define SHOWN(span) (int)TPCD_MIN((span).size, COLUMN_NAME_CHARS), (const char *)(span).bytes

typedef enum { COLUMN_WHOLE, COLUMN_REAL } column_type;

/* The words that a column takes beside numbers. */
typedef struct {
    bool (*parse)(const char *word, double *value); /* of the cell's letters, in lower case, and digits */
    const char *advice;                             /* what to write instead of any other word */
} column_words;

extern const column_words yes_or_no; /* 1 for yes, and 0 for no */

typedef struct {
    /* The column's own name, then others that serve instead. Letter case and all but letters and digits are
     * ignored. A list of columns ends with an entry without a name. */
    const char *names[5];
    column_type type;
    bool is_optional;
    bool may_be_blank; /* or hold NaN; both are handed on as NaN */
    double least, most;
    const column_words *words;
    size_t substitute; /* a later column that makes this one optional, or 0 */
    /* NULL, or a list of names that ends with NULL. A table with this column may have those too, unread. */
    const char *const *companions;
} wanted_column;

/* The members of an optional column that marks some rows. */
#define WANTED_MARKS \
    .type = COLUMN_WHOLE, .most = 1, .is_optional = true, .may_be_blank = true, .words = &yes_or_no

typedef struct {
    const wanted_column *wanted;
    size_t count;
    size_t places[MAX_WANTED_COLUMNS]; /* among the table's columns, or NO_PLACE */
    const char *found_as[MAX_WANTED_COLUMNS];
    const char *doubled_as[MAX_WANTED_COLUMNS]; /* the name of a second column for it, or NULL */
} column_places;

column_places column_places_for(const wanted_column *wanted);

/* Takes note of one name of the header. */
void column_places_add(column_places *self, tpcd_span name, size_t place);

size_t column_places_found(const column_places *self);

bool column_places_lack(const column_places *self, size_t column);

/* Whether the name is among the companions of a column that was found. */
bool column_places_explain(const column_places *self, tpcd_span name);

/* Fails if a column is lacking or named twice. */
bool column_places_check(const column_places *self, tpcd_error *error);

/* What its name tells of a column that is not wanted. */
typedef enum {
    ROLE_INDEX,  /* as pandas or R write it */
    ROLE_REMARK, /* a note, an uncertainty or a position, which changes nothing */
    ROLE_UNKNOWN,
    ROLE_DECISIVE, /* it may say which pad a row means, or whether the row counts */
} column_role;

/* `first_cell` is empty if it is not known. */
column_role column_role_of(tpcd_span name, tpcd_span first_cell);

/* False if the name is that of a measured quantity. */
bool column_may_number_frames(tpcd_span name);

/* Reads a cell that is no number. */
bool column_parse_word(const wanted_column *column, tpcd_span chars, double *value, tpcd_error *error);

/* Holds a value against the column's type and range. */
bool column_check(const wanted_column *column, double value, tpcd_error *error);
