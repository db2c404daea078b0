#include "cpu/decompression/long_rows.h"

#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1024, SLICE_CLUSTERS = TPCD_MOST_TO_SORT };

/* A long row, or a long bucket of an earlier round. */
typedef struct {
    tpcd_cluster *clusters, *spare;
    uint32_t count;
    uint32_t first_slice, end_slice;
    tpcd_bucket_rule rule; /* with no buckets if its clusters are all alike */
    uint32_t bucket_first[BUCKETS + 1];
} pile;

/* A thread's share of a pile. */
typedef struct {
    const pile *pile;
    uint32_t first, count;
    tpcd_key_range ranges[TPCD_KEY_WORDS];
    uint32_t places[BUCKETS];
} slice;

typedef struct {
    tpcd_long_sort_order order;
    tpcd_work work;
    pile *piles, *next_piles;
    slice *slices;
    uint32_t pile_count, slice_count;
} long_sort;

static void for_each_slice(long_sort *self, void (*run)(void *, uint32_t, uint32_t), void (*then)(void *))
{
    tpcd_work_start(&self->work, run, self->slice_count, then);
}

static void free_sort(long_sort *self)
{
    free(self->piles);
    free(self->next_piles);
    free(self->slices);
    free(self);
}

/* The steps of a round follow in reverse, from the last to the first. */

static void start_round(long_sort *self);

static void end_round(void *context)
{
    long_sort *self = context;
    pile *next = self->next_piles;
    uint32_t count = 0;
    for (const pile *old = self->piles; old < self->piles + self->pile_count; old++)
        for (uint32_t bucket = 0; bucket < old->rule.buckets; bucket++) {
            uint32_t first = old->bucket_first[bucket], clusters = old->bucket_first[bucket + 1] - first;
            if (clusters > TPCD_MOST_TO_SORT)
                next[count++] =
                    (pile){.clusters = old->clusters + first, .spare = old->spare + first, .count = clusters};
        }
    self->next_piles = self->piles;
    self->piles = next;
    self->pile_count = count;
    if (count > 0) {
        start_round(self);
        return;
    }
    tpcd_long_sort_order order = self->order;
    free_sort(self);
    order.done(order.context);
}

/* Sorts the short buckets that begin in the slice, and copies back what it has of long ones. */
static void bring_back(void *context, uint32_t index, uint32_t worker)
{
    const long_sort *self = context;
    const slice *share = &self->slices[index];
    const pile *whole = share->pile;
    for (uint32_t bucket = 0; bucket < whole->rule.buckets; bucket++) {
        uint32_t first = whole->bucket_first[bucket], end = whole->bucket_first[bucket + 1];
        uint32_t own_first = TPCD_MAX(first, share->first),
                 own_end = TPCD_MIN(end, share->first + share->count);
        if (own_first >= own_end)
            continue;
        if (end - first > TPCD_MOST_TO_SORT)
            memcpy(whole->clusters + own_first, whole->spare + own_first,
                   (own_end - own_first) * sizeof(tpcd_cluster));
        else if (own_first == first)
            self->order.sort_row(whole->spare + first, whole->clusters + first, end - first,
                                 &self->order.rooms[worker]);
    }
}

static void after_dealing(void *context)
{
    for_each_slice(context, bring_back, end_round);
}

static void deal_slice(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    slice *share = &((long_sort *)context)->slices[index];
    const pile *whole = share->pile;
    if (whole->rule.buckets > 0)
        tpcd_deal_to_buckets(whole->clusters + share->first, share->count, whole->rule, share->places,
                             whole->spare);
}

static void place_buckets(void *context)
{
    long_sort *self = context;
    for (pile *whole = self->piles; whole < self->piles + self->pile_count; whole++) {
        uint32_t place = 0;
        for (uint32_t bucket = 0; bucket < whole->rule.buckets; bucket++) {
            for (uint32_t i = whole->first_slice; i < whole->end_slice; i++) {
                uint32_t count = self->slices[i].places[bucket];
                self->slices[i].places[bucket] = place;
                place += count;
            }
            whole->bucket_first[bucket + 1] = place;
        }
    }
    for_each_slice(self, deal_slice, after_dealing);
}

static void count_slice(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    slice *share = &((long_sort *)context)->slices[index];
    const pile *whole = share->pile;
    if (whole->rule.buckets > 0)
        tpcd_count_buckets(whole->clusters + share->first, share->count, whole->rule, share->places);
}

static void choose_rules(void *context)
{
    long_sort *self = context;
    for (pile *whole = self->piles; whole < self->piles + self->pile_count; whole++)
        for (uint32_t word = 0; word < TPCD_KEY_WORDS && whole->rule.buckets == 0; word++) {
            tpcd_key_range range = {UINT32_MAX, 0};
            for (uint32_t i = whole->first_slice; i < whole->end_slice; i++) {
                range.least = TPCD_MIN(range.least, self->slices[i].ranges[word].least);
                range.greatest = TPCD_MAX(range.greatest, self->slices[i].ranges[word].greatest);
            }
            if (range.least < range.greatest)
                whole->rule = tpcd_bucket_rule_for(word, range, BUCKETS);
        }
    for_each_slice(self, count_slice, place_buckets);
}

/* A word that differs within one slice differs within the pile, so the later ones are not needed. */
static void measure_slice(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    slice *share = &((long_sort *)context)->slices[index];
    for (uint32_t word = 0; word < TPCD_KEY_WORDS; word++) {
        share->ranges[word] = tpcd_key_range_of(share->pile->clusters + share->first, share->count, word);
        if (share->ranges[word].least < share->ranges[word].greatest)
            return;
    }
}

static void start_round(long_sort *self)
{
    self->slice_count = 0;
    for (pile *whole = self->piles; whole < self->piles + self->pile_count; whole++) {
        whole->first_slice = self->slice_count;
        for (uint32_t first = 0; first < whole->count; first += SLICE_CLUSTERS)
            self->slices[self->slice_count++] = (slice){
                .pile = whole, .first = first, .count = TPCD_MIN(whole->count - first, SLICE_CLUSTERS)};
        whole->end_slice = self->slice_count;
    }
    for_each_slice(self, measure_slice, choose_rules);
}

bool tpcd_sort_long_rows(const tpcd_long_sort_order *order, const tpcd_long_row *rows, size_t count)
{
    size_t clusters = 0;
    for (size_t i = 0; i < count; i++)
        clusters += rows[i].count;
    size_t most_piles = clusters / TPCD_MOST_TO_SORT + 1;
    long_sort *self = calloc(1, sizeof *self);
    if (!self)
        return false;
    self->order = *order;
    self->work = tpcd_work_on(order->pool, self, order->rank);
    self->piles = calloc(most_piles, sizeof *self->piles);
    self->next_piles = calloc(most_piles, sizeof *self->next_piles);
    self->slices = calloc(clusters / SLICE_CLUSTERS + most_piles, sizeof *self->slices);
    if (!self->piles || !self->next_piles || !self->slices) {
        free_sort(self);
        return false;
    }
    tpcd_cluster *spare = order->spare;
    for (size_t i = 0; i < count; spare += rows[i++].count)
        self->piles[self->pile_count++] =
            (pile){.clusters = rows[i].clusters, .spare = spare, .count = (uint32_t)rows[i].count};
    start_round(self);
    return true;
}
