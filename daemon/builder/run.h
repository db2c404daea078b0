/* What a run's frames have shown: its number, how far it has come, and its grid, which is the first orbit
 * that goes with each id. None of these follows a single message. */
#pragma once

#include "builder/closed_frames.h"
#include "wire/frame_length.h"

/* Data further apart, with nothing in between, are not taken to be of one run. About 23 seconds. */
enum { NEAR_ORBITS = 1 << 18 };

/* All zero is no run. */
typedef struct {
    bool is_active, is_bare;
    uint32_t number;
    uint32_t number_votes; /* by how many messages it leads any other */
    uint64_t messages, opened, published;
    uint64_t first_id;          /* the lowest that is believed */
    uint32_t first_orbit;       /* of the first message */
    uint64_t position;          /* the highest that is believed, once a frame is published */
    tpcd_frame_identity latest; /* of the latest message */
    tpcd_frame_identity anchor; /* a frame on the grid, if `has_anchor` */
    uint32_t spacing;           /* in orbits for each id; 0 while unknown */
    bool has_anchor, is_spacing_sure;
    tpcd_frame_identity earlier_anchor; /* of the grid that the run has left, and may return to */
    bool has_left_grid;
    uint32_t least_length; /* that holds the first bare frame, while the length is only assumed; else 0 */
    double last_opened, last_gap,
        pace;                    /* of frames, in seconds; the pace is the lesser of the last two gaps */
    tpcd_frame_identity last[2]; /* published; the newest first */
    uint64_t forgotten_up_to;    /* from first_id, if `has_forgotten` */
    bool has_forgotten;
} run_state;

/* Whether the two are one frame, or can be of one run. */
bool are_in_step(const tpcd_frame_identity *a, const tpcd_frame_identity *b);

/* `orbits` is the frames' length, or 0 if only their first orbits can tell. */
run_state run_begin(const tpcd_frame_identity *first, uint32_t orbits);

bool run_has_on_grid(const run_state *self, const tpcd_frame_identity *frame);

/* Run number 0 says nothing. */
bool run_has_other_number(const run_state *self, uint32_t number);

/* Whether this frame carries on a run of which too little is known to contradict it. */
bool run_yields_to(const run_state *self, const tpcd_frame_identity *frame);

/* Of a run's first two frames, if they are out of step, the one with which this frame agrees. Or NULL. */
const tpcd_frame_identity *run_confirmed_by_third(const run_state *self, const tpcd_frame_identity *frame);

/* Whether the frame has the id or the first orbit that is due next, or but for one bit the id of its orbit.
 */
bool run_expects_part_of(const run_state *self, const tpcd_frame_identity *frame);

bool run_has_forgotten(const run_state *self, uint64_t id);

/* A frame's first message came at this time. */
void run_note_opening(run_state *self, double time);

/* `messages` is how many the frame has now had. */
void run_note_message(run_state *self, const tpcd_frame_identity *frame, uint32_t number, uint32_t messages);
void run_note_published(run_state *self, closed_frames *closed, const tpcd_frame_identity *frame,
                        uint32_t messages);

/* Makes `candidate` the majority of the nonzero numbers that it is given, if there is one. */
void vote_for_number(uint32_t *candidate, uint32_t *lead, uint32_t number);
