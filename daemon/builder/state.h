/* The frame builder's state, for its own files. */
#pragma once

#include "builder/groups.h"
#include "builder/message_queue.h"
#include "builder/run.h"
#include "wire/frame_length.h"

/* What one sender has given to a frame. */
typedef struct {
    uint32_t messages;
    uint32_t ends;   /* messages that said they were the sender's last of the frame */
    uint32_t pieces; /* messages with groups that did not */
    bool is_passed;  /* the sender has gone on to later frames */
} share;

/* A frame that still takes messages. Frames with one id and different orbits are rivals, of which only one is
 * published. */
typedef struct {
    void *handle;                 /* the listener's */
    tpcd_frame_identity identity; /* `orbits` is 0 unless a header or a setting states it */
    uint32_t number_votes;
    bool is_readout, first_orbit_is_guess;
    bool is_overtaken; /* its only sender has since sent a lower id */
    uint32_t messages, endpoint_count;
    uint64_t first_message; /* its number in the run */
    uint64_t pages, bytes, payloads_left_out;
    const builder_message *latest; /* only compared */
    double waited;                 /* since its last message, while its senders were being read */
    share shares[BUILDER_MAX_INPUTS];
    frame_groups groups;
    tpcd_frame_sample sample;
    bool has_endpoint[TPCD_ALL_ENDPOINTS];
    uint64_t has_orbit[TPCD_ALL_ENDPOINTS][TPCD_MAX_ORBITS / 64]; /* by the orbit's low bits */
} open_frame;

/* What a sender's messages in doubt amount to. All zero is none. */
typedef struct {
    uint32_t messages;
    uint64_t bytes;
    double since, until;
    tpcd_frame_identity latest; /* of those with data, if there are any */
    uint32_t endpoint;          /* of the first pages */
    bool has_data, has_end;
    bool follows_end; /* it began behind an end of stream */
    bool is_of_old_connection;
    bool has_several_links; /* or a sender's whole share: one faulty link cannot explain them */
    bool has_later_frame;
    bool starts_over; /* they are more than repeats from the middle of the run */
    bool is_near_start;
    bool repeats_first_orbit; /* of the run, on a new connection or after a silence */
    bool is_witnessed;        /* so the sender has left the run */
} doubt;

/* One sender, or all of those that cannot be told apart. Times are on the builder's clock. */
typedef struct {
    double last_data; /* of this run */
    double last_fit;  /* if its latest message fitted the run, and came on the same connection */
    double left_at;
    uint64_t last_whole_id; /* of the last published frame that had all its share, if `has_been_whole` */
    bool has_been_whole;
    uint32_t ends;             /* of stream */
    uint32_t flags;            /* readout's, on the last message of a frame */
    bool has_joined, owes_end; /* it has sent data of this run; it has not ended the run before */
    bool has_sent;             /* anything in this run, be it late */
    bool is_silent;            /* a frame has timed out for it, and it has sent nothing since */
    bool has_new_connection, has_lost_connection;
    uint32_t older_messages; /* than the new connection */
    doubt held;
    tpcd_frame_identity own_run; /* its latest frame, if it left the previous run alone; else `orbits` is 0 */
    uint64_t last_message;       /* its number in the run */
} sender_state;

/* What the run has shown of an endpoint. */
typedef struct {
    uint8_t heartbeats; /* counted up to 2 */
    bool was_in_last_frame;
    /* For bare pages: the frames of its last two heartbeat frames, and whether a frame has timed out for it.
     */
    uint64_t last_ids[2];
    bool is_silent;
} endpoint_state;

/* An endpoint, or the groups of a sector. Where senders cannot be told apart, these stand for them. */
typedef struct {
    double last_data;
    uint8_t messages, messages_in_doubt; /* of the run, and since then; both counted up to 2 */
} source_state;

/* What the bare pages that wait for a run to begin have shown. */
typedef struct {
    tpcd_orbit_counts orbits;
    size_t next_look; /* at them, in messages, unless a mark comes */
    bool has_marked[TPCD_ALL_ENDPOINTS];
    uint32_t marked_orbit[TPCD_ALL_ENDPOINTS];
    bool has_link_with_two_marks;
} bare_start;

/* The latest orbits at which bare pages of the TPC were skipped. */
typedef struct {
    uint32_t first, count;
} orbit_range;

struct builder {
    const builder_options *options;
    builder_listener listener;
    sender_layout layout;
    double clock;             /* seconds for which all inputs have been read */
    double last_end;          /* of stream */
    uint64_t messages_at_end; /* that the run had had by then */

    message_queue pending; /* to be judged now */
    message_queue held;    /* in doubt, or bare pages that wait for a run to begin */
    bare_start start;
    orbit_range undecoded;

    run_state run, previous_run;
    closed_frames closed;
    TPCD_ARRAY(open_frame *) open; /* oldest first */
    sender_state senders[BUILDER_MAX_INPUTS];
    sender_traits traits;
    endpoint_state endpoints[TPCD_ALL_ENDPOINTS];
    source_state sources[TPCD_ALL_ENDPOINTS + TPCD_SECTORS];
    bool is_expected[TPCD_ALL_ENDPOINTS];
    uint32_t expected_count;
};

static inline uint32_t sender_of(const builder *self, uint32_t input)
{
    return self->layout.count > 1 ? input : 0;
}

static inline uint32_t all_inputs(const builder *self)
{
    return (uint32_t)((UINT64_C(1) << self->options->inputs) - 1);
}

static inline uint32_t inputs_of(const builder *self, uint32_t sender)
{
    return self->layout.count > 1 ? 1u << sender : all_inputs(self);
}

static inline bool has_ended(const builder *self, const sender_state *sender)
{
    return sender->ends >= self->layout.weight;
}

/* The end of a sender that has sent nothing of this run may be a copy of its last. */
static inline bool has_ended_its_part(const builder *self, const sender_state *sender)
{
    return has_ended(self, sender) && (sender->has_sent || self->layout.weight > 1);
}

/* How long a silence must be to say something: a processing node's frames lie further apart than the timeout.
 */
static inline double patience(const builder *self)
{
    return TPCD_MAX(self->options->timeout, 2 * self->run.pace);
}

static inline bool is_finished(const builder *self, const share *given)
{
    return given->ends >= self->layout.weight || given->is_passed;
}
