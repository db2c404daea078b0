/* A copy of a frame's bytes. An engine that reads the mapping of a file would end the process if the file
 * were cut short meanwhile, or were rewritten after its pages had been checked. */
#pragma once

#include "objects.h"

/* Points `frame` at a copy of its bytes if the input is of a mapped file. Fails if the file has changed, so
 * that the copy may be wrong. End the snapshot whatever the outcome. */
tpcd_status snapshot_take(snapshot **self, const tpcd_input *input, const tpcd_frame **frame);

/* The input's reader keeps the memory for the next, since fresh pages cost more than the copying. Takes NULL
 * and leaves NULL. */
void snapshot_end(snapshot **self, const tpcd_input *input);

void snapshot_free(snapshot *self);
