/* Plain raw files, which together are one data set. */
#include "files/source_readers.h"

#include "report/log.h"
#include "report/progress.h"
#include "report/text.h"

#include <inttypes.h>

static void hear_of_damage(void *context, size_t offset, size_t size, tpcd_fault fault)
{
    source *self = context;
    if (self->raw.zs_pages == 0 && self->file_count == 1 && offset + size == self->scanning->content.size) {
        tpcd_error_set(&self->first_damage, "offset %zu: %s", offset, tpcd_fault_descriptions[fault].meaning);
        return;
    }
    text consequence = {0};
    text_add(&consequence, "%zu byte%s cannot be read", size, plural(size));
    bool lacks_beginning = offset == 0 && size < self->scanning->content.size;
    source_report_damage(self, CUT_FILE, self->scanning, offset,
                         lacks_beginning ? "the file starts inside a page, or its first header is damaged"
                                         : tpcd_fault_descriptions[fault].meaning,
                         consequence.chars);
}

static void hear_of_progress(void *context, tpcd_span bytes)
{
    const source *self = context;
    if (self->raw.spans_frames) /* else they are needed again at once */
        input_file_forget(self->scanning, bytes);
    progress_advance((double)bytes.size);
}

static bool scan_files(source *self)
{
    const tpcd_raw_listener listener = {hear_of_damage, hear_of_progress, self};
    const input_file *end = self->files + self->file_count;
    double bytes = 0;
    for (const input_file *file = self->files; file < end; file++)
        bytes += (double)file->content.size;
    progress_begin("reading", bytes);
    bool fits = true;
    for (self->scanning = self->files; fits && self->scanning < end; self->scanning++)
        fits = tpcd_raw_index_add(&self->raw, self->scanning->content, &listener);
    progress_end();
    return fits;
}

static bool index_raw(source *self, tpcd_error *error)
{
    self->raw.framing = self->framing;
    if (!scan_files(self))
        return TPCD_FAIL(error, "out of memory");
    if (self->raw.zs_pages == 0)
        return source_fail_without_frames(self, error);
    if (!tpcd_raw_index_close(&self->raw))
        return TPCD_FAIL(error, "out of memory");

    self->frame_count = self->raw.frames.count;
    const tpcd_raw_frame *first = &self->raw.frames.at[0];
    if (self->raw.marks_disagree)
        log_warning("%s: the pages mark other frames than those of %u orbit%s from orbit %u "
                    "(are frame.orbits and frame.first_orbit right?)",
                    self->files[0].path, self->raw.framing.orbits, plural(self->raw.framing.orbits),
                    first->first_orbit);
    if (first->missing_orbits > 0)
        log_warning("%s: offset 0: frame %" PRIu64
                    " is partial: it starts at orbit %u, and the data %u later",
                    self->files[0].path, first->id, first->first_orbit, first->missing_orbits);
    return true;
}

static uint64_t id_of_raw(const source *self, size_t number)
{
    return self->raw.frames.at[number].id;
}

static load_outcome load_raw(source *self, size_t number, tpcd_frame *frame)
{
    const tpcd_raw_frame *entry = &self->raw.frames.at[number];
    if (!tpcd_raw_index_load(&self->raw, number, frame))
        return FRAME_FAILED;
    return entry->missing_orbits > 0 || entry->damaged ? FRAME_PARTIAL : FRAME_LOADED;
}

const source_reader raw_reader = {.index = index_raw, .id_of = id_of_raw, .load = load_raw};
