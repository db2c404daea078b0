#include "files/source/field_watch.h"

#include <inttypes.h>

bool field_watch_compare(field_watch *self, const tpcd_frame_identity *frame, const tpcd_flat_header *header,
                         const char *path, const tpcd_listener *listener)
{
    if (header->attached == 0 && header->unattached == 0)
        return true;
    bool agrees = frame->run == 0 || frame->run != self->run ||
                  (header->bz == self->bz && header->max_time_bin == self->max_time_bin);
    if (!agrees)
        listener_warn(listener,
                      "%s: frame %" PRIu64
                      " states a field of %.9g kG and the last time bin %d, but the frame before it in run "
                      "%u states %.9g kG and %d; one of them may be damaged",
                      path, frame->id, header->bz, header->max_time_bin, frame->run, self->bz,
                      self->max_time_bin);
    *self = (field_watch){frame->run, header->bz, header->max_time_bin};
    return agrees;
}
