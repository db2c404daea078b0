/* The products that the host makes from a frame's samples, whichever engine is in use: digits, labels and
 * trigger words. */
#pragma once

#include "engine/engine.h"
#include "engine/request.h"
#include "engine/result_store.h"
#include "frame/frame_index.h"

typedef struct {
    const tpcd_frame *frame;
    const tpcd_request *request;
    const tpcd_frame_index *index;
    tpcd_result_store *store;

    tpcd_findings findings[TPCD_SECTORS]; /* of the sectors that have been decoded */
    tpcd_label_lists labels[TPCD_SECTORS];
    bool has_triggers; /* they have been collected */
    atomic_bool is_out_of_memory;
    atomic_size_t digit_bytes;
} tpcd_host_products;

void tpcd_host_products_init(tpcd_host_products *self, const tpcd_frame *frame, const tpcd_request *request,
                             const tpcd_frame_index *index, tpcd_result_store *store);

/* Decodes a sector, and gives its pages their verdicts. Sectors may run in parallel. */
void tpcd_host_products_decode(tpcd_host_products *self, tpcd_engine *host_engine, uint32_t sector);

/* Leaves the frame's trigger words in the store, beside any that are there. The pages must have their
 * verdicts. A second call does nothing. False if memory ran out. */
bool tpcd_host_products_collect_triggers(tpcd_host_products *self);

/* Adds the payloads to the result, and frees the rest. The pages must have their verdicts, from here or from
 * an engine. The result's error is set for want of memory. */
tpcd_outcome tpcd_host_products_publish(tpcd_host_products *self);
