#include "tables/columns.h"

#include "report/text.h"

#include <math.h>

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
        self.places[self.count] = self.ranks[self.count] = NO_PLACE;
    }
    return self;
}

size_t column_places_add(column_places *self, tpcd_span name, size_t place)
{
    bare_name bare = bare_name_of(name);
    for (size_t column = 0; column < self->count; column++) {
        const char *const *names = self->wanted[column].names;
        for (size_t rank = 0; rank < TPCD_LENGTH(self->wanted->names) && names[rank]; rank++) {
            if (rank > self->ranks[column] || strcmp(bare.chars, names[rank]) != 0)
                continue;
            self->is_doubled[column] = rank == self->ranks[column];
            self->ranks[column] = rank;
            self->places[column] = place;
            return column;
        }
    }
    return NO_PLACE;
}

size_t column_places_found(const column_places *self)
{
    size_t found = 0;
    for (size_t column = 0; column < self->count; column++)
        found += self->places[column] != NO_PLACE;
    return found;
}

bool column_places_check(const column_places *self, tpcd_error *error)
{
    for (size_t column = 0; column < self->count; column++) {
        const char *name = self->wanted[column].names[0];
        if (self->is_doubled[column])
            return TPCD_FAIL(error, "two columns are named '%s'; rename the one that is not meant",
                             self->wanted[column].names[self->ranks[column]]);
        if (self->places[column] != NO_PLACE || self->wanted[column].is_optional)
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

bool column_is_index(tpcd_span name)
{
    bare_name bare = bare_name_of(name);
    return name.size == 0 || strcmp(bare.chars, "index") == 0 || strcmp(bare.chars, "level0") == 0 ||
           strncmp(bare.chars, "unnamed", strlen("unnamed")) == 0;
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
