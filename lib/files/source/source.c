#include "files/source/source.h"

#include "files/source/found_framing.h"
#include "files/source/starts_reader.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_LISTED_RANGES = 12 };

/* The file of any product that is a source of clusters goes to the payload_reader. */
static const source_reader *const readers[] = {
    [TPCD_FILE_TF] = &tf_reader,           [TPCD_FILE_CAPTURE] = &capture_reader,
    [TPCD_FILE_RAW] = &raw_reader,         [TPCD_FILE_NPY] = &input_table_reader,
    [TPCD_FILE_CSV] = &input_table_reader, [TPCD_FILE_STARTS] = &starts_reader,
    [TPCD_FILE_ROOT] = &root_reader,
};

struct source {
    data_set data;
    const source_reader *reader;
    void *reader_state;
    found_framing found;
    bool is_taken_as_it_is;
    bool expects_cru[TPCD_CRUS];
    input_selection wanted;
    frame_filter filter;
    TPCD_ARRAY(size_t) selected; /* the numbers of the selected frames; empty for all */
};

static bool start_reader(source *self, tpcd_error *error)
{
    tpcd_file_kind kind = self->data.files.kind;
    self->reader = tpcd_file_product(kind) < TPCD_SOURCE_KINDS ? &payload_reader : readers[kind];
    self->reader_state = calloc(1, self->reader->state_size);
    if (!self->reader_state)
        return TPCD_FAIL(error, "out of memory");
    return self->reader->index(self->reader_state, &self->data, error) &&
           framing_find(&self->found, &self->data, self->reader, self->reader_state, error);
}

source *source_open(char *const *paths, size_t count, const source_options *options, tpcd_error *error)
{
    assert(count > 0);
    source *self = calloc(1, sizeof *self);
    if (!self) {
        tpcd_error_set(error, "out of memory");
        return NULL;
    }
    self->data.framing = options->framing;
    damage_log_init(&self->data.damage, options->listener);
    file_set_init(&self->data.files, options->accepted, options->watches, &self->data.damage);
    filter_init(&self->filter, &self->wanted);
    bool is_open = options->content ? file_set_borrow(&self->data.files, paths[0], *options->content, error)
                                    : file_set_open(&self->data.files, paths, count, error);
    if (!is_open || !start_reader(self, error))
        source_close(&self);
    return self;
}

void source_close(source **self)
{
    source *closed = *self;
    if (!closed)
        return;
    if (closed->reader_state)
        closed->reader->clear(closed->reader_state);
    free(closed->reader_state);
    file_set_close(&closed->data.files);
    damage_log_clear(&closed->data.damage);
    free(closed->selected.at);
    free(closed);
    *self = NULL;
}

/* From a frame's number among the selected ones to the reader's number for it. */
static size_t number_among_all(const source *self, size_t number)
{
    return self->selected.count ? self->selected.at[number] : number;
}

static bool fail_for_frames(const source *self, tpcd_error *error)
{
    range_list ids = {0};
    bool are_all = true;
    for (size_t number = 0; are_all && number < self->data.frame_count; number++) {
        uint64_t id = self->reader->id_of(self->reader_state, number);
        are_all = ranges_add(&ids, (number_range){id, id}) && ids.count < MAX_LISTED_RANGES;
    }
    text wanted = {0}, held = {0};
    ranges_format(&self->wanted.by[BY_FRAME], &wanted);
    ranges_format(&ids, &held);
    return TPCD_FAIL(error, "%s: --frame %s matches nothing: there %s %s%s", self->data.files.name.chars,
                     wanted.chars, self->data.frame_count == 1 ? "is only frame" : "are frames", held.chars,
                     are_all ? "" : " and more");
}

bool source_select(source *self, const input_selection *wanted, tpcd_error *error)
{
    self->wanted = *wanted;
    if (self->data.files.kind == TPCD_FILE_STARTS && selection_limits(wanted, BY_TIME))
        return TPCD_FAIL(error, "%s: start hits have no time; give --time-bins with their clusters",
                         self->data.files.name.chars);
    if (!selection_limits(wanted, BY_FRAME))
        return true;
    if (!source_check_ids(self, "--frame", error))
        return false;
    for (size_t i = 0; i < self->data.files.count;
         i++) /* the first frame was looked at, and may not be wanted */
        input_file_forget(&self->data.files.at[i], self->data.files.at[i].content);
    for (size_t number = 0; number < self->data.frame_count; number++)
        if (selection_takes(wanted, BY_FRAME, self->reader->id_of(self->reader_state, number)) &&
            !TPCD_APPEND(&self->selected, number))
            return TPCD_FAIL(error, "out of memory");
    return self->selected.count > 0 || fail_for_frames(self, error);
}

