/* Follows tracks, several to a vector.
 *
 * A step of the track model is one long chain of divisions and roots, and the processor looks too little
 * ahead to overlap two of them. So a step is cut into short stages, and each stage runs for several vectors
 * before the next begins. */
#include "cpu/decompression/kernels.h"

#include "compression/track_model_lanes.h"

#include "compression/track_model.h"
#include "cpu/decompression/pairs.h"
#include "cpu/decompression/track_queue.h"

enum {
    BUNDLES = WIDE_LANES < 16 ? 6 : 4, /* as many as the first cache holds with ease */
    MOST_IDLE_STEPS = 32,              /* that a free lane waits, so that all lanes can start together */
    STEPS_IN_LINE = 8,                 /* of the cache */
    LATE_STEP = 3,                     /* from which on all steps of a track are computed alike */
};

/* A vector of tracks. A lane without one goes through the motions, and writes nothing. */
typedef struct {
    tpcd_track track;
    unsigned_ints cluster; /* of the step at hand. In a free lane, any of the range */
    ints steps_left;       /* with the step at hand */
    uint32_t busy;         /* a bit for each lane with a track. All members above are vectors */
    uint32_t age;          /* the steps that have begun since the latest refill */
    uint32_t idle_steps;

    /* What the stages of a step pass on. */
    uint32_t staying; /* a bit for each lane whose track is at its row already */
    tpcd_truth is_lost;
    ints stored_pad, stored_time;
    tpcd_row_terms row;
    tpcd_arc arc;
    tpcd_jacobian map;
    tpcd_energy_loss loss;
    tpcd_pad_time at;
    tpcd_measurement measured;
    tpcd_weights weights;
    lane_pairs positions;
    tpcd_filter unmoved;
} bundle;

typedef struct {
    const tpcd_track_tables *tables;
    tpcd_position *positions;
    uint32_t *counts;
    uint32_t mode;
    float field, time_shift;
    int32_t time_cut, max_time_bin;
    bool shifts_or_cuts;
} track_run;

TPCD_INLINE ints where_set(uint32_t lanes)
{
    return (TPCD_WHOLE((int32_t)lanes) & 1 << wide_lane_numbers()) != 0;
}

TPCD_INLINE void make_positions(const track_run *run, bundle *lanes, tpcd_pad_time at)
{
    /* A product of 16 bits is enough, and cheaper. */
    ints rows = (ints)((words)lanes->track.sector * (int16_t)TPCD_ROWS) + lanes->track.row;
    if (run->shifts_or_cuts) {
        at.time = tpcd_shift_time(at.time, run->time_shift, run->max_time_bin);
        rows = TPCD_PICK_WHOLE(tpcd_is_cut(at.time, run->time_cut), (int32_t)TPCD_ROW_OF_CUT, rows);
    }
    make_pairs(at.time, at.pad | rows << 16, &lanes->positions);
}

TPCD_INLINE void write_positions(const track_run *run, const bundle *lanes, uint32_t chosen)
{
    tpcd_position *positions = run->positions;
    uint32_t *counts = run->counts;
    EACH_LANE(lane)
    {
        if (!(chosen >> lane & 1))
            continue;
        uint64_t position = PAIR_OF(lanes->positions, lane);
        tpcd_store64((uint8_t *)&positions[lanes->cluster[lane]], position);
        counts[position >> 8 * offsetof(tpcd_position, row)]++;
    }
}

