/* What is remembered of the frame that was processed last. */
#pragma once

#include "engine/result.h"
#include "frame/frame.h"

#include <jansson.h>

/* All zero is none. */
typedef struct {
    tpcd_frame_identity identity;
    uint64_t time_ms, pages, digits, clusters, noisy_pads, faults;
    bool is_complete;
    bool has_rows; /* only if clusters are a product */
    uint32_t row_clusters[TPCD_SECTORS][TPCD_ROWS];
} frame_summary;

void frame_summary_take(frame_summary *self, const tpcd_frame_identity *identity, const tpcd_result *result,
                        bool is_complete);
json_t *frame_summary_to_json(const frame_summary *self);

/* Its id, run and first orbit; null if it is all zero. */
json_t *frame_identity_to_json(const tpcd_frame_identity *frame);
