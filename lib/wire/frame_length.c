#include "wire/frame_length.h"

#include "clustering/cluster.h"
#include "pages/zs_header.h"

enum {
    SAMPLED_ITEMS = 1024,
    SAMPLED_PAGES = 4096,
    CONVINCING_ITEMS = 3,
    STRAY_RATIO = 4, /* an orbit with so many times less than the others holds only wrong stamps */
};

uint32_t tpcd_length_to_hold(const tpcd_frame_sample *sample, uint32_t orbits)
{
    uint64_t early = 0, early_orbits = 0, late = 0, late_orbits = 0;
    for (uint32_t orbit = 0; orbit < orbits; orbit++) {
        early += sample->by_orbit[orbit];
        early_orbits += sample->by_orbit[orbit] > 0;
    }
    uint32_t length = 1;
    for (uint32_t orbit = orbits; orbit < TPCD_MAX_ORBITS; orbit++) {
        uint64_t items = sample->by_orbit[orbit];
        if (items == 0 || STRAY_RATIO * items * early_orbits < early)
            continue;
        late += items;
        late_orbits++;
        while (length <= orbit)
            length *= 2;
    }
    return late >= CONVINCING_ITEMS && (late_orbits > 1 || late > early) ? length : orbits;
}

bool tpcd_sample_refutes(const tpcd_frame_sample *sample, uint32_t orbits)
{
    uint64_t within = 0, past = 0;
    for (uint32_t orbit = 0; orbit < TPCD_MAX_ORBITS; orbit++)
        *(orbit < orbits ? &within : &past) += sample->by_orbit[orbit];
    return past > within && tpcd_length_to_hold(sample, orbits) != orbits;
}

/* Multiples of the golden ratio spread evenly, and keep in step with no period of the data. */
static size_t sampled_index(uint32_t number, size_t count)
{
    if (count <= SAMPLED_ITEMS)
        return number;
    return (size_t)((uint32_t)(number * UINT32_C(0x9E3779B9)) * 0x1p-32 * (double)count);
}

static void add_orbit(tpcd_frame_sample *sample, uint32_t orbit, uint64_t items)
{
    if (orbit < TPCD_MAX_ORBITS)
        sample->by_orbit[orbit] += items;
}

static void add_time_bin(tpcd_frame_sample *sample, uint32_t time_bin)
{
    uint32_t orbit = (uint32_t)((uint64_t)time_bin * TPCD_BIN_CROSSINGS / TPCD_ORBIT_CROSSINGS);
    bool fits_shorter = orbit > 0 && orbit <= TPCD_MAX_ORBITS && time_bin < tpcd_valid_bins(orbit);
    add_orbit(sample, orbit - fits_shorter, 1);
}

static void sample_pages(const tpcd_frame *frame, tpcd_frame_sample *sample)
{
    size_t count = frame->pages.count, pages = 0;
    for (uint32_t i = 0; i < TPCD_MIN(count, SAMPLED_ITEMS) && pages < SAMPLED_PAGES; i++) {
        tpcd_payload rest = frame->pages.at[sampled_index(i, count)];
        for (tpcd_heartbeat heartbeat; pages < SAMPLED_PAGES && tpcd_heartbeat_next(&rest, &heartbeat);) {
            if (heartbeat.endpoint == TPCD_NO_ENDPOINT)
                continue;
            pages += heartbeat.pages;
            add_orbit(sample, heartbeat.orbit - frame->identity.first_orbit, heartbeat.pages);
            tpcd_zs_header header;
            if (tpcd_read_zs_header(heartbeat.payload.span.bytes, &header) == TPCD_NO_FAULT)
                sample->zs_formats |= 1u << header.version;
        }
    }
}

