/* What a command found in its files. */
#pragma once

#include "files/source.h"
#include "frame/tally.h"

#include <jansson.h>

/* All zero is empty. */
typedef struct {
    uint64_t frames;
    uint64_t records_skipped;
    tpcd_tally tally;
    TPCD_ARRAY(uint64_t) incomplete_frames; /* their ids */
} summary;

/* False if memory ran out. */
bool summary_add(summary *self, uint64_t id, const tpcd_tally *frame, bool is_partial);
void summary_add_losses(summary *self, source_losses losses);

/* Logs what was wrong, and returns whether anything was. */
bool summary_warn(const summary *self);

json_t *summary_to_json(const summary *self);

void summary_clear(summary *self);
