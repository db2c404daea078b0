#include "engine/result_store.h"

#include <stdlib.h>

tpcd_result_store *tpcd_result_store_new(void)
{
    tpcd_result_store *store = calloc(1, sizeof *store);
    if (store)
        atomic_init(&store->references, 1);
    return store;
}

tpcd_span tpcd_add_payload(tpcd_result *result, const void *bytes, size_t size)
{
    result->payload_bytes += size;
    return (tpcd_span){bytes, size};
}

bool tpcd_result_store_add_seeds(tpcd_result_store *store, const tpcd_seeding seedings[TPCD_SECTORS])
{
    tpcd_result *result = &store->result;
    uint32_t count = 0;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        count += (uint32_t)seedings[sector].starts.count;
    bool ok = TPCD_RESERVE(&store->starts, sizeof count + count * sizeof(tpcd_start)) &&
              tpcd_bytes_append(&store->starts, &count, sizeof count);
    for (const tpcd_seeding *seeding = seedings; ok && seeding < seedings + TPCD_SECTORS; seeding++)
        ok =
            tpcd_bytes_append(&store->starts, seeding->starts.at, seeding->starts.count * sizeof(tpcd_start));
    result->tally.starts = count;
    result->starts = tpcd_add_payload(result, store->starts.at, store->starts.count);
    result->links = tpcd_add_payload(result, store->links->bytes, result->tally.clusters * sizeof(tpcd_link));
    return ok;
}

void tpcd_result_store_drop_payloads(tpcd_result_store *store)
{
    tpcd_result *result = &store->result;
    tpcd_buffer_give_back(&store->clusters);
    tpcd_buffer_give_back(&store->links);
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        free(store->surveys[sector]);
        result->surveys[sector] = store->surveys[sector] = NULL;
        free(store->digits[sector].at);
        store->digits[sector] = (tpcd_digits){0};
        result->digits[sector] = result->sector_clusters[sector] = (tpcd_span){0};
    }
    free(store->triggers.at);
    store->triggers = (tpcd_triggers){0};
    free(store->labels.at);
    free(store->starts.at);
    free(store->compressed.at);
    store->labels = store->starts = store->compressed = (tpcd_bytes){0};
    result->starts = result->links = result->compressed = (tpcd_span){0};
    result->clusters = result->triggers = result->labels = (tpcd_span){0};
    result->payload_bytes = 0;
}

tpcd_result *tpcd_result_retain(tpcd_result *result)
{
    atomic_fetch_add(&((tpcd_result_store *)result)->references, 1);
    return result;
}

void tpcd_result_release(tpcd_result **result)
{
    tpcd_result_store *store = (tpcd_result_store *)*result;
    *result = NULL;
    if (store && atomic_fetch_sub(&store->references, 1) == 1) {
        tpcd_result_store_drop_payloads(store);
        free(store);
    }
}