void tpcd_sample_records(tpcd_span payload, tpcd_data_kind kind, tpcd_frame_sample *sample)
{
    if (kind != TPCD_DATA_DIGITS && kind != TPCD_DATA_CLUSTERS)
        return;
    static_assert(sizeof(tpcd_digit) == sizeof(tpcd_cluster), "and each begins with its time");
    size_t first = kind == TPCD_DATA_CLUSTERS ? TPCD_MIN(payload.size, TPCD_COUNT_TABLE_BYTES) : 0;
    size_t count = (payload.size - first) / sizeof(tpcd_digit);
    for (uint32_t i = 0; i < TPCD_MIN(count, SAMPLED_ITEMS); i++) {
        uint32_t time = tpcd_load32(payload.bytes + first + sampled_index(i, count) * sizeof(tpcd_digit));
        if (kind == TPCD_DATA_CLUSTERS)
            time = tpcd_cluster_time(&(tpcd_cluster){.time_and_flags = time}) / TPCD_POSITION_SCALE;
        add_time_bin(sample, time);
    }
}

tpcd_frame_sample tpcd_sample_frame(const tpcd_frame *frame)
{
    tpcd_frame_sample sample = {0};
    sample_pages(frame, &sample);
    for (tpcd_data_kind kind = TPCD_DATA_DIGITS; kind <= TPCD_DATA_CLUSTERS; kind++)
        for (size_t i = 0; i < TPCD_MIN(tpcd_frame_count(frame, kind), TPCD_SECTORS); i++)
            tpcd_sample_records(tpcd_frame_payload(frame, kind, i), kind, &sample);
    return sample;
}

static bool is_mark(const tpcd_orbit_count *entry)
{
    return !entry->lone && entry->starts_frame;
}

static uint32_t distance(const tpcd_orbit_count *a, const tpcd_orbit_count *b)
{
    return a < b ? b->orbit - a->orbit : a->orbit - b->orbit;
}

/* Frames of some length, laid over the marks as well as they can be. */
typedef struct {
    uint32_t length;
    const tpcd_orbit_count *first_mark;
    size_t misfits; /* orbits that contradict it */
} grid;

/* The orbit_counts must have a mark. */
static grid fit_grid(const tpcd_orbit_counts *orbit_counts, uint32_t length)
{
    size_t marks[TPCD_MAX_ORBITS] = {0}, denials[TPCD_MAX_ORBITS] = {0}, all_marks = 0;
    const tpcd_orbit_count *end = orbit_counts->at + orbit_counts->count;
    for (const tpcd_orbit_count *entry = orbit_counts->at; entry < end; entry++) {
        uint32_t phase = distance(orbit_counts->at, entry) % length;
        marks[phase] += is_mark(entry);
        denials[phase] += tpcd_orbit_contradicts(entry, true);
        all_marks += is_mark(entry);
    }
    grid best = {length, NULL, SIZE_MAX};
    for (const tpcd_orbit_count *entry = orbit_counts->at; entry < end; entry++) {
        uint32_t phase = distance(orbit_counts->at, entry) % length;
        size_t misfits = all_marks - marks[phase] + denials[phase];
        if (is_mark(entry) && misfits < best.misfits)
            best = (grid){length, entry, misfits};
    }
    return best;
}

