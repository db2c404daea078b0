#include "processor/result_selection.h"

#include "compression/flat.h"
#include "engine/result_store.h"

#include <stdlib.h>

/* Rows and times are selected among clusters, and only then are these compressed. */
tpcd_request tpcd_request_before_selection(tpcd_request request)
{
    if (request.products & TPCD_WANT_CTF)
        request.products |= TPCD_WANT_TRIGGERS;
    if (tpcd_request_needs(&request, TPCD_WANT_CLUSTERS))
        request.products =
            (request.products & ~tpcd_products_made_from(TPCD_WANT_COMPRESSED)) | TPCD_WANT_CLUSTERS;
    return request;
}

static void select_digits(const tpcd_selector *selector, tpcd_result_store *store)
{
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        tpcd_digits *digits = &store->digits[sector];
        if (digits->count == 0)
            continue;
        size_t kept = 0, count = selector->takes_sector(selector->context, sector) ? digits->count : 0;
        for (size_t i = 0; i < count; i++)
            if (selector->takes_place(selector->context, digits->at[i].row, (uint32_t)digits->at[i].time))
                digits->at[kept++] = digits->at[i];
        store->result.tally.samples -= digits->count - kept;
        digits->count = kept;
        store->result.payloads[TPCD_DATA_DIGITS].at[sector].size = kept * sizeof(tpcd_digit);
    }
}

/* A walk over a result's clusters, which closes them up in place, with their start hits, links and labels. */
typedef struct {
    const tpcd_selector *selector;
    size_t seen, kept;
    tpcd_link *links; /* or NULL */
    /* To renumber links: each cluster's new index or TPCD_NO_LINK, and each row's first cluster among those.
     */
    uint32_t *new_indices;
    size_t row_firsts[TPCD_ALL_ROWS];
    tpcd_start *starts;
    uint32_t start_count, starts_seen, starts_kept;
    bool renumbers, has_labels, fits;
    tpcd_labels labels;
    tpcd_label_lists kept_labels;
} cluster_walk;

/* The start hit at the cluster, if there is one. */
static const tpcd_start *pass_start(cluster_walk *walk, uint32_t sector, uint32_t row, uint32_t index)
{
    if (walk->starts_seen == walk->start_count)
        return NULL;
    const tpcd_start *next = &walk->starts[walk->starts_seen];
    if (next->sector != sector || next->row != row || next->index != index)
        return NULL;
    walk->starts_seen++;
    return next;
}

static void keep_start_link_and_labels(cluster_walk *walk, const tpcd_start *start, uint32_t new_index)
{
    if (start) {
        tpcd_start moved = *start;
        moved.index = walk->renumbers ? new_index : moved.index;
        walk->starts[walk->starts_kept++] = moved;
    }
    if (walk->links)
        walk->links[walk->kept] = walk->links[walk->seen];
    if (walk->has_labels)
        walk->fits = walk->fits && tpcd_label_lists_begin(&walk->kept_labels) &&
                     tpcd_label_lists_merge(&walk->kept_labels, &walk->labels, (uint32_t)walk->seen);
    walk->kept++;
}

/* `counts` are those of the clusters that were kept, whose links begin at `link`. */
static void renumber_links(const cluster_walk *walk, const uint32_t *counts, tpcd_link *link)
{
    for (uint32_t place = 0; place < TPCD_ALL_ROWS; place++) {
        for (const tpcd_link *end = link + counts[place]; link < end; link++) {
            if (link->up != TPCD_NO_LINK)
                link->up = walk->new_indices[walk->row_firsts[place + TPCD_LINK_ROWS] + link->up];
            if (link->down != TPCD_NO_LINK)
                link->down = walk->new_indices[walk->row_firsts[place - TPCD_LINK_ROWS] + link->down];
        }
    }
}

static void select_clusters(cluster_walk *walk, tpcd_span *payload)
{
    if (payload->size == 0)
        return;
    const tpcd_selector *selector = walk->selector;
    uint32_t *counts = (uint32_t *)payload->bytes;
    tpcd_cluster *to = (tpcd_cluster *)(payload->bytes + TPCD_COUNT_TABLE_BYTES);
    const tpcd_cluster *from = to;
    const size_t kept_before = walk->kept;
    for (uint32_t place = 0; place < TPCD_ALL_ROWS; place++) {
        uint32_t sector = place / TPCD_ROWS, row = place % TPCD_ROWS, kept = 0;
        bool is_wanted = counts[place] > 0 && selector->takes_sector(selector->context, sector);
        walk->row_firsts[place] = walk->seen;
        for (uint32_t index = 0; index < counts[place]; index++, from++, walk->seen++) {
            const tpcd_start *start = pass_start(walk, sector, row, index);
            bool is_kept = is_wanted && selector->takes_place(selector->context, row,
                                                              tpcd_cluster_time(from) / TPCD_POSITION_SCALE);
            if (walk->new_indices)
                walk->new_indices[walk->seen] = is_kept ? kept : TPCD_NO_LINK;
            if (is_kept) {
                *to++ = *from;
                keep_start_link_and_labels(walk, start, kept++);
            }
        }
        counts[place] = kept;
    }
    payload->size = (size_t)((const uint8_t *)to - payload->bytes);
    if (walk->new_indices)
        renumber_links(walk, counts, walk->links + kept_before);
}

