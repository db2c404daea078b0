#include "frame/frame.h"

#include <stdlib.h>

bool tpcd_frame_add_pages(tpcd_frame *frame, tpcd_span pages, bool mixed_detectors)
{
    return TPCD_APPEND(&frame->payloads, (tpcd_payload){pages, mixed_detectors});
}

void tpcd_frame_clear(tpcd_frame *frame)
{
    free(frame->payloads.at);
    *frame = (tpcd_frame){0};
}