uint32_t tpcd_common_divisor(uint32_t a, uint32_t b)
{
    while (b) {
        uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static tpcd_inference length_around_only_mark(const tpcd_orbit_counts *orbit_counts,
                                              const tpcd_orbit_count *mark, uint32_t usual)
{
    tpcd_frame_sample sample = {0};
    for (const tpcd_orbit_count *entry = orbit_counts->at; entry < orbit_counts->at + orbit_counts->count;
         entry++)
        add_orbit(&sample, distance(mark, entry) - (entry < mark), entry->pages);
    uint32_t length = tpcd_length_to_hold(&sample, usual);
    if (fit_grid(orbit_counts, length).misfits < fit_grid(orbit_counts, usual).misfits)
        return (tpcd_inference){length, TPCD_BY_EXTENT};
    return (tpcd_inference){usual, TPCD_BY_DEFAULT};
}

static void try_length(const tpcd_orbit_counts *orbit_counts, uint32_t length, grid *best)
{
    const grid tried = length > 0 && length <= TPCD_MAX_ORBITS ? fit_grid(orbit_counts, length) : *best;
    if (tried.misfits < best->misfits)
        *best = tried;
}

tpcd_marks tpcd_read_marks(const tpcd_orbit_counts *orbit_counts, uint32_t usual)
{
    const tpcd_orbit_count *last = NULL;
    uint32_t period = 0, commonest = 0;
    size_t steps[TPCD_MAX_ORBITS + 1] = {0};
    for (const tpcd_orbit_count *entry = orbit_counts->at; entry < orbit_counts->at + orbit_counts->count;
         entry++) {
        if (!is_mark(entry))
            continue;
        uint32_t step = last ? distance(last, entry) : 0;
        period = tpcd_common_divisor(period, step);
        if (last && step <= TPCD_MAX_ORBITS && ++steps[step] > steps[commonest])
            commonest = step;
        last = entry;
    }
    if (!last)
        return (tpcd_marks){{usual, TPCD_BY_DEFAULT}, false, 0};
    if (period == 0)
        return (tpcd_marks){length_around_only_mark(orbit_counts, last, usual), true, last->orbit};

    /* Frames may be missing between the marks, so the period may be a multiple of the length. A wrong mark
     * spoils the period, but not the commonest step. */
    grid best = fit_grid(orbit_counts, usual);
    for (uint32_t length = 2 * usual; length <= TPCD_MAX_ORBITS; length *= 2)
        try_length(orbit_counts, length, &best);
    try_length(orbit_counts, period, &best);
    try_length(orbit_counts, commonest, &best);
    assert(best.first_mark);
    bool is_assumed = best.length == usual && period != usual && commonest != usual;
    return (tpcd_marks){
        {best.length, is_assumed ? TPCD_BY_DEFAULT : TPCD_BY_MARKS}, true, best.first_mark->orbit};
}

tpcd_frame_sample tpcd_sample_orbit_counts(const tpcd_orbit_counts *orbit_counts, const tpcd_marks *marks)
{
    tpcd_frame_sample sample = {0};
    int64_t length = marks->length.value;
    for (size_t i = 0; marks->has_mark && i < orbit_counts->count; i++) {
        int32_t ahead = (int32_t)(orbit_counts->at[i].orbit - marks->first_mark);
        add_orbit(&sample, (uint32_t)((ahead % length + length) % length), orbit_counts->at[i].pages);
    }
    return sample;
}

/* Further apart, ids are taken as they stand, so that a flipped top bit has a clear direction. */
enum { WRAP_REACH = 1 << 29 };

int64_t tpcd_id_lead(uint64_t id, uint64_t other)
{
    int32_t around = (int32_t)(id - other);
    bool is_near = (id | other) >> 32 == 0 && around > -WRAP_REACH && around < WRAP_REACH;
    return is_near ? around : (int64_t)(id - other);
}

uint32_t tpcd_spacing_between(const tpcd_frame_identity *a, const tpcd_frame_identity *b)
{
    int64_t lead = tpcd_id_lead(b->id, a->id);
    uint64_t ids = lead < 0 ? 0 - (uint64_t)lead : (uint64_t)lead;
    uint32_t orbits = lead < 0 ? a->first_orbit - b->first_orbit : b->first_orbit - a->first_orbit;
    return ids > 0 && orbits <= INT32_MAX && orbits % ids == 0 && orbits / ids <= TPCD_MAX_ORBITS
               ? (uint32_t)(orbits / ids)
               : 0;
}

uint32_t tpcd_length_from_spacing(const tpcd_frame_identity *frames, size_t count)
{
    size_t votes[TPCD_MAX_ORBITS + 1] = {0};
    for (size_t i = 1; i < count; i++)
        votes[frames[i - 1].run == frames[i].run ? tpcd_spacing_between(&frames[i - 1], &frames[i]) : 0]++;
    for (uint32_t length = 1; length <= TPCD_MAX_ORBITS; length++)
        if (votes[length] > 0 && 2 * votes[length] > count - 1 - votes[0])
            return length;
    return 0;
}
