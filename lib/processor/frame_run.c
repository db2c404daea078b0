#include "processor/frame_run.h"

#include "ctf/decoder.h"
#include "ctf/encoder.h"
#include "frame/cluster_payloads.h"
#include "processor/cluster_layout.h"
#include "processor/clustering_stage.h"
#include "processor/decompression_stage.h"
#include "processor/host_products.h"
#include "processor/seeding_stage.h"

#include <inttypes.h>
#include <stdalign.h>
#include <stdlib.h>

typedef struct frame_run {
    tpcd_run_order order;
    tpcd_result_store *store;
    tpcd_work work;

    /* The input, of one of three kinds. */
    tpcd_frame_index samples;
    tpcd_cluster_index given_clusters;
    tpcd_flat flat;
    tpcd_bytes own_flat; /* an aligned copy of the flat buffer, or what a CTF decodes to */

    /* The stage at hand, how to start it again on another engine, and what follows it. */
    tpcd_stage *stage;
    void (*start_stage)(struct frame_run *run), (*after_stage)(struct frame_run *run);
    union {
        tpcd_clustering_stage clustering;
        tpcd_decompression_stage decompression;
        tpcd_seeding_stage seeding;
        tpcd_ctf_decoder decoder;
        tpcd_ctf_encoder encoder;
    };

    tpcd_sector_clusters sectors[TPCD_SECTORS];
    size_t record_offsets[TPCD_SECTORS]; /* of given clusters, in their copy */
    tpcd_compression compression;
    tpcd_host_products host;
} frame_run;

static bool wants(const frame_run *run, uint32_t products)
{
    return run->order.request.products & products;
}

static bool needs(const frame_run *run, uint32_t products)
{
    return tpcd_request_needs(&run->order.request, products);
}

static void go_on(frame_run *run, void (*each_sector)(void *, uint32_t, uint32_t), void (*then)(void *))
{
    tpcd_work_start(&run->work, each_sector, each_sector ? TPCD_SECTORS : 0, then);
}

static void end_run(frame_run *run, tpcd_outcome outcome)
{
    tpcd_result_store *store = run->store;
    tpcd_run_order order = run->order;
    store->result.outcome = outcome;
    if (outcome != TPCD_DONE)
        tpcd_result_store_drop_payloads(store);
    tpcd_frame_index_clear(&run->samples);
    tpcd_cluster_index_clear(&run->given_clusters);
    free(run->own_flat.at);
    free(run);
    order.done(order.context, &store->result);
}

static void end_out_of_memory(frame_run *run, const char *purpose)
{
    tpcd_error_set(&run->store->result.error, "out of memory for %s", purpose);
    end_run(run, TPCD_OUT_OF_MEMORY);
}

/* The steps follow in reverse, from the last to the first. */

static void add_up(void *context)
{
    frame_run *run = context;
    tpcd_result *result = &run->store->result;
    uint64_t limit = run->order.request.max_output_bytes;
    tpcd_outcome outcome = tpcd_host_products_publish(&run->host);
    if (limit && result->payload_bytes > limit) {
        tpcd_error_set(&result->error, "the products take more than the limit of %" PRIu64 " bytes", limit);
        outcome = TPCD_OUTPUT_TOO_LARGE;
    }
    for (uint32_t sector = 0;
         outcome == TPCD_DONE && !needs(run, TPCD_WANT_CLUSTERS) && sector < TPCD_SECTORS; sector++)
        tpcd_tally_batch(&result->tally, &run->samples.batches[sector], run->samples.verdicts[sector],
                         &run->host.findings[sector]);
    end_run(run, outcome);
}

static void decode_on_host(void *context, uint32_t sector, uint32_t worker)
{
    (void)worker;
    frame_run *run = context;
    tpcd_host_products_decode(&run->host, run->order.host_engine, sector);
    tpcd_progress_report(&run->order.request.progress, TPCD_PHASE_DECODE, run->samples.batches[sector].bytes,
                         tpcd_frame_index_bytes(&run->samples));
}

static void make_host_products(frame_run *run)
{
    /* What was only a means to another product goes now. */
    if (!wants(run, TPCD_WANT_CLUSTERS))
        tpcd_buffer_give_back(&run->store->clusters);
    if (!tpcd_request_wants_links(&run->order.request))
        tpcd_buffer_give_back(&run->store->links);
    for (tpcd_data_kind kind = 0; kind < TPCD_ALL_KINDS; kind++)
        if (!wants(run, 1u << kind))
            tpcd_result_store_free_bytes(run->store, kind);
    bool decodes = wants(run, TPCD_WANT_DIGITS | TPCD_WANT_LABELS) || !needs(run, TPCD_WANT_CLUSTERS);
    go_on(run, decodes ? decode_on_host : NULL, add_up);
}