/* Starts tracks in the free lanes, and writes their first clusters. */
static void refill(const track_run *run, track_queue *queue, bundle *lanes)
{
    const tpcd_flat *flat = queue->flat;
    uint32_t tracks[WIDE_LANES] = {0}, taken = 0;
    for (uint32_t idle = ALL_WIDE_LANES & ~lanes->busy; idle && has_tracks(queue); idle &= idle - 1) {
        uint32_t lane = tpcd_lowest_bit(idle);
        queued_track track = take_track(queue);
        tracks[lane] = track.index;
        lanes->cluster[lane] = track.first_cluster;
        taken |= 1u << lane;
    }

    tpcd_pad_time first = {GATHER(ints, flat->track_pad, tracks),
                           (ints)(GATHER(unsigned_ints, flat->track_time, tracks) & TPCD_TIME_MASK)};
    tpcd_track fresh;
    tpcd_track_start(&fresh, run->tables, GATHER(ints, flat->track_curvature, tracks),
                     GATHER(ints, flat->track_sector, tracks), GATHER(ints, flat->track_row, tracks), first);
    TPCD_TAKE(&lanes->track, &fresh, where_set(~lanes->busy));
    make_positions(run, lanes, first);
    write_positions(run, lanes, taken);

    ints steps = (GATHER(ints, flat->track_clusters, tracks) - 1) & where_set(taken);
    lanes->steps_left += steps;
    lanes->cluster -= (unsigned_ints)(steps > 0); /* a comparison gives -1 */
    lanes->busy = lanes_where(lanes->steps_left > 0);
    lanes->age = lanes->idle_steps = 0;
}

/* Frees the lanes whose tracks the model has lost, and marks what is left of them after `kept` clusters. */
static __attribute__((cold)) void give_up(const track_run *run, bundle *lanes, uint32_t lost, int32_t kept)
{
    lanes->busy &= ~lost;
    for (; lost; lost &= lost - 1) {
        uint32_t lane = tpcd_lowest_bit(lost);
        for (int32_t step = kept; step < lanes->steps_left[lane]; step++)
            run->positions[lanes->cluster[lane] + step].row = TPCD_ROW_OF_STOPPED;
        run->counts[TPCD_ROW_OF_STOPPED] += lanes->steps_left[lane] - kept;
        lanes->steps_left[lane] = 0;
    }
}

/* The next two functions are rarely called, and would take registers from their stages. */

/* The rest of read_step, for a new leg or sector. The row has been read. */
static __attribute__((noinline)) void turn(const track_run *run, bundle *lanes, ints sector_entry)
{
    tpcd_step step =
        tpcd_read_step(run->mode, lanes->track.sector, lanes->track.row, sector_entry, (ints){0});
    give_up(run, lanes, lanes_where(tpcd_track_turn(&lanes->track, run->tables, step)) & lanes->busy, 0);
}

static __attribute__((noinline)) void carry_early_covariance(bundle *lanes)
{
    tpcd_filter_carry_covariance(&lanes->track.filter, &lanes->map, &lanes->loss, lanes->track.steps);
}

/* The stages of a step, in their order. */

TPCD_INLINE void read_step(const track_run *run, bundle *lanes)
{
    tpcd_track *track = &lanes->track;
    ints times, entries, is_busy = lanes->steps_left > 0;
    load_pairs(run->positions, &lanes->cluster, &times, &entries);
    lanes->stored_time = times & is_busy;
    lanes->stored_pad = entries &= is_busy;
    ints sector_entry = entries >> 24,
         same_sector = run->mode & TPCD_MODE_DIFFERENCES ? (ints){0} : track->sector;
    tpcd_step step = tpcd_read_step(run->mode, track->sector, track->row, sector_entry, entries >> 16 & 0xFF);
    tpcd_track_go_on(track, step.row);
    lanes->age++;
    if (lanes_where(sector_entry == same_sector) != ALL_WIDE_LANES)
        turn(run, lanes, sector_entry);
}

TPCD_INLINE void look_up_row(const track_run *run, bundle *lanes)
{
    lanes->row = tpcd_look_up_row(run->tables, lanes->track.row);
}

/* A track that is at its row already goes along, and gets its filter back after the transport. */
TPCD_INLINE void aim(const track_run *run, bundle *lanes)
{
    tpcd_filter *filter = &lanes->track.filter;
    lanes->staying = lanes_where(lanes->row.x == filter->circle.x) & lanes->busy;
    if (__builtin_expect(lanes->staying, 0))
        lanes->unmoved = *filter;
    lanes->is_lost = tpcd_circle_aim(&filter->circle, lanes->row.x, run->field, &lanes->arc);
}

