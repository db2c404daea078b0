#include "cpu/decompression/sort.h"

#include <string.h>

tpcd_key_range tpcd_key_range_of(const tpcd_cluster *clusters, size_t count, uint32_t word)
{
    tpcd_key_range range = {UINT32_MAX, 0};
    for (size_t i = 0; i < count; i++) {
        uint32_t value = tpcd_key_word(&clusters[i], word);
        range.least = TPCD_MIN(range.least, value);
        range.greatest = TPCD_MAX(range.greatest, value);
    }
    return range;
}

tpcd_bucket_rule tpcd_bucket_rule_for(uint32_t word, tpcd_key_range range, uint32_t most_buckets)
{
    uint64_t values = (uint64_t)range.greatest - range.least + 1, buckets = TPCD_MIN(values, most_buckets);
    return (tpcd_bucket_rule){word, range.least, (uint32_t)buckets, (buckets << 32) / values};
}

void tpcd_count_buckets(const tpcd_cluster *clusters, size_t count, tpcd_bucket_rule rule, uint32_t *counts)
{
    memset(counts, 0, rule.buckets * sizeof *counts);
    for (size_t i = 0; i < count; i++)
        counts[tpcd_bucket_of(&clusters[i], rule)]++;
}

void tpcd_deal_to_buckets(const tpcd_cluster *from, size_t count, tpcd_bucket_rule rule, uint32_t *places,
                          tpcd_cluster *to)
{
    for (size_t i = 0; i < count; i++)
        to[places[tpcd_bucket_of(&from[i], rule)]++] = from[i];
}

/* `to` may be `from`. */
static void insert(const tpcd_cluster *from, tpcd_cluster *to, size_t count)
{
    int32_t latest = -1;
    for (size_t i = 0; i < count; i++) {
        int32_t time = (int32_t)tpcd_cluster_time(&from[i]);
        if (time > latest) {
            latest = time;
            to[i] = from[i];
        } else {
            tpcd_settle(from[i], to, i);
        }
    }
}

/* Turns counts into places. False if no bucket can be crowded. */
static bool accumulate(uint32_t *counts, size_t buckets)
{
    uint32_t place = 0, bits = 0;
#pragma GCC unroll 4
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        uint32_t count = counts[bucket];
        counts[bucket] = place;
        place += count;
        bits |= count;
    }
    return bits > TPCD_MOST_TO_INSERT;
}

bool tpcd_is_sorted(const tpcd_cluster *clusters, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (tpcd_cluster_before(&clusters[i], &clusters[i - 1]))
            return false;
    return true;
}

/* Not all of the clusters may be alike. */
static tpcd_bucket_rule choose_rule(const tpcd_cluster *clusters, size_t count)
{
    for (uint32_t word = 0;; word++) {
        tpcd_key_range range = tpcd_key_range_of(clusters, count, word);
        if (range.least < range.greatest)
            return tpcd_bucket_rule_for(word, range, TPCD_BUCKETS_PER_CLUSTER * (uint32_t)count);
    }
}

/* `to` is `from` or `spare`, or apart from both. Each level narrows a word's range at least 32 times, so
 * there are at most 21. */
static void sort(tpcd_cluster *from, tpcd_cluster *spare, tpcd_cluster *to, size_t count, uint32_t *places)
{
    if (count <= TPCD_MOST_TO_INSERT) {
        insert(from, to, count);
        return;
    }
    if (tpcd_is_sorted(from, count)) {
        if (to != from)
            memcpy(to, from, count * sizeof *to);
        return;
    }
    tpcd_bucket_rule rule = choose_rule(from, count);
    tpcd_count_buckets(from, count, rule, places);
    bool may_be_crowded = accumulate(places, rule.buckets);
    tpcd_deal_to_buckets(from, count, rule, places, spare);

    /* The next level takes `places` over, so crowded buckets are told by their clusters. None fits between
     * the end of a bucket and the next probe. */
    for (size_t probe = TPCD_MOST_TO_INSERT; may_be_crowded && probe < count;) {
        uint32_t bucket = tpcd_bucket_of(&spare[probe], rule);
        size_t first = probe, end = probe + 1;
        while (first > 0 && tpcd_bucket_of(&spare[first - 1], rule) == bucket)
            first--;
        while (end < count && tpcd_bucket_of(&spare[end], rule) == bucket)
            end++;
        if (end - first > TPCD_MOST_TO_INSERT)
            sort(spare + first, from + first, spare + first, end - first, places);
        probe = end + TPCD_MOST_TO_INSERT;
    }
    insert(spare, to, count);
}

void tpcd_sort_by_buckets(tpcd_cluster *from, tpcd_cluster *to, size_t count, tpcd_sort_room *room)
{
    assert(count <= TPCD_MOST_TO_SORT);
    sort(from, room->spare, to, count, room->places);
}