static void after_making(frame_run *run, tpcd_data_kind kind);

static void after_compression(void *context)
{
    frame_run *run = context;
    run->store->bytes[TPCD_DATA_COMPRESSED] = run->compression.buffer;
    run->store->result.compression = run->compression.report;
    if (run->compression.outcome == TPCD_DONE)
        after_making(run, TPCD_DATA_COMPRESSED);
    else
        end_out_of_memory(run, "compression");
}

static void compress(frame_run *run)
{
    const tpcd_request *request = &run->order.request;
    run->compression = (tpcd_compression){
        .settings = &request->compression,
        .orbits = run->order.frame->identity.orbits,
        .source = &run->flat.header, /* zero for other input */
        .sectors = run->sectors,
        .links = request->compression.uses_tracks ? (const tpcd_link *)run->store->links->bytes : NULL,
        .kernels = run->order.host_engine->compression,
        .pool = run->order.pool,
        .rank = run->order.rank,
        .progress = request->progress,
        .done = after_compression,
        .context = run};
    if (!tpcd_compression_start(&run->compression))
        end_out_of_memory(run, "compression");
}

static void after_encoding(void *context)
{
    frame_run *run = context;
    tpcd_outcome outcome =
        tpcd_ctf_encoder_end(&run->encoder, &run->store->bytes[TPCD_DATA_CTF], &run->store->result.error);
    if (outcome == TPCD_DONE)
        after_making(run, TPCD_DATA_CTF);
    else
        end_run(run, outcome);
}

static void encode_slot(void *context, uint32_t slot, uint32_t worker)
{
    (void)worker;
    tpcd_ctf_encode_slot(&((frame_run *)context)->encoder, slot);
}

static void encode(frame_run *run)
{
    tpcd_result_store *store = run->store;
    const tpcd_bytes *made = &store->bytes[TPCD_DATA_COMPRESSED];
    tpcd_error *error = &store->result.error;
    tpcd_flat flat = run->flat;
    if (!tpcd_host_products_collect_triggers(&run->host)) {
        end_out_of_memory(run, "trigger words");
        return;
    }
    tpcd_outcome outcome =
        !made->at || tpcd_flat_open_as_it_is(&flat, (tpcd_span){made->at, made->count}, UINT32_MAX, error)
            ? tpcd_ctf_encoder_begin(&run->encoder, &flat, &store->triggers, run->order.host_engine->rans,
                                     error)
            : TPCD_BAD_INPUT;
    if (outcome == TPCD_DONE)
        tpcd_work_start(&run->work, encode_slot, TPCD_CTF_SLOTS, after_encoding);
    else
        end_run(run, outcome);
}

/* The step that makes a product once the clusters and their links are there. The steps run in the table's
 * order. Each leaves its product in the store's `bytes` and calls after_making, or else ends the run.
 * A row of the table that has no line here does not compile. */
#define MAKER_OF_PAGES NULL    /* only input */
#define MAKER_OF_DIGITS NULL   /* see make_host_products */
#define MAKER_OF_CLUSTERS NULL /* see takers */
#define MAKER_OF_COMPRESSED compress
#define MAKER_OF_CTF encode
#define MAKER_OF_TRIGGERS NULL /* see make_host_products */
#define MAKER_OF_STARTS NULL   /* see start_seeding */
#define MAKER_OF_LINKS NULL    /* see start_seeding */
#define MAKER_OF_LABELS NULL   /* see make_host_products */
#define MAKER_OF_STATUS NULL   /* written by the daemon, which knows what the frame lacks */

#define MAKER_ROW(identifier, ...) MAKER_OF_##identifier,
static void (*const makers[TPCD_ALL_KINDS])(frame_run *run) = {TPCD_EACH_PRODUCT(MAKER_ROW)};

static void make_next_product(frame_run *run, tpcd_data_kind kind)
{
    while (kind < TPCD_ALL_KINDS && !(makers[kind] && needs(run, 1u << kind)))
        kind++;
    if (kind < TPCD_ALL_KINDS)
        makers[kind](run);
    else
        make_host_products(run);
}

