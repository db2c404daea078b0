#include "builder/closing.h"

#include <math.h>
#include <stdlib.h>

/* How long a frame waits for something that may follow. */
#define GRACE_SECONDS 0.25

enum { NEAR_IDS = 3 };

/* One faulty link among several can explain such a frame, however many messages it has. */
static bool is_of_one_link(const builder *self, const open_frame *frame)
{
    return frame->is_readout && frame->endpoint_count == 1 && self->expected_count > 1;
}

/* Without flags a readout interleaves neighbouring frames, so it must be two ids ahead. One flag may be a
 * flipped bit, and so may one id that is out of step. */
void closing_note_progress(builder *self, const open_frame *frame, uint32_t sender)
{
    bool is_known = self->layout.weight == 1;
    int64_t least_lead = self->senders[sender].flags > 1 ? 1 : 2;
    bool has_witnesses = frame->shares[sender].messages > 1 && !is_of_one_link(self, frame);
    for (size_t i = 0; i < self->open.count; i++) {
        open_frame *other = self->open.at[i];
        int64_t lead = tpcd_id_lead(frame->identity.id, other->identity.id);
        if (lead < 0)
            other->is_overtaken |= other->shares[sender].messages > 0 && (is_known || self->run.spacing);
        else if (lead >= least_lead && frame->is_readout && is_known)
            other->shares[sender].is_passed |=
                has_witnesses ||
                (lead <= NEAR_IDS &&
                 tpcd_spacing_between(&other->identity, &frame->identity) == frame->identity.orbits);
    }
}

/* The frame's own spacing from an open neighbour, or 0. */
static uint32_t spacing_among_open(const builder *self, const open_frame *frame)
{
    uint32_t spacing = 0;
    for (size_t i = 0; i < self->open.count && !spacing; i++)
        spacing = tpcd_spacing_between(&frame->identity, &self->open.at[i]->identity);
    return spacing;
}

/* The least spacing from a neighbour that holds all the frame's data, or 0. */
static uint32_t least_spacing(const builder *self, const open_frame *frame)
{
    uint32_t extent = TPCD_MAX_ORBITS, least = 0;
    while (extent > 1 && frame->sample.by_orbit[extent - 1] == 0)
        extent--;
    size_t published = TPCD_MIN(self->run.published, TPCD_LENGTH(self->run.last));
    for (size_t i = 0; i < published + self->open.count; i++) {
        const tpcd_frame_identity *other =
            i < published ? &self->run.last[i] : &self->open.at[i - published]->identity;
        uint32_t spacing = tpcd_spacing_between(&frame->identity, other);
        if (spacing >= extent && (!least || spacing < least))
            least = spacing;
    }
    return least;
}

/* As for files: the spacing of the frames if the data fit into it, or else the usual length, or the power of
 * two that holds the data. */
static uint32_t length_of(const builder *self, const open_frame *frame)
{
    if (frame->identity.orbits)
        return frame->identity.orbits;
    uint32_t spacing = self->run.is_spacing_sure ? 0 : least_spacing(self, frame);
    if (!spacing)
        spacing = self->run.spacing ? self->run.spacing : spacing_among_open(self, frame);
    if (spacing && tpcd_length_to_hold(&frame->sample, spacing) == spacing)
        return spacing;
    return tpcd_length_to_hold(&frame->sample, self->options->framing.orbits);
}

/* Only the next frame can tell whether a first frame that ends early is short or sparse. */
static bool awaits_length(const builder *self, const open_frame *frame)
{
    if (frame->identity.orbits || self->run.published > 0 || self->open.count > 2 ||
        spacing_among_open(self, frame))
        return false;
    uint64_t items = 0;
    for (uint32_t orbit = 0; orbit < TPCD_MAX_ORBITS; orbit++)
        items += frame->sample.by_orbit[orbit];
    return items > 0 && frame->sample.by_orbit[length_of(self, frame) - 1] == 0;
}

static bool has_finished_later(const builder *self, const open_frame *frame, uint32_t sender)
{
    for (size_t i = 0; i < self->open.count; i++)
        if (tpcd_id_lead(self->open.at[i]->identity.id, frame->identity.id) == 1 &&
            is_finished(self, &self->open.at[i]->shares[sender]))
            return true;
    return false;
}