void source_narrow(source *self, uint32_t accepted)
{
    self->data.files.accepted &= accepted;
}

void source_expect_crus(source *self, const bool crus[TPCD_CRUS])
{
    memcpy(self->expects_cru, crus, sizeof self->expects_cru);
}

tpcd_frame_lack source_find_lack(const source *self, const input_selection *wanted, const tpcd_tally *tally,
                                 bool is_partial)
{
    tpcd_frame_lack lack = {.payloads_left_out = is_partial};
    for (uint32_t endpoint = 0; source_holds(self) & TPCD_HOLDS_PAGES && endpoint < TPCD_ALL_ENDPOINTS;
         endpoint++) {
        lack.endpoints[endpoint] = tally->endpoints[endpoint].pages == 0 && self->expects_cru[endpoint / 2] &&
                                   selection_takes(wanted, BY_SECTOR, endpoint / TPCD_SECTOR_ENDPOINTS);
        lack.endpoint_count += lack.endpoints[endpoint];
    }
    return lack;
}

frame_filter *source_filter(source *self)
{
    return &self->filter;
}

bool source_check_selection_by_loading(const source *self, tpcd_error *error)
{
    if (selection_splits_sectors(&self->wanted))
        return TPCD_FAIL(error,
                         "this command takes data as they are, so it cannot select by --rows or --time-bins; "
                         "write the selection to a file with `tpcd convert` or `tpcd cluster` first");
    if (selection_limits(&self->wanted, BY_SECTOR) && !(source_holds(self) & TPCD_HOLDS_SAMPLES))
        return TPCD_FAIL(error,
                         "%s: this command takes clusters as they are, so it cannot select by --sectors; "
                         "write the selection to a file with `tpcd compress` first",
                         self->data.files.name.chars);
    return true;
}

void source_warn_of_miss(const source *self)
{
    text wanted = {0}, held = {0};
    selection_format(&self->wanted, &wanted);
    if (filter_describe_miss(&self->filter, &held))
        listener_warn(self->data.damage.listener, "%s: %s matches nothing: the data have %s",
                      self->data.files.name.chars, wanted.chars, held.chars);
}

tpcd_file_kind source_kind(const source *self)
{
    return self->data.files.kind;
}

bool source_is_recording(const source *self)
{
    return self->data.files.kind == TPCD_FILE_RAW || self->data.files.kind == TPCD_FILE_TF ||
           self->data.files.kind == TPCD_FILE_CAPTURE || self->data.files.kind == TPCD_FILE_ROOT;
}

uint32_t source_holds(const source *self)
{
    return self->data.files.holds & self->data.files.accepted;
}

size_t source_frames(const source *self)
{
    return self->selected.count ? self->selected.count : self->data.frame_count;
}

uint64_t source_frame_id(const source *self, size_t number)
{
    return self->reader->id_of(self->reader_state, number_among_all(self, number));
}

source_losses source_get_losses(const source *self)
{
    return self->data.damage.losses;
}

bool source_reads_from(const source *self, const char *path)
{
    for (size_t i = 0; i < self->data.files.count; i++)
        if (input_file_is_at(&self->data.files.at[i], path))
            return true;
    return false;
}

/* False if the frame has only data that are not accepted. */
static bool choose_data(source *self, tpcd_frame *frame)
{
    uint32_t held = tpcd_frame_holds(frame) & TPCD_HOLDS_ANY_SOURCE;
    if (held && !(held & self->data.files.accepted)) {
        self->data.damage.losses.records++;
        if (damage_log_admits_warning(&self->data.damage))
            listener_warn(self->data.damage.listener,
                          "%s: frame %" PRIu64 " holds %s, which this command does not take; it is skipped",
                          source_path_of(self, frame), frame->identity.id, source_words(held));
        return false;
    }
    tpcd_frame_keep_rawest(frame, self->data.files.accepted);
    tpcd_frame_settle_orbits(frame, &self->data.framing);
    return true;
}

