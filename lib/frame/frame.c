#include "frame/frame.h"

#include <stdlib.h>

bool tpcd_frame_add_pages(tpcd_frame *frame, tpcd_span pages, bool mixed_detectors)
{
    return TPCD_APPEND(&frame->payloads, (tpcd_payload){pages, mixed_detectors});
}

tpcd_frame_kind tpcd_frame_kind_of(const tpcd_frame *frame)
{
    if (frame->payloads.count > 0 || frame->digit_count > 0 || frame->labels)
        return TPCD_FRAME_OF_SAMPLES;
    if (frame->cluster_payloads.count > 0)
        return TPCD_FRAME_OF_CLUSTERS;
    return frame->compressed_payloads.count > 0 ? TPCD_FRAME_OF_COMPRESSED_CLUSTERS : TPCD_FRAME_OF_SAMPLES;
}

void tpcd_frame_clear(tpcd_frame *frame)
{
    free(frame->payloads.at);
    free(frame->cluster_payloads.at);
    free(frame->compressed_payloads.at);
    free(frame->trigger_payloads.at);
    *frame = (tpcd_frame){0};
}
