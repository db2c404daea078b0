#include "engine/result_store.h"

#include <stdlib.h>

tpcd_result_store *tpcd_result_store_new(void)
{
    tpcd_result_store *store = calloc(1, sizeof *store);
    if (store)
        atomic_init(&store->references, 1);
    return store;
}

tpcd_span tpcd_result_payload(const tpcd_result *result, tpcd_data_kind kind)
{
    return result->payloads[kind].count == 1 ? result->payloads[kind].at[0] : (tpcd_span){0};
}

void tpcd_result_add_payload(tpcd_result *result, tpcd_data_kind kind, const void *bytes, size_t size)
{
    tpcd_payload_list *list = &result->payloads[kind];
    assert(list->count < TPCD_LENGTH(list->at));
    list->at[list->count++] = (tpcd_span){bytes, size};
    result->payload_bytes += size;
}

void tpcd_result_store_publish(tpcd_result_store *store, tpcd_data_kind kind)
{
    tpcd_result_add_payload(&store->result, kind, store->bytes[kind].at, store->bytes[kind].count);
}

void tpcd_result_store_free_bytes(tpcd_result_store *store, tpcd_data_kind kind)
{
    free(store->bytes[kind].at);
    store->bytes[kind] = (tpcd_bytes){0};
}

bool tpcd_result_store_add_starts(tpcd_result_store *store, const tpcd_seeding seedings[TPCD_SECTORS])
{
    tpcd_result *result = &store->result;
    tpcd_bytes *starts = &store->bytes[TPCD_DATA_STARTS];
    uint32_t count = 0;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        count += (uint32_t)seedings[sector].starts.count;
    bool ok = TPCD_RESERVE(starts, sizeof count + count * sizeof(tpcd_start)) &&
              tpcd_bytes_append(starts, &count, sizeof count);
    for (const tpcd_seeding *seeding = seedings; ok && seeding < seedings + TPCD_SECTORS; seeding++)
        ok = tpcd_bytes_append(starts, seeding->starts.at, seeding->starts.count * sizeof(tpcd_start));
    result->tally.starts = count;
    tpcd_result_store_publish(store, TPCD_DATA_STARTS);
    return ok;
}

void tpcd_result_store_publish_links(tpcd_result_store *store)
{
    tpcd_result_add_payload(&store->result, TPCD_DATA_LINKS, store->links->bytes,
                            store->result.tally.clusters * sizeof(tpcd_link));
}

void tpcd_result_store_drop_payloads(tpcd_result_store *store)
{
    tpcd_result *result = &store->result;
    tpcd_buffer_give_back(&store->clusters);
    tpcd_buffer_give_back(&store->links);
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        free(store->surveys[sector]);
        result->surveys[sector] = store->surveys[sector] = NULL;
        if (!store->digit_buffers[sector])
            free(store->digits[sector].at);
        tpcd_buffer_give_back(&store->digit_buffers[sector]);
        store->digits[sector] = (tpcd_digits){0};
    }
    free(store->triggers.at);
    store->triggers = (tpcd_triggers){0};
    for (tpcd_data_kind kind = 0; kind < TPCD_ALL_KINDS; kind++)
        tpcd_result_store_free_bytes(store, kind);
    memset(result->payloads, 0, sizeof result->payloads);
    result->payload_bytes = 0;
}

static bool move_out_of(tpcd_result_store *store, tpcd_data_kind kind, tpcd_buffer **buffer,
                        const tpcd_buffer_cache *cache)
{
    tpcd_span *payload = &store->result.payloads[kind].at[0];
    if (!*buffer || (*buffer)->cache != cache)
        return true;
    if (!tpcd_bytes_append(&store->bytes[kind], payload->bytes, payload->size))
        return false;
    payload->bytes = store->bytes[kind].at;
    tpcd_buffer_give_back(buffer);
    return true;
}

bool tpcd_result_move_out_of(tpcd_result *result, const tpcd_buffer_cache *cache)
{
    tpcd_result_store *store = (tpcd_result_store *)result;
    return move_out_of(store, TPCD_DATA_CLUSTERS, &store->clusters, cache) &&
           move_out_of(store, TPCD_DATA_LINKS, &store->links, cache);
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
