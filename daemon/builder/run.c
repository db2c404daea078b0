#include "builder/run.h"

#include "pages/rdh.h"

bool are_in_step(const tpcd_frame_identity *a, const tpcd_frame_identity *b)
{
    return a->run == b->run &&
           (a->id == b->id ? a->first_orbit == b->first_orbit : tpcd_spacing_between(a, b) > 0);
}

run_state run_begin(const tpcd_frame_identity *first, uint32_t orbits)
{
    return (run_state){.is_active = true,
                       .number = first->run,
                       .first_id = first->id,
                       .first_orbit = first->first_orbit,
                       .latest = *first,
                       .spacing = orbits,
                       .is_spacing_sure = orbits > 0};
}

static bool returns_to_grid(const run_state *self, const tpcd_frame_identity *frame)
{
    return self->has_left_grid && tpcd_id_lead(frame->id, self->earlier_anchor.id) > 0 &&
           tpcd_spacing_between(&self->earlier_anchor, frame) == self->spacing;
}

bool run_has_on_grid(const run_state *self, const tpcd_frame_identity *frame)
{
    if (!self->has_anchor)
        return false;
    if (returns_to_grid(self, frame))
        return true;
    if (!self->spacing)
        return tpcd_spacing_between(&self->anchor, frame) > 0;
    return frame->id == self->anchor.id ? frame->first_orbit == self->anchor.first_orbit
                                        : tpcd_spacing_between(&self->anchor, frame) == self->spacing;
}

bool run_has_other_number(const run_state *self, uint32_t number)
{
    return number && self->number && number != self->number;
}

bool run_yields_to(const run_state *self, const tpcd_frame_identity *frame)
{
    bool has_other_number = run_has_other_number(self, frame->run);
    bool is_unsure = has_other_number ? self->number_votes < 2 : self->messages < 2;
    uint32_t orbits_on = frame->first_orbit - self->latest.first_orbit;
    return is_unsure &&
           ((orbits_on > 0 && orbits_on <= (has_other_number ? TPCD_MAX_ORBITS : NEAR_ORBITS)) ||
            (tpcd_spacing_between(&self->latest, frame) > 0 && tpcd_id_lead(frame->id, self->latest.id) > 0));
}

const tpcd_frame_identity *run_confirmed_by_third(const run_state *self, const tpcd_frame_identity *frame)
{
    const tpcd_frame_identity *last = self->last;
    if (self->published != 2 || tpcd_spacing_between(&last[0], &last[1]))
        return NULL;
    bool follows[2];
    for (size_t i = 0; i < 2; i++)
        follows[i] = tpcd_id_lead(frame->id, last[i].id) > 0 && tpcd_spacing_between(&last[i], frame);
    return follows[0] == follows[1] ? NULL : &last[follows[1]];
}

static bool has_one_wrong_id_bit(const run_state *self, const tpcd_frame_identity *frame)
{
    int32_t orbits_on = (int32_t)(frame->first_orbit - self->latest.first_orbit),
            spacing = (int32_t)self->spacing;
    if (!self->is_spacing_sure || orbits_on % spacing != 0)
        return false;
    uint32_t id_by_orbit = (uint32_t)self->latest.id + (uint32_t)(orbits_on / spacing);
    return tpcd_id_lead(id_by_orbit, (uint32_t)self->first_id) >= 0 &&
           __builtin_popcount(id_by_orbit ^ (uint32_t)frame->id) == 1;
}

bool run_expects_part_of(const run_state *self, const tpcd_frame_identity *frame)
{
    const tpcd_frame_identity *last = self->last;
    uint32_t orbits_on = frame->first_orbit - self->latest.first_orbit;
    if (orbits_on == self->spacing || (orbits_on == 0 && frame->id != self->latest.id))
        return true;
    if (has_one_wrong_id_bit(self, frame))
        return true;
    return self->published > 1 &&
           (tpcd_id_lead(frame->id, last[0].id) == tpcd_id_lead(last[0].id, last[1].id) ||
            frame->first_orbit - last[0].first_orbit == last[0].first_orbit - last[1].first_orbit);
}

bool run_has_forgotten(const run_state *self, uint64_t id)
{
    return self->has_forgotten && tpcd_id_lead(id, self->first_id) >= 0 &&
           tpcd_id_lead(id, self->forgotten_up_to) <= 0;
}

void vote_for_number(uint32_t *candidate, uint32_t *lead, uint32_t number)
{
    if (number && *lead == 0)
        *candidate = number;
    if (number && number != *candidate)
        --*lead;
    else if (number && *lead < UINT32_MAX)
        ++*lead;
}

