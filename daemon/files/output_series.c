#include "files/output_series.h"

#include "report/log.h"
#include "report/text.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

static const char placeholder[] = "{tf}";

typedef struct {
    uint64_t id, uses;
} used_id;

bool output_pattern_is_per_frame(const char *pattern)
{
    return strstr(pattern, placeholder) != NULL;
}

bool output_series_start(output_series *self, tpcd_error *error)
{
    if (output_pattern_is_per_frame(self->pattern))
        return true;
    self->file = output_file_open(self->pattern, error);
    return self->file != NULL;
}

static int by_id(const void *a, const void *b)
{
    uint64_t first = ((const used_id *)a)->id, second = ((const used_id *)b)->id;
    return (first > second) - (first < second);
}

/* Returns how often the id has now been used, or 0 if memory ran out. */
static uint64_t count_use(output_series *self, uint64_t id)
{
    used_id *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return 0;
    *fresh = (used_id){.id = id};
    used_id **found = tsearch(fresh, &self->ids, by_id);
    uint64_t uses = found ? ++(*found)->uses : 0;
    if (uses != 1)
        free(fresh);
    return uses; /* NOLINT(clang-analyzer-unix.Malloc): the tree keeps a first use */
}

const tpcd_sink *output_series_begin_frame(output_series *self, uint64_t id, tpcd_error *error)
{
    if (self->file)
        return output_file_sink(self->file);
    uint64_t uses = count_use(self, id);
    if (uses == 0) {
        tpcd_error_set(error, "out of memory");
        return NULL;
    }
    text name = {0};
    const char *rest = self->pattern;
    for (const char *at; (at = strstr(rest, placeholder)); rest = at + strlen(placeholder)) {
        text_add(&name, "%.*s%" PRIu64, (int)(at - rest), rest, id);
        if (uses > 1)
            text_add(&name, "-%" PRIu64, uses);
    }
    text_add(&name, "%s", rest);
    if (self->inputs && source_reads_from(self->inputs, name.chars)) {
        tpcd_error_set(error, "%s is an input; give the output another name", name.chars);
        return NULL;
    }
    if (uses == 2)
        log_warning("a second frame has the id %" PRIu64 "; it goes to %s", id, name.chars);
    self->file = output_file_open(name.chars, error);
    return self->file ? output_file_sink(self->file) : NULL;
}

bool output_series_end_frame(output_series *self, tpcd_error *error)
{
    return !output_pattern_is_per_frame(self->pattern) || output_file_commit(&self->file, error);
}

bool output_series_finish(output_series *self, bool succeeded, tpcd_error *error)
{
    succeeded = succeeded && output_file_commit(&self->file, error);
    output_file_discard(&self->file);
    tdestroy(self->ids, free);
    self->ids = NULL;
    return succeeded;
}
