#include "objects.h"

#include <inttypes.h>
#include <stdlib.h>

tpcd_status api_input_of(tpcd_frame *frame, tpcd_input **made)
{
    *made = malloc(sizeof **made);
    if (!*made) {
        tpcd_frame_clear(frame);
        return API_NO_MEMORY();
    }
    **made = (tpcd_input){.frame = *frame};
    return TPCD_OK;
}

tpcd_status tpcd_input_new(uint32_t first_orbit, uint32_t orbits, tpcd_input **made)
{
    if (!made)
        return API_NULL_ARGUMENT();
    *made = NULL;
    if (orbits < 1 || orbits > TPCD_MAX_ORBITS)
        return API_FAIL(TPCD_ERROR_ARGUMENT, "a frame has 1 to %d orbits, not %u", TPCD_MAX_ORBITS, orbits);
    return api_input_of(&(tpcd_frame){.identity = {.id = 1, .first_orbit = first_orbit, .orbits = orbits}},
                        made);
}

tpcd_status tpcd_reader_load(tpcd_reader *self, size_t number, tpcd_input **made)
{
    if (made)
        *made = NULL;
    if (!self || !made)
        return API_NULL_ARGUMENT();
    source *frames = self->frames;
    if (number >= source_frames(frames))
        return API_FAIL(TPCD_ERROR_ARGUMENT, "there is no frame number %zu: the last is %zu", number,
                        source_frames(frames) - 1);
    /* Reading the lost end of a file that has shrunk would end the process. */
    if (!input_watches_check(&self->watches, api_error()))
        return TPCD_ERROR_FILE;
    if (!source_check_framing(frames, api_error()))
        return TPCD_ERROR_ARGUMENT;
    tpcd_frame frame = {0};
    load_outcome outcome = source_load_whole(frames, number, &frame, api_error());
    if (outcome == FRAME_FAILED)
        return source_check_framing(frames, api_error()) ? TPCD_ERROR_MEMORY : TPCD_ERROR_ARGUMENT;
    if (outcome == FRAME_SKIPPED)
        return API_FAIL(TPCD_ERROR_INPUT, "%s: nothing of frame %" PRIu64 " can be read",
                        source_get_overview(frames).name, source_frame_id(frames, number));
    tpcd_status status = api_input_of(&frame, made);
    if (status != TPCD_OK)
        return status;
    tpcd_input *input = *made;
    input->offered = tpcd_frame_holds(&input->frame) & TPCD_HOLDS_ANY_SOURCE ? 0 : source_holds(frames);
    input->is_partial = outcome == FRAME_PARTIAL;
    input->reader = self;
    input->number = number;
    input->path = source_path_of(frames, &input->frame);
    self->references++;
    if (input->is_partial) /* the source tells of each damage only once */
        listener_warn(&api_listener,
                      "%s: frame %" PRIu64 " is incomplete: a part of it is damaged or missing", input->path,
                      input->frame.identity.id);
    return TPCD_OK;
}

void tpcd_input_free(tpcd_input *self)
{
    if (!self)
        return;
    if (self->reader)
        source_unload(self->reader->frames, &self->frame);
    tpcd_frame_clear(&self->frame);
    tpcd_reader_free(self->reader);
    free(self);
}

tpcd_status tpcd_input_add(tpcd_input *self, tpcd_payload_kind kind, const void *bytes, size_t size)
{
    if (!self || (!bytes && size > 0))
        return API_NULL_ARGUMENT();
    tpcd_data_kind data = api_data_kind(kind);
    if (data >= TPCD_INPUT_KINDS)
        return API_FAIL(TPCD_ERROR_ARGUMENT, "payloads of kind %d are no input", (int)kind);
    uint32_t added = 1u << data;
    if ((added & TPCD_HOLDS_ANY_SOURCE) && (tpcd_frame_holds(&self->frame) & TPCD_HOLDS_ANY_SOURCE & ~added))
        return API_FAIL(TPCD_ERROR_ARGUMENT, "cannot add %s to a frame that has another kind of data",
                        tpcd_products[data].words);
    return tpcd_frame_add(&self->frame, data, (tpcd_span){bytes, size}) ? TPCD_OK : API_NO_MEMORY();
}

void tpcd_input_identity(const tpcd_input *self, uint64_t *id, uint32_t *run, uint32_t *first_orbit,
                         uint32_t *orbits)
{
    const tpcd_frame_identity identity = self ? self->frame.identity : (tpcd_frame_identity){0};
    if (id)
        *id = identity.id;
    if (run)
        *run = identity.run;
    if (first_orbit)
        *first_orbit = identity.first_orbit;
    if (orbits)
        *orbits = identity.orbits;
}

uint32_t api_input_kinds(const tpcd_input *self)
{
    uint32_t kinds = (tpcd_frame_holds(&self->frame) & TPCD_HOLDS_ANY_SOURCE) | self->offered;
    return kinds ? kinds : TPCD_HOLDS_PAGES;
}

const char *tpcd_input_holds(const tpcd_input *self)
{
    return self ? tpcd_products[tpcd_lowest_bit(api_input_kinds(self))].name : "";
}

tpcd_status api_input_check_files(const tpcd_input *self)
{
    bool is_unchanged = !self->reader || source_check_unchanged(self->reader->frames, &self->frame,
                                                                self->is_partial, api_error());
    return is_unchanged ? TPCD_OK : TPCD_ERROR_FILE;
}
