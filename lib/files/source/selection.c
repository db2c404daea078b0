#include "files/source/selection.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { SIDE_SECTORS = TPCD_SECTORS / 2 };

#define AXIS_LIMITS(axis, name, most, help) [axis] = {name, most},
static const struct {
    const char *name;
    uint32_t most;
} axes[] = {SELECTION_AXIS_TABLE(AXIS_LIMITS)};

bool ranges_add(range_list *self, number_range range)
{
    size_t first = 0;
    while (first < self->count && self->at[first].last + 1 < range.first)
        first++;
    size_t end = first;
    for (; end < self->count && self->at[end].first <= range.last + 1; end++)
        range = (number_range){TPCD_MIN(range.first, self->at[end].first),
                               TPCD_MAX(range.last, self->at[end].last)};
    if (end == first && self->count == MAX_RANGES)
        return false;
    memmove(self->at + first + 1, self->at + end, (self->count - end) * sizeof range);
    self->count = first + 1 + self->count - end;
    self->at[first] = range;
    return true;
}

bool ranges_have(const range_list *self, uint64_t number)
{
    for (size_t i = 0; i < self->count && number >= self->at[i].first; i++)
        if (number <= self->at[i].last)
            return true;
    return false;
}

void ranges_format(const range_list *self, text *out)
{
    for (const number_range *range = self->at; range < self->at + self->count; range++) {
        text_add(out, "%s%" PRIu64, range > self->at ? "," : "", range->first);
        if (range->last > range->first)
            text_add(out, "-%" PRIu64, range->last);
    }
}

static bool take_char(const char **rest, char wanted)
{
    *rest += strspn(*rest, " ");
    bool is_there = toupper((unsigned char)**rest) == wanted;
    *rest += is_there;
    *rest += strspn(*rest, " ");
    return is_there;
}

static bool take_number(const char **rest, uint64_t most, uint64_t *number)
{
    if (!isdigit((unsigned char)**rest))
        return false;
    char *end;
    *number = strtoull(*rest, &end, 10);
    *rest = end;
    return *number <= most;
}

static bool ends_item(const char *rest)
{
    return *rest == ',' || !*rest;
}

/* Takes "4", and of sectors also "C4" or "C". */
static bool take_term(const char **rest, selection_axis axis, number_range *term)
{
    bool on_a = axis == BY_SECTOR && take_char(rest, 'A');
    bool on_c = axis == BY_SECTOR && !on_a && take_char(rest, 'C');
    uint64_t base = on_c ? SIDE_SECTORS : 0, number = 0;
    if ((on_a || on_c) && ends_item(*rest)) {
        *term = (number_range){base, base + SIDE_SECTORS - 1};
        return true;
    }
    bool valid = take_number(rest, on_a || on_c ? SIDE_SECTORS - 1 : axes[axis].most, &number);
    *term = (number_range){base + number, base + number};
    return valid;
}

static bool take_range(const char **rest, selection_axis axis, number_range *range)
{
    *rest += strspn(*rest, " ");
    if (!take_term(rest, axis, range))
        return false;
    if (!take_char(rest, '-'))
        return true;
    number_range end = {.last = axes[axis].most};
    bool valid = ends_item(*rest) || take_term(rest, axis, &end);
    range->last = end.last;
    return valid && range->first <= range->last;
}

bool selection_add(input_selection *self, selection_axis axis, const char *value, tpcd_error *error)
{
    const char *rest = value;
    for (number_range range; take_range(&rest, axis, &range);) {
        if (!ranges_add(&self->by[axis], range))
            return TPCD_FAIL(error, "it takes at most %d separate ranges", MAX_RANGES);
        if (take_char(&rest, ','))
            continue;
        if (!*rest)
            return true;
        break;
    }
    return TPCD_FAIL(error, "'%.120s' is not valid; it takes numbers and ranges (3,10-19,30-) from 0 to %u%s",
                     value, axes[axis].most, axis == BY_SECTOR ? ", or A0 to A17 and C0 to C17" : "");
}

void selection_format(const input_selection *self, text *out)
{
    const char *separator = "";
    for (selection_axis axis = 0; axis < SELECTION_AXES; axis++) {
        if (!selection_limits(self, axis))
            continue;
        text_add(out, "%s--%s ", separator, axes[axis].name);
        ranges_format(&self->by[axis], out);
        separator = " ";
    }
}

pad_scope selection_pad_scope(const input_selection *self, const bool crus[TPCD_CRUS])
{
    pad_scope scope;
    const bool names_crus = memchr(crus, true, TPCD_CRUS * sizeof *crus) != NULL;
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        scope.lacks_row[row] = !selection_takes(self, BY_ROW, row);
    for (uint32_t cru = 0; cru < TPCD_CRUS; cru++)
        scope.lacks_cru[cru] = names_crus && !crus[cru];
    return scope;
}
