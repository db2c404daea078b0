#include "builder/judge.h"

#include "builder/admit.h"

enum { START_SHARE = 3 }; /* so much of a run is near its start */

bool judge_may_have_restarted(const builder *self, const sender_state *sender)
{
    return sender->has_new_connection || has_ended(self, sender) || sender->held.messages > 0 ||
           self->clock - sender->last_data >= self->options->timeout;
}

/* Whether the sender has given all its share to this frame or a later one. */
static bool is_past(const builder *self, const sender_state *sender, uint64_t id)
{
    for (size_t i = 0; !sender->has_been_whole && self->layout.count > 1 && i < self->open.count; i++) {
        const open_frame *later = self->open.at[i];
        const share *given = &later->shares[sender - self->senders];
        if ((is_finished(self, given) || given->pieces > 0) &&
            run_has_on_grid(&self->run, &later->identity) && tpcd_id_lead(later->identity.id, id) > 0)
            return true;
    }
    return sender->has_been_whole && tpcd_id_lead(sender->last_whole_id, id) >= 0;
}

bool judge_is_past_end(const builder *self, const sender_state *sender)
{
    bool is_carried_on = !self->run.is_bare; /* elsewhere the ids show whether data are of this run */
    for (const sender_state *other = self->senders; other < self->senders + self->layout.count; other++)
        is_carried_on |= other->last_data > sender->left_at;
    return has_ended_its_part(self, sender) &&
           (!is_carried_on || self->clock - sender->left_at < self->options->timeout);
}

judgement judge_closed_frame(const builder *self, uint32_t sender, uint64_t id, bool was_there)
{
    const sender_state *from = &self->senders[sender];
    if (!was_there)
        return from->held.has_data && self->layout.weight == 1 ? MESSAGE_MAY_REPEAT : MESSAGE_IS_LATE;
    if (!judge_may_have_restarted(self, from))
        return MESSAGE_IS_REPEAT;
    if (tpcd_id_lead(id, self->run.first_id) <= 0)
        return MESSAGE_MISFITS;
    if (tpcd_id_lead(id, self->run.first_id) <=
        tpcd_id_lead(self->run.position, self->run.first_id) / START_SHARE)
        return MESSAGE_MAY_RESTART;
    return tpcd_id_lead(id, self->run.position) < 0 || from->held.messages > 0 ? MESSAGE_MAY_REPEAT
                                                                               : MESSAGE_IS_REPEAT;
}

bool judge_is_of_previous_run(const builder *self, const builder_message *message)
{
    const run_state *previous = &self->previous_run;
    const tpcd_frame_identity *frame = &message->content.identity;
    const sender_state *from = &self->senders[sender_of(self, message->input)];
    if (!from->owes_end || (from->has_joined && self->layout.weight == 1))
        return false;
    bool is_own_frame = from->own_run.id == frame->id || from->own_run.first_orbit == frame->first_orbit;
    if (from->own_run.orbits && (is_own_frame || tpcd_spacing_between(&from->own_run, frame) > 0))
        return !run_has_on_grid(&self->run, frame) && !admit_find_frame(self, &message->content);
    if (run_has_other_number(&self->run, previous->number))
        return frame->run == previous->number;
    return self->run.has_anchor && run_has_on_grid(previous, frame) && !run_has_on_grid(&self->run, frame);
}

/* The message has the id and the orbits of an open frame, which is two witnesses against its run number. */
judgement judge_for_open_frame(const builder *self, const builder_message *message, const open_frame *frame)
{
    const tpcd_incoming *content = &message->content;
    const sender_state *from = &self->senders[sender_of(self, message->input)];
    if (!admit_would_repeat(frame, content))
        return MESSAGE_FITS;
    bool is_first = self->run.published == 0 ? frame == self->open.at[0]
                                             : tpcd_id_lead(frame->identity.id, self->run.first_id) <= 0;
    bool is_whole = self->run.is_bare || is_finished(self, &frame->shares[from - self->senders]);
    bool starts_over =
        is_first && (is_whole || from->has_new_connection) && judge_may_have_restarted(self, from);
    if (starts_over || run_has_other_number(&self->run, content->identity.run))
        return MESSAGE_MISFITS;
    return from->held.has_data && is_whole ? MESSAGE_MAY_REPEAT : MESSAGE_FITS;
}

