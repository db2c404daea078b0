#include "engine/result_store.h"

#include <stdlib.h>

tpcd_result_store *tpcd_result_store_new(void)
{
    tpcd_result_store *store = calloc(1, sizeof *store);
    if (store)
        atomic_init(&store->references, 1);
    return store;
}

void tpcd_result_store_drop_payloads(tpcd_result_store *store)
{
    tpcd_result *result = &store->result;
    tpcd_buffer_give_back(&store->clusters);
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        free(store->digits[sector].at);
        store->digits[sector] = (tpcd_digits){0};
        result->digits[sector] = result->sector_clusters[sector] = (tpcd_span){0};
    }
    free(store->triggers.at);
    store->triggers = (tpcd_triggers){0};
    free(store->labels.at);
    store->labels = (tpcd_bytes){0};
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
