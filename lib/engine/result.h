/* What the processor makes of a frame. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "base/outcome.h"
#include "clustering/survey.h"
#include "compression/compressor.h"
#include "frame/tally.h"

TPCD_BEGIN_C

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
    tpcd_span starts;     /* a uint32_t count, then the start hits by sector, row and index */
    tpcd_span links;      /* a tpcd_link for each cluster */
    tpcd_span compressed; /* a flat buffer */
    size_t payload_bytes; /* of all the above */
    const tpcd_survey *surveys[TPCD_SECTORS]; /* if asked for, of each sector that has pages or digits */
    tpcd_tally tally;
    tpcd_compression_report compression;
} tpcd_result;

/* A result counts its references. Both calls are safe from any thread, such as ZeroMQ's. */
tpcd_result *tpcd_result_retain(tpcd_result *result);
void tpcd_result_release(tpcd_result **result);

TPCD_END_C
