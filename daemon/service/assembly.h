/* Puts messages together into frames, and decides when a frame is complete and when a run is over. */
#pragma once

#include "service/bare_pages.h"

typedef struct {
    uint64_t last_id;
    bool flags_ends;   /* readout has marked the last message of a frame */
    uint32_t ends_run; /* how many of its senders have ended the run */
} sender_state;

/* Set up `open` and leave the rest zero. */
typedef struct {
    open_frames open;
    bare_state bare;
    sender_state senders[MAX_ADDRESSES];
    double silence;
    uint32_t previous_run;
    double previous_run_lingers; /* seconds for which other senders' data of it are late, not a new run */
} assembly;

/* Takes over the message. */
void assembly_take(assembly *self, arrival *message);

/* Lets time pass for the frames whose outstanding inputs are all among those being read, a bit for each. */
void assembly_tick(assembly *self, double seconds, uint32_t inputs_read);

/* The inputs that may be read at the limits, because an open frame is waiting for them. */
uint32_t assembly_awaited_inputs(const assembly *self);

/* To be called when there is room again. */
void assembly_forgive(assembly *self);

/* Makes progress when open frames alone fill the limits and no input may be read. */
void assembly_make_room(assembly *self);

/* No frame may be open. */
void assembly_clear(assembly *self);
