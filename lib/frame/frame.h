/* A time frame as it arrives: its identity, and references to its bytes. Building one touches no page. */
#pragma once

#include "base/array.h"
#include "base/bytes.h"
#include "clustering/labels.h"
#include "pages/digit.h"

TPCD_BEGIN_C

typedef struct {
    uint64_t id;
    uint32_t run;
    uint32_t first_orbit;
    uint32_t orbits;      /* 1 to TPCD_MAX_ORBITS */
    uint64_t creation_ms; /* since 1970; 0 if unknown */
} tpcd_frame_identity;

/* Pages to be walked by their headers: any number, of any streams, possibly damaged. */
typedef struct {
    tpcd_span span;
    bool mixed_detectors; /* nothing but each page's source field says that it is the TPC's */
} tpcd_payload;

/* All zero is an empty frame. It borrows its bytes, none of which have been checked. It holds pages or
 * digits, not both. */
typedef struct {
    tpcd_frame_identity identity;
    TPCD_ARRAY(tpcd_payload) payloads; /* the pages of a stream count as being in this order */
    const tpcd_digit *digits;          /* unchecked, in any order */
    size_t digit_count;
    const tpcd_labels *labels; /* an entry for each digit, or NULL */
    tpcd_spans cluster_payloads, compressed_payloads, trigger_payloads;
} tpcd_frame;

/* Where a frame's clusters come from. Of several sources, the first in this list is taken. */
typedef enum {
    TPCD_FRAME_OF_SAMPLES,
    TPCD_FRAME_OF_CLUSTERS,
    TPCD_FRAME_OF_COMPRESSED_CLUSTERS
} tpcd_frame_kind;

tpcd_frame_kind tpcd_frame_kind_of(const tpcd_frame *frame);

/* False if memory ran out. */
bool tpcd_frame_add_pages(tpcd_frame *frame, tpcd_span pages, bool mixed_detectors);

/* Frees the references, not the bytes, and leaves an empty frame. */
void tpcd_frame_clear(tpcd_frame *frame);

TPCD_END_C
