#include "service/arrival.h"

#include <stdlib.h>

/* What ZeroMQ and tpcd keep beside each part, so that a flood of empty ones counts too. */
enum { PART_OVERHEAD_BYTES = 200 };

static void parse(void *context)
{
    arrival *self = context;
    const tpcd_framing framing = settings_framing(self->configured);
    if (self->message.is_whole)
        tpcd_incoming_parse(self->message.parts.at, self->message.parts.count, self->configured->input_format,
                            &framing, &self->content, &self->refusal);
    backstage *stage = self->stage;
    self->is_parsed = true; /* from here on the loop may free it */
    backstage_wake(stage);
}

arrival *arrival_new(net_message *message, backstage *stage, const settings *configured)
{
    arrival *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self =
        (arrival){.message = *message,
                  .stage = stage,
                  .configured = configured,
                  .held_bytes = sizeof *self + message->bytes + PART_OVERHEAD_BYTES * message->parts.count,
                  .references = 1};
    *message = (net_message){0};
    backstage_hold(stage, self->held_bytes);
    backstage_run_if_large(stage, self->held_bytes, &self->chore, parse, self);
    return self;
}

arrival *arrival_retain(arrival *self)
{
    self->references++;
    return self;
}

static void dispose(void *context)
{
    arrival *self = context;
    tpcd_incoming_clear(&self->content);
    net_message_clear(&self->message);
    backstage_let_go(self->stage, self->held_bytes);
    free(self);
}

void arrival_release(arrival **self)
{
    if (*self && --(*self)->references == 0)
        backstage_run_if_large((*self)->stage, (*self)->held_bytes, &(*self)->chore, dispose, *self);
    *self = NULL;
}
