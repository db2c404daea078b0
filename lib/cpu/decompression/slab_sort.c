/* The usual way to sort a row. Each cluster gets a key of 32 bits: the low bits of its time above its index.
 * The keys are dealt into narrow buckets of time, and neighbouring buckets are joined into slabs that just
 * fit the sorting network. Then each record is fetched to its place, and insertion settles equal times. What
 * is too crowded for the network or for insertion goes to the sort of sort.h. */
#include "cpu/decompression/kernels.h"
#include "cpu/decompression/sorting_network.h"

enum {
    RECORD_WORDS = sizeof(tpcd_cluster) / sizeof(uint32_t),
    DEALT_AT_ONCE = 16,
    MOST_SLAB_BUCKETS = 4 * WIDE_LANES,
    MOST_TIES = 32, /* among 64 clusters, for insertion */
    CACHE_LINE = 64,
};

static_assert((int)NETWORK_KEYS <= TPCD_ROOM_MARGIN, "the network reads past the last key");

typedef struct {
    tpcd_sort_room *room;
    size_t count;
    uint32_t index_bits;
    uint32_t width_bits; /* of a bucket, in time. With the index they take 28 at most */
    uint32_t first_bucket, buckets;
} row_plan;

/* A slab's clusters in the order of their times, in the network's columns. */
typedef struct {
    uint32_t words[NETWORK_VECTORS][WIDE_LANES]; /* where each record begins in the room's row */
    uint16_t ties[WIDE_LANES]; /* a bit for each cluster that has the time of the one before it */
} slab_order;

/* Copies as many records as there are lanes, and returns their times. */
TPCD_INLINE unsigned_ints copy_records(const tpcd_cluster *from, tpcd_cluster *to)
{
    ints lanes = wide_lane_numbers();
    unsigned_ints times = {0}; /* no two records begin in the same lane */
    UNROLLED
    for (int i = 0; i < RECORD_WORDS; i++) {
        unsigned_ints part = load_unsigned((const uint8_t *)from + i * VECTOR_BYTES);
        store_unsigned((uint8_t *)to + i * VECTOR_BYTES, part);
        times |= part & (unsigned_ints)(((lanes + i * WIDE_LANES) % RECORD_WORDS == 0) & TPCD_TIME_MASK);
    }
    return shuffle_lanes(times, times, lanes * RECORD_WORDS % WIDE_LANES);
}

/* Copies the row and its times into the room, and chooses the buckets. The row must fill a vector at least.
 */
static row_plan take_row(const tpcd_cluster *clusters, size_t count, tpcd_sort_room *room)
{
    unsigned_ints least = ~(unsigned_ints){0}, greatest = {0};
    for (size_t next = 0; next < count; next += WIDE_LANES) {
        size_t i = TPCD_MIN(next, count - WIDE_LANES);
        unsigned_ints times = copy_records(clusters + i, room->row + i);
        store_unsigned(room->undealt + i, times);
        least = least_of(least, times);
        greatest = greatest_of(greatest, times);
    }
    uint32_t first = UINT32_MAX, last = 0, width_bits = 0;
    for (int lane = 0; lane < WIDE_LANES; lane++) {
        first = TPCD_MIN(first, least[lane]);
        last = TPCD_MAX(last, greatest[lane]);
    }
    while ((last >> width_bits) - (first >> width_bits) >= count / TPCD_CLUSTERS_PER_BUCKET)
        width_bits++;
    return (row_plan){.room = room,
                      .count = count,
                      .index_bits = 32 - __builtin_clz((uint32_t)count - 1),
                      .width_bits = width_bits,
                      .first_bucket = first >> width_bits,
                      .buckets = (last >> width_bits) - (first >> width_bits) + 1};
}

/* Turns the times into keys, and notes the bucket of each. */
static void make_keys(row_plan plan)
{
    tpcd_sort_room *room = plan.room;
    unsigned_ints indexes = (unsigned_ints)wide_lane_numbers();
    for (size_t i = 0; i < plan.count; i += WIDE_LANES, indexes += WIDE_LANES) {
        unsigned_ints times = load_unsigned(room->undealt + i);
        half_words buckets =
            __builtin_convertvector((times >> plan.width_bits) - plan.first_bucket, half_words);
        memcpy(room->buckets + i, &buckets, sizeof buckets);
        store_unsigned(room->undealt + i, times << plan.index_bits | indexes);
    }
}

