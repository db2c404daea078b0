/* A result together with the memory behind its payloads. */
#pragma once

#include "engine/buffer_cache.h"
#include "engine/result.h"
#include "pages/trigger.h"
#include "seeding/seeding.h"

#include <stdatomic.h>

typedef struct {
    tpcd_result result; /* first, so that either pointer gives the other */
    atomic_uint references;
    tpcd_buffer *clusters, *links;
    tpcd_digits digits[TPCD_SECTORS];
    tpcd_survey *surveys[TPCD_SECTORS];
    tpcd_triggers triggers;
    tpcd_bytes labels, starts, compressed;
} tpcd_result_store;

/* An empty one, with one reference. NULL if memory ran out. */
tpcd_result_store *tpcd_result_store_new(void);

/* Counts the bytes of a payload, and returns its span. */
tpcd_span tpcd_add_payload(tpcd_result *result, const void *bytes, size_t size);

/* Makes payloads of the sectors' start hits, and of the links that the store has. False if memory ran out. */
bool tpcd_result_store_add_seeds(tpcd_result_store *store, const tpcd_seeding seedings[TPCD_SECTORS]);

/* Frees the payloads and empties their spans. */
void tpcd_result_store_drop_payloads(tpcd_result_store *store);
