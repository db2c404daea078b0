#include "files/source_readers.h"

#include "report/log.h"

#include <stdlib.h>

enum { MAX_DAMAGE_LINES = 20 };

static const source_reader *const readers[] = {
    [TPCD_FILE_TF] = &tf_reader, [TPCD_FILE_RAW] = &raw_reader, [TPCD_FILE_DIGITS] = &digit_reader};

void source_report_damage(source *self, const input_file *file, size_t offset, const char *what,
                          const char *consequence)
{
    if (++self->damage_lines <= MAX_DAMAGE_LINES)
        log_warning("%s: offset %zu: %s; %s", file->path, offset, what, consequence);
    if (self->damage_lines == MAX_DAMAGE_LINES)
        log_warning("further damage is only counted");
}

bool source_fail_without_frames(const source *self, tpcd_error *error)
{
    const char *others = self->file_count > 1 ? " and the other files" : "";
    if (self->first_damage.message[0])
        return TPCD_FAIL(error, "%s%s: no frame can be read: %s", self->files[0].path, others,
                         self->first_damage.message);
    return TPCD_FAIL(error, "%s%s: not TPC data: there are no zero-suppressed TPC pages", self->files[0].path,
                     others);
}

static bool open_file(source *self, const char *path, tpcd_error *error)
{
    input_file *file = &self->files[self->file_count++];
    if (!input_file_open(file, path, error))
        return false;
    tpcd_file_kind kind = tpcd_file_kind_of(path, file->content, error);
    if (kind == TPCD_FILE_UNKNOWN)
        return TPCD_FAIL(error, "%s: %s", path, error->message);
    if (kind >= TPCD_LENGTH(readers) || !readers[kind])
        return TPCD_FAIL(error, "%s: expected pages or digits (.tf, .raw or .digits), not a %s file", path,
                         tpcd_file_extension(kind));
    if (self->kind && kind != self->kind)
        return TPCD_FAIL(error, "%s is a %s file and %s a %s file; give files of one kind",
                         self->files[0].path, tpcd_file_extension(self->kind), path,
                         tpcd_file_extension(kind));
    self->kind = kind;
    return true;
}

source *source_open(char *const *paths, size_t count, const tpcd_framing *framing, tpcd_error *error)
{
    assert(count > 0);
    source *self = calloc(1, sizeof *self + count * sizeof self->files[0]);
    if (!self) {
        tpcd_error_set(error, "out of memory");
        return NULL;
    }
    self->framing = *framing;
    bool opened = true;
    for (size_t i = 0; opened && i < count; i++)
        opened = open_file(self, paths[i], error);
    if (!opened || !readers[self->kind]->index(self, error))
        source_close(&self);
    return self;
}

void source_close(source **self)
{
    if (!*self)
        return;
    for (size_t i = 0; i < (*self)->file_count; i++)
        input_file_close(&(*self)->files[i]);
    tpcd_raw_index_clear(&(*self)->raw);
    free((*self)->records.at);
    free((*self)->first_parts.at);
    free(*self);
    *self = NULL;
}

tpcd_file_kind source_kind(const source *self)
{
    return self->kind;
}

size_t source_frames(const source *self)
{
    return self->frame_count;
}

source_losses source_get_losses(const source *self)
{
    return self->losses;
}

bool source_reads_from(const source *self, const char *path)
{
    for (size_t i = 0; i < self->file_count; i++)
        if (input_file_is_at(&self->files[i], path))
            return true;
    return false;
}

load_outcome source_load(source *self, size_t number, tpcd_frame *frame, tpcd_error *error)
{
    load_outcome outcome = readers[self->kind]->load(self, number, frame);
    if (outcome == FRAME_FAILED)
        tpcd_error_set(error, "out of memory");
    if (outcome == FRAME_FAILED || outcome == FRAME_SKIPPED)
        tpcd_frame_clear(frame);
    return outcome;
}

static const input_file *file_of(const source *self, const uint8_t *byte)
{
    const input_file *file = self->files;
    while (file + 1 < self->files + self->file_count && !input_file_holds(file, byte))
        file++;
    return file;
}

void source_unload(source *self, tpcd_frame *frame)
{
    const uint8_t *digits = (const uint8_t *)frame->digits;
    input_file_forget(file_of(self, digits), (tpcd_span){digits, frame->digit_count * sizeof(tpcd_digit)});

    /* One call serves all payloads that follow each other in a file, with what lies between them. */
    const tpcd_payload *payload = frame->payloads.at;
    for (size_t first = 0, next; first < frame->payloads.count; first = next) {
        const uint8_t *start = payload[first].span.bytes, *end = start;
        const input_file *file = file_of(self, start);
        for (next = first; next < frame->payloads.count && input_file_holds(file, payload[next].span.bytes) &&
                           payload[next].span.bytes >= end;
             next++)
            end = payload[next].span.bytes + payload[next].span.size;
        input_file_forget(file, (tpcd_span){start, (size_t)(end - start)});
    }
    tpcd_frame_clear(frame);
}
