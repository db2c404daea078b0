#include "files/source.h"

#include "files/input_file.h"
#include "report/log.h"
#include "report/text.h"
#include "wire/raw_file.h"
#include "wire/tf_file.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_DAMAGE_LINES = 20 };

typedef struct {
    tpcd_tf_record record;
    const input_file *file;
    size_t order;     /* among all records */
    size_t next_part; /* the record in a later file that holds more of the same frame; 0 if none */
    bool is_later_part;
    bool is_damaged;
} record_entry;

struct source {
    tpcd_file_kind kind;
    tpcd_framing framing;
    source_losses losses;
    uint64_t damage_lines;
    tpcd_raw_index raw;
    TPCD_ARRAY(record_entry) records;
    TPCD_ARRAY(size_t) first_parts; /* in `records`, for each frame */
    bool has_tpc_record;
    tpcd_error first_damage; /* the reason to give if no frame is left */
    const input_file *scanning;
    size_t file_count;
    input_file files[];
};

static void report_damage(source *self, const input_file *file, size_t offset, const char *what,
                          const char *consequence)
{
    if (++self->damage_lines <= MAX_DAMAGE_LINES)
        log_warning("%s: offset %zu: %s; %s", file->path, offset, what, consequence);
    if (self->damage_lines == MAX_DAMAGE_LINES)
        log_warning("further damage is only counted");
}

/* Plain raw files */

static void hear_of_damage(void *context, size_t offset, size_t size, tpcd_fault fault)
{
    source *self = context;
    if (self->raw.zs_pages == 0 && self->file_count == 1 && offset + size == self->scanning->content.size) {
        tpcd_error_set(&self->first_damage, "offset %zu: %s", offset, tpcd_fault_descriptions[fault].meaning);
        return;
    }
    text consequence = {0};
    text_add(&consequence, "%zu byte%s cannot be read", size, plural(size));
    report_damage(self, self->scanning, offset, tpcd_fault_descriptions[fault].meaning, consequence.chars);
}

static void hear_of_progress(void *context, tpcd_span bytes)
{
    input_file_forget(((source *)context)->scanning, bytes);
}

static bool fail_without_frames(const source *self, tpcd_error *error)
{
    const char *others = self->file_count > 1 ? " and the other files" : "";
    if (self->first_damage.message[0])
        return TPCD_FAIL(error, "%s%s: no frame can be read: %s", self->files[0].path, others,
                         self->first_damage.message);
    return TPCD_FAIL(error, "%s%s: not TPC data: there are no zero-suppressed TPC pages", self->files[0].path,
                     others);
}

static bool index_raw(source *self, tpcd_error *error)
{
    const tpcd_raw_listener listener = {hear_of_damage, hear_of_progress, self};
    self->raw.framing = self->framing;
    for (self->scanning = self->files; self->scanning < self->files + self->file_count; self->scanning++)
        if (!tpcd_raw_index_add(&self->raw, self->scanning->content, &listener))
            return TPCD_FAIL(error, "out of memory");
    if (self->raw.zs_pages == 0)
        return fail_without_frames(self, error);
    if (!tpcd_raw_index_close(&self->raw))
        return TPCD_FAIL(error, "out of memory");

    const tpcd_raw_frame *first = &self->raw.frames.at[0];
    if (first->missing_orbits > 0)
        log_warning("%s: offset 0: frame %" PRIu64
                    " is partial: it starts at orbit %u, and the data %u later",
                    self->files[0].path, first->id, first->first_orbit, first->missing_orbits);
    return true;
}

static load_outcome load_raw(const source *self, size_t number, tpcd_frame *frame)
{
    const tpcd_raw_frame *entry = &self->raw.frames.at[number];
    if (!tpcd_raw_index_load(&self->raw, number, frame))
        return FRAME_FAILED;
    return entry->missing_orbits > 0 || entry->damaged ? FRAME_PARTIAL : FRAME_LOADED;
}

/* Time-frame files */

static void lose_record(source *self, const input_file *file, tpcd_span bytes, const tpcd_error *reason)
{
    size_t offset = (size_t)(bytes.bytes - file->content.bytes);
    self->losses.records++;
    self->losses.bytes += bytes.size;
    tpcd_error what;
    tpcd_error_set(&what, "the record is cut short or damaged (%s)", reason->message);
    if (self->file_count == 1 && bytes.size == file->content.size && self->records.count == 0)
        self->first_damage = what;
    else
        report_damage(self, file, offset, what.message,
                      offset + bytes.size < file->content.size ? "it is skipped" : "reading stops here");
}

static bool index_records(source *self, const input_file *file)
{
    for (tpcd_span rest = file->content; rest.size > 0;) {
        record_entry entry = {.file = file, .order = self->records.count};
        tpcd_error reason;
        tpcd_record_status status = tpcd_tf_record_find(rest, &entry.record, &reason);
        if (status == TPCD_RECORD_CUT || status == TPCD_RECORD_ABSENT) {
            self->losses.cut_files += status == TPCD_RECORD_CUT;
            lose_record(self, file, rest, &reason);
            break;
        }
        tpcd_span bytes = entry.record.bytes;
        if (status == TPCD_RECORD_DAMAGED)
            lose_record(self, file, bytes, &reason);
        if (status == TPCD_RECORD_FOUND) {
            if (!entry.record.has_id)
                entry.record.identity.id = self->records.count + 1;
            self->has_tpc_record = self->has_tpc_record || tpcd_tf_record_may_have_tpc(&entry.record);
            if (!TPCD_APPEND(&self->records, entry))
                return false;
        }
        input_file_forget(file, bytes);
        rest = (tpcd_span){rest.bytes + bytes.size, rest.size - bytes.size};
    }
    return true;
}

