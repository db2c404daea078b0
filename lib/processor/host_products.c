#include "processor/host_products.h"

#include "reference/finder.h"

#include <stdlib.h>

void tpcd_host_products_init(tpcd_host_products *self, const tpcd_frame *frame, const tpcd_request *request,
                             const tpcd_frame_index *index, tpcd_result_store *store)
{
    *self = (tpcd_host_products){.frame = frame, .request = request, .index = index, .store = store};
}

static bool is_over_limit(const tpcd_host_products *self)
{
    return self->request->max_output_bytes && self->digit_bytes > self->request->max_output_bytes;
}

static bool decode_with_engine(tpcd_host_products *self, tpcd_engine *engine, uint32_t sector)
{
    tpcd_decoding decoding = {.batch = &self->index->batches[sector],
                              .verdicts = self->index->verdicts[sector],
                              .findings = &self->findings[sector]};
    if (!engine->decode_pages(engine, &decoding))
        return false;
    if (decoding.digits && self->request->products & TPCD_WANT_DIGITS) {
        self->store->digit_buffers[sector] = decoding.digits;
        self->store->digits[sector] =
            (tpcd_digits){(tpcd_digit *)decoding.digits->bytes, decoding.count, decoding.count};
    } else {
        tpcd_buffer_give_back(&decoding.digits);
    }
    return true;
}

static bool decode_with_reference(tpcd_host_products *self, uint32_t sector)
{
    const tpcd_batch *batch = &self->index->batches[sector];
    tpcd_samples samples = {0};
    bool ok =
        tpcd_reference_decode(batch, 0, &samples, self->index->verdicts[sector], &self->findings[sector]);
    if (ok && self->request->products & TPCD_WANT_LABELS) {
        tpcd_found_clusters found = {0};
        ok = tpcd_reference_find(batch, &samples, &self->request->clustering, self->frame->labels, &found,
                                 &self->findings[sector]);
        self->labels[sector] = found.labels;
        free(found.clusters.at);
    }
    if (ok && self->request->products & TPCD_WANT_DIGITS) {
        self->store->digits[sector] = samples.digits;
        samples.digits = (tpcd_digits){0};
    }
    tpcd_samples_clear(&samples);
    return ok;
}

/* The digits are those of the pages: the time cut, like the gain, bears only on clusters. */
void tpcd_host_products_decode(tpcd_host_products *self, tpcd_engine *host_engine, uint32_t sector)
{
    const tpcd_batch *batch = &self->index->batches[sector];
    if (batch->bytes == 0 || is_over_limit(self))
        return;
    bool ok = host_engine->decode_pages && batch->digit_count == 0
                  ? decode_with_engine(self, host_engine, sector)
                  : decode_with_reference(self, sector);
    self->digit_bytes += self->store->digits[sector].count * sizeof(tpcd_digit);
    if (!ok)
        self->is_out_of_memory = true;
}

/* Trigger words that came as a payload of their own are passed on. */
static bool take_trigger_payload(tpcd_result_store *store, tpcd_span payload)
{
    size_t count = payload.size / sizeof(tpcd_trigger);
    store->result.tally.unreadable_bytes += payload.size % sizeof(tpcd_trigger);
    if (count == 0)
        return true;
    if (!TPCD_RESERVE(&store->triggers, count))
        return false;
    memcpy(store->triggers.at + store->triggers.count, payload.bytes, count * sizeof(tpcd_trigger));
    store->triggers.count += count;
    return true;
}

bool tpcd_host_products_collect_triggers(tpcd_host_products *self)
{
    if (self->has_triggers)
        return true;
    self->has_triggers = true;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        const tpcd_batch *batch = &self->index->batches[sector];
        for (uint32_t page = 0; page < tpcd_batch_pages(batch); page++)
            if (self->index->verdicts[sector][page].has_trigger &&
                !tpcd_triggers_collect(&self->store->triggers, batch->pages[page].bytes))
                return false;
    }
    for (size_t i = 0; i < self->frame->payloads[TPCD_DATA_TRIGGERS].count; i++)
        if (!take_trigger_payload(self->store, self->frame->payloads[TPCD_DATA_TRIGGERS].at[i]))
            return false;
    if (!self->request->keeps_arrays)
        tpcd_triggers_settle(&self->store->triggers);
    return true;
}

static tpcd_outcome complete(tpcd_host_products *self)
{
    uint32_t products = self->request->products;
    if (is_over_limit(self)) /* then some sectors have no verdicts */
        return TPCD_OUTPUT_TOO_LARGE;
    if (self->is_out_of_memory ||
        (products & TPCD_WANT_TRIGGERS && !tpcd_host_products_collect_triggers(self)) ||
        (products & TPCD_WANT_LABELS &&
         !tpcd_label_lists_write(self->labels, TPCD_SECTORS, &self->store->bytes[TPCD_DATA_LABELS]))) {
        tpcd_error_set(&self->store->result.error, "out of memory for digits, labels or trigger words");
        return TPCD_OUT_OF_MEMORY;
    }
    return TPCD_DONE;
}

tpcd_outcome tpcd_host_products_publish(tpcd_host_products *self)
{
    tpcd_result_store *store = self->store;
    tpcd_result *result = &store->result;
    uint32_t products = self->request->products;
    tpcd_outcome outcome = complete(self);
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        tpcd_label_lists_clear(&self->labels[sector]);
        if (products & TPCD_WANT_DIGITS)
            tpcd_result_add_payload(result, TPCD_DATA_DIGITS, store->digits[sector].at,
                                    store->digits[sector].count * sizeof(tpcd_digit));
    }
    if (products & TPCD_WANT_TRIGGERS)
        tpcd_result_add_payload(result, TPCD_DATA_TRIGGERS, store->triggers.at,
                                store->triggers.count * sizeof(tpcd_trigger));
    if (products & TPCD_WANT_LABELS)
        tpcd_result_store_publish(store, TPCD_DATA_LABELS);
    return outcome;
}
