#include "cpu/decompression/parts.h"

#include "compression/track_model_coding.h"

#include <stdlib.h>

enum {
    PARTS_PER_THREAD = 4,
    LEAST_PART_CLUSTERS = 4096,   /* a part has a table of all rows to fill */
    MOST_PART_CLUSTERS = 1 << 20, /* an older frame waits for a part at most */
};

static void plan_tracks(tpcd_parts *parts, uint32_t size)
{
    const tpcd_flat *flat = &parts->decompression->flat;
    for (uint32_t track = 0, cluster = 0; track < flat->header.tracks;) {
        tpcd_part *part = &parts->at[parts->count++];
        part->tracks.first = track;
        part->first = part->tracks.first_cluster = cluster;
        while (track < flat->header.tracks && cluster - part->first < size)
            cluster += flat->track_clusters[track++];
        part->tracks.end = track;
        part->end = part->tracks.end_cluster = cluster;
    }
    parts->with_tracks = parts->count;
}

static void plan_unattached(tpcd_parts *parts, uint32_t size)
{
    const tpcd_flat *flat = &parts->decompression->flat;
    for (uint32_t first = 0, row = 0, row_first = 0; first < flat->header.unattached; first += size) {
        while (row_first + flat->row_unattached[row] <= first)
            row_first += flat->row_unattached[row++];
        tpcd_part *part = &parts->at[parts->count++];
        part->first = first;
        part->end = TPCD_MIN(first + size, flat->header.unattached);
        part->row = row;
        part->row_first = row_first;
    }
}

bool tpcd_parts_plan(tpcd_parts *parts, tpcd_decompression *decompression,
                     const tpcd_decompression_kernels *kernels, tpcd_position *positions, uint32_t threads)
{
    *parts = (tpcd_parts){.decompression = decompression, .kernels = kernels, .positions = positions};
    const tpcd_flat_header *header = &parts->decompression->flat.header;
    uint32_t size = (header->attached + header->unattached) / (PARTS_PER_THREAD * threads);
    size = TPCD_MIN(TPCD_MAX(size, LEAST_PART_CLUSTERS), MOST_PART_CLUSTERS);
    parts->at = calloc(header->attached / size + header->unattached / size + 2, sizeof *parts->at);
    if (!parts->at)
        return false;
    tpcd_track_tables_fill(&parts->tables, header->bz);
    plan_tracks(parts, size);
    plan_unattached(parts, size);
    return true;
}

/* A copy of what shift and cut need, which the compiler can keep in registers. */
typedef struct {
    float shift;
    int32_t cut, max_time_bin;
} time_rules;

static time_rules rules_of(const tpcd_parts *parts)
{
    const tpcd_decompression *decompression = parts->decompression;
    return (time_rules){decompression->settings->time_shift, decompression->settings->time_cut,
                        decompression->flat.header.max_time_bin};
}

/* Shifts the time, and says whether the cluster stays. */
TPCD_INLINE bool apply_rules(time_rules rules, uint32_t *time)
{
    *time = tpcd_shift_time((int32_t)*time, rules.shift, rules.max_time_bin);
    return !tpcd_is_cut((int32_t)*time, rules.cut);
}

/* Adds up the differences of the part's first row that lie in the part before. */
static void add_up_lead(const tpcd_flat *flat, tpcd_part *part)
{
    if (!(flat->header.mode & TPCD_MODE_DIFFERENCES) || part->row_first == part->first)
        return;
    uint32_t pad = 0, time = 0;
    for (size_t i = TPCD_MAX(part->row_first, part[-1].first); i < part->first; i++) {
        pad += flat->unattached_pad[i];
        time += flat->unattached_time[i];
    }
    part->pad = pad;
    part->time = time;
}

void tpcd_parts_decode(tpcd_parts *parts, uint32_t index)
{
    tpcd_part *part = &parts->at[index];
    if (index < parts->with_tracks)
        parts->kernels->follow_tracks(parts->decompression, &parts->tables, part->tracks, parts->positions,
                                      part->rows);
    else
        add_up_lead(&parts->decompression->flat, part);
}

void tpcd_parts_carry_sums(tpcd_parts *parts)
{
    for (uint32_t index = parts->with_tracks + 1; index < parts->count; index++) {
        tpcd_part *part = &parts->at[index];
        if (part->row == part[-1].row) {
            part->pad += part[-1].pad;
            part->time += part[-1].time;
        }
    }
}