/* Sets `ends` for buckets that are still empty. */
static void place_buckets(row_plan plan)
{
    uint32_t *ends = plan.room->ends, place = 0;
    memset(ends, 0, plan.buckets * sizeof *ends);
#pragma GCC unroll 8
    for (size_t i = 0; i < plan.count; i++)
        ends[plan.room->buckets[i]]++;
#pragma GCC unroll 4
    for (size_t bucket = 0; bucket < plan.buckets; bucket++) {
        uint32_t count = ends[bucket];
        ends[bucket] = place;
        place += count;
    }
    for (size_t i = 0; i < MOST_SLAB_BUCKETS; i++)
        ends[plan.buckets + i] = INT32_MAX;
}

/* Several places are found before their keys are written, since a load of `ends` waits for the address of
 * every earlier store. */
static __attribute__((noinline)) void deal_keys(row_plan plan)
{
    const uint32_t *undealt = plan.room->undealt;
    const uint16_t *buckets = plan.room->buckets;
    uint32_t *ends = plan.room->ends, *keys = plan.room->keys;
    size_t first = 0;
    for (; first + DEALT_AT_ONCE <= plan.count; first += DEALT_AT_ONCE) {
        uint32_t places[DEALT_AT_ONCE];
        UNROLLED
        for (size_t i = 0; i < DEALT_AT_ONCE; i++)
            places[i] = ends[buckets[first + i]]++;
        UNROLLED
        for (size_t i = 0; i < DEALT_AT_ONCE; i++)
            keys[places[i]] = undealt[first + i];
    }
    for (size_t i = first; i < plan.count; i++)
        keys[ends[buckets[i]]++] = undealt[i];
}

/* How many buckets from this one on make a slab. They must fit the network, and span no more time than a key
 * can tell apart. */
TPCD_INLINE uint32_t count_slab_buckets(row_plan plan, uint32_t bucket, uint32_t first_key)
{
    uint32_t fitting = 0;
    UNROLLED
    for (int i = 0; i < MOST_SLAB_BUCKETS; i += WIDE_LANES) {
        ints ends = (ints)load_unsigned(plan.room->ends + bucket + i);
        fitting += tpcd_count_bits(lanes_where(ends < (int32_t)(first_key + NETWORK_KEYS + 1)));
    }
    return TPCD_MIN(fitting, 1u << (32 - plan.index_bits - plan.width_bits));
}

TPCD_INLINE unsigned_ints find_ties(const unsigned_ints keys[NETWORK_VECTORS], uint32_t index_bits)
{
    /* The key before a column's first is the last of the column before. */
    ints lanes = wide_lane_numbers(), before_first = lanes - 1 + ((lanes == 0) & (WIDE_LANES + 1));
    unsigned_ints before = shuffle_lanes(keys[NETWORK_VECTORS - 1], ~keys[0], before_first) >> index_bits;
    unsigned_ints ties = {0};
    UNROLLED
    for (int i = NETWORK_VECTORS - 1; i >= 0; i--)
        ties = ties + ties -
               (unsigned_ints)(keys[i] >> index_bits == (i > 0 ? keys[i - 1] >> index_bits : before));
    return ties;
}

/* Taking `least_key` off undoes that a key lacks the time's highest bits. */
static __attribute__((noinline)) void order_slab(const uint32_t *from, size_t count, uint32_t least_key,
                                                 uint32_t index_bits, slab_order *order)
{
    unsigned_ints keys[NETWORK_VECTORS];
    ints absent = (int32_t)count - 1 - wide_lane_numbers(); /* negative past the last key */
    UNROLLED
    for (int i = 0; i < NETWORK_VECTORS; i++, absent -= WIDE_LANES)
        keys[i] = (load_unsigned(from + i * WIDE_LANES) - least_key) | (unsigned_ints)(absent >> 31);
    sort_keys(keys);
    half_words ties = __builtin_convertvector(find_ties(keys, index_bits), half_words);
    memcpy(order->ties, &ties, sizeof ties);
    UNROLLED
    for (int i = 0; i < NETWORK_VECTORS; i++)
        store_unsigned(order->words[i], (keys[i] & ((1u << index_bits) - 1)) * RECORD_WORDS);
}

