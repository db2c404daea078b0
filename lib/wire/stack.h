/* O2's header stacks, which name every payload in a message or a time-frame file. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "frame/frame.h"

enum {
    TPCD_ORIGIN_BYTES = 4,
    TPCD_DESCRIPTION_BYTES = 16,
    TPCD_DATA_HEADER_BYTES = 96,
    TPCD_MAX_STACK_BYTES = 240, /* of those that tpcd writes */
};

#define TPCD_UNKNOWN_ORBIT UINT32_MAX
#define TPCD_EMPTY_MARKER 0xDEADBEEFu /* the sub-specification that says "no such data in this frame" */
#define TPCD_ALL_SECTORS ((UINT64_C(1) << TPCD_SECTORS) - 1)

typedef struct {
    char origin[TPCD_ORIGIN_BYTES + 1];
    char description[TPCD_DESCRIPTION_BYTES + 1];
    uint32_t subspec;
} tpcd_data_name;

typedef struct {
    /* DataHeader */
    tpcd_data_name name;
    uint32_t split_parts, split_index;
    uint64_t payload_size;
    uint32_t first_orbit, counter, run;
    bool has_counter; /* versions 1 and 2 lack it */
    /* DataProcessingHeader */
    bool has_timing;
    uint64_t start_time, duration;
    uint64_t creation_ms; /* 0 unless it is a real time */
    /* TPCSectorHeader, present unless this is 0 */
    uint64_t sectors;
    uint64_t active_sectors; /* as read; all are written */
    /* SourceInfoHeader, in the state "completed" */
    bool ends_run;
} tpcd_stack;

bool tpcd_stack_has_magic(tpcd_span bytes);

/* Reads the stack at the start of `bytes` and returns its size, or 0 if it is not a sound one. */
size_t tpcd_stack_parse(tpcd_span bytes, tpcd_stack *stack, tpcd_error *error);

/* Returns the size. */
size_t tpcd_stack_write(const tpcd_stack *stack, uint8_t out[static TPCD_MAX_STACK_BYTES]);

/* The stack of a single payload of this frame. */
tpcd_stack tpcd_stack_for(const tpcd_frame_identity *frame, tpcd_data_name name, uint64_t payload_size);

bool tpcd_stack_names(const tpcd_stack *stack, const char *origin, const char *description);

/* Whether these bytes are an end of stream whose magic DataDistribution freed before ZeroMQ sent it. */
bool tpcd_stack_is_damaged_end(tpcd_span bytes);
