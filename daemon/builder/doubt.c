#include "builder/doubt.h"

#include "builder/admit.h"

#include <math.h>

/* The others may finish their backlog for one timeout, and must then be silent for another. */
enum { TIMEOUTS_HELD = 2 };

enum { WITNESSES = 2 };

/* An empty frame may have been made up by a sender that had none to send. */
static bool has_data(const tpcd_incoming *content)
{
    for (size_t i = 0; i < content->groups.count; i++)
        if (content->groups.at[i].filled)
            return true;
    return first_zs_heartbeat(content) != NULL;
}

static bool is_later_frame(const builder *self, const doubt *held, const tpcd_incoming *content)
{
    const tpcd_frame_identity *frame = &content->identity;
    if (content->kind == TPCD_MESSAGE_BARE) {
        uint32_t orbits_on = last_zs_heartbeat(content)->orbit - held->latest.first_orbit;
        return orbits_on >= (self->run.spacing ? self->run.spacing : frame->orbits) &&
               orbits_on < NEAR_ORBITS;
    }
    return frame->run == held->latest.run && tpcd_id_lead(frame->id, held->latest.id) > 0 &&
           (run_has_other_number(&self->run, frame->run) || tpcd_spacing_between(&held->latest, frame) > 0);
}

static void note_data(const builder *self, doubt *held, const tpcd_incoming *content)
{
    const tpcd_heartbeats *heartbeats = &content->heartbeats;
    if (!held->has_data)
        held->endpoint =
            first_zs_heartbeat(content) ? first_zs_heartbeat(content)->endpoint : TPCD_NO_ENDPOINT;
    held->has_data = true;
    held->has_later_frame |= is_later_frame(self, held, content);
    held->has_several_links |= content->kind == TPCD_MESSAGE_DPL;
    for (size_t i = 0; i < heartbeats->count && !held->has_several_links; i++)
        held->has_several_links =
            heartbeats->at[i].endpoint != held->endpoint && heartbeats->at[i].endpoint != TPCD_NO_ENDPOINT;
    if (content->kind == TPCD_MESSAGE_BARE &&
        content->identity.first_orbit - held->latest.first_orbit < NEAR_ORBITS)
        return;
    held->latest = content->identity;
}

static bool is_of_several_links(const builder *self, const doubt *held)
{
    return held->has_several_links || (self->expected_count <= 1 && held->messages > 1);
}

/* A single message with the id or the orbit that was due is more likely damaged than the start of a run. */
static bool seems_damaged(const builder *self, const doubt *held)
{
    const tpcd_frame_identity *frame = &held->latest;
    if (held->messages != 1 || held->has_end || frame->id == self->run.first_id || held->repeats_first_orbit)
        return false;
    for (size_t i = 0; i < self->open.count; i++)
        if ((self->open.at[i]->identity.id == frame->id) !=
            (self->open.at[i]->identity.first_orbit == frame->first_orbit))
            return true;
    return run_expects_part_of(&self->run, frame);
}

static bool has_one_wrong_field(const builder *self, const doubt *held)
{
    return seems_damaged(self, held) && !run_has_other_number(&self->run, held->latest.run);
}

bool doubt_is_explained(const builder *self, uint32_t sender, const tpcd_incoming *content, judgement found)
{
    const doubt *held = &self->senders[sender].held;
    const tpcd_frame_identity *frame = &content->identity;
    if (held->is_witnessed || held->messages != 1 || !held->has_data || content->kind == TPCD_MESSAGE_BARE)
        return false;
    if (found == MESSAGE_FITS)
        return frame->id == held->latest.id && frame->first_orbit == held->latest.first_orbit;
    bool has_only_wrong_number =
        run_has_on_grid(&self->run, &held->latest) && tpcd_id_lead(held->latest.id, self->run.position) > 0;
    bool was_due =
        !run_has_other_number(&self->run, held->latest.run) && run_expects_part_of(&self->run, &held->latest);
    bool follows = are_in_step(&held->latest, frame) && tpcd_id_lead(frame->id, held->latest.id) >= -1;
    bool is_damaged = follows
                          ? held->is_of_old_connection && held->starts_over && has_one_wrong_field(self, held)
                          : has_only_wrong_number || was_due || has_one_wrong_field(self, held);
    return found >= MESSAGE_MAY_REPEAT && is_damaged;
}

/* More than one link, and more than repeats from the middle of the run, speak for a new run. */
static bool is_credible(const builder *self, const doubt *held)
{
    return held->has_data && held->starts_over && !has_one_wrong_field(self, held) &&
           is_of_several_links(self, held);
}

static void note_source(source_state *source, double now, bool is_in_doubt)
{
    if (is_in_doubt)
        source->messages_in_doubt = (uint8_t)TPCD_MIN(source->messages_in_doubt + 1, WITNESSES);
    else
        *source = (source_state){now, (uint8_t)TPCD_MIN(source->messages + 1, WITNESSES), 0};
}