void run_note_opening(run_state *self, double time)
{
    double gap = self->opened++ > 0 ? time - self->last_opened : 0;
    self->pace = TPCD_MIN(gap, self->last_gap);
    self->last_gap = gap;
    self->last_opened = time;
}

void run_note_message(run_state *self, const tpcd_frame_identity *frame, uint32_t number, uint32_t messages)
{
    if (!self->has_anchor && frame->orbits && messages > 1) {
        self->spacing = frame->orbits;
        self->anchor = *frame;
        self->position = frame->id;
        self->has_anchor = true;
    }
    self->messages++;
    self->latest = *frame;
    vote_for_number(&self->number, &self->number_votes, number);
}

static uint32_t least_known(uint32_t a, uint32_t b)
{
    return a && b ? TPCD_MIN(a, b) : a + b;
}

/* Three frames in step make a spacing sure. A replay of a sample of frames has multiples of the true one. */
static void learn_spacing(run_state *self, const tpcd_frame_identity *frame)
{
    uint32_t step = tpcd_spacing_between(&self->last[0], frame);
    bool has_two = self->published > 1, was_sure = self->is_spacing_sure && self->published > 2;
    if (has_two && step && step == tpcd_spacing_between(&self->last[1], &self->last[0])) {
        self->spacing = self->is_spacing_sure && step % self->spacing == 0 ? self->spacing : step;
        self->is_spacing_sure = true;
    } else if (!self->is_spacing_sure) {
        uint32_t wide_step = has_two ? tpcd_spacing_between(&self->last[1], frame) : 0;
        self->spacing = least_known(self->spacing, least_known(step, wide_step));
    }
    if (!step || step != self->spacing)
        return;
    if (was_sure && !run_has_on_grid(self, frame)) {
        self->earlier_anchor = self->anchor;
        self->has_left_grid = true;
    }
    self->anchor = *frame;
}

static void believe(run_state *self, uint64_t id)
{
    if (tpcd_id_lead(id, self->position) > 0)
        self->position = id;
    if (tpcd_id_lead(id, self->first_id) < 0 && !self->has_forgotten)
        self->first_id = id;
}

void run_note_published(run_state *self, closed_frames *closed, const tpcd_frame_identity *frame,
                        uint32_t messages)
{
    int64_t lead = self->published > 0 ? tpcd_id_lead(frame->id, self->last[0].id) : 0;
    bool first_was_wrong = self->published == 1 && lead < 0 && !run_has_on_grid(self, frame);
    const tpcd_frame_identity *confirmed = run_confirmed_by_third(self, frame);
    if (confirmed && (uint64_t)tpcd_id_lead(frame->id, self->first_id) > NEAR_ORBITS) {
        self->anchor = *confirmed;
        self->first_id = self->position = confirmed->id;
    }
    if (self->published == 0 || first_was_wrong) {
        self->anchor = *frame;
        self->has_anchor = true;
        self->first_id = self->position = frame->id;
    } else {
        learn_spacing(self, frame);
    }
    /* Off the grid, as in a replay that loops, an id is believed once a later one follows it. */
    bool is_on_grid = run_has_on_grid(self, frame);
    if (is_on_grid || lead > 0)
        believe(self, is_on_grid ? frame->id : self->last[0].id);
    if (is_on_grid && lead > 0 && self->published > 1 && tpcd_id_lead(self->last[0].id, self->last[1].id) > 0)
        self->position = frame->id; /* three frames in order outweigh one that lay far ahead */
    bool has_doubtful_id =
        messages < 2 && (self->published == 0 || (lead != 1 && !(is_on_grid && self->is_spacing_sure)));
    self->last[1] = self->last[0];
    self->last[0] = *frame;
    self->published++;

    closed_entry old;
    const closed_entry fresh = {frame->id, frame->first_orbit, .has_doubtful_id = has_doubtful_id};
    /* An id that lay far ahead must not make those before it count as forgotten. */
    if (closed_frames_add(closed, fresh, &old) && tpcd_id_lead(old.id, self->position) <= 0 &&
        TPCD_MIN(tpcd_id_lead(old.id, self->last[0].id), tpcd_id_lead(old.id, self->last[1].id)) <=
            closed->capacity &&
        (!self->has_forgotten || tpcd_id_lead(old.id, self->forgotten_up_to) > 0)) {
        self->forgotten_up_to = old.id;
        self->has_forgotten = true;
    }
}
