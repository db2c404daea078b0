/* Whether anything of a frame was lost. The daemon and the commands both judge by this file. */
#pragma once

#include "base/text.h"
#include "frame/frame.h"
#include "frame/tally.h"

/* What a frame lacked when it was closed, which its own bytes cannot show. All zero is nothing. */
typedef struct {
    uint32_t senders; /* that had not ended their share */
    uint32_t kinds;   /* of data that were waited for: any source of clusters, or trigger words */
    uint64_t sectors; /* of digits or clusters, a bit for each */
    uint32_t endpoint_count;
    bool endpoints[TPCD_ALL_ENDPOINTS];
    bool is_cut_short;          /* a limit, a stop or the file's end closed the frame early */
    uint64_t payloads_left_out; /* mislabelled, mismatched, refused or unreadable data of this frame */
} tpcd_frame_lack;

bool tpcd_frame_is_complete(const tpcd_frame_lack *lack, const tpcd_tally *tally);

/* Adds every reason why the frame is incomplete, with "; " between them. Adds nothing if it is complete. */
void tpcd_frame_explain_incomplete(const tpcd_frame_lack *lack, const tpcd_tally *tally, text *out);

/* Adds only the heartbeat frames that are missing or lack their stop bit, and where. */
void tpcd_explain_lost_heartbeats(const tpcd_tally *tally, text *out);

/* Such as "2 'magic' faults at CRU 31 endpoint 0: the ZS header or a block lacks its magic byte". */
void tpcd_describe_fault(const tpcd_tally *tally, tpcd_fault fault, text *out);

/* Whether the frame has samples only in a format that tpcd does not decode, and which. Its empty result would
 * pass for a frame without collisions. */
bool tpcd_frame_is_undecoded(const tpcd_frame *frame, const tpcd_tally *tally, tpcd_error *reason);
