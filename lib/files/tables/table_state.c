#include "files/tables/table_state.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

void table_note_column(table_reader *self, tpcd_span name, size_t place, tpcd_span first_cell,
                       bool holds_numbers)
{
    for (size_t column = 0; column < self->columns.count; column++)
        if (self->columns.places[column] == place)
            return;
    column_role role = column_role_of(name, first_cell);
    if (role == ROLE_INDEX || column_places_explain(&self->columns, name))
        return;
    char shown[COLUMN_NAME_CHARS] = "";
    memcpy(shown, name.bytes, TPCD_MIN(name.size, sizeof shown - 1));
    text_make_plain(shown);
    if (holds_numbers && !self->first_numeric[0])
        memcpy(self->first_numeric, shown, sizeof shown);
    if (holds_numbers && !self->counter[0] && column_may_number_frames(name))
        memcpy(self->counter, shown, sizeof shown);
    if (role == ROLE_DECISIVE && !self->decisive[0])
        memcpy(self->decisive, shown, sizeof shown);
    if (role != ROLE_REMARK) {
        size_t length = strlen(self->unknown);
        snprintf(self->unknown + length, sizeof self->unknown - length, "%s'%s'", length ? ", " : "", shown);
        self->unknown_count++;
    }
}

const char *table_row_word(const table_reader *self)
{
    return self->is_array ? "entry" : "line";
}

bool table_blame_header(const table_reader *self, tpcd_error *error)
{
    return !self->is_array && table_blame_row(self, error);
}

bool table_blame_row(const table_reader *self, tpcd_error *error)
{
    return TPCD_FAIL(error, "%s %" PRIu64 ": %s", table_row_word(self), self->row, error->message);
}