static int compare_frames(const record_entry *a, const record_entry *b)
{
    const tpcd_frame_identity *first = &a->record.identity, *second = &b->record.identity;
    uint64_t left[] = {first->run, first->id, first->first_orbit};
    uint64_t right[] = {second->run, second->id, second->first_orbit};
    for (size_t i = 0; i < TPCD_LENGTH(left); i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

static int by_order(const void *a, const void *b)
{
    size_t first = ((const record_entry *)a)->order, second = ((const record_entry *)b)->order;
    return (first > second) - (first < second);
}

static int by_frame_then_order(const void *a, const void *b)
{
    int order = compare_frames(a, b);
    return order ? order : by_order(a, b);
}

/* Each readout node records its own share of a frame, so records of one frame in different files are joined.
 */
static bool join_records(source *self)
{
    record_entry *records = self->records.at;
    qsort(records, self->records.count, sizeof *records, by_frame_then_order);
    for (size_t i = 1; i < self->records.count; i++) {
        if (compare_frames(&records[i - 1], &records[i]) == 0 && records[i - 1].file != records[i].file) {
            records[i - 1].next_part = records[i].order;
            records[i].is_later_part = true;
        }
    }
    qsort(records, self->records.count, sizeof *records, by_order);
    for (size_t i = 0; i < self->records.count; i++)
        if (!records[i].is_later_part && !TPCD_APPEND(&self->first_parts, i))
            return false;
    return true;
}

static bool index_tf(source *self, tpcd_error *error)
{
    for (size_t i = 0; i < self->file_count; i++)
        if (!index_records(self, &self->files[i]))
            return TPCD_FAIL(error, "out of memory");
    if (!self->has_tpc_record)
        return fail_without_frames(self, error);
    return join_records(self) || TPCD_FAIL(error, "out of memory");
}

static load_outcome load_tf(source *self, size_t number, tpcd_frame *frame)
{
    size_t part = self->first_parts.at[number], parts = 0, parts_read = 0;
    frame->identity = self->records.at[part].record.identity;
    frame->identity.orbits = self->framing.orbits;
    tpcd_census census = {0};
    tpcd_record_outcome outcome;
    do {
        record_entry *entry = &self->records.at[part];
        tpcd_error reason;
        outcome = tpcd_tf_record_read(&entry->record, frame, &census, &reason);
        if (outcome == TPCD_RECORD_SKIPPED && !entry->is_damaged) {
            entry->is_damaged = true;
            lose_record(self, entry->file, entry->record.bytes, &reason);
        }
        parts++;
        parts_read += outcome == TPCD_RECORD_READ;
        part = entry->next_part;
    } while (part && outcome != TPCD_RECORD_NO_MEMORY);
    frame->identity.first_orbit = tpcd_census_settle(&census, frame->identity.first_orbit, &self->framing);
    free(census.at);
    if (outcome == TPCD_RECORD_NO_MEMORY)
        return FRAME_FAILED;
    return parts_read == parts ? FRAME_LOADED : parts_read > 0 ? FRAME_PARTIAL : FRAME_SKIPPED;
}

/* Digits */

static void check_digit_files(source *self)
{
    for (const input_file *file = self->files; file < self->files + self->file_count; file++) {
        size_t spare = file->content.size % sizeof(tpcd_digit);
        if (spare == 0)
            continue;
        self->losses.cut_files++;
        self->losses.bytes += spare;
        report_damage(self, file, file->content.size - spare, "the file ends inside a digit",
                      "it is left out");
    }
}

static load_outcome load_digits(const source *self, size_t number, tpcd_frame *frame)
{
    tpcd_span content = self->files[number].content;
    frame->identity = (tpcd_frame_identity){.id = number + 1,
                                            .first_orbit = self->framing.first_orbit +
                                                           (uint32_t)number * self->framing.orbits,
                                            .orbits = self->framing.orbits};
    frame->digits = (const tpcd_digit *)content.bytes;
    frame->digit_count = content.size / sizeof(tpcd_digit);
    return content.size % sizeof(tpcd_digit) ? FRAME_PARTIAL : FRAME_LOADED;
}

/* All kinds */

static bool open_file(source *self, const char *path, tpcd_error *error)
{
    input_file *file = &self->files[self->file_count++];
    if (!input_file_open(file, path, error))
        return false;
    tpcd_file_kind kind = tpcd_file_kind_of(path, file->content, error);
    if (kind == TPCD_FILE_UNKNOWN)
        return TPCD_FAIL(error, "%s: %s", path, error->message);
    if (kind != TPCD_FILE_TF && kind != TPCD_FILE_RAW && kind != TPCD_FILE_DIGITS)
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
    source *self = calloc(1, sizeof *self + count * sizeof self->files[0]);
    if (!self) {
        tpcd_error_set(error, "out of memory");
        return NULL;
    }
    self->framing = *framing;
    bool opened = true;
    for (size_t i = 0; opened && i < count; i++)
        opened = open_file(self, paths[i], error);
    if (opened && self->kind == TPCD_FILE_DIGITS)
        check_digit_files(self);
    else if (!opened || !(self->kind == TPCD_FILE_TF ? index_tf(self, error) : index_raw(self, error)))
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
    if (self->kind == TPCD_FILE_DIGITS)
        return self->file_count;
    return self->kind == TPCD_FILE_TF ? self->first_parts.count : self->raw.frames.count;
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
    load_outcome outcome = self->kind == TPCD_FILE_TF    ? load_tf(self, number, frame)
                           : self->kind == TPCD_FILE_RAW ? load_raw(self, number, frame)
                                                         : load_digits(self, number, frame);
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