static void after_making(frame_run *run, tpcd_data_kind kind)
{
    if (wants(run, 1u << kind))
        tpcd_result_store_publish(run->store, kind);
    make_next_product(run, kind + 1);
}

static void after_seeding(frame_run *run)
{
    bool ok = !wants(run, TPCD_WANT_STARTS) || tpcd_result_store_add_starts(run->store, run->stage->seedings);
    if (tpcd_request_wants_links(&run->order.request))
        tpcd_result_store_publish_links(run->store);
    tpcd_stage_free_starts(run->stage);
    if (ok)
        make_next_product(run, 0);
    else
        end_out_of_memory(run, "start hits");
}

static void close_stage(void *context)
{
    frame_run *run = context;
    tpcd_stage *stage = run->stage;
    if (stage->outcome == TPCD_DONE) {
        run->store->clusters = stage->clusters ? stage->clusters : run->store->clusters;
        run->store->links = stage->links;
        run->after_stage(run);
        return;
    }
    run->order.engine =
        run->order.find_substitute(run->order.context, stage->order.engine, stage->outcome, &stage->error);
    if (run->order.engine) {
        run->start_stage(run);
    } else {
        run->store->result.error = stage->error;
        end_run(run, stage->outcome);
    }
}

static void leave_engine_thread(void *context)
{
    go_on(context, NULL, close_stage);
}

static tpcd_stage_order open_stage(frame_run *run, tpcd_stage *stage, void (*start)(frame_run *),
                                   void (*after)(frame_run *))
{
    run->stage = stage;
    run->start_stage = start;
    run->after_stage = after;
    return (tpcd_stage_order){.engine = run->order.engine,
                              .request = &run->order.request,
                              .orbits = run->order.frame->identity.orbits,
                              .seeds = tpcd_request_needs_links(&run->order.request) &&
                                       run->order.engine->seeds_as_it_emits,
                              .rank = run->order.rank,
                              .done = leave_engine_thread,
                              .context = run};
}

static void start_seeding(frame_run *run)
{
    const tpcd_stage_order order = open_stage(run, &run->seeding.stage, start_seeding, after_seeding);
    tpcd_seeding_stage_start(&run->seeding, &order, run->sectors);
}

/* Where all sources meet: the run has its `sectors`. */
static void go_on_with_clusters(void *context)
{
    frame_run *run = context;
    tpcd_result_store *store = run->store;
    store->result.tally.clusters = tpcd_clusters_in_sectors(run->sectors);
    if (wants(run, TPCD_WANT_CLUSTERS))
        tpcd_publish_clusters(store->clusters->bytes, run->sectors, run->order.request.per_sector,
                              &store->result);
    if (store->links)
        after_seeding(run);
    else if (tpcd_request_needs_links(&run->order.request))
        start_seeding(run);
    else
        make_next_product(run, 0);
}

static void after_clustering(frame_run *run)
{
    tpcd_tally *tally = &run->store->result.tally;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        tpcd_tally_batch(tally, &run->samples.batches[sector], run->samples.verdicts[sector],
                         &run->clustering.jobs[sector].findings);
    tally->clusters_lost = tpcd_clustering_stage_close_up(&run->clustering);
    memcpy(run->sectors, run->clustering.sectors, sizeof run->sectors);
    go_on_with_clusters(run);
}

static void start_clustering(frame_run *run)
{
    const tpcd_stage_order order =
        open_stage(run, &run->clustering.stage, start_clustering, after_clustering);
    tpcd_clustering_stage_start(&run->clustering, &order, &run->samples, run->store->surveys);
}

static void start_survey(frame_run *run)
{
    tpcd_result_store *store = run->store;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        if (run->samples.batches[sector].bytes == 0)
            continue;
        store->result.surveys[sector] = store->surveys[sector] =
            tpcd_survey_new(run->order.frame->identity.orbits);
        if (!store->surveys[sector]) {
            end_out_of_memory(run, "the survey");
            return;
        }
    }
    run->order.engine = run->order.host_engine;
    start_clustering(run);
}

static void after_decompression(frame_run *run)
{
    const tpcd_decompression_counts *counts = &run->decompression.decompression.counts;
    free(run->own_flat.at);
    run->own_flat = (tpcd_bytes){0};
    run->store->result.tally.clusters_stopped = counts->stopped;
    run->store->result.tally.clusters_cut = counts->cut;
    memcpy(run->sectors, run->decompression.sectors, sizeof run->sectors);
    go_on_with_clusters(run);
}

