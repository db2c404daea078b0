#include "compression/flat_writer.h"

enum { ARRAY_ALIGNMENT = 64 };

void tpcd_flat_lengths_add(tpcd_flat_lengths *lengths, const tpcd_sector_plan *plan)
{
    uint32_t tracks = (uint32_t)plan->tracks.count, attached = plan->attached_count;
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
    /* O2 puts the arrays of unattached clusters first. The numbers are those of the header's offsets. */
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

void tpcd_flat_write_header(const tpcd_flat_header *header, const tpcd_flat_lengths *lengths, uint8_t *buffer)
{
    memset(buffer, 0, TPCD_ROUND_UP(sizeof *header, ARRAY_ALIGNMENT));
    memcpy(buffer, header, sizeof *header);
    for (tpcd_column column = 0; column < (tpcd_column)TPCD_FLAT_ARRAY_COUNT; column++) {
        size_t size = column_bytes(lengths, column);
        memset(buffer + header->offsets[column] + size, 0, TPCD_ROUND_UP(size, ARRAY_ALIGNMENT) - size);
    }
}

/* Where values go. All that takes a sink is inlined, so the choice is made when compiling. */
typedef struct {
    bool counts;
    tpcd_entropy *entropy;
    uint8_t *next[TPCD_FLAT_ARRAY_COUNT];
} value_sink;

TPCD_INLINE void put(value_sink *sink, tpcd_column column, uint32_t value)
{
    if (sink->counts) {
        tpcd_entropy_add(sink->entropy, column, value);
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

TPCD_INLINE void put_track(value_sink *sink, const tpcd_sector_plan *plan, tpcd_planned_track track)
{
    put(sink, tpcd_column_track_clusters, track.hits);
    put(sink, tpcd_column_track_curvature, track.curvature);
    put(sink, tpcd_column_track_sector, plan->sector);
    put(sink, tpcd_column_track_row, track.row);
    put(sink, tpcd_column_track_time, track.time);
    put(sink, tpcd_column_track_pad, track.pad);
}

/* All of a step but its sector, which never changes. */
TPCD_INLINE void put_step(value_sink *sink, tpcd_planned_hit before, tpcd_planned_hit hit)
{
    put(sink, tpcd_column_step_row, hit.row - before.row);
    put(sink, tpcd_column_step_pad, tpcd_residual(hit.pad) & TPCD_PAD_MASK);
    put(sink, tpcd_column_step_time, tpcd_residual(hit.time) & TPCD_TIME_MASK);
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

/* With few unattached clusters, the hardware's prefetcher sees no pattern. */
TPCD_INLINE void prefetch_later_records(const tpcd_cluster *records)
{
    enum { BYTES_AHEAD = 3072 };
#pragma GCC unroll 16
    for (size_t at = 0; at < 64 * sizeof *records; at += 64)
        __builtin_prefetch((const uint8_t *)records + BYTES_AHEAD + at);
}

TPCD_INLINE void put_unattached(value_sink *sink, const tpcd_sector_plan *plan, const tpcd_rounding *rounding,
                                uint32_t row)
{
    const tpcd_cluster *records = plan->records;
    uint32_t first = plan->row_first[row], end = plan->row_first[row + 1], count = 0, time = 0, pad = 0;
    for (uint32_t base = first / 64 * 64; base < end; base += 64) {
        prefetch_later_records(records + base);
        for (uint64_t bits = unattached_bits(plan, base, first, end); bits; bits &= bits - 1) {
            tpcd_cluster cluster = records[base + __builtin_ctzll(bits)];
            put(sink, tpcd_column_unattached_time, tpcd_cluster_time(&cluster) - time);
            put(sink, tpcd_column_unattached_pad, (cluster.pad - pad) & TPCD_PAD_MASK);
            PUT_SHAPE(sink, unattached, cluster, rounding);
            time = tpcd_cluster_time(&cluster);
            pad = cluster.pad;
            count++;
        }
    }
    put(sink, tpcd_column_row_unattached, count);
}

void tpcd_flat_count_tracks(const tpcd_sector_plan *plan, tpcd_entropy *entropy)
{
    value_sink sink = {.counts = true, .entropy = entropy};
    for (size_t number = 0; number < plan->tracks.count; number++)
        put_track(&sink, plan, plan->tracks.at[number]);
}

void tpcd_flat_count_steps(const tpcd_sector_plan *plan, tpcd_planned_track track, uint32_t first,
                           tpcd_entropy *entropy)
{
    value_sink sink = {.counts = true, .entropy = entropy};
    const tpcd_planned_hit *hits = plan->hits.at + track.first_hit;
    first = TPCD_MAX(first, 1);
    for (uint32_t k = first; k < track.hits; k++)
        put_step(&sink, hits[k - 1], hits[k]);
    entropy->columns[tpcd_column_step_sector].counts[0] += track.hits - TPCD_MIN(first, track.hits);
}

void tpcd_flat_count_unattached(const tpcd_sector_plan *plan, const tpcd_rounding *rounding,
                                tpcd_entropy *entropy)
{
    value_sink sink = {.counts = true, .entropy = entropy};
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        put_unattached(&sink, plan, rounding, row);
}

void tpcd_flat_write_sector(const tpcd_sector_plan *plan, const tpcd_rounding *rounding,
                            const tpcd_flat_lengths *before, uint8_t *buffer)
{
    tpcd_flat_header header;
    memcpy(&header, buffer, sizeof header);
#define PLACE(name, type, length, o2_name) \
    buffer + header.offsets[tpcd_column_##name] + before->length * sizeof(type),
    value_sink sink = {.next = {TPCD_FLAT_ARRAYS(PLACE)}};
#undef PLACE
    memset(sink.next[tpcd_column_step_sector], 0, plan->attached_count - plan->tracks.count);

    const tpcd_sector_plan own = *plan; /* no store to the buffer can change a copy */
    for (size_t number = 0; number < plan->tracks.count; number++) {
        tpcd_planned_track track = plan->tracks.at[number];
        put_track(&sink, plan, track);
        const tpcd_planned_hit *hits = plan->hits.at + track.first_hit;
        for (uint32_t k = 1; k < track.hits; k++)
            put_step(&sink, hits[k - 1], hits[k]);
        for (uint32_t k = 0; k < track.hits; k++) {
            tpcd_cluster cluster = tpcd_record_of_hit(&own, (size_t)track.first_hit + k);
            PUT_SHAPE(&sink, attached, cluster, rounding);
        }
    }
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        put_unattached(&sink, plan, rounding, row);
}