/* The unattached clusters that one part has of one row. */
typedef struct {
    uint32_t row, first, end;
    uint32_t pad, time;
} stretch;

static stretch first_stretch(const tpcd_flat *flat, const tpcd_part *part)
{
    uint32_t row_end = part->row_first + flat->row_unattached[part->row];
    return (stretch){part->row, part->first, TPCD_MIN(row_end, part->end), part->pad, part->time};
}

static bool next_stretch(const tpcd_flat *flat, const tpcd_part *part, stretch *at)
{
    if (at->end == part->end)
        return false;
    uint32_t row = at->row + 1, row_end = at->end + flat->row_unattached[row];
    *at = (stretch){.row = row, .first = at->end, .end = TPCD_MIN(row_end, part->end)};
    return true;
}

/* Returns how many clusters stay, and writes those unless `records` is NULL. */
TPCD_INLINE uint32_t decode_stretch(const tpcd_flat *flat, time_rules rules, stretch at,
                                    tpcd_cluster *records)
{
    uint32_t kept = 0, carried = flat->header.mode & TPCD_MODE_DIFFERENCES ? UINT32_MAX : 0;
    for (size_t i = at.first; i < at.end; i++) {
        at.pad = (at.pad & carried) + flat->unattached_pad[i];
        at.time = (at.time & carried) + flat->unattached_time[i];
        uint32_t time = at.time & TPCD_TIME_MASK;
        if (!apply_rules(rules, &time))
            continue;
        if (records)
            records[kept] = tpcd_unattached_record(flat, i, at.pad, time);
        kept++;
    }
    return kept;
}

void tpcd_parts_count_unattached(tpcd_parts *parts, uint32_t index)
{
    if (index < parts->with_tracks)
        return;
    const tpcd_flat *flat = &parts->decompression->flat;
    time_rules rules = rules_of(parts);
    tpcd_part *part = &parts->at[index];
    stretch at = first_stretch(flat, part);
    do {
        part->rows[at.row] = rules.cut > 0 ? decode_stretch(flat, rules, at, NULL) : at.end - at.first;
        part->rows[TPCD_ROW_OF_CUT] += at.end - at.first - part->rows[at.row];
    } while (next_stretch(flat, part, &at));
}

void tpcd_parts_place(tpcd_parts *parts)
{
    uint32_t totals[TPCD_ROWS_AND_LOSSES] = {0};
    for (tpcd_part *part = parts->at; part < parts->at + parts->count; part++)
        for (uint32_t row = 0; row < TPCD_ROWS_AND_LOSSES; row++) {
            uint32_t clusters = part->rows[row];
            part->rows[row] = totals[row];
            totals[row] += clusters;
        }
    tpcd_decompression_counts *counts = &parts->decompression->counts;
    memcpy(counts->row_clusters, totals, sizeof counts->row_clusters);
    counts->stopped = totals[TPCD_ROW_OF_STOPPED];
    counts->cut = totals[TPCD_ROW_OF_CUT];
}

static void write_attached(const tpcd_parts *parts, const tpcd_part *part, tpcd_cluster *const *rows)
{
    tpcd_cluster *next[TPCD_ALL_ROWS];
    for (uint32_t row = 0; row < TPCD_ALL_ROWS; row++)
        next[row] = rows[row] + part->rows[row];
    parts->kernels->write_attached(&parts->decompression->flat, parts->positions, part->first, part->end,
                                   next);
}

/* `flat` is a copy, or each byte that is written might have changed its pointers. */
static void write_unattached(const tpcd_parts *parts, const tpcd_part *part, tpcd_cluster *const *rows)
{
    const tpcd_flat flat = parts->decompression->flat;
    time_rules rules = rules_of(parts);
    stretch at = first_stretch(&flat, part);
    do {
        tpcd_cluster *records = rows[at.row] + part->rows[at.row];
        if (rules.shift == 0 && rules.cut <= 0) /* which gets a loop without their tests */
            decode_stretch(&flat, (time_rules){0}, at, records);
        else
            decode_stretch(&flat, rules, at, records);
    } while (next_stretch(&flat, part, &at));
}

void tpcd_parts_write(const tpcd_parts *parts, uint32_t index, tpcd_cluster *const rows[TPCD_ALL_ROWS])
{
    if (index < parts->with_tracks)
        write_attached(parts, &parts->at[index], rows);
    else
        write_unattached(parts, &parts->at[index], rows);
}
