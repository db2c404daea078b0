#include "builder/builder.h"

#include "builder/admit.h"
#include "builder/bare_pages.h"
#include "builder/closing.h"
#include "builder/doubt.h"

#include <math.h>
#include <stdlib.h>

/* So that a second run equals a fresh process. */
static void forget_run(builder *self)
{
    closed_frames_clear(&self->closed);
    self->traits = traits_at_first(self->options, self->layout);
    memset(self->endpoints, 0, sizeof self->endpoints);
    memset(self->sources, 0, sizeof self->sources);
    self->expected_count = 0;
    for (uint32_t endpoint = 0; endpoint < TPCD_ALL_ENDPOINTS; endpoint++) {
        self->is_expected[endpoint] = self->options->crus && self->options->crus[endpoint / 2];
        self->expected_count += self->is_expected[endpoint];
    }
}

builder *builder_new(const builder_options *options, const builder_listener *listener)
{
    assert(options->inputs <= BUILDER_MAX_INPUTS && options->max_open_frames > 0);
    builder *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->options = options;
    self->listener = *listener;
    self->layout = options->senders == options->inputs ? (sender_layout){options->senders, 1}
                                                       : (sender_layout){1, options->senders};
    if (closed_frames_init(&self->closed, options->remembered_frames))
        forget_run(self);
    else
        builder_destroy(&self);
    return self;
}

void builder_destroy(builder **self)
{
    if (!*self)
        return;
    assert((*self)->open.count == 0 && (*self)->held.count == 0);
    closed_frames_free(&(*self)->closed);
    free((*self)->open.at);
    free((*self)->start.orbits.at);
    free(*self);
    *self = NULL;
}

static void begin_run(builder *self, const tpcd_frame_identity *first, bool is_bare)
{
    forget_run(self);
    self->run = run_begin(first, first->orbits);
    self->run.is_bare = self->run.has_anchor = is_bare;
    self->run.anchor = *first;
    for (sender_state *sender = self->senders; sender < self->senders + self->layout.count; sender++)
        *sender = (sender_state){.last_data = self->clock,
                                 .last_fit = self->clock,
                                 .owes_end = sender->owes_end,
                                 .own_run = sender->own_run};
    self->listener.run_began(self->listener.context, first);
}

static void end_run(builder *self)
{
    closing_close_all(self, CLOSED_AT_END);
    bool all_have_ended = true;
    for (sender_state *sender = self->senders; sender < self->senders + self->layout.count; sender++) {
        bool is_behind = self->layout.weight > 1
                             ? sender->ends > 0
                             : !sender->held.is_witnessed || doubt_has_left_alone(self, sender);
        sender->owes_end = is_behind && !has_ended(self, sender);
        all_have_ended &= has_ended(self, sender);
    }
    doubt_release_all(self);
    for (uint32_t sender = 0; sender < self->layout.count; sender++)
        self->senders[sender].ends = 0;
    self->listener.run_ended(self->listener.context,
                             all_have_ended ? "all senders have ended it" : "another begins");
    self->previous_run = self->run;
    self->undecoded.count = 0;
    self->run.is_active = false;
}

/* Bare pages wait until they tell where their first frame begins. Returns whether they have been let go. */
static bool begin_bare_run(builder *self, bool must_decide)
{
    tpcd_frame_identity first;
    bool is_found = bare_pages_find_first_frame(self, must_decide, &first);
    if (!is_found && !must_decide)
        return false;
    for (builder_message *message = self->held.count ? self->held.first : NULL; message;
         message = message->next)
        message->is_decided = true;
    uint32_t least_length = bare_pages_least_length(self, is_found ? &first : NULL);
    free(self->start.orbits.at);
    self->start = (bare_start){0};
    doubt_release_all(self);
    if (is_found) {
        begin_run(self, &first, true);
        self->run.least_length = least_length;
    }
    return true;
}

static void put_back(builder *self, builder_message *message)
{
    queue_prepend(&self->pending, (message_queue){message, message, 1});
}