static void start_decompression(frame_run *run)
{
    const tpcd_stage_order order =
        open_stage(run, &run->decompression.stage, start_decompression, after_decompression);
    tpcd_decompression_stage_start(&run->decompression, &order, &run->flat);
}

/* In place of decompression and compression. `bytes` may be the run's own. */
static void keep_arrays(frame_run *run, tpcd_span bytes)
{
    tpcd_result_store *store = run->store;
    assert(!wants(run, ~(uint32_t)(TPCD_HOLDS_ANY_COMPRESSED | TPCD_WANT_TRIGGERS)));
    store->result.tally.clusters = (uint64_t)run->flat.header.attached + run->flat.header.unattached;
    tpcd_bytes *product = &store->bytes[TPCD_DATA_COMPRESSED];
    if (wants(run, TPCD_WANT_COMPRESSED) && run->own_flat.at) {
        *product = run->own_flat;
        run->own_flat = (tpcd_bytes){0};
    } else if (wants(run, TPCD_WANT_COMPRESSED) &&
               !tpcd_bytes_append(product, bytes.bytes, run->flat.header.size)) {
        end_out_of_memory(run, "the compressed clusters");
        return;
    }
    after_making(run, TPCD_DATA_COMPRESSED);
}

static bool open_flat(frame_run *run, tpcd_span bytes)
{
    const tpcd_request *request = &run->order.request;
    tpcd_error *error = &run->store->result.error;
    return request->keeps_arrays
               ? tpcd_flat_open_as_it_is(&run->flat, bytes, request->decompression.max_clusters, error)
               : tpcd_flat_open(&run->flat, bytes, &request->decompression, error);
}

static void take_flat(frame_run *run, tpcd_span bytes)
{
    bool is_sound = open_flat(run, bytes);
    if (is_sound && (uintptr_t)bytes.bytes % alignof(uint32_t) != 0) {
        if (!tpcd_bytes_append(&run->own_flat, bytes.bytes, bytes.size)) {
            end_out_of_memory(run, "the compressed clusters");
            return;
        }
        is_sound = open_flat(run, (tpcd_span){run->own_flat.at, run->own_flat.count});
    }
    run->store->result.source = run->flat.header;
    if (!is_sound)
        end_run(run, TPCD_BAD_INPUT);
    else if (run->order.request.keeps_arrays)
        keep_arrays(run, bytes);
    else
        start_decompression(run);
}

/* Ends the run unless the frame has just one such payload. */
static bool has_one_payload(frame_run *run, tpcd_data_kind kind)
{
    size_t count = run->order.frame->payloads[kind].count;
    if (count == 1)
        return true;
    tpcd_error_set(&run->store->result.error, "the frame has %zu buffers of %s, not one", count,
                   tpcd_products[kind].words);
    end_run(run, TPCD_BAD_INPUT);
    return false;
}

static void take_compressed_clusters(frame_run *run)
{
    if (has_one_payload(run, TPCD_DATA_COMPRESSED))
        take_flat(run, run->order.frame->payloads[TPCD_DATA_COMPRESSED].at[0]);
}

static void after_decoding(void *context)
{
    frame_run *run = context;
    tpcd_result_store *store = run->store;
    tpcd_outcome outcome =
        tpcd_ctf_decoder_end(&run->decoder, &run->own_flat, &store->triggers, &store->result.error);
    /* Words that came beside the CTF are the originals. The CTF has the same triggers, perhaps regrouped. */
    if (tpcd_frame_holds(run->order.frame) & TPCD_HOLDS_TRIGGERS)
        store->triggers.count = 0;
    if (outcome != TPCD_DONE)
        end_run(run, outcome);
    else if (needs(run, TPCD_WANT_CLUSTERS))
        take_flat(run, (tpcd_span){run->own_flat.at, run->own_flat.count});
    else
        make_host_products(run);
}

static void decode_slot(void *context, uint32_t slot, uint32_t worker)
{
    (void)worker;
    tpcd_ctf_decode_slot(&((frame_run *)context)->decoder, slot);
}

