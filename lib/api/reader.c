#include "objects.h"
#include "snapshot.h"

#include <stdlib.h>

enum { CONTENT_ALIGNMENT = 8 };

static bool keep_paths(tpcd_reader *self, const char *const *paths, size_t count)
{
    if (!TPCD_RESERVE(&self->paths, count))
        return false;
    for (; self->paths.count < count; self->paths.count++) {
        self->paths.at[self->paths.count] = strdup(paths[self->paths.count]);
        if (!self->paths.at[self->paths.count])
            return false;
    }
    return true;
}

static tpcd_status find_frames(tpcd_reader *self, const tpcd_span *content, const tpcd_settings *given)
{
    settings values;
    tpcd_status status = api_settings_values(given, &values);
    if (status != TPCD_OK)
        return status;
    const source_options options = {.framing = settings_framing(&values),
                                    .accepted = TPCD_HOLDS_ANY_SOURCE | TPCD_HOLDS_STARTS,
                                    .watches = &self->watches,
                                    .listener = &api_listener,
                                    .content = content};
    self->frames = source_open(self->paths.at, self->paths.count, &options, api_error());
    if (!self->frames)
        return content ? TPCD_ERROR_INPUT : TPCD_ERROR_FILE;
    source_expect_crus(self->frames, values.crus.has);
    source_describe(self->frames, &self->description);
    return source_check_framing(self->frames, api_error()) ? TPCD_OK : TPCD_ERROR_ARGUMENT;
}

static tpcd_status open_reader(const char *const *paths, size_t count, const tpcd_span *content,
                               const tpcd_settings *given, tpcd_reader **made)
{
    tpcd_reader *self = calloc(1, sizeof *self);
    if (!self)
        return API_NO_MEMORY();
    atomic_init(&self->references, 1);
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    tpcd_status status = keep_paths(self, paths, count) ? find_frames(self, content, given) : API_NO_MEMORY();
    if (status == TPCD_OK)
        *made = self;
    else
        tpcd_reader_free(self);
    return status;
}

tpcd_status tpcd_reader_open(const char *const *paths, size_t count, const tpcd_settings *given,
                             tpcd_reader **made)
{
    if (!made)
        return API_NULL_ARGUMENT();
    *made = NULL;
    if (count == 0)
        return API_FAIL(TPCD_ERROR_ARGUMENT, "no file is named");
    for (size_t i = 0; i < count; i++)
        if (!paths || !paths[i])
            return API_NULL_ARGUMENT();
    return open_reader(paths, count, NULL, given, made);
}

tpcd_status tpcd_reader_open_memory(const char *name, const void *bytes, size_t size,
                                    const tpcd_settings *given, tpcd_reader **made)
{
    if (made)
        *made = NULL;
    if (!name || !bytes || !made)
        return API_NULL_ARGUMENT();
    if ((uintptr_t)bytes % CONTENT_ALIGNMENT != 0)
        return API_FAIL(TPCD_ERROR_ARGUMENT, "%s: its address is no multiple of %d", name, CONTENT_ALIGNMENT);
    return open_reader(&name, 1, &(tpcd_span){bytes, size}, given, made);
}

void tpcd_reader_free(tpcd_reader *self)
{
    if (!self || atomic_fetch_sub(&self->references, 1) > 1)
        return;
    source_close(&self->frames);
    snapshot_free(self->spare);
    for (size_t i = 0; i < self->paths.count; i++)
        free(self->paths.at[i]);
    free(self->paths.at);
    free(self);
}

const char *tpcd_reader_description(const tpcd_reader *self)
{
    return self ? self->description.chars : "";
}

const char *tpcd_reader_path(const tpcd_reader *self, size_t number)
{
    return self && number < source_files(self->frames) ? source_file_path(self->frames, number) : NULL;
}

size_t tpcd_reader_frames(const tpcd_reader *self)
{
    return self ? source_frames(self->frames) : 0;
}

uint64_t tpcd_reader_frame_id(const tpcd_reader *self, size_t number)
{
    return number < tpcd_reader_frames(self) ? source_frame_id(self->frames, number) : 0;
}