/* Returns whether the message is still the builder's. */
static bool take_end(builder *self, builder_message *message)
{
    uint32_t index = sender_of(self, message->input);
    sender_state *sender = &self->senders[index];
    if (self->run.is_active && !message->is_decided && sender->held.messages > 0) {
        if (doubt_takes_end(self, index)) {
            doubt_hold(self, message, MESSAGE_MISFITS);
            return true;
        }
        if (doubt_ends_with_run(self, index)) {
            put_back(self, message);
            doubt_refute(self, index);
            return true;
        }
    }
    if (sender->owes_end && (self->layout.weight > 1 ? self->run.published == 0 : !sender->has_joined)) {
        sender->owes_end = self->layout.weight > 1;
        return false;
    }
    if (++sender->ends == self->layout.weight)
        sender->left_at = self->clock;
    self->last_end = self->clock;
    self->messages_at_end = self->run.is_active ? self->run.messages : 0;
    doubt_note_end(self);
    return false;
}

static void note_run_data(builder *self, sender_state *sender, bool is_new)
{
    sender->last_data = self->clock;
    sender->is_silent = false;
    if (!is_new)
        return;
    sender->has_joined = true;
    if (self->layout.weight == 1)
        sender->ends = 0;
    if (sender->older_messages > 0)
        sender->older_messages--;
    else
        sender->has_new_connection = sender->has_lost_connection = false;
}

static void add_to_frame(builder *self, builder_message *message)
{
    open_frame *frame = admit_find_frame(self, &message->content);
    if (!frame) {
        const tpcd_frame_identity identity = admit_identity(self, &message->content);
        frame = admit_open_frame(self, &identity, message);
    }
    if (!frame) {
        admit_drop_message(self, message, DROP_NO_MEMORY);
        return;
    }
    admit_message(self, frame, message);
    closing_note_progress(self, frame, sender_of(self, message->input));
    bool is_too_large = frame->bytes > self->options->max_frame_bytes && frame->messages > 1;
    frame->latest = NULL;
    if (is_too_large)
        closing_close(self, frame, CLOSED_TOO_LARGE);
}

/* An announcement that a sender sends on its own may well follow the frame's data. */
static void drop_late(builder *self, builder_message *message, bool is_repeat)
{
    const tpcd_incoming *content = &message->content;
    if (!is_repeat || self->layout.weight == 1)
        traits_learn(&self->traits, self->options, self->layout, sender_of(self, message->input), content,
                     NULL);
    if (groups_kinds_in(content) || !self->traits.announces_apart)
        admit_drop_message(self, message, DROP_LATE);
}

/* A sender that has not reached the new run yet is only behind, as long as others carry that run on. */
static bool lags_in_previous_run(const builder *self, const builder_message *message)
{
    bool is_carried_on = false;
    for (const sender_state *other = self->senders; other < self->senders + self->layout.count; other++)
        is_carried_on |= other->has_joined && self->clock - other->last_data < patience(self);
    return is_carried_on && judge_is_of_previous_run(self, message);
}

static void use(builder *self, builder_message *message, judgement found)
{
    bool is_bare = message->content.kind == TPCD_MESSAGE_BARE;
    self->senders[sender_of(self, message->input)].has_sent = true;
    if (is_bare && self->run.is_bare) {
        bare_pages_place(self, message);
        for (size_t i = 0; i < self->open.count; i++)
            self->open.at[i]->latest = NULL;
    } else if (found == MESSAGE_FITS ||
               (found == MESSAGE_MISFITS && !is_bare && judge_is_usable(self, message))) {
        add_to_frame(self, message);
    } else if (found == MESSAGE_MISFITS) {
        admit_drop_message(self, message, DROP_MISMATCHED);
    } else {
        drop_late(self, message, found != MESSAGE_IS_LATE);
    }
}

/* A message that fits may do so by a flipped bit, unless its id and orbit agree or the one before fitted too.
 */
static bool shows_sender_in_run(const builder *self, const sender_state *sender, const tpcd_incoming *content)
{
    if (self->clock - sender->last_fit < self->options->timeout)
        return true;
    return content->kind != TPCD_MESSAGE_BARE && (!self->run.has_anchor || admit_find_frame(self, content) ||
                                                  run_has_on_grid(&self->run, &content->identity));
}