/* It has the trigger words too, so it is taken even if no clusters are needed. */
static void take_ctf(frame_run *run)
{
    if (!has_one_payload(run, TPCD_DATA_CTF))
        return;
    const tpcd_ctf_decoder_options options = {.coder = run->order.host_engine->rans,
                                              .dictionary = run->order.request.dictionary,
                                              .max_clusters = run->order.request.decompression.max_clusters,
                                              .skips_arrays = !needs(run, TPCD_WANT_CLUSTERS)};
    tpcd_outcome outcome = tpcd_ctf_decoder_begin(
        &run->decoder, run->order.frame->payloads[TPCD_DATA_CTF].at[0], &options, &run->store->result.error);
    if (outcome == TPCD_DONE)
        tpcd_work_start(&run->work, decode_slot, TPCD_CTF_SLOTS, after_decoding);
    else
        end_run(run, outcome);
}

static void copy_given_sector(void *context, uint32_t sector, uint32_t worker)
{
    (void)worker;
    frame_run *run = context;
    const tpcd_sector_clusters *given = &run->sectors[sector];
    if (given->records)
        memcpy(run->store->clusters->bytes + run->record_offsets[sector], given->records,
               tpcd_clusters_in_rows(given->row_clusters) * sizeof(tpcd_cluster));
}

/* Given clusters are copied only if they are a product too, since a result outlives its frame. */
static void take_given_clusters(frame_run *run)
{
    tpcd_error *error = &run->store->result.error;
    tpcd_outcome outcome = tpcd_cluster_index_build(&run->given_clusters,
                                                    &run->order.frame->payloads[TPCD_DATA_CLUSTERS], error);
    memcpy(run->sectors, run->given_clusters.sectors, sizeof run->sectors);
    bool copies = wants(run, TPCD_WANT_CLUSTERS);
    if (outcome == TPCD_DONE && copies) {
        size_t size = tpcd_lay_out_clusters(run->sectors, run->order.request.per_sector, run->record_offsets);
        outcome = tpcd_take_output_buffer(run->order.host_engine, &run->order.request, size,
                                          &run->store->clusters, error);
    }
    if (outcome == TPCD_DONE)
        go_on(run, copies ? copy_given_sector : NULL, go_on_with_clusters);
    else
        end_run(run, outcome);
}

static void take_samples(frame_run *run)
{
    int32_t time_cut = run->order.request.clustering.time_cut;
    if (time_cut > 0 && tpcd_frame_holds(run->order.frame) & TPCD_HOLDS_DIGITS) {
        tpcd_error_set(&run->store->result.error,
                       "clustering.time_cut (O2's tpcCutTimeBin) is %d, but the input is digits, which O2 "
                       "does not cut; set it to 0",
                       time_cut);
        end_run(run, TPCD_BAD_SETTING);
    } else if (run->order.request.survey) {
        start_survey(run);
    } else {
        start_clustering(run);
    }
}

/* The step that begins with each source. Each leads to go_on_with_clusters, or else ends the run. */
static void (*const takers[])(frame_run *run) = {
    [TPCD_DATA_PAGES] = take_samples,
    [TPCD_DATA_DIGITS] = take_samples,
    [TPCD_DATA_CLUSTERS] = take_given_clusters,
    [TPCD_DATA_COMPRESSED] = take_compressed_clusters,
    [TPCD_DATA_CTF] = take_ctf,
};
static_assert(TPCD_LENGTH(takers) == TPCD_SOURCE_KINDS, "a step for each source");

static void take_input(void *context)
{
    frame_run *run = context;
    if (!tpcd_frame_index_build(&run->samples, run->order.frame, &run->store->result.tally))
        end_out_of_memory(run, "the frame's index");
    else if (run->order.request.products == 0)
        end_run(run, TPCD_DONE);
    else if (!needs(run, TPCD_WANT_CLUSTERS) && tpcd_frame_source(run->order.frame) != TPCD_DATA_CTF)
        make_host_products(run);
    else
        takers[tpcd_frame_source(run->order.frame)](run);
}

bool tpcd_frame_run_start(const tpcd_run_order *order)
{
    const tpcd_frame *frame = order->frame;
    assert(!(order->request.products & TPCD_WANT_LABELS) ||
           (order->request.products & TPCD_WANT_CLUSTERS && frame->labels && frame->pages.count == 0 &&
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
    tpcd_host_products_init(&run->host, frame, &run->order.request, &run->samples, run->store);
    run->work = tpcd_work_on(order->pool, run, order->rank);
    go_on(run, NULL, take_input);
    return true;
}