/* Readout's flag may be a flipped bit if it comes before all the links of the last frame. */
static bool has_early_flag(const builder *self, const open_frame *frame)
{
    if (!frame->is_readout)
        return false;
    bool is_passed = true, lacks_link = self->run.published == 0;
    for (uint32_t sender = 0; sender < self->layout.count; sender++)
        is_passed &= frame->shares[sender].is_passed || has_finished_later(self, frame, sender);
    for (uint32_t endpoint = 0; !is_passed && endpoint < TPCD_ALL_ENDPOINTS; endpoint++)
        lacks_link |= self->endpoints[endpoint].was_in_last_frame && !frame->has_endpoint[endpoint];
    return !is_passed && lacks_link;
}

static bool is_absent(const builder *self, const sender_state *sender)
{
    return self->layout.count > 1 &&
           (sender->is_silent || has_ended_its_part(self, sender) || sender->held.is_witnessed);
}

static readiness judge_shares(const builder *self, const open_frame *frame, bool without_absent)
{
    bool are_finished = true, are_heard = true;
    for (uint32_t sender = 0; sender < self->layout.count; sender++) {
        const share *given = &frame->shares[sender];
        if (is_finished(self, given) || (without_absent && is_absent(self, &self->senders[sender])))
            continue;
        are_finished = false;
        are_heard &= given->ends + given->pieces >= self->layout.weight;
    }
    readiness found = are_finished ? (has_early_flag(self, frame) ? FRAME_MAY_LACK : FRAME_IS_WHOLE)
                      : are_heard  ? groups_judge(&frame->groups, &self->traits, self->options, self->layout,
                                                  self->run.published)
                                   : FRAME_LACKS;
    return found == FRAME_IS_WHOLE && awaits_length(self, frame) ? FRAME_MAY_LACK : found;
}

/* An endpoint has passed a frame when two of its heartbeat frames are of later ones. */
static uint64_t frame_reached(const endpoint_state *endpoint)
{
    return TPCD_MIN(endpoint->last_ids[0], endpoint->last_ids[1]);
}

/* Bare frames below this id have been passed by every endpoint that is waited for. */
static uint64_t frame_reached_by_all(const builder *self)
{
    /* Until a frame has timed out, an endpoint not yet heard from may still have pages for the first. */
    if (!self->run.is_bare || (!self->options->crus && self->run.published == 0))
        return 0;
    uint64_t slowest = UINT64_MAX;
    for (uint32_t endpoint = 0; endpoint < TPCD_ALL_ENDPOINTS; endpoint++)
        if (self->is_expected[endpoint] && !self->endpoints[endpoint].is_silent)
            slowest = TPCD_MIN(slowest, frame_reached(&self->endpoints[endpoint]));
    return slowest == UINT64_MAX ? 0 : slowest;
}

/* Whether some endpoint of a bare frame has neither passed it nor sent its last orbit. */
static bool may_have_more_pages(const builder *self, const open_frame *frame)
{
    uint32_t last = (frame->identity.first_orbit + frame->identity.orbits - 1) % TPCD_MAX_ORBITS;
    for (uint32_t endpoint = 0; endpoint < TPCD_ALL_ENDPOINTS; endpoint++)
        if (frame->has_endpoint[endpoint] &&
            frame_reached(&self->endpoints[endpoint]) <= frame->identity.id &&
            !(frame->has_orbit[endpoint][last / 64] >> last % 64 & 1))
            return true;
    return false;
}

static bool have_all_ended(const builder *self)
{
    bool all = true;
    for (uint32_t sender = 0; sender < self->layout.count; sender++)
        all &= has_ended(self, &self->senders[sender]);
    return all;
}

static void find_lack(const builder *self, const open_frame *frame, close_reason reason,
                      tpcd_frame_lack *lack)
{
    *lack = (tpcd_frame_lack){.payloads_left_out = frame->payloads_left_out};
    bool is_interrupted = reason == CLOSED_TOO_LARGE || reason == CLOSED_FOR_ROOM || reason == CLOSED_AT_STOP;
    if (self->run.is_bare) {
        lack->is_cut_short =
            reason == CLOSED_TOO_LARGE || (!have_all_ended(self) && may_have_more_pages(self, frame));
        for (uint32_t sender = 0; sender < self->layout.count; sender++)
            lack->senders += !self->senders[sender].has_sent;
    } else {
        for (uint32_t sender = 0; sender < self->layout.count; sender++) {
            const share *given = &frame->shares[sender];
            lack->senders += self->layout.weight - TPCD_MIN(self->layout.weight, given->ends + given->pieces);
        }
        groups_find_lack(&frame->groups, &self->traits, self->layout, lack);
        lack->is_cut_short = is_interrupted && judge_shares(self, frame, false) == FRAME_LACKS;
    }
    bool is_of_groups = frame->groups.kinds & ~TPCD_HOLDS_PAGES && frame->pages == 0;
    for (uint32_t endpoint = 0; !is_of_groups && endpoint < TPCD_ALL_ENDPOINTS; endpoint++) {
        lack->endpoints[endpoint] = self->is_expected[endpoint] && !frame->has_endpoint[endpoint];
        lack->endpoint_count += lack->endpoints[endpoint];
    }
}