/* Returns whether the message is still the builder's. */
static bool take_data(builder *self, builder_message *message)
{
    uint32_t index = sender_of(self, message->input);
    sender_state *sender = &self->senders[index];
    bool is_bare = message->content.kind == TPCD_MESSAGE_BARE;
    if (!is_bare && lags_in_previous_run(self, message)) {
        admit_drop_message(self, message, DROP_LATE);
        return false;
    }
    if (is_bare)
        bare_pages_learn_length(self, &message->content);
    judgement found = is_bare ? bare_pages_judge(self, message) : judge_message(self, message);
    bool is_in_run = found <= MESSAGE_IS_LATE && !message->is_decided &&
                     shows_sender_in_run(self, sender, &message->content);
    bool goes_on = is_in_run && found == MESSAGE_FITS;
    bool has_doubt = self->layout.weight == 1 && (sender->held.messages > 0 || sender->held.is_witnessed);
    if (!message->is_decided &&
        ((goes_on && has_doubt) || doubt_is_explained(self, index, &message->content, found))) {
        put_back(self, message);
        doubt_refute(self, index);
        return true;
    }
    if (!message->is_decided)
        sender->last_fit = found <= MESSAGE_IS_LATE ? self->clock : -INFINITY;
    if (found >= MESSAGE_MAY_REPEAT && !message->is_decided) {
        doubt_hold(self, message, found);
        return true;
    }
    if (is_in_run) {
        note_run_data(self, sender, goes_on);
        doubt_note_sources(self, &message->content, false);
    }
    use(self, message, found);
    return false;
}

/* Returns whether the message is still the builder's. */
static bool take(builder *self, builder_message *message)
{
    const tpcd_incoming *content = &message->content;
    bool is_bare = content->kind == TPCD_MESSAGE_BARE;
    if (is_bare && !first_zs_heartbeat(content)) {
        bare_pages_place(self, message);
        return false;
    }
    if (!self->run.is_active && !is_bare && self->held.count > 0) {
        put_back(self, message);
        return begin_bare_run(self, true);
    }
    if (content->kind == TPCD_MESSAGE_END_OF_RUN)
        return take_end(self, message);
    if (!self->run.is_active && is_bare && message->is_decided) {
        admit_drop_message(self, message, DROP_NO_ORIGIN);
        return false;
    }
    if (!self->run.is_active && is_bare) {
        queue_push(&self->held, message);
        self->senders[0].held.bytes += message->bytes;
        bool must_decide = self->senders[0].held.bytes > self->options->max_held_bytes;
        if (bare_pages_count_orbits(self, content) || must_decide)
            begin_bare_run(self, must_decide);
        return true;
    }
    if (!self->run.is_active) {
        const tpcd_frame_identity first = admit_identity(self, content);
        begin_run(self, &first, false);
    }
    return take_data(self, message);
}

/* Brings frames and the run up to date, and judges the messages that this lets go. */
static void settle(builder *self)
{
    for (;;) {
        closing_close_ready(self);
        while (self->open.count > self->options->max_open_frames)
            closing_close(self, self->open.at[0], CLOSED_FOR_ROOM);
        bool has_decided_next = self->pending.count > 0 && self->pending.first->is_decided;
        if (!has_decided_next && doubt_all_have_left(self))
            end_run(self);
        builder_message *message = queue_pop(&self->pending);
        if (!message)
            return;
        if (!take(self, message))
            self->listener.release(self->listener.context, message);
    }
}

static void expire(builder *self)
{
    if (self->run.is_active)
        doubt_expire(self);
    else if (self->held.count > 0 && self->clock - self->held.first->arrived >= self->options->timeout)
        begin_bare_run(self, true);
    settle(self);
}

void builder_take(builder *self, builder_message *message)
{
    assert(message->input < self->options->inputs);
    const doubt *held = &self->senders[sender_of(self, message->input)].held;
    message->arrived = self->clock;
    message->is_decided = false;
    queue_push(&self->pending, message);
    settle(self);
    if (held->bytes > self->options->max_held_bytes)
        expire(self);
}

/* Once the run's endpoints are known, a frame shows by itself what it lacks. */
void builder_note_refusal(builder *self, uint32_t input)
{
    const sender_state *from = &self->senders[sender_of(self, input)];
    if (from->owes_end && !from->has_joined)
        return;
    for (size_t i = 0; self->run.published == 0 && i < self->open.count; i++) {
        open_frame *frame = self->open.at[i];
        if (!is_finished(self, &frame->shares[sender_of(self, input)])) {
            frame->payloads_left_out += frame->is_readout || self->run.is_bare;
            return;
        }
    }
}

