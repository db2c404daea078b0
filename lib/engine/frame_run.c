#include "engine/frame_run.h"

#include "engine/assembly.h"
#include "engine/result_store.h"
#include "reference/finder.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    tpcd_run_order order;
    tpcd_result_store *store;
    tpcd_work work;
    tpcd_frame_index index;
    tpcd_assembly assembly;
    tpcd_findings host_findings[TPCD_SECTORS];
    tpcd_label_lists labels[TPCD_SECTORS];
    atomic_bool host_out_of_memory;
    atomic_size_t digit_bytes;
} frame_run;

static bool wants(const frame_run *run, uint32_t products)
{
    return run->order.request.products & products;
}

static void go_on(frame_run *run, void (*each_sector)(void *, uint32_t, uint32_t), void (*then)(void *))
{
    run->work = (tpcd_work){.run = each_sector,
                            .finish = then,
                            .context = run,
                            .count = each_sector ? TPCD_SECTORS : 0,
                            .rank = run->order.rank};
    tpcd_pool_start(run->order.pool, &run->work);
}

static void end_run(frame_run *run, tpcd_outcome outcome)
{
    tpcd_result_store *store = run->store;
    tpcd_run_order order = run->order;
    store->result.outcome = outcome;
    if (outcome != TPCD_DONE)
        tpcd_result_store_drop_payloads(store);
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        tpcd_label_lists_clear(&run->labels[sector]);
    tpcd_frame_index_clear(&run->index);
    free(run);
    order.done(order.context, &store->result);
}

static void end_out_of_memory(frame_run *run, const char *purpose)
{
    tpcd_error_set(&run->store->result.error, "out of memory for %s", purpose);
    end_run(run, TPCD_OUT_OF_MEMORY);
}

static bool is_over_limit(const frame_run *run, size_t bytes)
{
    return run->order.request.max_output_bytes && bytes > run->order.request.max_output_bytes;
}

static bool collect_triggers(frame_run *run)
{
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        const tpcd_batch *batch = &run->index.batches[sector];
        for (uint32_t page = 0; page < tpcd_batch_pages(batch); page++)
            if (run->index.verdicts[sector][page].has_trigger &&
                !tpcd_triggers_collect(&run->store->triggers, batch->pages[page].bytes))
                return false;
    }
    tpcd_triggers_settle(&run->store->triggers);
    return true;
}

static tpcd_span add_payload(tpcd_result *result, const void *bytes, size_t size)
{
    result->payload_bytes += size;
    return (tpcd_span){bytes, size};
}

static void end_too_large(frame_run *run)
{
    tpcd_error_set(&run->store->result.error, "the products take more than the limit of %" PRIu64 " bytes",
                   run->order.request.max_output_bytes);
    end_run(run, TPCD_OUTPUT_TOO_LARGE);
}

static void add_up(void *context)
{
    frame_run *run = context;
    tpcd_result_store *store = run->store;
    tpcd_result *result = &store->result;
    if (is_over_limit(run, run->digit_bytes)) { /* then some sectors have no verdicts */
        end_too_large(run);
        return;
    }
    if (run->host_out_of_memory || (wants(run, TPCD_WANT_TRIGGERS) && !collect_triggers(run)) ||
        (wants(run, TPCD_WANT_LABELS) &&
         !tpcd_label_lists_write(run->labels, TPCD_SECTORS, &store->labels))) {
        end_out_of_memory(run, "digits, labels or trigger words");
        return;
    }

    bool has_clusters = wants(run, TPCD_WANT_CLUSTERS);
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        tpcd_tally_batch(&result->tally, &run->index.batches[sector], run->index.verdicts[sector],
                         has_clusters ? &run->assembly.jobs[sector].findings : &run->host_findings[sector]);
        result->digits[sector] =
            add_payload(result, store->digits[sector].at, store->digits[sector].count * sizeof(tpcd_digit));
    }
    if (has_clusters)
        tpcd_assembly_finish(&run->assembly, result);
    result->triggers = add_payload(result, store->triggers.at, store->triggers.count * sizeof(tpcd_trigger));
    result->labels = add_payload(result, store->labels.at, store->labels.count);

    if (is_over_limit(run, result->payload_bytes))
        end_too_large(run);
    else
        end_run(run, TPCD_DONE);
}

