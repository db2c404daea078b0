/* Trigger words, as O2's TRIGGERWORDS payload has them. */
#pragma once

#include "base/array.h"
#include "pages/zs_layout.h"

TPCD_BEGIN_C

typedef struct {
    uint8_t word[TPCD_TRIGGER_WORD_BYTES];
    uint32_t orbit;
} tpcd_trigger;

static_assert(sizeof(tpcd_trigger) == 20, "O2's layout");

typedef TPCD_ARRAY(tpcd_trigger) tpcd_triggers;

/* Adds the trigger word of a page whose verdict says that it has one. False if memory ran out. */
bool tpcd_triggers_collect(tpcd_triggers *triggers, const uint8_t *page);

/* Sorts by orbit and word, and keeps each once. */
void tpcd_triggers_settle(tpcd_triggers *triggers);

TPCD_END_C