/* Later data of these senders, for this frame or an earlier one, can only be repeats. */
static void note_whole_senders(builder *self, const open_frame *frame, const tpcd_frame_lack *lack)
{
    bool has_wrong_id = tpcd_id_lead(frame->identity.id, self->run.position) < 0 &&
                        !run_has_on_grid(&self->run, &frame->identity);
    if (lack->is_cut_short || has_wrong_id)
        return;
    for (uint32_t sender = 0; sender < self->layout.count; sender++) {
        const share *given = &frame->shares[sender];
        bool has_all_groups =
            !lack->kinds && !lack->sectors && given->ends + given->pieces >= self->layout.weight;
        if (has_all_groups || is_finished(self, given)) {
            self->senders[sender].has_been_whole = true;
            self->senders[sender].last_whole_id = frame->identity.id;
        }
        /* Among senders that cannot be told apart, a whole frame shows that those who ended are back. */
        if (self->layout.weight > 1 && given->ends >= self->layout.weight &&
            frame->first_message >= self->messages_at_end && !has_ended(self, &self->senders[sender]))
            self->senders[sender].ends = 0;
    }
}

/* While the run's spacing is not known, the open frames stand in for its grid. */
static bool fills_grid(const builder *self, const open_frame *frame)
{
    const run_state *run = &self->run;
    const tpcd_frame_identity *own = &frame->identity;
    if (run->has_anchor && run->spacing)
        return run_has_on_grid(run, own) && (!own->orbits || own->orbits == run->spacing);
    uint32_t needed = run->has_anchor ? tpcd_spacing_between(&run->anchor, own) : own->orbits;
    for (size_t i = 0; i < self->open.count; i++) {
        uint32_t spacing = tpcd_spacing_between(own, &self->open.at[i]->identity);
        if (spacing && (spacing == needed || (!needed && !run->has_anchor)))
            return true;
    }
    return false;
}

/* Of two rivals, the one on the run's grid is right, or else the one with more links. */
static bool outvotes(const builder *self, const open_frame *rival, const open_frame *frame)
{
    if (fills_grid(self, rival) != fills_grid(self, frame))
        return fills_grid(self, rival);
    return rival->endpoint_count != frame->endpoint_count ? rival->endpoint_count > frame->endpoint_count
                                                          : rival->messages > frame->messages;
}

/* Whether a frame is only a piece of another one, under a wrong id or orbit. */
static bool is_stray(const builder *self, const open_frame *frame, const tpcd_frame_lack *lack)
{
    const tpcd_frame_identity *own = &frame->identity;
    if (self->run.is_bare) {
        bool follows_frame =
            own->id == self->run.first_id || closed_frames_find(&self->closed, own->id - 1, 0);
        return self->expected_count > 1 && frame->endpoint_count == 1 &&
               (frame->pages == 1 || !follows_frame);
    }
    bool shares_orbits = self->run.published > 0 && self->run.last[0].first_orbit == own->first_orbit;
    for (size_t i = 0; i < self->open.count; i++) {
        const open_frame *other = self->open.at[i];
        if (other != frame && other->identity.id == own->id && outvotes(self, other, frame))
            return true;
        shares_orbits |= other != frame && other->identity.first_orbit == own->first_orbit &&
                         (other->messages > 1 || run_has_on_grid(&self->run, &other->identity));
    }
    bool is_in_step =
        run_has_on_grid(&self->run, own) ||
        ((self->run.published < 2 || !self->run.is_spacing_sure) && spacing_among_open(self, frame));
    return (frame->messages == 1 || is_of_one_link(self, frame)) && (frame->is_overtaken || shares_orbits) &&
           !is_in_step &&
           (lack->senders > 0 || (frame->is_readout && lack->endpoint_count > 0) || lack->kinds ||
            lack->sectors);
}

