/* The tallies of frames, as JSON. */
#pragma once

#include "frame/tally.h"

#include <jansson.h>

/* A list of the endpoints that have faults, with their counts. */
json_t *totals_faulty_endpoints(const tpcd_tally *tally);
