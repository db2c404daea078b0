/* Cuts a result down to some sectors, rows and time bins. The selection follows the work, so what is left is
 * exactly a part of the whole result. */
#pragma once

#include "processor/processor.h"

/* Says which data to keep. It is called in the caller's thread. */
typedef struct {
    bool (*takes_sector)(void *context, uint32_t sector);
    /* Asked for each digit and cluster of the sectors that are taken. */
    bool (*takes_place)(void *context, uint32_t row, uint64_t time_bin);
    void *context;
} tpcd_selector;

/* The request to submit in place of this one, if the result is to be cut down. */
tpcd_request tpcd_request_before_selection(tpcd_request request);

/* Leaves only the selected digits, clusters, labels, start hits and links in a result, corrects its tally,
 * and compresses the clusters that are left if `request` asks for that. Start hits and links count within the
 * selected clusters if `request` asks for clusters, and otherwise within the whole rows.
 *
 * The result is that of `frame` and of tpcd_request_before_selection(*request). It must be TPCD_DONE and have
 * no other reference. A failed compression becomes its outcome. False if memory ran out. */
bool tpcd_processor_select(tpcd_processor *processor, const tpcd_frame *frame, const tpcd_request *request,
                           const tpcd_selector *selector, tpcd_result *result);