static void note_timeout(builder *self, const open_frame *frame)
{
    for (sender_state *sender = self->senders;
         !self->run.is_bare && sender < self->senders + self->layout.count; sender++) {
        bool is_ahead = sender->has_been_whole && tpcd_id_lead(sender->last_whole_id, frame->identity.id) > 0;
        sender->is_silent |= sender->last_message <= frame->first_message && !is_ahead;
    }
    for (uint32_t endpoint = 0; self->run.is_bare && endpoint < TPCD_ALL_ENDPOINTS; endpoint++)
        self->endpoints[endpoint].is_silent |= self->endpoints[endpoint].last_ids[0] < frame->identity.id;
}

static void hand_over(builder *self, open_frame *frame, const closed_frame *closed)
{
    size_t place = 0;
    while (self->open.at[place] != frame)
        place++;
    for (self->open.count--; place < self->open.count; place++)
        self->open.at[place] = self->open.at[place + 1];
    self->listener.close(self->listener.context, frame->handle, closed);
    free(frame);
}

static void note_published(builder *self, const open_frame *frame, closed_frame *closed)
{
    if (closed->reason == CLOSED_TIMED_OUT)
        note_timeout(self, frame);
    run_note_published(&self->run, &self->closed, &frame->identity, frame->messages);
    note_whole_senders(self, frame, closed->lack);
    for (uint32_t endpoint = 0; frame->is_readout && endpoint < TPCD_ALL_ENDPOINTS; endpoint++)
        self->endpoints[endpoint].was_in_last_frame =
            frame->has_endpoint[endpoint] && self->is_expected[endpoint];
    if (closed->identity.run && self->run.number_votes > 1)
        closed->identity.run = self->run.number;
}

void closing_close(builder *self, open_frame *frame, close_reason reason)
{
    tpcd_frame_lack lack;
    find_lack(self, frame, reason, &lack);
    closed_frame closed = {frame->identity,   reason,          is_stray(self, frame, &lack),
                           self->run.is_bare, frame->messages, &lack};
    closed.identity.orbits = length_of(self, frame);
    if (!closed.is_stray)
        note_published(self, frame, &closed);
    hand_over(self, frame, &closed);
    for (size_t i = self->open.count; !closed.is_stray && i-- > 0;) {
        open_frame *rival = self->open.at[i];
        if (rival->identity.id == closed.identity.id)
            hand_over(self, rival,
                      &(closed_frame){rival->identity, reason, true, false, rival->messages, &lack});
    }
}

void closing_close_all(builder *self, close_reason reason)
{
    while (self->open.count > 0)
        closing_close(self, self->open.at[0], reason);
}

/* An absent sender gets one frame's time to come back, so that frames do not pile up for the timeout. Returns
 * the place of the last frame that lacks only such senders, or 0. */
static size_t last_without_absent(const builder *self)
{
    bool has_absent = false;
    for (uint32_t sender = 0; sender < self->layout.count; sender++)
        has_absent |= is_absent(self, &self->senders[sender]);
    size_t place = has_absent ? self->open.count : 0;
    while (place > 0 && judge_shares(self, self->open.at[--place], true) == FRAME_LACKS)
        continue;
    return place;
}

/* No frame overtakes one that is only waiting out its grace. */
static open_frame *first_ready(const builder *self)
{
    uint64_t reached = frame_reached_by_all(self);
    size_t given_up = self->run.is_bare ? 0 : last_without_absent(self);
    for (size_t i = 0; i < self->open.count; i++) {
        open_frame *frame = self->open.at[i];
        readiness found = !self->run.is_bare             ? judge_shares(self, frame, i < given_up)
                          : frame->identity.id < reached ? FRAME_IS_WHOLE
                                                         : FRAME_LACKS;
        if (found == FRAME_MAY_LACK && frame->waited < fmin(GRACE_SECONDS, self->options->timeout / 2))
            return NULL;
        if (found != FRAME_LACKS)
            return frame;
    }
    return NULL;
}

void closing_close_ready(builder *self)
{
    for (open_frame *frame; self->open.count > 0 && (frame = first_ready(self));)
        closing_close(self, frame, CLOSED_READY);
}
