#include "files/source/runner.h"

#include "files/source/field_watch.h"
#include "files/source/frame_progress.h"

#include <inttypes.h>
#include <semaphore.h>
#include <stdlib.h>

enum { MAX_IN_FLIGHT = 3 };

/* A frame this large keeps every thread busy by itself, so another would only cost memory. */
#define ENOUGH_BYTES_IN_FLIGHT (UINT64_C(1) << 30)

typedef struct {
    tpcd_frame frame;
    tpcd_bytes selected_clusters; /* that the frame has in place of the file's */
    const char *path;
    uint64_t bytes;
    bool is_partial;
    tpcd_request request; /* the plan's, reporting to `progress` */
    frame_progress progress;
    tpcd_result *result;
    sem_t done;
} slot;

struct runner {
    runner_plan plan;
    frame_filter *filter; /* NULL if frames are taken whole */
    bool shows_progress;
    summary *totals;
    size_t next_frame; /* its number in the source */
    bool has_failed;
    tpcd_error failure;
    bool is_incomplete; /* the frame last counted */
    field_watch field;

    slot slots[MAX_IN_FLIGHT];
    size_t submitted, released;
    uint64_t bytes_in_flight;
    bool has_lent; /* the caller has the oldest slot's frame */

    /* The frame last given, for files of start hits, which need no processor. */
    struct {
        tpcd_frame frame;
        tpcd_bytes payload;
        tpcd_result result;
    } starts;
};

static void take_result(void *context, tpcd_result *result)
{
    slot *place = context;
    place->result = result;
    sem_post(&place->done);
}

/* Compressed clusters can take far more memory than their bytes, so such a frame is alone in flight. */
static uint64_t bytes_of(const tpcd_frame *frame)
{
    return tpcd_frame_source(frame) >= TPCD_DATA_COMPRESSED ? ENOUGH_BYTES_IN_FLIGHT
                                                            : tpcd_frame_bytes(frame);
}

static bool select_given_clusters(runner *self, slot *place)
{
    tpcd_spans *payloads = &place->frame.payloads[TPCD_DATA_CLUSTERS];
    if (!self->filter || !selection_limits(self->filter->wanted, BY_SECTOR) || payloads->count == 0)
        return true;
    tpcd_bytes *copy = &place->selected_clusters;
    copy->count = 0;
    if (!filter_given_clusters(self->filter, &place->frame, copy))
        return false;
    if (copy->count == 0)
        return true;
    const tpcd_frame_identity identity = place->frame.identity;
    const tpcd_spans triggers = place->frame.payloads[TPCD_DATA_TRIGGERS];
    place->frame.payloads[TPCD_DATA_TRIGGERS] = (tpcd_spans){0};
    source_unload(self->plan.input, &place->frame);
    place->frame = (tpcd_frame){.identity = identity, .payloads[TPCD_DATA_TRIGGERS] = triggers};
    return tpcd_frame_add(&place->frame, TPCD_DATA_CLUSTERS, (tpcd_span){copy->at, copy->count});
}

static bool submit_frame(runner *self, tpcd_error *error)
{
    const tpcd_labels *labels = self->plan.labels;
    const tpcd_listener *listener = source_listener(self->plan.input);
    slot *place = &self->slots[self->submitted % MAX_IN_FLIGHT];
    /* Labels go by the place of a digit among all. */
    load_outcome outcome = (labels ? source_load_whole : source_load)(self->plan.input, self->next_frame++,
                                                                      &place->frame, error);
    if (outcome == FRAME_SKIPPED || outcome == FRAME_FAILED) {
        listener_advance(listener, 1);
        return outcome == FRAME_SKIPPED;
    }
    place->request = *self->plan.request;
    place->request.progress = frame_progress_begin(&place->progress, self->shows_progress ? listener : NULL,
                                                   &place->frame, &place->request);
    place->is_partial = outcome == FRAME_PARTIAL;
    place->path = source_path_of(self->plan.input, &place->frame);
    place->bytes = bytes_of(&place->frame);
    place->frame.labels = labels;
    const tpcd_request request =
        self->filter ? tpcd_request_before_selection(place->request) : place->request;
    if (labels && labels->entries != place->frame.digit_count) {
        tpcd_error_set(error, "the labels are for %u digits, but there are %zu", labels->entries,
                       place->frame.digit_count);
    } else if (!select_given_clusters(self, place) ||
               !tpcd_processor_submit(self->plan.processor, &place->frame, &request, take_result, place)) {
        tpcd_error_set(error, "out of memory");
    } else {
        self->submitted++;
        self->bytes_in_flight += place->bytes;
        return true;
    }
    tpcd_frame_clear(&place->frame);
    return false;
}

