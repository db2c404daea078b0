/* One of the eight 16-bit entries of a trigger word. */
#pragma once

#include "pages/trigger.h"
#include "report/text.h"

enum {
    TRIGGER_ENTRIES = TPCD_TRIGGER_WORD_BYTES / 2,
    TRIGGER_CROSSING_MASK = 0xFFF,
    TRIGGER_TYPE_SHIFT = 12,
    TRIGGER_TYPES = 3,
};

extern const char *const trigger_type_names[TRIGGER_TYPES];

TPCD_INLINE bool trigger_entry_is_of(uint32_t entry, uint32_t type)
{
    return entry >> (TRIGGER_TYPE_SHIFT + type) & 1;
}

/* Of a valid entry, such as "crossing 120, laser". */
void text_add_trigger_entry(text *out, uint32_t entry);
