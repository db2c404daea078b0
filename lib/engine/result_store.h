/* A result together with the memory behind its payloads. */
#pragma once

#include "engine/buffer_cache.h"
#include "pages/trigger.h"

#include <stdatomic.h>

typedef struct {
    tpcd_result result; /* first, so that either pointer gives the other */
    atomic_uint references;
    tpcd_buffer *clusters;
    tpcd_digits digits[TPCD_SECTORS];
    tpcd_triggers triggers;
    tpcd_bytes labels;
} tpcd_result_store;

/* An empty one, with one reference. NULL if memory ran out. */
tpcd_result_store *tpcd_result_store_new(void);

/* Frees the payloads and empties their spans. */
void tpcd_result_store_drop_payloads(tpcd_result_store *store);