static void submit_while_there_is_room(runner *self)
{
    while (!self->has_failed && self->next_frame < source_frames(self->plan.input) &&
           self->submitted - self->released < MAX_IN_FLIGHT && self->bytes_in_flight < ENOUGH_BYTES_IN_FLIGHT)
        self->has_failed = !submit_frame(self, &self->failure);
}

static slot *await_oldest(runner *self)
{
    slot *place = &self->slots[self->released % MAX_IN_FLIGHT];
    while (sem_wait(&place->done) != 0)
        continue;
    return place;
}

/* The oldest frame has been awaited. */
static void release_oldest(runner *self)
{
    slot *place = &self->slots[self->released++ % MAX_IN_FLIGHT];
    frame_progress_end(&place->progress);
    tpcd_result_release(&place->result);
    source_unload(self->plan.input, &place->frame);
    self->bytes_in_flight -= place->bytes;
    self->has_lent = false;
}

typedef enum { GIVE_FRAME, DROP_FRAME, STOP_RUNNER } verdict;

/* What is wrong with a frame's own data costs only that frame, if there are others. */
static verdict refuse_frame(runner *self, const slot *place, tpcd_outcome outcome, const tpcd_error *reason)
{
    tpcd_error_set(&self->failure, "%s: frame %" PRIu64 ": %s%s", place->path, place->frame.identity.id,
                   reason->message, tpcd_outcome_advice(outcome));
    if (source_frames(self->plan.input) == 1 || (outcome != TPCD_BAD_INPUT && outcome != TPCD_TOO_MANY_PAIRS))
        return STOP_RUNNER;
    listener_warn(source_listener(self->plan.input), "%s; the frame is dropped", self->failure.message);
    text consequence = {0};
    text_add(&consequence, "frame %" PRIu64 " is dropped", place->frame.identity.id);
    source_note_damage(self->plan.input, DROPPED_FRAME, (source_place){place->path, SOURCE_NO_OFFSET},
                       reason->message, consequence.chars);
    self->totals->frames_dropped++;
    return DROP_FRAME;
}

static bool is_undecoded(const runner *self, const slot *place, tpcd_error *reason)
{
    return place->request.products && !source_is_taken_as_it_is(self->plan.input) &&
           tpcd_frame_is_undecoded(&place->frame, &place->result->tally, reason);
}

/* Adds a frame to the totals, with what its file lacks of it. False if memory ran out. */
static bool count_frame(runner *self, uint64_t id, const tpcd_result *result, bool is_partial)
{
    source *input = self->plan.input;
    const tpcd_frame_lack lack =
        source_find_lack(input, source_filter(input)->wanted, &result->tally, is_partial);
    self->is_incomplete = !tpcd_frame_is_complete(&lack, &result->tally);
    return summary_add(self->totals, id, result, &lack);
}

static verdict stop_for_memory(runner *self)
{
    tpcd_error_set(&self->failure, "out of memory");
    return STOP_RUNNER;
}

/* Checks a processed frame, applies the selection, and adds the frame to the totals. */
static verdict conclude_frame(runner *self, slot *place)
{
    const tpcd_result *result = place->result;
    if (!source_check_unchanged(self->plan.input, &place->frame, place->is_partial, &self->failure))
        return STOP_RUNNER;
    tpcd_error reason;
    if (result->outcome == TPCD_DONE && is_undecoded(self, place, &reason))
        return refuse_frame(self, place, TPCD_BAD_INPUT, &reason);
    if (result->outcome == TPCD_DONE)
        self->totals->doubts += !field_watch_compare(&self->field, &place->frame.identity, &result->source,
                                                     place->path, source_listener(self->plan.input));
    if (result->outcome == TPCD_DONE && self->filter) {
        const tpcd_selector selector = filter_as_selector(self->filter);
        if (!tpcd_processor_select(self->plan.processor, &place->frame, &place->request, &selector,
                                   place->result))
            return stop_for_memory(self);
    }
    if (result->outcome != TPCD_DONE)
        return refuse_frame(self, place, result->outcome, &result->error);
    return count_frame(self, place->frame.identity.id, result, place->is_partial) ? GIVE_FRAME
                                                                                  : stop_for_memory(self);
}

