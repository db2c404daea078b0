#include "files/runner.h"

#include "report/log.h"
#include "report/totals.h"

#include <inttypes.h>
#include <semaphore.h>

enum { MAX_IN_FLIGHT = 3 };

/* A frame this large keeps every thread busy by itself, so another would only cost memory. */
#define ENOUGH_BYTES_IN_FLIGHT (UINT64_C(1) << 30)

typedef struct {
    tpcd_frame frame;
    uint64_t bytes;
    bool is_partial;
    tpcd_result *result;
    sem_t done;
} slot;

typedef struct {
    const file_run *run;
    summary *totals;
    slot slots[MAX_IN_FLIGHT];
    size_t next_frame, started, finished;
    uint64_t bytes_in_flight;
} window;

static void take_result(void *context, tpcd_result *result)
{
    slot *place = context;
    place->result = result;
    sem_post(&place->done);
}

/* Compressed clusters can take far more memory than their bytes, so such a frame is alone in flight. */
static uint64_t bytes_of(const tpcd_frame *frame)
{
    return tpcd_frame_kind_of(frame) == TPCD_FRAME_OF_COMPRESSED_CLUSTERS ? ENOUGH_BYTES_IN_FLIGHT
                                                                          : tpcd_frame_bytes(frame);
}

static bool start_frame(window *self, tpcd_error *error)
{
    const file_run *run = self->run;
    slot *place = &self->slots[self->started % MAX_IN_FLIGHT];
    load_outcome outcome = source_load(run->frames, self->next_frame++, &place->frame, error);
    if (outcome == FRAME_SKIPPED || outcome == FRAME_FAILED)
        return outcome == FRAME_SKIPPED;
    place->is_partial = outcome == FRAME_PARTIAL;
    place->bytes = bytes_of(&place->frame);
    place->frame.labels = run->labels;
    if (run->labels && run->labels->entries != place->frame.digit_count) {
        tpcd_error_set(error, "the labels are for %u digits, but there are %zu", run->labels->entries,
                       place->frame.digit_count);
    } else if (!tpcd_processor_submit(run->processor, &place->frame, run->request, take_result, place)) {
        tpcd_error_set(error, "out of memory");
    } else {
        self->started++;
        self->bytes_in_flight += place->bytes;
        return true;
    }
    tpcd_frame_clear(&place->frame);
    return false;
}

/* What is wrong with a frame's own data costs only that frame, if there are others. */
static bool drop_frame(window *self, const slot *place, tpcd_error *error)
{
    const tpcd_result *result = place->result;
    const source *frames = self->run->frames;
    tpcd_error_set(error, "%s: frame %" PRIu64 ": %s%s", source_path_of(frames, &place->frame),
                   place->frame.identity.id, result->error.message, totals_setting_behind(result->outcome));
    if (source_frames(frames) == 1 ||
        (result->outcome != TPCD_BAD_INPUT && result->outcome != TPCD_TOO_MANY_PAIRS))
        return false;
    log_warning("%s; the frame is dropped", error->message);
    self->totals->frames_dropped++;
    return true;
}

static bool deliver(window *self, const slot *place, tpcd_error *error)
{
    const tpcd_result *result = place->result;
    if (result->outcome != TPCD_DONE)
        return drop_frame(self, place, error);
    if (!summary_add(self->totals, place->frame.identity.id, result, place->is_partial))
        return TPCD_FAIL(error, "out of memory");
    return self->run->deliver(self->run->context, &place->frame, result, error);
}

/* After a failure the frames in flight are still waited for, as they borrow from the slots. */
static bool finish_frame(window *self, bool succeeding, tpcd_error *error)
{
    slot *place = &self->slots[self->finished++ % MAX_IN_FLIGHT];
    while (sem_wait(&place->done) != 0)
        continue;
    succeeding = succeeding && deliver(self, place, error);
    tpcd_result_release(&place->result);
    source_unload(self->run->frames, &place->frame);
    self->bytes_in_flight -= place->bytes;
    return succeeding;
}

bool run_frames(const file_run *run, summary *totals, tpcd_error *error)
{
    window self = {.run = run, .totals = totals};
    for (size_t i = 0; i < MAX_IN_FLIGHT; i++)
        sem_init(&self.slots[i].done, 0, 0);
    bool succeeding = true;
    for (;;) {
        size_t in_flight = self.started - self.finished;
        bool has_room = in_flight < MAX_IN_FLIGHT && self.bytes_in_flight < ENOUGH_BYTES_IN_FLIGHT;
        if (succeeding && has_room && self.next_frame < source_frames(run->frames))
            succeeding = start_frame(&self, error);
        else if (in_flight > 0)
            succeeding = finish_frame(&self, succeeding, error);
        else
            break;
    }
    for (size_t i = 0; i < MAX_IN_FLIGHT; i++)
        sem_destroy(&self.slots[i].done);
    summary_add_losses(totals, source_get_losses(run->frames));
    return succeeding && (totals->frames > 0 || TPCD_FAIL(error, "no frame could be read"));
}