void doubt_note_sources(builder *self, const tpcd_incoming *content, bool is_in_doubt)
{
    if (self->layout.weight == 1)
        return;
    bool is_noted[TPCD_LENGTH(self->sources)] = {0};
    for (size_t i = 0; i < content->heartbeats.count; i++)
        if (content->heartbeats.at[i].endpoint != TPCD_NO_ENDPOINT)
            is_noted[content->heartbeats.at[i].endpoint] = true;
    for (size_t i = 0; i < content->groups.count; i++)
        for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
            is_noted[TPCD_ALL_ENDPOINTS + sector] |= content->groups.at[i].filled >> sector & 1;
    bool has_doubtful = false;
    for (size_t source = 0; source < TPCD_LENGTH(self->sources); source++) {
        if (is_noted[source])
            note_source(&self->sources[source], self->clock, is_in_doubt);
        has_doubtful |= self->sources[source].messages_in_doubt > 0;
    }
    if (!has_doubtful && self->senders[0].held.has_data)
        doubt_refute(self, 0);
}

/* Whether some source has sent data of the run since that time, and has not left it. */
static bool has_source_since(const builder *self, double time)
{
    for (const source_state *source = self->sources; source < self->sources + TPCD_LENGTH(self->sources);
         source++)
        if (source->messages >= WITNESSES && source->messages_in_doubt < WITNESSES &&
            source->last_data > time)
            return true;
    return false;
}

static void witness(builder *self, sender_state *sender)
{
    if (!sender->held.is_witnessed && !has_ended(self, sender))
        sender->left_at = self->clock;
    sender->held.is_witnessed = true;
}

void doubt_hold(builder *self, builder_message *message, judgement found)
{
    sender_state *sender = &self->senders[sender_of(self, message->input)];
    doubt *held = &sender->held;
    if (held->messages++ == 0 && !held->is_witnessed) {
        held->since = self->clock;
        held->follows_end = sender->ends > 0;
        held->repeats_first_orbit =
            self->run.published > 1 && sender->has_been_whole &&
            message->content.identity.first_orbit == self->run.first_orbit &&
            (sender->has_new_connection || self->clock - sender->last_data >= self->options->timeout);
    }
    held->until = self->clock;
    held->bytes += message->bytes;
    queue_push(&self->held, message);
    bool is_end = message->content.kind == TPCD_MESSAGE_END_OF_RUN;
    if (!is_end && !held->has_data)
        held->latest = message->content.identity;
    if (!is_end && has_data(&message->content)) {
        note_data(self, held, &message->content);
        doubt_note_sources(self, &message->content, true);
        held->starts_over |= found == MESSAGE_MISFITS;
        held->is_near_start |= found == MESSAGE_MAY_RESTART;
    }
    held->has_end |= is_end;
    bool has_reconnected = sender->has_new_connection && sender->has_lost_connection &&
                           self->layout.weight == 1 &&
                           (message->content.kind != TPCD_MESSAGE_BARE || held->messages > 1);
    bool has_witness = (has_reconnected && !has_one_wrong_field(self, held)) ||
                       (held->has_later_frame && is_of_several_links(self, held));
    if (is_end || has_ended(self, sender) || (has_witness && (held->starts_over || held->is_near_start)))
        witness(self, sender);
}

/* Takes a sender's oldest messages out of doubt for good, up to those that came after `until`. Those behind
 * an end of stream are judged afresh. */
static void decide(builder *self, uint32_t sender, double until, uint64_t bytes_to_keep)
{
    doubt *held = &self->senders[sender].held;
    message_queue kept = {0}, decided = {0};
    bool is_behind_end = false;
    for (builder_message *message; (message = queue_pop(&self->held));) {
        bool is_own = sender_of(self, message->input) == sender;
        bool is_due =
            is_own && (message->arrived <= until || (held->bytes > bytes_to_keep && held->messages > 1));
        message->is_decided = is_due && !is_behind_end;
        is_behind_end |= is_due && message->content.kind == TPCD_MESSAGE_END_OF_RUN;
        held->messages -= is_due;
        held->bytes -= is_due ? message->bytes : 0;
        queue_push(is_due ? &decided : &kept, message);
        if (is_own && !is_due)
            break;
    }
    queue_prepend(&self->held, kept);
    queue_prepend(&self->pending, decided);
}

void doubt_refute(builder *self, uint32_t sender)
{
    if (self->senders[sender].held.messages > 0)
        decide(self, sender, INFINITY, 0);
    self->senders[sender].held = (doubt){0};
}

bool doubt_has_left_alone(const builder *self, const sender_state *sender)
{
    bool has_other_ended = false;
    for (const sender_state *other = self->senders; other < self->senders + self->layout.count; other++)
        has_other_ended |= other->ends > 0 && (other == sender || !other->held.has_data ||
                                               !are_in_step(&other->held.latest, &sender->held.latest));
    return has_other_ended && !sender->held.follows_end;
}

