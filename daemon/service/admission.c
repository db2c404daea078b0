#include "service/admission.h"

enum {
    READS_IN_TURN = 32, /* from each input, so that a flood leaves time for the rest */
    MAX_PARSING = 256,
};

uint64_t admission_frames_in_flight(const service *self)
{
    return self->assembler.open.frames.count + self->frames.count + self->input.parsing;
}

/* What ZeroMQ may hold behind the messages that were read. */
static uint64_t queued_bytes(const service *self)
{
    const settings *configured = self->configured;
    return self->input.usual_bytes * TPCD_MAX(settings_senders(configured), self->input.count) *
           configured->queue_length;
}

bool admission_is_full(const service *self)
{
    const settings *configured = self->configured;
    uint64_t held = self->stage.bytes, next = self->input.usual_bytes;
    if (held == 0 && admission_frames_in_flight(self) == 0)
        return false;
    return self->frames.lacks_room ||
           admission_frames_in_flight(self) >= configured->limits.frames_in_flight ||
           held + queued_bytes(self) + next + job_expected_output(next, &self->stage.recipe->request) >
               configured->limits.bytes_in_flight;
}

bool admission_is_closed(const service *self)
{
    return self->stage.is_paused || admission_is_full(self);
}

/* admission_is_full counts each message that is being parsed as a frame, and the frames that are being shed
 * as well. A frame is lost only if there is no room by the exact count. */
static bool lacks_room_for(const service *self, const arrival *message)
{
    const open_frames *open = &self->assembler.open;
    uint64_t frames = self->frames.count;
    for (size_t i = 0; i < open->frames.count; i++)
        frames += !open->frames.at[i]->is_shed;
    if (frames == 0 && self->stage.lent_payloads == 0)
        return false;
    const settings *configured = self->configured;
    uint64_t output = job_expected_output(message->message.bytes, &self->stage.recipe->request);
    return self->frames.lacks_room || frames >= configured->limits.frames_in_flight ||
           self->stage.bytes + queued_bytes(self) + output > configured->limits.bytes_in_flight;
}

void admission_take(service *self, arrival *message)
{
    if (self->configured->input.when_full == WHEN_FULL_DROP)
        message->read_when_full =
            self->stage.is_paused || (message->read_when_full && lacks_room_for(self, message));
    endpoints_note_pages(&self->books.endpoints, &message->content.heartbeats);
    assembly_take(&self->assembler, message);
}

uint32_t admission_readable_inputs(const service *self, bool full)
{
    if (!full || self->configured->input.when_full == WHEN_FULL_DROP)
        return UINT32_MAX;
    return assembly_awaited_inputs(&self->assembler);
}

bool admission_is_stuck(const service *self)
{
    size_t open = self->assembler.open.frames.count;
    return open > 0 && admission_frames_in_flight(self) == open && self->stage.closed_jobs == 0 &&
           admission_is_full(self) && self->configured->input.when_full == WHEN_FULL_WAIT &&
           !self->stage.is_paused;
}

static bool read_one(service *self, uint32_t input)
{
    bool full = admission_is_closed(self);
    if (!full)
        assembly_forgive(&self->assembler);
    /* At the limits and at a run's end, what comes of a message decides whether the next may be read. */
    const inlet_input *from = &self->input.inputs[input];
    bool must_wait = full || from->last_was_end ? from->parsing > 0 : self->input.parsing >= MAX_PARSING;
    uint32_t readable = admission_readable_inputs(self, full) & ~assembly_paused_inputs(&self->assembler);
    return !must_wait && (readable >> input & 1) && inlet_read(&self->input, input, full);
}

bool admission_read(service *self)
{
    bool moved = false;
    for (uint32_t round = 0, read = 1; round < READS_IN_TURN && read > 0; round++) {
        read = 0;
        for (uint32_t input = 0; input < self->input.count; input++)
            read += read_one(self, input);
        moved |= read > 0;
    }
    return moved || (admission_is_stuck(self) && assembly_make_room(&self->assembler));
}