/* Whether the sender, or the link, has been in an open frame of this id with other orbits. */
static bool has_left_rival(const builder *self, uint32_t sender, const tpcd_incoming *content)
{
    const tpcd_heartbeat *first = first_zs_heartbeat(content);
    bool has_been_there = false; /* the link, in this frame or a later one */
    for (size_t i = 0; first && i < self->open.count; i++) {
        const open_frame *frame = self->open.at[i];
        has_been_there |= frame->messages > 1 && frame->has_endpoint[first->endpoint] &&
                          tpcd_id_lead(frame->identity.id, content->identity.id) >= 0;
    }
    for (size_t i = 0; i < self->open.count; i++) {
        const open_frame *rival = self->open.at[i];
        const share *given = &rival->shares[sender];
        if (rival->identity.id != content->identity.id || given->messages == 0)
            continue;
        if (rival->messages > 1 && has_been_there)
            return true;
        if ((rival->messages > 1 || !(rival->is_overtaken || admit_shares_orbits(self, rival))) &&
            (is_finished(self, given) || self->senders[sender].has_new_connection))
            return true;
    }
    return false;
}

/* An open frame that several messages agree on outweighs a run's first published ones. */
static bool follows_open_frame(const builder *self, const tpcd_frame_identity *frame)
{
    for (size_t i = 0; self->run.published < 3 && i < self->open.count; i++) {
        const open_frame *open = self->open.at[i];
        if (open->messages > 1 && tpcd_id_lead(frame->id, open->identity.id) > 0 &&
            tpcd_spacing_between(&open->identity, frame))
            return true;
    }
    return false;
}

static judgement judge_unseen_id(const builder *self, uint32_t sender, const tpcd_incoming *content)
{
    const tpcd_frame_identity *frame = &content->identity;
    const run_state *run = &self->run;
    const sender_state *from = &self->senders[sender];
    bool is_on_grid = run_has_on_grid(run, frame);
    if (!is_on_grid && run->messages > 1 && has_left_rival(self, sender, content))
        return MESSAGE_MISFITS;
    if (!run->has_anchor || tpcd_id_lead(frame->id, run->position) >= 0 ||
        run_confirmed_by_third(run, frame) || follows_open_frame(self, frame))
        return MESSAGE_FITS;
    if (run_has_forgotten(run, frame->id))
        return is_on_grid || !run->is_spacing_sure
                   ? judge_closed_frame(self, sender, frame->id, is_past(self, from, frame->id))
                   : MESSAGE_MISFITS;
    bool is_before_run = tpcd_id_lead(frame->id, run->first_id) < 0;
    bool follows_sole_message =
        run->messages == 1 && frame->first_orbit - run->first_orbit - 1 < TPCD_MAX_ORBITS;
    if (is_before_run && from->has_joined &&
        ((from->has_new_connection && !follows_sole_message) || has_ended(self, from)))
        return MESSAGE_MISFITS;
    return is_on_grid || (!is_before_run && !run->is_spacing_sure) || run_yields_to(run, frame)
               ? MESSAGE_FITS
               : MESSAGE_MISFITS;
}

/* Far from the run's orbits, the id and the orbit of a frame in doubt outweigh another run number. */
static bool is_with_doubt(const run_state *run, const doubt *held, const tpcd_frame_identity *frame)
{
    bool is_same_frame = frame->id == held->latest.id && frame->first_orbit == held->latest.first_orbit;
    bool is_far = frame->first_orbit - run->latest.first_orbit + NEAR_ORBITS > 2 * NEAR_ORBITS;
    return held->has_data && (are_in_step(&held->latest, frame) || (is_same_frame && is_far));
}

