#include "snapshot.h"

#include "base/allocator.h"
#include "files/input/guarded_read.h"

#include <stdlib.h>

struct snapshot {
    tpcd_frame frame;
    void *room;
    size_t capacity;
};

void snapshot_free(snapshot *self)
{
    if (self && self->capacity > 0)
        tpcd_scratch_allocator.release(NULL, self->room, self->capacity);
    free(self);
}

/* NULL if memory ran out. */
static snapshot *find_room(tpcd_reader *reader, size_t size)
{
    snapshot *self = atomic_exchange(&reader->spare, NULL);
    if (self && self->capacity >= size)
        return self;
    snapshot_free(self);
    self = calloc(1, sizeof *self);
    size_t capacity = size + size / 2; /* for a later, larger frame; untouched pages cost nothing */
    if (self && tpcd_scratch_allocator.allocate(NULL, capacity, &self->room, api_error()) == TPCD_DONE) {
        self->capacity = capacity;
        return self;
    }
    free(self);
    return NULL;
}

static tpcd_status copy_payloads(snapshot *self, const tpcd_frame *frame, const char *path)
{
    self->frame.identity = frame->identity;
    uint8_t *next = self->room;
    for (tpcd_data_kind kind = 0; kind < TPCD_INPUT_KINDS; kind++)
        for (size_t i = 0; i < tpcd_frame_count(frame, kind); i++) {
            const tpcd_span payload = tpcd_frame_payload(frame, kind, i), copy = {next, payload.size};
            if (!guarded_read(next, payload))
                return API_FAIL(TPCD_ERROR_FILE, "%s shrank, or its disk failed, while it was read", path);
            if (kind == TPCD_DATA_PAGES
                    ? !tpcd_frame_add_pages(&self->frame, copy, frame->pages.at[i].mixed_detectors)
                    : !tpcd_frame_add(&self->frame, kind, copy))
                return API_NO_MEMORY();
            next += payload.size;
        }
    return TPCD_OK;
}

tpcd_status snapshot_take(snapshot **self, const tpcd_input *input, const tpcd_frame **frame)
{
    size_t size = tpcd_frame_bytes(*frame);
    if (size == 0 || !input->reader || !source_maps(input->reader->frames, *frame))
        return TPCD_OK;
    *self = find_room(input->reader, size);
    if (!*self)
        return API_NO_MEMORY();
    tpcd_status status = copy_payloads(*self, *frame, input->path);
    const source *frames = input->reader->frames;
    source_forget(frames, *frame);
    *frame = &(*self)->frame;
    return source_check_unchanged(frames, &input->frame, input->is_partial, api_error()) ? status
                                                                                         : TPCD_ERROR_FILE;
}

void snapshot_end(snapshot **self, const tpcd_input *input)
{
    if (!*self)
        return;
    tpcd_frame_clear(&(*self)->frame);
    snapshot_free(atomic_exchange(&input->reader->spare, *self));
    *self = NULL;
}
