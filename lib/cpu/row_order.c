#include "cpu/row_order.h"

/* How many places a cluster can move back without a branch. */
enum { WINDOW = 4, INDEX_BITS = 24 };

/* Moves the last of `count` clusters back to its place among the others, which are sorted. False if it was
 * there already. */
static bool settle_last(tpcd_cluster *clusters, size_t count)
{
    size_t place = count - 1;
    tpcd_cluster last = clusters[place];
    for (; place > 0 && tpcd_cluster_before(&last, &clusters[place - 1]); place--)
        clusters[place] = clusters[place - 1];
    clusters[place] = last;
    return place != count - 1;
}

/* The time, the pad and the index. It orders all clusters but those on the very same spot. */
static uint64_t key_of(const tpcd_cluster *clusters, size_t index)
{
    return (uint64_t)clusters[index].time_and_flags << 40 | (uint64_t)clusters[index].pad << INDEX_BITS |
           index;
}

/* Lets a key into a sorted window, and returns the smallest, which leaves it. */
TPCD_INLINE uint64_t pass_through(uint64_t window[WINDOW], uint64_t key)
{
    uint64_t smallest = TPCD_MIN(window[0], key);
#pragma GCC unroll 8
    for (int i = 0; i < WINDOW; i++) {
        uint64_t at_least = TPCD_MAX(window[i], key);
        window[i] = i + 1 < WINDOW ? TPCD_MIN(at_least, window[i + 1]) : at_least;
    }
    return smallest;
}

/* About every third cluster is out of place, which no branch predicts. So keys go through a window of
 * conditional moves, and insertion is left with the rare cluster that comes later still. */
void tpcd_order_row(const tpcd_cluster *found, size_t count, tpcd_cluster *sorted)
{
    assert(count < 1 << INDEX_BITS);
    uint64_t window[WINDOW] = {0}, highest = 0;
    for (size_t i = 0; i < count + WINDOW; i++) {
        uint64_t key = pass_through(window, i < count ? key_of(found, i) : UINT64_MAX);
        if (i < WINDOW)
            continue; /* one of the zeros that the window began with */
        sorted[i - WINDOW] = found[key % (1 << INDEX_BITS)];
        if (key >> INDEX_BITS > highest)
            highest = key >> INDEX_BITS;
        else
            settle_last(sorted, i - WINDOW + 1);
    }
}

void tpcd_join_rows(tpcd_cluster *clusters, size_t first_count, size_t second_count)
{
    for (size_t i = 1; i <= second_count && settle_last(clusters, first_count + i); i++)
        continue;
}