/* The sizes in a time-frame file show by themselves what is missing. */
static bool touches_gap(const source *self, const tpcd_frame *frame)
{
    for (tpcd_data_kind kind = 0; kind < TPCD_INPUT_KINDS; kind++)
        for (size_t i = 0; i < tpcd_frame_count(frame, kind); i++) {
            const tpcd_span payload = tpcd_frame_payload(frame, kind, i);
            if (input_file_has_gap_at(file_set_find(&self->data.files, payload.bytes), payload,
                                      self->data.files.kind != TPCD_FILE_TF))
                return true;
        }
    return false;
}

/* A later run or file may refute the length that is set. */
static bool follow_framing(source *self, size_t number, tpcd_error *error)
{
    bool was_refuted = self->data.wrong_framing.message[0];
    if (!framing_follow(&self->found, &self->data, self->reader, self->reader_state, number))
        return TPCD_FAIL(error, "out of memory");
    if (!was_refuted && self->is_taken_as_it_is)
        source_take_as_it_is(self);
    return was_refuted || self->is_taken_as_it_is || source_check_framing(self, error);
}

load_outcome source_load_whole(source *self, size_t number, tpcd_frame *frame, tpcd_error *error)
{
    if (!follow_framing(self, number_among_all(self, number), error))
        return FRAME_FAILED;
    load_outcome outcome =
        self->reader->load(self->reader_state, &self->data, number_among_all(self, number), frame);
    if ((outcome == FRAME_LOADED || outcome == FRAME_PARTIAL) && !choose_data(self, frame))
        outcome = FRAME_SKIPPED;
    if (outcome == FRAME_LOADED && self->data.damage.has_gaps && touches_gap(self, frame))
        outcome = FRAME_PARTIAL;
    if (outcome == FRAME_FAILED)
        tpcd_error_set(error, "out of memory");
    if (outcome == FRAME_FAILED || outcome == FRAME_SKIPPED)
        tpcd_frame_clear(frame);
    return outcome;
}

load_outcome source_load(source *self, size_t number, tpcd_frame *frame, tpcd_error *error)
{
    if (!selection_limits(&self->wanted, BY_SECTOR))
        return source_load_whole(self, number, frame, error);
    tpcd_frame whole = {0};
    load_outcome outcome = source_load_whole(self, number, &whole, error);
    frame->copy = whole.copy;
    whole.copy = (tpcd_frame_copy){0};
    if (!filter_samples(&self->filter, &whole, frame)) {
        tpcd_error_set(error, "out of memory");
        tpcd_frame_clear(frame);
        outcome = FRAME_FAILED;
    }
    source_unload(self, &whole);
    return outcome;
}

const char *source_path_of(const source *self, const tpcd_frame *frame)
{
    if (frame->copy.bytes)
        return file_set_find(&self->data.files, frame->copy.origin)->path;
    uint32_t held = tpcd_frame_holds(frame);
    return (held ? file_set_find(&self->data.files, tpcd_frame_payload(frame, tpcd_lowest_bit(held), 0).bytes)
                 : self->data.files.at)
        ->path;
}

/* One call serves all payloads that follow each other in a file, with what lies between them. */
static void forget_payloads(const source *self, const tpcd_frame *frame, tpcd_data_kind kind)
{
    for (size_t next = 0, count = tpcd_frame_count(frame, kind); next < count;) {
        tpcd_span stretch = tpcd_frame_payload(frame, kind, next++);
        const input_file *file = file_set_find(&self->data.files, stretch.bytes);
        for (; next < count; next++) {
            tpcd_span payload = tpcd_frame_payload(frame, kind, next);
            if (!input_file_holds(file, payload.bytes) || payload.bytes < stretch.bytes + stretch.size)
                break;
            stretch.size = (size_t)(payload.bytes - stretch.bytes) + payload.size;
        }
        input_file_forget(file, stretch);
    }
}

void source_forget(const source *self, const tpcd_frame *frame)
{
    for (tpcd_data_kind kind = 0; kind < TPCD_INPUT_KINDS; kind++)
        forget_payloads(self, frame, kind);
}

