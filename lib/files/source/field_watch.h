/* No checksum covers the magnetic field and the last time bin of compressed clusters, but a run has only one
 * of each. So a change between two frames shows damage. */
#pragma once

#include "compression/flat.h"
#include "files/listener.h"
#include "frame/frame.h"

/* What the last frame of compressed clusters stated. All zero is none. */
typedef struct {
    uint32_t run;
    float bz;
    int32_t max_time_bin;
} field_watch;

/* Warns and gives false if this frame contradicts the last one. Run 0 is unknown, and contradicts nothing. */
bool field_watch_compare(field_watch *self, const tpcd_frame_identity *frame, const tpcd_flat_header *header,
                         const char *path, const tpcd_listener *listener);