static void publish_walk(cluster_walk *walk, tpcd_result_store *store)
{
    tpcd_result *result = &store->result;
    result->tally.clusters -= walk->seen - walk->kept;
    if (walk->starts) {
        tpcd_store32(store->bytes[TPCD_DATA_STARTS].at, walk->starts_kept);
        result->tally.starts = walk->starts_kept;
        result->payloads[TPCD_DATA_STARTS].at[0].size =
            sizeof(uint32_t) + walk->starts_kept * sizeof(tpcd_start);
    }
    if (walk->links)
        result->payloads[TPCD_DATA_LINKS].at[0].size = walk->kept * sizeof(tpcd_link);
    if (walk->has_labels) {
        store->bytes[TPCD_DATA_LABELS].count = 0;
        walk->fits =
            walk->fits && tpcd_label_lists_write(&walk->kept_labels, 1, &store->bytes[TPCD_DATA_LABELS]);
        result->payloads[TPCD_DATA_LABELS].at[0] =
            (tpcd_span){store->bytes[TPCD_DATA_LABELS].at, store->bytes[TPCD_DATA_LABELS].count};
    }
}

static bool select_payloads(const tpcd_selector *selector, tpcd_result *result, bool renumbered)
{
    tpcd_result_store *store = (tpcd_result_store *)result;
    tpcd_error unused;
    cluster_walk walk = {.selector = selector, .renumbers = renumbered, .fits = true};
    walk.has_labels = tpcd_result_payload(result, TPCD_DATA_LABELS).size > 0 &&
                      tpcd_labels_parse(tpcd_result_payload(result, TPCD_DATA_LABELS), &walk.labels, &unused);
    if (tpcd_result_payload(result, TPCD_DATA_STARTS).size > 0) {
        walk.starts = (tpcd_start *)(store->bytes[TPCD_DATA_STARTS].at + sizeof(uint32_t));
        walk.start_count = tpcd_load32(store->bytes[TPCD_DATA_STARTS].at);
        walk.links = (tpcd_link *)tpcd_result_payload(result, TPCD_DATA_LINKS).bytes;
    }
    size_t links = tpcd_result_payload(result, TPCD_DATA_LINKS).size / sizeof(tpcd_link);
    if (renumbered && walk.links && links > 0 &&
        !(walk.new_indices = calloc(links, sizeof *walk.new_indices)))
        return false;
    select_digits(selector, store);
    tpcd_payload_list *clusters = &result->payloads[TPCD_DATA_CLUSTERS];
    for (size_t i = 0; i < clusters->count; i++)
        select_clusters(&walk, &clusters->at[i]);
    publish_walk(&walk, store);
    tpcd_label_lists_clear(&walk.kept_labels);
    free(walk.new_indices);
    return walk.fits;
}

/* Gives the result the compressed form of its clusters, or else the reason why not. False if memory ran out.
 */
static bool compress_selected(tpcd_processor *processor, const tpcd_frame *origin, tpcd_request request,
                              tpcd_result *result)
{
    tpcd_span clusters = tpcd_result_payload(result, TPCD_DATA_CLUSTERS);
    tpcd_span triggers = tpcd_result_payload(result, TPCD_DATA_TRIGGERS);
    const tpcd_frame frame = {
        .identity = origin->identity,
        .payloads = {[TPCD_DATA_CLUSTERS] = {&clusters, 1, 1}, [TPCD_DATA_TRIGGERS] = {&triggers, 1, 1}}};
    assert(!request.per_sector);
    request.products &= tpcd_products_made_from(TPCD_WANT_COMPRESSED);
    request.compression.bz = tpcd_compression_field(&request.compression, &result->source);
    tpcd_result *made = tpcd_processor_run(processor, &frame, &request);
    if (!made)
        return false;
    result->outcome = made->outcome;
    result->error = made->error;
    result->compression = made->compression;
    tpcd_result_store *from = (tpcd_result_store *)made, *to = (tpcd_result_store *)result;
    for (uint32_t left = request.products; left; left &= left - 1) {
        tpcd_data_kind kind = tpcd_lowest_bit(left);
        result->payloads[kind] = made->payloads[kind];
        to->bytes[kind] = from->bytes[kind];
        from->bytes[kind] = (tpcd_bytes){0};
    }
    tpcd_result_release(&made);
    return true;
}

bool tpcd_processor_select(tpcd_processor *processor, const tpcd_frame *frame, const tpcd_request *request,
                           const tpcd_selector *selector, tpcd_result *result)
{
    assert(result->outcome == TPCD_DONE && ((tpcd_result_store *)result)->references == 1);
    return select_payloads(selector, result, request->products & TPCD_WANT_CLUSTERS) &&
           (!tpcd_request_needs(request, TPCD_WANT_COMPRESSED) ||
            compress_selected(processor, frame, *request, result));
}