TPCD_INLINE void land(bundle *lanes)
{
    lanes->is_lost |= tpcd_circle_land(&lanes->track.filter.circle, &lanes->arc);
}

TPCD_INLINE void linearise(const track_run *run, bundle *lanes)
{
    const tpcd_track *track = &lanes->track;
    lanes->is_lost |=
        tpcd_circle_linearise(&track->filter.circle, &lanes->arc, run->field, track->steps, &lanes->map);
}

TPCD_INLINE void carry_estimate(const track_run *run, bundle *lanes)
{
    tpcd_track *track = &lanes->track;
    tpcd_truth is_lost =
        tpcd_filter_carry_estimate(&track->filter, &lanes->arc, &lanes->map, track->steps, &lanes->loss);
    uint32_t lost = lanes_where(is_lost | lanes->is_lost) & lanes->busy & ~lanes->staying;
    if (lost)
        give_up(run, lanes, lost, 0);
}

TPCD_INLINE void carry_covariance(bundle *lanes)
{
    tpcd_track *track = &lanes->track;
    if (lanes->age >= LATE_STEP)
        tpcd_filter_carry_covariance(&track->filter, &lanes->map, &lanes->loss,
                                     TPCD_WHOLE((int32_t)LATE_STEP));
    else
        carry_early_covariance(lanes);
    if (__builtin_expect(lanes->staying, 0))
        TPCD_TAKE(&track->filter, &lanes->unmoved, where_set(lanes->staying));
}

TPCD_INLINE void locate(const track_run *run, bundle *lanes)
{
    tpcd_pad_time predicted = tpcd_track_predict_in(&lanes->track, &lanes->row);
    lanes->at = tpcd_clamp(tpcd_add_stored(predicted, lanes->stored_pad, lanes->stored_time), &lanes->row,
                           run->max_time_bin);
}

TPCD_INLINE void measure(const track_run *run, bundle *lanes)
{
    const tpcd_track *track = &lanes->track;
    lanes->measured = tpcd_track_measure(track, &lanes->row, lanes->at, track->filter.circle.sin);
    make_positions(run, lanes, lanes->at);
}

/* The lanes take turns to prefetch their steps. */
TPCD_INLINE void write_step(const track_run *run, const bundle *lanes)
{
    for (uint32_t lane = lanes->age % STEPS_IN_LINE; lane < WIDE_LANES; lane += STEPS_IN_LINE)
        __builtin_prefetch(run->positions + lanes->cluster[lane] + 2 * STEPS_IN_LINE - 1);
    if (lanes->busy == ALL_WIDE_LANES) /* which spares a test for each lane */
        write_positions(run, lanes, ALL_WIDE_LANES);
    else
        write_positions(run, lanes, lanes->busy);
}

TPCD_INLINE void weigh(const track_run *run, bundle *lanes)
{
    const tpcd_track *track = &lanes->track;
    tpcd_truth is_lost =
        lanes->age >= LATE_STEP
            ? tpcd_filter_weigh(&track->filter, &lanes->measured, TPCD_WHOLE((int32_t)LATE_STEP),
                                &lanes->weights)
            : tpcd_filter_weigh(&track->filter, &lanes->measured, track->steps, &lanes->weights);
    uint32_t lost = lanes_where(is_lost) & lanes->busy;
    if (lost)
        give_up(run, lanes, lost, 1);

    ints goes_on = lanes->steps_left > 1;
    lanes->steps_left = (lanes->steps_left - 1) & goes_on;
    lanes->cluster -= (unsigned_ints)goes_on;
    lanes->busy = lanes_where(goes_on);
}

TPCD_INLINE void update(bundle *lanes)
{
    tpcd_filter_update(&lanes->track.filter, &lanes->measured, &lanes->weights, lanes->track.steps);
}

