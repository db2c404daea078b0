/* A small built-in frame, and the comparison, with which an engine is tested before it is trusted. */
#pragma once

#include "engine/processor.h"

TPCD_BEGIN_C

typedef struct {
    tpcd_frame frame;
    tpcd_request request;
    tpcd_bytes pages;
} tpcd_probe;

/* Random samples in five regions, each in its own format and with a noisy pad. */
bool tpcd_probe_make(tpcd_probe *probe, tpcd_error *error);

void tpcd_probe_clear(tpcd_probe *probe);

/* Whether both are complete and have the same payloads and tally. If not, says what differs. NULL stands for
 * a frame that could not be started. */
bool tpcd_results_agree(const tpcd_result *expected, const tpcd_result *found, tpcd_error *difference);

TPCD_END_C
