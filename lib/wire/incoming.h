/* What a received message is, and the TPC data in it. */
#pragma once

#include "base/error.h"
#include "wire/group.h"

typedef enum { TPCD_FORMAT_AUTO, TPCD_FORMAT_DPL, TPCD_FORMAT_READOUT, TPCD_FORMAT_RAW } tpcd_wire_format;

typedef enum {
    TPCD_MESSAGE_DPL,     /* some groups of a frame; with raw data, all that its sender has */
    TPCD_MESSAGE_READOUT, /* one link's share of a frame */
    TPCD_MESSAGE_BARE,    /* pages of any frames */
    TPCD_MESSAGE_END_OF_RUN,
    /* The rest are refusals. */
    TPCD_MESSAGE_SHMEM,
    TPCD_MESSAGE_MALFORMED,
    TPCD_MESSAGE_NO_MEMORY,
} tpcd_message_kind;

typedef struct {
    tpcd_message_kind kind;
    tpcd_frame_identity identity; /* of bare pages: only the orbits, and the first orbit that they suggest */
    bool first_orbit_is_guess;
    int32_t source;     /* as FLP/DISTSUBTIMEFRAME gives it */
    bool last_of_frame; /* from this sender, as far as the message itself shows */
    bool is_announced;  /* by FLP/DISTSUBTIMEFRAME */
    tpcd_heartbeats heartbeats;
    uint64_t pages;
    tpcd_groups groups; /* all that is not pages */
    uint64_t page_payloads;
    uint64_t payloads_skipped;     /* of other detectors or other kinds */
    uint64_t payloads_mislabelled; /* TPC data under another frame's identity, left out */
} tpcd_incoming;

/* Reads a message of at least one part; `error` explains a refusal. The heartbeat frames and groups borrow
 * the parts' bytes, and are to be released with tpcd_incoming_clear. This visits every page's header. */
void tpcd_incoming_parse(const tpcd_span *parts, size_t count, tpcd_wire_format format,
                         const tpcd_framing *framing, tpcd_incoming *message, tpcd_error *error);

void tpcd_incoming_clear(tpcd_incoming *message);
