#include "inspection/trigger_entry.h"

const char *const trigger_type_names[TRIGGER_TYPES] = {"physics", "pulser", "laser"};

void text_add_trigger_entry(text *out, uint32_t entry)
{
    text_add(out, "crossing %u", entry & TRIGGER_CROSSING_MASK);
    for (uint32_t type = 0; type < TRIGGER_TYPES; type++)
        if (trigger_entry_is_of(entry, type))
            text_add(out, ", %s", trigger_type_names[type]);
}