judgement judge_message(const builder *self, const builder_message *message)
{
    const run_state *run = &self->run;
    const tpcd_incoming *content = &message->content;
    const tpcd_frame_identity *frame = &content->identity;
    uint32_t sender = sender_of(self, message->input);
    const sender_state *from = &self->senders[sender];
    bool is_on_grid = run_has_on_grid(run, frame);
    if (run->is_bare || judge_is_past_end(self, from) ||
        ((has_ended_its_part(self, from) || from->held.has_end) && !is_on_grid))
        return MESSAGE_MISFITS;
    bool continues_doubt = is_with_doubt(run, &from->held, frame);
    if (continues_doubt && !is_on_grid && run->has_anchor)
        return MESSAGE_MISFITS;
    bool is_at_start = tpcd_id_lead(frame->id, run->first_id) <= 0 || frame->first_orbit == run->first_orbit;
    bool is_due = tpcd_id_lead(frame->id, run->position) > 0 &&
                  tpcd_id_lead(frame->id, run->position) < NEAR_ORBITS; /* as in a replay that loops */
    bool starts_over =
        run->published > 1 && is_at_start && !is_due &&
        is_past(self, from, tpcd_id_lead(frame->id, run->position) > 0 ? run->first_id : frame->id);
    if (starts_over && judge_may_have_restarted(self, from) && self->layout.weight == 1)
        return MESSAGE_MISFITS;
    if (continues_doubt && is_past(self, from, frame->id) && self->layout.weight == 1)
        return tpcd_id_lead(frame->id, run->first_id) <= 0 ? MESSAGE_MISFITS : MESSAGE_MAY_REPEAT;
    const open_frame *open = admit_find_frame(self, content);
    if (open && (is_on_grid || !run->has_anchor || !run_has_other_number(run, frame->run)))
        return judge_for_open_frame(self, message, open);

    const closed_entry *closed = closed_frames_find(&self->closed, frame->id, frame->first_orbit);
    if ((run_has_other_number(run, frame->run) &&
         (closed || continues_doubt || !run_yields_to(run, frame))) ||
        judge_is_of_previous_run(self, message))
        return MESSAGE_MISFITS;
    if (closed && (closed->first_orbit == frame->first_orbit || content->first_orbit_is_guess))
        return judge_closed_frame(self, sender, frame->id, is_past(self, from, frame->id));
    if (continues_doubt && !is_on_grid)
        return MESSAGE_MISFITS;
    if (!closed)
        return judge_unseen_id(self, sender, content);
    bool may_be_on_grid =
        is_on_grid || (!run->is_spacing_sure && (tpcd_spacing_between(&run->last[0], frame) ||
                                                 tpcd_spacing_between(&run->last[1], frame)));
    if (closed->has_doubtful_id &&
        (may_be_on_grid || tpcd_id_lead(frame->id, run->position) > 0 || run_yields_to(run, frame)))
        return MESSAGE_FITS;
    return is_on_grid ? MESSAGE_IS_LATE : MESSAGE_MISFITS;
}

bool judge_is_usable(const builder *self, const builder_message *message)
{
    const run_state *run = &self->run;
    const tpcd_incoming *content = &message->content;
    const tpcd_frame_identity *frame = &content->identity;
    if (run->is_bare || judge_is_of_previous_run(self, message) || run_has_forgotten(run, frame->id) ||
        closed_frames_find(&self->closed, frame->id, 0))
        return false;
    if (run_has_on_grid(run, frame) || admit_find_frame(self, content))
        return true;
    return content->kind == TPCD_MESSAGE_DPL && self->options->senders == 1 &&
           !run_has_other_number(run, frame->run);
}