static bool next_of_processor(runner *self, processed_frame *next)
{
    if (self->has_lent)
        release_oldest(self);
    for (;;) {
        submit_while_there_is_room(self);
        if (self->has_failed || self->released == self->submitted)
            return false;
        slot *place = await_oldest(self);
        verdict judged = conclude_frame(self, place);
        if (judged == GIVE_FRAME) {
            *next = (processed_frame){&place->frame, place->result, self->is_incomplete};
            self->has_lent = true;
            return true;
        }
        self->has_failed = judged == STOP_RUNNER;
        release_oldest(self);
    }
}

static bool reads_starts(const runner *self)
{
    return source_kind(self->plan.input) == TPCD_FILE_STARTS;
}

static bool next_of_starts(runner *self, processed_frame *next)
{
    if (self->has_failed || self->next_frame == source_frames(self->plan.input))
        return false;
    size_t number = self->next_frame++;
    tpcd_frame *frame = &self->starts.frame;
    tpcd_bytes *payload = &self->starts.payload;
    tpcd_result *result = &self->starts.result;
    tpcd_frame_clear(frame);
    bool is_partial = source_load_whole(self->plan.input, number, frame, &self->failure) == FRAME_PARTIAL;
    bool fits = source_copy_starts(self->plan.input, number, source_filter(self->plan.input), payload);
    result->payloads[TPCD_DATA_STARTS] = (tpcd_payload_list){1, {{payload->at, payload->count}}};
    result->tally.starts = fits ? tpcd_load32(payload->at) : 0;
    *next = (processed_frame){frame, result, is_partial};
    if (fits && count_frame(self, frame->identity.id, result, is_partial))
        return true;
    self->has_failed = true;
    return TPCD_FAIL(&self->failure, "out of memory");
}

runner *runner_start(const runner_plan *plan, summary *totals)
{
    runner *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->plan = *plan;
    self->totals = totals;
    if (selection_splits_frames(source_filter(self->plan.input)->wanted))
        self->filter = source_filter(self->plan.input);
    for (size_t i = 0; i < MAX_IN_FLIGHT; i++)
        sem_init(&self->slots[i].done, 0, 0);
    self->shows_progress =
        listener_begin(source_listener(self->plan.input), "working", (double)source_frames(self->plan.input));
    if (!reads_starts(self))
        submit_while_there_is_room(self);
    return self;
}

bool runner_next(runner *self, processed_frame *next)
{
    return self && (reads_starts(self) ? next_of_starts(self, next) : next_of_processor(self, next));
}

/* After a failure the frames in flight are still waited for, as they borrow from the slots. */
static void release_all(runner *self)
{
    while (self->released < self->submitted) {
        if (!self->has_lent)
            await_oldest(self);
        release_oldest(self);
    }
    for (size_t i = 0; i < MAX_IN_FLIGHT; i++) {
        sem_destroy(&self->slots[i].done);
        free(self->slots[i].selected_clusters.at);
    }
    free(self->starts.payload.at);
}

static bool check_end(const runner *self, tpcd_error *error)
{
    if (self->has_failed)
        return TPCD_FAIL(error, "%s", self->failure.message);
    if (!input_watches_check(source_watches(self->plan.input), error))
        return false;
    source_warn_of_miss(self->plan.input);
    if (self->totals->frames > 0)
        return true;
    if (self->totals->frames_dropped > 0)
        return TPCD_FAIL(error, "every frame was dropped; the warnings above say why");
    return TPCD_FAIL(error, "no frame could be read");
}

bool runner_finish(runner **self, bool succeeded, tpcd_error *error)
{
    runner *ended = *self;
    if (!ended)
        return succeeded && TPCD_FAIL(error, "out of memory");
    release_all(ended);
    listener_end(source_listener(ended->plan.input));
    succeeded = succeeded && check_end(ended, error);
    summary_add_losses(ended->totals, source_get_losses(ended->plan.input));
    free(ended);
    *self = NULL;
    return succeeded;
}