/* It also brings as many records into the cache from `later`, an address that need not be valid. */
TPCD_INLINE void fetch_column(const tpcd_cluster *row, const slab_order *order, size_t column, size_t count,
                              tpcd_cluster *to, const tpcd_cluster *later)
{
    size_t first = NETWORK_VECTORS * column;
    UNROLLED
    for (size_t i = 0; i < count; i++) { /* one move of 16 bytes will do where another record follows */
        size_t size = count == NETWORK_VECTORS && i < count - 1 ? 16 : sizeof *to;
        memcpy(to + first + i, (const uint32_t *)row + order->words[i][column], size);
    }
    UNROLLED
    for (size_t at = 0; at < NETWORK_VECTORS * sizeof *to; at += CACHE_LINE)
        __builtin_prefetch((const uint8_t *)(later + first) + at, 0, 2);
}

/* False, with the clusters still in the order of time only, if the ties are too many for insertion. */
static bool settle_ties(tpcd_cluster *sorted, size_t count, const slab_order *order)
{
    for (size_t first = 0; first < count; first += 64) {
        uint64_t ties = tpcd_load64((const uint8_t *)order->ties + first / 8);
        if (count - first < 64)
            ties &= ~(UINT64_MAX << (count - first));
        if (tpcd_count_bits64(ties) > MOST_TIES)
            return false;
        for (; ties; ties &= ties - 1) {
            size_t i = first + __builtin_ctzll(ties);
            tpcd_settle(sorted[i], sorted, i);
        }
    }
    return true;
}

/* The slab begins with this bucket and key. `later` is as in fetch_column. */
static void sort_slab(row_plan plan, uint32_t bucket, size_t first, size_t count, tpcd_cluster *to,
                      const tpcd_cluster *later)
{
    tpcd_sort_room *room = plan.room;
    slab_order order;
    order_slab(room->keys + first, count, (plan.first_bucket + bucket) << plan.width_bits << plan.index_bits,
               plan.index_bits, &order);
    for (size_t column = 0; column < count / NETWORK_VECTORS; column++)
        fetch_column(room->row, &order, column, NETWORK_VECTORS, to, later);
    fetch_column(room->row, &order, count / NETWORK_VECTORS, count % NETWORK_VECTORS, to, later);
    if (!settle_ties(to, count, &order))
        tpcd_sort_by_buckets(to, to, count, room);
}

static void sort_crowded_bucket(row_plan plan, size_t first, size_t count, tpcd_cluster *to)
{
    tpcd_sort_room *room = plan.room;
    for (size_t i = 0; i < count; i++)
        to[i] = room->row[room->keys[first + i] & ((1u << plan.index_bits) - 1)];
    tpcd_sort_by_buckets(to, to, count, room);
}

void FOR_ISA(sort_row)(tpcd_cluster *from, tpcd_cluster *to, size_t count, tpcd_sort_room *room)
{
    assert(count <= TPCD_MOST_TO_SORT);
    /* A row that ends at the time at which it begins is most likely one crowd. */
    if (count <= TPCD_MOST_TO_INSERT || tpcd_cluster_time(from) == tpcd_cluster_time(from + count - 1) ||
        tpcd_is_sorted(from, count)) {
        tpcd_sort_by_buckets(from, to, count, room);
        return;
    }
    row_plan plan = take_row(from, count, room);
    make_keys(plan);
    place_buckets(plan);
    deal_keys(plan);
    const tpcd_cluster *next_row = from + count; /* most likely */
    for (uint32_t bucket = 0, first = 0, end; first < count; first = end) {
        uint32_t buckets = count_slab_buckets(plan, bucket, first);
        end = room->ends[bucket + TPCD_MAX(buckets, 1) - 1];
        if (buckets == 0)
            sort_crowded_bucket(plan, first, end - first, to + first);
        else if (end > first)
            sort_slab(plan, bucket, first, end - first, to + first, next_row + first);
        bucket += TPCD_MAX(buckets, 1);
    }
}
