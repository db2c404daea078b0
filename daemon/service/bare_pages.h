/* Frames from pages that come without any header: their orbits alone say where they belong. */
#pragma once

#include "service/open_frames.h"

/* All zero is before the first page of a run. */
typedef struct {
    bool has_origin;
    bool last_was_astray;             /* the last message did not fit this run */
    tpcd_frame_identity anchor;       /* a recent frame, from which others are counted across the wrap */
    uint64_t stream_at[TPCD_STREAMS]; /* the frame of each stream's last page */
} bare_state;

void bare_pages_take(bare_state *self, open_frames *open, arrival *message, bool after_silence);

/* Closes the frames that every expected endpoint has passed. */
void bare_pages_close_passed(const bare_state *self, open_frames *open);