/* Digits and labels come from the reference code, whichever engine finds the clusters. */
static void decode_on_host(void *context, uint32_t sector, uint32_t worker)
{
    (void)worker;
    frame_run *run = context;
    const tpcd_batch *batch = &run->index.batches[sector];
    if (batch->bytes == 0 || is_over_limit(run, run->digit_bytes))
        return;

    tpcd_samples samples = {0};
    bool ok =
        tpcd_reference_decode(batch, &samples, run->index.verdicts[sector], &run->host_findings[sector]);
    if (ok && wants(run, TPCD_WANT_LABELS)) {
        tpcd_found_clusters found = {0};
        ok = tpcd_reference_find(batch, &samples, &run->order.request.clustering, run->order.frame->labels,
                                 &found, &run->host_findings[sector]);
        run->labels[sector] = found.labels;
        free(found.clusters.at);
    }
    if (ok && wants(run, TPCD_WANT_DIGITS)) {
        run->digit_bytes += samples.digits.count * sizeof(tpcd_digit);
        run->store->digits[sector] = samples.digits;
        samples.digits = (tpcd_digits){0};
    }
    tpcd_samples_clear(&samples);
    if (!ok)
        run->host_out_of_memory = true;
}

static void start_assembly(frame_run *run, tpcd_buffer_cache *engine);

static void after_assembly(void *context)
{
    frame_run *run = context;
    tpcd_assembly *assembly = &run->assembly;
    if (assembly->outcome == TPCD_DONE) {
        run->store->clusters = assembly->buffer;
        go_on(run, wants(run, TPCD_WANT_DIGITS | TPCD_WANT_LABELS) ? decode_on_host : NULL, add_up);
        return;
    }
    tpcd_buffer_cache *substitute =
        run->order.find_substitute(run->order.context, assembly->cache, assembly->outcome, &assembly->error);
    if (substitute) {
        start_assembly(run, substitute);
    } else {
        run->store->result.error = assembly->error;
        end_run(run, assembly->outcome);
    }
}

static void leave_engine_thread(void *context)
{
    go_on(context, NULL, after_assembly);
}

static void start_assembly(frame_run *run, tpcd_buffer_cache *engine)
{
    run->assembly = (tpcd_assembly){.cache = engine,
                                    .index = &run->index,
                                    .request = &run->order.request,
                                    .rank = run->order.rank,
                                    .done = leave_engine_thread,
                                    .context = run};
    tpcd_assembly_start(&run->assembly);
}

static void index_frame(void *context)
{
    frame_run *run = context;
    if (!tpcd_frame_index_build(&run->index, run->order.frame, &run->store->result.tally))
        end_out_of_memory(run, "the frame's index");
    else if (run->order.request.products == 0)
        end_run(run, TPCD_DONE);
    else if (wants(run, TPCD_WANT_CLUSTERS))
        start_assembly(run, run->order.engine);
    else
        go_on(run, decode_on_host, add_up);
}

bool tpcd_frame_run_start(const tpcd_run_order *order)
{
    const tpcd_frame *frame = order->frame;
    assert(!(order->request.products & TPCD_WANT_LABELS) ||
           (order->request.products & TPCD_WANT_CLUSTERS && frame->labels && frame->payloads.count == 0 &&
            frame->labels->entries == frame->digit_count));
    frame_run *run = calloc(1, sizeof *run);
    if (!run)
        return false;
    run->store = tpcd_result_store_new();
    if (!run->store) {
        free(run);
        return false;
    }
    run->order = *order;
    go_on(run, NULL, index_frame);
    return true;
}
