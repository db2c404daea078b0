/* What the processor makes of a frame. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "frame/tally.h"

TPCD_BEGIN_C

typedef enum {
    TPCD_DONE,
    TPCD_OUT_OF_MEMORY,
    TPCD_OUTPUT_TOO_LARGE, /* for the request's max_output_bytes */
    TPCD_ENGINE_FAILED,    /* and no other may take over, so all later frames will fail too */
} tpcd_outcome;

/* Read only. Unless the outcome is TPCD_DONE, there are no payloads and only tally.pages is to be trusted.
 * A payload that was not asked for is empty. Payloads are laid out as O2's messages and as tpcd's files. */
typedef struct {
    tpcd_outcome outcome;
    tpcd_error error;
    tpcd_span clusters;                      /* the whole TPC, unless per_sector was asked for */
    tpcd_span sector_clusters[TPCD_SECTORS]; /* each with a full count table, if it was */
    tpcd_span digits[TPCD_SECTORS];          /* by time, row and pad; no duplicates, no gain */
    tpcd_span triggers;                      /* by orbit, then by word */
    tpcd_span labels;                        /* an entry for each cluster */
    size_t payload_bytes;                    /* of all the above */
    tpcd_tally tally;
} tpcd_result;

/* A result counts its references. Both calls are safe from any thread, such as ZeroMQ's. */
tpcd_result *tpcd_result_retain(tpcd_result *result);
void tpcd_result_release(tpcd_result **result);

TPCD_END_C
