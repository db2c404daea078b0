#include "fuzz/parts_as_files.h"

#include "fuzz/input.h"

#include <stdio.h>
#include <stdlib.h>

enum { NAME_CHARS = 16 };

/* The files that are yet to be opened. */
static const tpcd_span *unopened;

tpcd_spans opened_files;

/* The linker puts this in place of input_file_open, as a sanitizer does not see reads past a mapped file. */
bool __wrap_input_file_open(input_file *self, const char *path, input_watches *watches,
                            const tpcd_listener *listener, tpcd_error *error);
bool __wrap_input_file_open(input_file *self, const char *path, input_watches *watches,
                            const tpcd_listener *listener, tpcd_error *error)
{
    (void)watches, (void)listener, (void)error;
    input_parts copy = {0};
    parts_add(&copy, *unopened++);
    *self = (input_file){.path = path, .content = copy.spans.at[0]};
    free(copy.spans.at);
    REQUIRE(TPCD_APPEND(&opened_files, self->content));
    return true;
}

source *open_parts_as_files(const tpcd_spans *files, tpcd_file_kind named, const tpcd_framing *framing,
                            uint32_t accepted, tpcd_error *error)
{
    static char name[NAME_CHARS];
    snprintf(name, sizeof name, "input%s", tpcd_file_extension(named));
    char *const paths[MAX_FILES] = {name, name, name};
    unopened = files->at;
    static input_watches watches;
    const source_options options = {.framing = *framing, .accepted = accepted, .watches = &watches};
    return source_open(paths, files->count, &options, error);
}