#define IN_EACH_BUNDLE(stage)                         \
    for (bundle *lanes = first; lanes < end; lanes++) \
    stage

static __attribute__((noinline)) void take_step(const track_run *restrict run, track_queue *restrict queue,
                                                bundle *restrict first, const bundle *end)
{
    IN_EACH_BUNDLE(read_step(run, lanes));
    IN_EACH_BUNDLE(look_up_row(run, lanes));
    IN_EACH_BUNDLE(aim(run, lanes));
    prefetch_steps(queue, BUNDLES * WIDE_LANES); /* while the divider is the limit */
    IN_EACH_BUNDLE(land(lanes));
    IN_EACH_BUNDLE(linearise(run, lanes));
    IN_EACH_BUNDLE(carry_estimate(run, lanes));
    IN_EACH_BUNDLE(carry_covariance(lanes));
    IN_EACH_BUNDLE(locate(run, lanes));
    IN_EACH_BUNDLE(measure(run, lanes));
    IN_EACH_BUNDLE(write_step(run, lanes));
    IN_EACH_BUNDLE(weigh(run, lanes));
    IN_EACH_BUNDLE(update(lanes));
}

/* Moves the tracks of one bundle into free lanes of another. */
static __attribute__((cold)) void move_tracks(bundle *from, bundle *to)
{
    for (; from->busy; from->busy &= from->busy - 1) {
        uint32_t old = tpcd_lowest_bit(from->busy), new = tpcd_lowest_bit(~to->busy);
        for (size_t at = 0; at < offsetof(bundle, busy); at += VECTOR_BYTES)
            memcpy((uint8_t *)to + at + sizeof(float) * new, (uint8_t *)from + at + sizeof(float) * old,
                   sizeof(float));
        to->busy |= 1u << new;
        to->age = TPCD_MIN(to->age, from->age);
    }
}

/* Refills the bundles. When no track waits it joins them instead, since a few long tracks would keep all of
 * them going. Returns their new end. */
static bundle *prepare_step(const track_run *run, track_queue *queue, bundle *first, bundle *end)
{
    for (bundle *lanes = first; lanes < end; lanes++) {
        if (lanes->busy == ALL_WIDE_LANES)
            continue;
        lanes->idle_steps++;
        while ((!lanes->busy || lanes->idle_steps > MOST_IDLE_STEPS) && has_tracks(queue))
            refill(run, queue, lanes);
        if (has_tracks(queue))
            continue;
        while (lanes < end - 1 && tpcd_count_bits(lanes->busy) + tpcd_count_bits(end[-1].busy) <= WIDE_LANES)
            move_tracks(--end, lanes);
    }
    return end - !end[-1].busy;
}

void FOR_ISA(follow_tracks)(const tpcd_decompression *decompression, const tpcd_track_tables *tables,
                            tpcd_track_range tracks, tpcd_position *positions,
                            uint32_t counts[TPCD_ROWS_AND_LOSSES])
{
    const tpcd_flat *flat = &decompression->flat;
    const tpcd_decompression_settings *settings = decompression->settings;
    const track_run run = {.tables = tables,
                           .positions = positions,
                           .counts = counts,
                           .mode = flat->header.mode,
                           .field = tables->field,
                           .time_shift = settings->time_shift,
                           .time_cut = settings->time_cut,
                           .max_time_bin = flat->header.max_time_bin,
                           .shifts_or_cuts = settings->time_shift != 0 || settings->time_cut > 0};
    track_queue queue = {.flat = flat, .positions = positions, .unread = tracks};
    bundle bundles[BUNDLES] = {0}, *end = bundles + BUNDLES;
    for (bundle *lanes = bundles; lanes < end; lanes++)
        lanes->cluster += tracks.first_cluster;
    while ((end = prepare_step(&run, &queue, bundles, end)) > bundles)
        take_step(&run, &queue, bundles, end);
}
