#include "files/tables/columns.h"

#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <strings.h>

typedef struct {
    char chars[COLUMN_NAME_CHARS];
} bare_name;

static bare_name bare_name_of(tpcd_span name)
{
    bare_name bare = {0};
    for (size_t i = 0, length = 0; i < name.size && length + 1 < sizeof bare.chars; i++) {
        uint8_t byte = name.bytes[i], lower = byte | ('a' - 'A');
        if ((lower >= 'a' && lower <= 'z') || (byte >= '0' && byte <= '9'))
            bare.chars[length++] = (char)lower;
        else if (byte >= 0xC3) /* begins a letter of another alphabet, as in "time (μs)" */
            bare.chars[length++] = '?';
    }
    return bare;
}

column_places column_places_for(const wanted_column *wanted)
{
    column_places self = {.wanted = wanted};
    for (; wanted[self.count].names[0]; self.count++) {
        assert(self.count < MAX_WANTED_COLUMNS);
        self.places[self.count] = NO_PLACE;
    }
    return self;
}

void column_places_add(column_places *self, tpcd_span name, size_t place)
{
    bare_name bare = bare_name_of(name);
    for (size_t column = 0; column < self->count; column++) {
        const char *const *names = self->wanted[column].names;
        for (size_t rank = 0; rank < TPCD_LENGTH(self->wanted->names) && names[rank]; rank++) {
            if (strcmp(bare.chars, names[rank]) != 0)
                continue;
            *(self->found_as[column] ? &self->doubled_as[column] : &self->found_as[column]) = names[rank];
            self->places[column] = place;
        }
    }
}

size_t column_places_found(const column_places *self)
{
    size_t found = 0;
    for (size_t column = 0; column < self->count; column++)
        found += self->places[column] != NO_PLACE;
    return found;
}

bool column_places_lack(const column_places *self, size_t column)
{
    const wanted_column *wanted = &self->wanted[column];
    return !wanted->is_optional && self->places[column] == NO_PLACE &&
           (!wanted->substitute || self->places[wanted->substitute] == NO_PLACE);
}

bool column_places_check(const column_places *self, tpcd_error *error)
{
    for (size_t column = 0; column < self->count; column++) {
        const char *name = self->wanted[column].names[0];
        const char *first = self->found_as[column], *second = self->doubled_as[column];
        if (second && second == first)
            return TPCD_FAIL(error, "two columns are named '%s'; remove the one that is not meant", first);
        if (second)
            return TPCD_FAIL(
                error, "the columns '%s' and '%s' could each be the %s; remove the one that is not meant",
                first, second, name);
        if (!column_places_lack(self, column))
            continue;
        text needed = {0};
        for (size_t i = 0; i < self->count; i++) {
            if (self->wanted[i].is_optional)
                continue;
            text_separate(&needed, ", ");
            text_add(&needed, "%s", self->wanted[i].names[0]);
        }
        return TPCD_FAIL(error, "no column is named '%s'; the table needs a header that names %s", name,
                         needed.chars);
    }
    return true;
}

static bool matches_any(const char *word, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, word, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

#define MATCHES(word, ...) matches_any(word, (const char *const[]){__VA_ARGS__, NULL})

bool column_places_explain(const column_places *self, tpcd_span name)
{
    for (size_t column = 0; column < self->count; column++)
        if (self->places[column] != NO_PLACE && self->wanted[column].companions &&
            matches_any(bare_name_of(name).chars, self->wanted[column].companions))
            return true;
    return false;
}

/* As in "note_dead" and "Comments", but not "noted_dead". */
static bool begins_with_remark_word(tpcd_span name)
{
    size_t length = 0;
    while (length < name.size && isalpha(name.bytes[length]) &&
           !(length > 0 && isupper(name.bytes[length]) && islower(name.bytes[length - 1])))
        length++;
    return MATCHES(bare_name_of((tpcd_span){name.bytes, length}).chars, "note", "notes", "comment",
                   "comments", "remark", "remarks");
}

/* A note, an uncertainty or a position: a column that neither names a row's pad nor its frame. */
static bool only_describes_row(tpcd_span name)
{
    const bare_name bare = bare_name_of(name);
    return begins_with_remark_word(name) || MATCHES(bare.chars, "description", "reason", "why", "author") ||
           MATCHES(bare.chars, "err*", "*err", "*error", "*uncertainty", "sigma*", "*sigma", "*rms", "*std",
                   "*stddev", "chi2*", "ndf", "*entries") ||
           MATCHES(bare.chars, "[xyz]", "local[xy]", "global[xy]");
}

bool column_may_number_frames(tpcd_span name)
{
    return !only_describes_row(name) && !MATCHES(bare_name_of(name).chars, "*gain*", "corr*", "*correction*",
                                                 "ped*", "*noise*", "*charge*", "*adc*", "weight*");
}

column_role column_role_of(tpcd_span name, tpcd_span first_cell)
{
    const bare_name bare = bare_name_of(name);
    if (name.size == 0 || MATCHES(bare.chars, "index", "level0", "unnamed*"))
        return ROLE_INDEX;
    if (only_describes_row(name) ||
        MATCHES(bare.chars, "source", "id", "date", "timestamp", "run", "count", "counts", "n"))
        return ROLE_REMARK;
    bool names_a_part = MATCHES(bare.chars, "side*", "tpcside", "*chamber*", "[io]roc", "roc*", "*stack*",
                                "partition*", "module*");
    bool judges_rows =
        MATCHES(bare.chars, "*mask*", "*dead*", "*noisy*", "bad*", "isbad", "*valid", "unit", "units");
    bool holds_parts = MATCHES(bare_name_of(first_cell).chars, "[ac]", "[ac][01][0-9]", "[io]roc*");
    return names_a_part || judges_rows || holds_parts ? ROLE_DECISIVE : ROLE_UNKNOWN;
}

static bool parse_yes_or_no(const char *word, double *value)
{
    *value = MATCHES(word, "true", "yes", "y", "on", "x");
    return *value == 1 || MATCHES(word, "false", "no", "n", "off");
}

const column_words yes_or_no = {parse_yes_or_no, "1 or 0, or yes or no"};

static bool is_blank(tpcd_span chars)
{
    static const char *const words[] = {"", "nan", "-nan", "na", "n/a", "<na>", "null", "none"};
    for (size_t i = 0; i < TPCD_LENGTH(words); i++)
        if (chars.size == strlen(words[i]) &&
            strncasecmp((const char *)chars.bytes, words[i], chars.size) == 0)
            return true;
    return false;
}

bool column_parse_word(const wanted_column *column, tpcd_span chars, double *value, tpcd_error *error)
{
    *value = NAN;
    if (is_blank(chars))
        return column_check(column, *value, error);
    return (column->words && column->words->parse(bare_name_of(chars).chars, value)) ||
           TPCD_FAIL(error, "%s is '%.*s'; write %s", column->names[0], SHOWN(chars),
                     column->words
                         ? column->words->advice
                         : "a finite number without a unit, or begin the line with # to leave it out");
}

bool column_check(const wanted_column *column, double value, tpcd_error *error)
{
    const char *name = column->names[0];
    if (isnan(value))
        return column->may_be_blank || TPCD_FAIL(error, "%s is empty or NaN; give it a value", name);
    if (value < column->least || value > column->most)
        return TPCD_FAIL(error, "%s is %.10g, and must be from %.10g to %.10g", name, value, column->least,
                         column->most);
    return column->type == COLUMN_REAL || value == (double)(int64_t)value ||
           TPCD_FAIL(error, "%s is %.10g, and must be a whole number", name, value);
}
