/* All that can be wrong with a page or a digit. The counters, the log and the manual use this table. */
#pragma once

#include "base/portable.h"

TPCD_BEGIN_C

/* X(identifier, name, what is dropped, meaning) */
#define TPCD_FAULT_TABLE(X)                                                                                 \
    X(TRUNCATED, "truncated", "rest of the buffer", "the buffer ends inside a page")                        \
    X(RDH, "rdh", "rest of the buffer", "the raw data header is not of version 6 or 7 and 64 bytes")        \
    X(SIZE, "size", "rest of the buffer", "the page's size or the distance to the next page is impossible") \
    X(CRU, "cru", "page or digit", "the CRU number is 360 or more")                                         \
    X(SHORT, "short", "page", "the page is too small for its ZS header and trigger word")                   \
    X(VERSION, "version", "page", "the ZS version is not one that this FEE link carries")                   \
    X(MAGIC, "magic", "page", "the ZS header or a block lacks its magic byte")                              \
    X(CRU_MISMATCH, "cru-mismatch", "page", "the ZS header and the FEE id name different CRUs")             \
    X(OFFSET, "offset", "page", "the first block starts outside the payload")                               \
    X(OVERRUN, "overrun", "page", "a block needs bytes past the end of the payload")                        \
    X(COUNT, "count", "page", "the blocks do not hold the number of samples that the header gives")         \
    X(ROW, "row", "page", "a block names a row or an endpoint that is not the page's")                      \
    X(ROW_OFFSET, "row-offset", "page", "a row does not start where the previous one ends")                 \
    X(RUN, "run", "page", "a run of pads is empty, out of order or past the end of its row")                \
    X(WORDS, "words", "page", "a block's length does not fit its channel mask")                             \
    X(FEC, "fec", "page", "a link names a FEC that the region does not have")                               \
    X(FLAG, "flag", "page", "the page says that a block runs over, but is not full or has no block")        \
    X(LOST_PAGE, "lost-page", "block", "the page that continues a block is missing or damaged")             \
    X(SHORT_REST, "short-rest", "block", "the next page holds too little of the block that runs over")      \
    X(TIME, "time", "sample, or page if its orbit is outside", "the time lies outside the frame")           \
    X(DUPLICATE, "duplicate", "earlier sample", "a pad has two samples in one time bin")                    \
    X(RANGE, "range", "nothing", "a block lies outside the time range that its page declares")              \
    X(SLACK, "slack", "nothing", "32 or more bytes follow the page's last block")                           \
    X(ENDPOINT, "endpoint", "nothing", "a link belongs to the CRU's other endpoint")                        \
    X(PAD, "pad", "digit", "a digit's row or pad does not exist")                                           \
    X(CHARGE, "charge", "digit", "a digit's charge is negative or not finite")

#define TPCD_FAULT_IDENTIFIER(identifier, name, drops, meaning) TPCD_FAULT_##identifier,
/* TPCD_FAULTS is their number, and TPCD_NO_FAULT what a check returns when all is well. */
typedef enum { TPCD_FAULT_TABLE(TPCD_FAULT_IDENTIFIER) TPCD_FAULTS, TPCD_NO_FAULT } tpcd_fault;

typedef struct {
    const char *name, *drops, *meaning;
} tpcd_fault_description;

extern const tpcd_fault_description tpcd_fault_descriptions[TPCD_FAULTS];

TPCD_END_C