void doubt_release_all(builder *self)
{
    uint32_t alone = 0, together = 0;
    for (uint32_t sender = 0; sender < self->layout.count; sender++)
        if (self->senders[sender].held.has_data)
            *(doubt_has_left_alone(self, &self->senders[sender]) ? &alone : &together) |= 1u << sender;
    uint32_t behind = together ? alone : 0;
    message_queue released = {0}, first = {0}; /* a message without data must not set the next run */
    for (builder_message *message; (message = queue_pop(&self->held));) {
        if (behind >> sender_of(self, message->input) & 1) {
            admit_drop_message(self, message, DROP_MISMATCHED);
            self->listener.release(self->listener.context, message);
        } else {
            bool is_first = first.count == 0 && has_data(&message->content);
            queue_push(is_first ? &first : &released, message);
        }
    }
    queue_prepend(&self->pending, released);
    queue_prepend(&self->pending, first);
    for (uint32_t index = 0; index < self->layout.count; index++) {
        sender_state *sender = &self->senders[index];
        sender->own_run = behind >> index & 1 ? sender->held.latest : (tpcd_frame_identity){0};
        sender->owes_end &= !sender->held.has_end;
        sender->held = (doubt){0};
    }
}

void doubt_expire(builder *self)
{
    const builder_options *options = self->options;
    for (uint32_t index = 0; index < self->layout.count; index++) {
        sender_state *sender = &self->senders[index];
        doubt *held = &sender->held;
        bool is_due = self->clock - held->since >= patience(self);
        bool is_too_large = held->bytes > options->max_held_bytes && held->messages > 1;
        if (held->messages == 0 || !(is_due || is_too_large))
            continue;
        if (held->is_witnessed)
            decide(self, index, self->clock - TIMEOUTS_HELD * patience(self), options->max_held_bytes);
        else if (is_credible(self, held) && sender->last_data <= held->since)
            witness(self, sender);
        else
            doubt_refute(self, index);
    }
}

bool doubt_takes_end(const builder *self, uint32_t index)
{
    const sender_state *sender = &self->senders[index];
    const doubt *held = &sender->held;
    if (doubt_has_left_alone(self, sender) || (sender->owes_end && !sender->has_joined))
        return false;
    if (self->layout.weight > 1)
        return held->has_end ||
               (sender->ends == 0 && held->is_witnessed && !has_source_since(self, held->since));
    bool has_due_orbit = held->messages == 1 && !sender->has_new_connection &&
                         !run_has_other_number(&self->run, held->latest.run) &&
                         held->latest.first_orbit - self->run.latest.first_orbit == self->run.spacing;
    bool carries_on = has_due_orbit || (run_has_on_grid(&self->run, &held->latest) &&
                                        tpcd_id_lead(held->latest.id, self->run.position) > 0);
    return held->is_witnessed || (is_credible(self, held) && !carries_on);
}

/* Among senders that cannot be told apart, one that has restarted goes on until its own end of stream. */
bool doubt_ends_with_run(const builder *self, uint32_t index)
{
    const sender_state *sender = &self->senders[index];
    if (sender->held.follows_end)
        return has_one_wrong_field(self, &sender->held);
    return !sender->held.is_witnessed || sender->ends + 1 >= self->layout.weight;
}

void doubt_note_end(builder *self)
{
    for (uint32_t index = 0; index < self->layout.count; index++)
        if (self->senders[index].held.has_end && doubt_has_left_alone(self, &self->senders[index]))
            doubt_refute(self, index);
}

bool doubt_all_have_left(const builder *self)
{
    double timeout = patience(self), first_left = INFINITY, first_doubt = INFINITY, last_heard = -INFINITY;
    bool all_have_ended = true;
    for (const sender_state *sender = self->senders; sender < self->senders + self->layout.count; sender++) {
        all_have_ended &= has_ended(self, sender);
        if (sender->held.is_witnessed && sender->held.has_data &&
            (!doubt_has_left_alone(self, sender) || self->clock - self->last_end >= timeout)) {
            first_left = fmin(first_left, sender->left_at);
            first_doubt = fmin(first_doubt, sender->held.since);
            last_heard = fmax(last_heard, sender->held.until);
        }
    }
    if (all_have_ended || isinf(first_left))
        return all_have_ended;
    for (const sender_state *sender = self->senders; sender < self->senders + self->layout.count; sender++) {
        bool has_left = has_ended(self, sender) ||
                        (sender->held.is_witnessed &&
                         (self->layout.weight == 1 || !has_source_since(self, sender->last_data - timeout)));
        /* One that went on with the run has not stopped if all have. */
        bool is_silent =
            sender->is_silent || (sender->last_data > first_doubt ? last_heard - sender->last_data
                                                                  : self->clock - first_left) >= timeout;
        if (!has_left && !is_silent)
            return false;
    }
    return true;
}
