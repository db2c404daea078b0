/* Lets a caller follow the work on one frame. */
#pragma once

#include "base/portable.h"

typedef enum {
    TPCD_PHASE_FIND, /* clusters, in samples or in a compressed buffer */
    TPCD_PHASE_SEED,
    TPCD_PHASE_COMPRESS,
    TPCD_PHASE_DECODE, /* for digits or labels */
    TPCD_PHASES,
} tpcd_phase;

/* All zero for no listener. `advance` is called from any thread, and must not wait. A phase's shares add up
 * to about 1: less if an engine does not report it, and more if it is done again. */
typedef struct {
    void (*advance)(void *context, tpcd_phase phase, double share);
    void *context;
} tpcd_progress;

static inline void tpcd_progress_report(const tpcd_progress *self, tpcd_phase phase, uint64_t part,
                                        uint64_t whole)
{
    if (self->advance && part > 0)
        self->advance(self->context, phase, (double)part / (double)whole);
}
