/* What the check of a page found. */
#pragma once

#include "pages/faults.h"

/* A rejected page has nothing but its rejection. */
typedef struct {
    uint32_t remarks;      /* a bit for each fault that leaves the page in use; each counts once */
    uint16_t blocks;       /* listed: those that have samples and lie in the frame */
    uint16_t samples;      /* in them */
    uint16_t late_samples; /* past the frame's end */
    uint8_t rejection;     /* the fault that drops the page, or TPCD_NO_FAULT */
    bool has_trigger;      /* a trigger word with a valid entry */
    uint32_t joined_bytes; /* the room that a block which runs over took */
} tpcd_page_verdict;

static_assert(TPCD_FAULTS <= 32, "a remark is a bit");
