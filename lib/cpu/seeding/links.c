/* From proposals to links and start hits. Whether a cluster has a link is a toss-up, so nothing branches on
 * it: one without looks at the last of the other row instead, to no effect. */
#include "cpu/seeding/lanes.h"

static_assert(TPCD_NO_LINK == UINT32_MAX, "a link is dropped by setting all its bits");

enum { BATCH_CLUSTERS = 256, BATCH_VECTORS = BATCH_CLUSTERS / WIDE_LANES };

/* Past the end of the row there are no links. `first` must lie within it. */
TPCD_INLINE word_pairs links_at(const tpcd_seed_row *row, size_t first)
{
    if (__builtin_expect(first + WIDE_LANES <= row->count, true))
        return load_pairs(row->links + first);
    tpcd_link last[WIDE_LANES];
    memset(last, TPCD_NO_LINK & 0xFF, sizeof last);
    return load_pairs(memcpy(last, row->links + first, (row->count - first) * sizeof *last));
}

TPCD_INLINE ints within_row(const tpcd_seed_row *row, ints indices)
{
    return lesser_ints(indices & INT32_MAX, all_ints((int32_t)(row->count - 1)));
}

void link_row(const tpcd_seed_row *row)
{
    const tpcd_seed_row own = *row, upper = row[TPCD_LINK_ROWS], lower = row[-TPCD_LINK_ROWS];
    for (size_t first = 0; first < own.count; first += BATCH_CLUSTERS) {
        const size_t vectors = TPCD_MIN(TPCD_DIVIDE_UP(own.count - first, WIDE_LANES), BATCH_VECTORS);
        word_pairs proposals[BATCH_VECTORS];
        lane_array above[BATCH_VECTORS], below[BATCH_VECTORS];
        for (size_t i = 0; i < vectors; i++) {
            proposals[i] = links_at(&own, first + i * WIDE_LANES);
            store_lanes(&above[i], within_row(&upper, proposals[i].first));
            store_lanes(&below[i], within_row(&lower, proposals[i].second));
        }
        for (size_t i = 0, index = first; i < vectors; i++, index += WIDE_LANES) {
            const ints indices = wide_lane_numbers() + (int32_t)index;
            const ints up = proposals[i].first | (gather_pairs(upper.links, &above[i]).second != indices);
            const ints down = proposals[i].second | (gather_pairs(lower.links, &below[i]).first != indices);
            store_some_pairs(own.links + index, (word_pairs){up, down}, own.count - index);
        }
    }
}

/* Lists the clusters of a batch that link up but not down, by their distance from `first`. */
TPCD_INLINE size_t find_heads(const tpcd_seed_row *row, size_t first, uint8_t heads[BATCH_CLUSTERS + 8],
                              const tpcd_mask_tables *tables)
{
    size_t count = 0;
    for (size_t i = 0, end = TPCD_MIN(row->count - first, BATCH_CLUSTERS); i < end; i += WIDE_LANES) {
        const word_pairs links = links_at(row, first + i);
        const uint32_t lanes = lanes_where((links.first >= 0) & (links.second < 0));
        const uint64_t distances = tables->set_bits[lanes] + i * 0x0101010101010101;
        memcpy(heads + count, &distances, sizeof distances);
        count += tpcd_count_bits(lanes);
    }
    return count;
}

bool find_row_starts(const tpcd_seed_row *row, tpcd_start start, tpcd_starts *starts)
{
    const tpcd_mask_tables *tables = tpcd_mask_tables_get();
    const tpcd_link *links = row->links, *above = row[TPCD_LINK_ROWS].links;
    for (uint32_t first = 0; first < row->count; first += BATCH_CLUSTERS) {
        uint8_t heads[BATCH_CLUSTERS + 8];
        const size_t head_count = find_heads(row, first, heads, tables);
        if (!TPCD_RESERVE(starts, head_count))
            return false;
        size_t count = starts->count;
        for (size_t head = 0; head < head_count; head++) {
            start.index = first + heads[head];
            starts->at[count] = start;
            count += above[links[start.index].up].up != TPCD_NO_LINK;
        }
        starts->count = count;
    }
    return true;
}