bool source_maps(const source *self, const tpcd_frame *frame)
{
    for (tpcd_data_kind kind = 0; kind < TPCD_INPUT_KINDS; kind++)
        for (size_t i = 0; i < tpcd_frame_count(frame, kind); i++) {
            const uint8_t *first = tpcd_frame_payload(frame, kind, i).bytes;
            const input_file *file = file_set_find(&self->data.files, first);
            if (input_file_holds(file, first) && file->mapped_bytes > 0 && !file->is_unpacked)
                return true;
        }
    return false;
}

void source_unload(source *self, tpcd_frame *frame)
{
    source_forget(self, frame);
    tpcd_frame_clear(frame);
}

/* A frame that lacks something may lack all of the file that changed, and so borrow nothing from it. */
bool source_check_unchanged(const source *self, const tpcd_frame *frame, bool is_partial, tpcd_error *error)
{
    return is_partial || !tpcd_frame_holds(frame)
               ? input_watches_check(source_watches(self), error)
               : input_watches_check_frame(source_watches(self), frame, error);
}

input_watches *source_watches(const source *self)
{
    return self->data.files.watches;
}

const tpcd_listener *source_listener(const source *self)
{
    return self->data.damage.listener;
}

bool source_check_framing(const source *self, tpcd_error *error)
{
    return !self->data.wrong_framing.message[0] || TPCD_FAIL(error, "%s", self->data.wrong_framing.message);
}

void source_take_as_it_is(source *self)
{
    self->is_taken_as_it_is = true;
    if (!self->data.wrong_framing.message[0])
        return;
    self->data.damage.losses.doubts++;
    listener_warn(self->data.damage.listener, "%s", self->data.wrong_framing.message);
}

bool source_is_taken_as_it_is(const source *self)
{
    return self->is_taken_as_it_is;
}

void source_describe(const source *self, text *out)
{
    text_add(out, "%s: ", self->data.files.name.chars);
    if (self->data.files.count > 1)
        text_add(out, "%zu %s files", self->data.files.count, tpcd_file_extension(self->data.files.kind));
    else
        text_add(out, "a %s file", tpcd_file_extension(self->data.files.kind));
    if (self->data.files.kind == TPCD_FILE_STARTS)
        return;
    if (self->reader != &payload_reader) /* else the extension has said it */
        text_add(out, " of %s", source_words(source_holds(self)));
    framing_describe(&self->found, self->data.frame_count, out);
}

bool source_check_ids(const source *self, const char *use, tpcd_error *error)
{
    return !self->data.lacks_ids ||
           TPCD_FAIL(
               error,
               "%s needs the frames' ids, and neither the content nor the names of %s tell them; give one "
               "file at a time, or name them like frame-7%s",
               use, self->data.files.name.chars, tpcd_file_extension(self->data.files.kind));
}

source_overview source_get_overview(const source *self)
{
    return (source_overview){self->data.files.name.chars, self->data.frame_count, self->found.zs_formats,
                             self->found.length, self->found.origin};
}

bool source_copy_starts(const source *self, size_t number, frame_filter *filter, tpcd_bytes *payload)
{
    assert(self->reader == &starts_reader);
    return starts_reader_copy(self->reader_state, number_among_all(self, number), filter, payload);
}

size_t source_files(const source *self)
{
    return self->data.files.count;
}

const char *source_file_path(const source *self, size_t number)
{
    return self->data.files.at[number].path;
}

source_place source_locate(const source *self, const uint8_t *byte)
{
    const input_file *file = file_set_find(&self->data.files, byte);
    if (!input_file_holds(file, byte))
        return (source_place){source_files(self) == 1 ? file->path : NULL, SOURCE_NO_OFFSET};
    return (source_place){file->path, (size_t)(byte - file->content.bytes)};
}

void source_note_damage(source *self, damage_kind kind, source_place place, const char *what,
                        const char *consequence)
{
    damage_log_add(&self->data.damage, kind, place, what, consequence);
}

const source_damage *source_damage_at(const source *self, size_t number)
{
    const damage_log *damage = &self->data.damage;
    return number < damage->entries.count ? &damage->entries.at[number] : NULL;
}
