/* Messages in order, linked through their `next`. */
#pragma once

#include "builder/builder.h"

/* All zero is empty. */
typedef struct {
    builder_message *first, *last;
    size_t count;
} message_queue;

static inline void queue_push(message_queue *self, builder_message *message)
{
    message->next = NULL;
    *(self->count++ > 0 ? &self->last->next : &self->first) = message;
    self->last = message;
}

/* NULL if the queue is empty. */
static inline builder_message *queue_pop(message_queue *self)
{
    if (self->count == 0)
        return NULL;
    builder_message *first = self->first;
    self->first = first->next;
    self->count--;
    return first;
}

static inline void queue_prepend(message_queue *self, message_queue messages)
{
    if (messages.count == 0)
        return;
    messages.last->next = self->first;
    *self = (message_queue){messages.first, self->count > 0 ? self->last : messages.last,
                            messages.count + self->count};
}
