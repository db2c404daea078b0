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
    tpcd_digits digits[TPCD_SECTORS]; /* on the heap, unless the sector has a buffer for them */
    tpcd_buffer *digit_buffers[TPCD_SECTORS];
    tpcd_survey *surveys[TPCD_SECTORS];
    tpcd_triggers triggers;
    tpcd_bytes bytes[TPCD_ALL_KINDS]; /* of every other product */
} tpcd_result_store;

/* An empty result, with one reference. NULL if memory ran out. */
tpcd_result_store *tpcd_result_store_new(void);

/* Appends a payload to a product's list, and counts its bytes. */
void tpcd_result_add_payload(tpcd_result *result, tpcd_data_kind kind, const void *bytes, size_t size);

/* Makes store->bytes[kind] the product's payload. */
void tpcd_result_store_publish(tpcd_result_store *store, tpcd_data_kind kind);

/* Frees store->bytes[kind]. */
void tpcd_result_store_free_bytes(tpcd_result_store *store, tpcd_data_kind kind);

/* Makes a payload of the sectors' start hits. False if memory ran out. */
bool tpcd_result_store_add_starts(tpcd_result_store *store, const tpcd_seeding seedings[TPCD_SECTORS]);

/* Makes a payload of the links that the store has. */
void tpcd_result_store_publish_links(tpcd_result_store *store);

/* Frees the payloads and empties their spans. */
void tpcd_result_store_drop_payloads(tpcd_result_store *store);
