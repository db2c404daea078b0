/* Sorts any clusters on one thread, in time proportional to their number whatever they hold.
 *
 * The order of a row is that of a key of four words. The first word that differs among the clusters is cut
 * into equal buckets between its least and greatest value. Crowded buckets get the same treatment again, and
 * insertion does the rest. slab_sort.c is faster, and leaves only crowds to this sort. */
#pragma once

#include "clustering/cluster.h"

enum {
    TPCD_KEY_WORDS = 4,
    TPCD_MOST_TO_SORT = 1 << 16, /* a row of Pb-Pb has about a quarter of that */
    TPCD_BUCKETS_PER_CLUSTER = 2,
    TPCD_MOST_TO_INSERT = 16,
    TPCD_CLUSTERS_PER_BUCKET = 8, /* in slab_sort.c, at least, on average */
    TPCD_ROOM_MARGIN = 256,       /* for vectors that are read past the last entry */
};

/* A thread's scratch memory. Only as much of it is touched as a row needs. */
typedef struct {
    tpcd_cluster row[TPCD_MOST_TO_SORT], spare[TPCD_MOST_TO_SORT];
    uint32_t keys[TPCD_MOST_TO_SORT + TPCD_ROOM_MARGIN];
    uint32_t ends[TPCD_MOST_TO_SORT / TPCD_CLUSTERS_PER_BUCKET + TPCD_ROOM_MARGIN];
    union {
        struct {                                 /* until the keys are dealt */
            uint32_t undealt[TPCD_MOST_TO_SORT]; /* times, then keys */
            uint16_t buckets[TPCD_MOST_TO_SORT];
        };
        uint32_t places[TPCD_BUCKETS_PER_CLUSTER * TPCD_MOST_TO_SORT];
    };
} tpcd_sort_room;

typedef struct {
    uint32_t least, greatest;
} tpcd_key_range;

/* How clusters are dealt into buckets. */
typedef struct {
    uint32_t word, least, buckets;
    uint64_t scale; /* buckets for each value, times 2^32 */
} tpcd_bucket_rule;

TPCD_INLINE uint32_t tpcd_key_word(const tpcd_cluster *cluster, uint32_t word)
{
    if (word == 0)
        return tpcd_cluster_time(cluster);
    if (word == 1) /* a shift by a constant leaves only that half's fields to be read */
        return (uint32_t)(tpcd_cluster_tie_break(cluster) >> 32);
    if (word == 2)
        return (uint32_t)tpcd_cluster_tie_break(cluster);
    return cluster->time_and_flags >> TPCD_FLAGS_SHIFT;
}

TPCD_INLINE uint32_t tpcd_bucket_of(const tpcd_cluster *cluster, tpcd_bucket_rule rule)
{
    return (uint32_t)((tpcd_key_word(cluster, rule.word) - rule.least) * rule.scale >> 32);
}

tpcd_key_range tpcd_key_range_of(const tpcd_cluster *clusters, size_t count, uint32_t word);

/* The range must have more than one value. `most_buckets` is at least 4. */
tpcd_bucket_rule tpcd_bucket_rule_for(uint32_t word, tpcd_key_range range, uint32_t most_buckets);

/* Sets counts[bucket], for each of the rule's buckets. */
void tpcd_count_buckets(const tpcd_cluster *clusters, size_t count, tpcd_bucket_rule rule, uint32_t *counts);

/* Copies each cluster to to[places[bucket]++]. */
void tpcd_deal_to_buckets(const tpcd_cluster *from, size_t count, tpcd_bucket_rule rule, uint32_t *places,
                          tpcd_cluster *to);

/* Inserts a cluster among `count` sorted ones, from their end. */
TPCD_INLINE void tpcd_settle(tpcd_cluster cluster, tpcd_cluster *sorted, size_t count)
{
    size_t place = count;
    for (; place > 0 && tpcd_cluster_before(&cluster, &sorted[place - 1]); place--)
        sorted[place] = sorted[place - 1];
    sorted[place] = cluster;
}

bool tpcd_is_sorted(const tpcd_cluster *clusters, size_t count);

/* Sorts at most TPCD_MOST_TO_SORT clusters into `to`, which may be `from`. `from` is overwritten, and so are
 * the room's `spare` and `places`. */
void tpcd_sort_by_buckets(tpcd_cluster *from, tpcd_cluster *to, size_t count, tpcd_sort_room *room);
