#include "compression/flat_writer.h"

enum { ARRAY_ALIGNMENT = 64, TIME_MASK = (1 << TPCD_FLAGS_SHIFT) - 1 };

void tpcd_flat_lengths_add(tpcd_flat_lengths *lengths, const tpcd_sector_plan *plan)
{
    uint32_t tracks = (uint32_t)plan->tracks.count, attached = (uint32_t)plan->hits.count;
    lengths->tracks += tracks;
    lengths->attached += attached;
    lengths->unattached += tpcd_planned_clusters(plan) - attached;
    lengths->steps += attached - tracks;
    lengths->rows += TPCD_ROWS;
}

static size_t column_bytes(const tpcd_flat_lengths *lengths, tpcd_column column)
{
#define LENGTH(name, type, length, o2_name) lengths->length,
    const uint32_t values[] = {TPCD_FLAT_ARRAYS(LENGTH)};
#undef LENGTH
    return values[column] * tpcd_column_width(column);
}

tpcd_flat_header tpcd_flat_lay_out(const tpcd_flat_lengths *lengths)
{
    static const uint8_t o2_order[TPCD_FLAT_ARRAY_COUNT] = {14, 15, 16, 17, 18, 19, 20, 22, 0,  1,  2, 3,
                                                            4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 21};
    tpcd_flat_header header = {.tracks = lengths->tracks,
                               .attached = lengths->attached,
                               .unattached = lengths->unattached,
                               .steps = lengths->steps,
                               .rows = lengths->rows,
                               .size = TPCD_ROUND_UP(sizeof header, ARRAY_ALIGNMENT)};
    for (uint32_t i = 0; i < TPCD_FLAT_ARRAY_COUNT; i++) {
        header.offsets[o2_order[i]] = header.size;
        header.size += TPCD_ROUND_UP(column_bytes(lengths, o2_order[i]), ARRAY_ALIGNMENT);
    }
    return header;
}

/* Where values go. All that takes a sink is inlined, so the choice is made when compiling. */
typedef struct {
    bool counts;
    tpcd_census *census;
    uint8_t *next[TPCD_FLAT_ARRAY_COUNT];
} value_sink;

TPCD_INLINE void put(value_sink *sink, tpcd_column column, uint32_t value)
{
    if (sink->counts) {
        tpcd_census_add(sink->census, column, value);
    } else {
        memcpy(sink->next[column], &value, tpcd_column_width(column));
        sink->next[column] += tpcd_column_width(column);
    }
}

#define PUT_SHAPE(sink, kind, cluster, rounding)                                             \
    do {                                                                                     \
        put(sink, tpcd_column_##kind##_qtot, (rounding)->qtot[(cluster).qtot]);              \
        put(sink, tpcd_column_##kind##_qmax, (rounding)->qmax[(cluster).qmax]);              \
        put(sink, tpcd_column_##kind##_flags, (cluster).time_and_flags >> TPCD_FLAGS_SHIFT); \
        put(sink, tpcd_column_##kind##_sigma_pad, (rounding)->width[(cluster).sigma_pad]);   \
        put(sink, tpcd_column_##kind##_sigma_time, (rounding)->width[(cluster).sigma_time]); \
    } while (0)

TPCD_INLINE void put_track(value_sink *sink, const tpcd_sector_plan *plan, const tpcd_rounding *rounding,
                           tpcd_planned_track track, const tpcd_planned_hit *hits)
{
    tpcd_cluster cluster = plan->records[hits[0].cluster];
    uint32_t row = tpcd_planned_row(plan, hits[0].cluster, 0);
    put(sink, tpcd_column_track_clusters, track.hits);
    put(sink, tpcd_column_track_curvature, track.curvature);
    put(sink, tpcd_column_track_sector, plan->sector);
    put(sink, tpcd_column_track_row, row);
    put(sink, tpcd_column_track_time, tpcd_cluster_time(&cluster));
    put(sink, tpcd_column_track_pad, cluster.pad);
    PUT_SHAPE(sink, attached, cluster, rounding);

    for (uint32_t k = 1; k < track.hits; k++) {
        tpcd_planned_hit hit = hits[k];
        uint32_t previous_row = row;
        row = tpcd_planned_row(plan, hit.cluster, row + 1);
        cluster = plan->records[hit.cluster];
        put(sink, tpcd_column_step_sector, 0);
        put(sink, tpcd_column_step_row, row - previous_row);
        put(sink, tpcd_column_step_pad, (uint16_t)hit.pad);
        put(sink, tpcd_column_step_time, (uint32_t)hit.time & TIME_MASK);
        PUT_SHAPE(sink, attached, cluster, rounding);
    }
}

/* Of the 64 clusters from `base` on, those that are unattached and from `first` to before `end`. */
static uint64_t unattached_bits(const tpcd_sector_plan *plan, uint32_t base, uint32_t first, uint32_t end)
{
    uint64_t bits = ~plan->attached[base / 64];
    if (first > base)
        bits &= ~0ull << (first - base);
    if (end - base < 64)
        bits &= ~(~0ull << (end - base));
    return bits;
}

TPCD_INLINE void put_row(value_sink *sink, const tpcd_sector_plan *plan, const tpcd_rounding *rounding,
                         uint32_t row)
{
    const tpcd_cluster *records = plan->records;
    uint32_t first = plan->row_first[row], end = plan->row_first[row + 1], count = 0, time = 0, pad = 0;
    for (uint32_t base = first / 64 * 64; base < end; base += 64)
        for (uint64_t bits = unattached_bits(plan, base, first, end); bits; bits &= bits - 1) {
            tpcd_cluster cluster = records[base + __builtin_ctzll(bits)];
            put(sink, tpcd_column_unattached_time, tpcd_cluster_time(&cluster) - time);
            put(sink, tpcd_column_unattached_pad, (uint16_t)(cluster.pad - pad));
            PUT_SHAPE(sink, unattached, cluster, rounding);
            time = tpcd_cluster_time(&cluster);
            pad = cluster.pad;
            count++;
        }
    put(sink, tpcd_column_row_unattached, count);
}

TPCD_INLINE void put_sector(value_sink *sink, const tpcd_sector_plan *plan, const tpcd_rounding *rounding)
{
    for (size_t track = 0, hit = 0; track < plan->tracks.count; hit += plan->tracks.at[track++].hits)
        put_track(sink, plan, rounding, plan->tracks.at[track], plan->hits.at + hit);
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        put_row(sink, plan, rounding, row);
}

void tpcd_flat_count_sector(const tpcd_sector_plan *plan, const tpcd_rounding *rounding, tpcd_census *census)
{
    put_sector(&(value_sink){.counts = true, .census = census}, plan, rounding);
}

void tpcd_flat_write_sector(const tpcd_sector_plan *plan, const tpcd_rounding *rounding,
                            const tpcd_flat_lengths *before, uint8_t *buffer)
{
    tpcd_flat_header header;
    memcpy(&header, buffer, sizeof header);
#define PLACE(name, type, length, o2_name) \
    buffer + header.offsets[tpcd_column_##name] + before->length * sizeof(type),
    put_sector(&(value_sink){.next = {TPCD_FLAT_ARRAYS(PLACE)}}, plan, rounding);
#undef PLACE
}