void builder_connected(builder *self, uint32_t input, uint32_t older_messages)
{
    sender_state *sender = &self->senders[sender_of(self, input)];
    sender->has_new_connection = sender->has_joined && self->layout.weight == 1;
    sender->older_messages = older_messages;
    sender->held.is_of_old_connection =
        sender->held.messages > 0 && older_messages == 0 && self->options->senders == 1;
    sender->last_fit = -INFINITY;
}

void builder_disconnected(builder *self, uint32_t input)
{
    sender_state *sender = &self->senders[sender_of(self, input)];
    sender->has_lost_connection = true;
    if (!sender->has_new_connection)
        sender->older_messages = UINT32_MAX; /* its backlog does not show that it is back */
}

/* No message says that it is the last of a share of groups. But a sender that has sent to the oldest frame
 * and to two more need not be read while another has not got past the oldest. */
static uint32_t inputs_ahead(const builder *self)
{
    uint32_t ahead = 0;
    bool is_one_behind = false;
    for (uint32_t sender = 0; self->open.count > 2 && sender < self->layout.count; sender++) {
        is_one_behind |= self->open.at[1]->shares[sender].messages == 0 &&
                         !is_finished(self, &self->open.at[0]->shares[sender]);
        if (self->open.at[0]->shares[sender].pieces > 0 && self->open.at[2]->shares[sender].pieces > 0)
            ahead |= inputs_of(self, sender);
    }
    return is_one_behind ? ahead : 0;
}

static uint32_t inputs_awaited_by(const builder *self, const open_frame *frame)
{
    uint32_t inputs = 0;
    for (uint32_t sender = 0; sender < self->layout.count; sender++)
        inputs |= is_finished(self, &frame->shares[sender]) ? 0 : inputs_of(self, sender);
    return inputs;
}

void builder_tick(builder *self, double seconds, uint32_t inputs_read, bool is_stuck)
{
    uint32_t unread = all_inputs(self) & ~inputs_read;
    if (!(unread & ~builder_paused_inputs(self)) || is_stuck)
        self->clock += seconds;
    unread &= ~inputs_ahead(self);
    for (size_t i = 0; i < self->open.count; i++)
        if ((is_stuck && i == 0) || !(unread & inputs_awaited_by(self, self->open.at[i])))
            self->open.at[i]->waited += seconds;
    expire(self);
    for (size_t i = 0; i < self->open.count; i++) {
        if (self->open.at[i]->waited >= self->options->timeout) {
            closing_close(self, self->open.at[i], CLOSED_TIMED_OUT);
            i = SIZE_MAX; /* from the start, as its rivals have gone too */
        }
    }
    settle(self);
}

void builder_make_room(builder *self)
{
    if (self->open.count > 0)
        closing_close(self, self->open.at[0], CLOSED_FOR_ROOM);
    settle(self);
}

void builder_stop(builder *self)
{
    if (self->run.is_active && self->held.count > 0) { /* what is in doubt gets its silence */
        self->clock += patience(self);
        expire(self);
    }
    while (self->held.count > 0) {
        if (!self->run.is_active)
            begin_bare_run(self, true);
        for (uint32_t sender = 0; sender < self->layout.count; sender++)
            doubt_refute(self, sender);
        settle(self);
    }
    closing_close_all(self, CLOSED_AT_STOP);
}

uint32_t builder_paused_inputs(const builder *self)
{
    uint32_t paused = 0;
    for (uint32_t index = 0; self->run.is_active && self->layout.count > 1 && index < self->layout.count;
         index++) {
        const sender_state *sender = &self->senders[index];
        bool has_left = has_ended_its_part(self, sender) || sender->held.is_witnessed;
        paused |= (uint32_t)(has_left && self->clock - sender->left_at < self->options->timeout) << index;
    }
    return paused;
}

uint32_t builder_awaited_inputs(const builder *self)
{
    uint32_t awaited = 0;
    for (size_t i = 0; i < self->open.count; i++)
        awaited |= inputs_awaited_by(self, self->open.at[i]);
    awaited = self->held.count > 0 ? all_inputs(self) : awaited & ~inputs_ahead(self);
    return awaited & ~builder_paused_inputs(self);
}

builder_status builder_get_status(const builder *self)
{
    return (builder_status){self->run.is_active, self->run.number, self->run.first_id,
                            self->open.count,    self->held.count, self->is_expected};
}
