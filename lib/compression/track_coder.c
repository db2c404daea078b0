#include "compression/track_coder.h"

#include "compression/track_model_lanes.h"

#include "compression/track_model.h"

#include <math.h>

typedef struct {
    float x, y;
} point;

static point point_of(const tpcd_sector_plan *plan, const tpcd_track_tables *tables, tpcd_planned_hit hit)
{
    float pad = (float)plan->records[hit.cluster].pad / TPCD_POSITION_SCALE;
    const tpcd_row_entry *row = &tables->rows[hit.row];
    float y = (pad + 0.5f - row->half_pads) * row->pad_width;
    return (point){row->x, plan->sector < TPCD_SIDE_SECTORS ? y : -y};
}

static float squared_distance(point a, point b)
{
    return (b.x - a.x) * (b.x - a.x) + (b.y - a.y) * (b.y - a.y);
}

/* For a track through these three points, in 1/cm.
 *
 * The model measures the path along its own circle, which starts parallel to x whatever the track does. With
 * the track's own curvature k, the path would grow at the wrong rate, and the times be mispredicted. Over a
 * length l in x, at a mean sine s, the rates agree to second order for a circle of curvature sqrt(2 k s / l).
 * The pads do not suffer, since there the filter learns the difference. */
static float best_curvature(point a, point b, point c)
{
    float twice_area = (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x),
          chord = sqrtf(squared_distance(a, c));
    float curvature = 2 * twice_area / (chord * sqrtf(squared_distance(a, b) * squared_distance(b, c)));
    float sine = (c.y - a.y) / chord;
    return copysignf(sqrtf(fmaxf(2 * curvature * sine / (c.x - a.x), 0)), curvature);
}

/* Only every other code is used: the finer choice costs more than it saves. */
static uint8_t curvature_code(const tpcd_sector_plan *plan, const tpcd_track_tables *tables,
                              tpcd_planned_track track)
{
    enum { STRAIGHT = 127, MOST_PAIRS = STRAIGHT / 2 };
    if (tables->field == 0)
        return STRAIGHT;
    const tpcd_planned_hit *hits = plan->hits.at + track.first_hit;
    float curvature =
        best_curvature(point_of(plan, tables, hits[0]), point_of(plan, tables, hits[track.hits / 2]),
                       point_of(plan, tables, hits[track.hits - 1]));
    float code_pairs = -curvature / tables->field / tables->q_over_pt[STRAIGHT + 2];
    return (uint8_t)(STRAIGHT + 2 * lroundf(fminf(fmaxf(code_pairs, -MOST_PAIRS), MOST_PAIRS)));
}

/* So many tracks are coded side by side with any width of vector, because the order in which they end is the
 * order in which their rests are stored. */
enum { TRACKS_AT_ONCE = 8, BUNDLES = TRACKS_AT_ONCE / TPCD_TRACK_LANES };

enum { RING_STEPS = 160, ROW_SHIFT = TPCD_FLAGS_SHIFT, RESIDUAL_BITS = 12 };
static_assert(RING_STEPS >= (int)TPCD_ROWS, "the ring holds a whole track");

/* A hit for each lane. */
typedef struct {
    unsigned_ints row_and_time;
    ints pad; /* once the hit is coded, its two residuals */
} step_hits;

/* A track's hits are copied to its lane of the ring, so that a step has no work for single lanes. A lane
 * without a track goes through the motions on what the ring holds. */
typedef struct {
    tpcd_track model;
    tpcd_truth follows; /* the step at hand */
    tpcd_whole steps_left;
    step_hits ring[RING_STEPS];
    uint32_t now; /* in the ring */
    uint32_t track[TPCD_TRACK_LANES], first_step[TPCD_TRACK_LANES];
    uint32_t busy; /* a bit for each lane with a track */
} bundle;

typedef struct {
    tpcd_sector_plan *plan;
    const tpcd_track_tables *tables;
    uint32_t next_track;
    bool is_out_of_memory;
} coder;

TPCD_INLINE uint32_t step_after(uint32_t step)
{
    return step + 1 == RING_STEPS ? 0 : step + 1;
}

TPCD_INLINE tpcd_whole rows_at_hand(const bundle *lanes)
{
    return (ints)(lanes->ring[lanes->now].row_and_time >> ROW_SHIFT);
}

TPCD_INLINE tpcd_pad_time places_at_hand(const bundle *lanes)
{
    const step_hits *hits = &lanes->ring[lanes->now];
    return (tpcd_pad_time){hits->pad & (int32_t)TPCD_PAD_MASK,
                           (ints)hits->row_and_time & (int32_t)TPCD_TIME_MASK};
}

static void copy_hits(const tpcd_sector_plan *plan, tpcd_planned_track track, bundle *lanes, uint32_t lane)
{
    const tpcd_planned_hit *hits = plan->hits.at + track.first_hit;
    for (uint32_t k = 0, step = lanes->now; k < track.hits; k++, step = step_after(step)) {
        tpcd_cluster cluster = tpcd_record_of_hit(plan, (size_t)track.first_hit + k);
        lanes->ring[step].row_and_time[lane] =
            (uint32_t)hits[k].row << ROW_SHIFT | tpcd_cluster_time(&cluster);
        lanes->ring[step].pad[lane] = cluster.pad;
    }
}

static void start_track(coder *self, bundle *lanes, uint32_t lane)
{
    tpcd_sector_plan *plan = self->plan;
    tpcd_planned_track *track = &plan->tracks.at[self->next_track];
    copy_hits(plan, *track, lanes, lane);
    track->curvature = curvature_code(plan, self->tables, *track);
    const step_hits *first = &lanes->ring[lanes->now];
    track->pad = (uint16_t)first->pad[lane];
    track->time = first->row_and_time[lane] & TPCD_TIME_MASK;
    track->row = (uint8_t)(first->row_and_time[lane] >> ROW_SHIFT);
    lanes->track[lane] = self->next_track++;
    lanes->first_step[lane] = lanes->now;
    lanes->steps_left[lane] = track->hits - 1;
    lanes->busy |= 1u << lane;

    tpcd_track fresh;
    tpcd_track_start(&fresh, self->tables, TPCD_WHOLE((int32_t)track->curvature),
                     TPCD_WHOLE((int32_t)plan->sector), rows_at_hand(lanes), places_at_hand(lanes));
    tpcd_truth is_fresh = wide_lane_numbers() == (int32_t)lane;
    TPCD_TAKE(&lanes->model, &fresh, is_fresh);
}

/* Ends a lane's track without its last `uncoded` hits. Those wait as a track of their own. */
static void end_track(coder *self, bundle *lanes, uint32_t lane, uint32_t uncoded)
{
    tpcd_planned_track *track = &self->plan->tracks.at[lanes->track[lane]];
    tpcd_planned_hit *hits = self->plan->hits.at + track->first_hit;
    uint32_t length = track->hits - uncoded;
    for (uint32_t k = 1, step = lanes->first_step[lane]; k < length; k++) {
        step = step_after(step);
        uint32_t residuals = (uint32_t)lanes->ring[step].pad[lane];
        hits[k].pad = residuals & TPCD_RESIDUAL_MASK;
        hits[k].time = residuals >> RESIDUAL_BITS & TPCD_RESIDUAL_MASK;
    }
    track->hits = (uint8_t)length;
    lanes->busy &= ~(1u << lane);
    tpcd_planned_track rest = {.first_hit = track->first_hit + length, .hits = (uint8_t)uncoded};
    if (rest.hits >= TPCD_LEAST_HITS && !TPCD_APPEND(&self->plan->tracks, rest))
        self->is_out_of_memory = true;
}

TPCD_INLINE void move(const coder *self, bundle *lanes)
{
    lanes->now = step_after(lanes->now);
    lanes->steps_left -= 1;
    tpcd_step step = {.sector = lanes->model.sector, .row = rows_at_hand(lanes)};
    lanes->follows = tpcd_track_move(&lanes->model, self->tables, step);
}

TPCD_INLINE tpcd_truth can_be_stored(tpcd_whole residual)
{
    const int32_t most = TPCD_MAX_RESIDUAL;
    return (residual >= -most) & (residual <= most);
}

TPCD_INLINE void measure(coder *self, bundle *lanes)
{
    const int32_t mask = TPCD_RESIDUAL_MASK;
    tpcd_pad_time at = places_at_hand(lanes), predicted = tpcd_track_predict(&lanes->model, self->tables);
    tpcd_whole pad = at.pad - predicted.pad, time = at.time - predicted.time;
    lanes->ring[lanes->now].pad = (pad & mask) | (time & mask) << RESIDUAL_BITS;
    tpcd_truth is_coded = lanes->follows & can_be_stored(pad) & can_be_stored(time);
    tpcd_truth goes_on =
        is_coded & tpcd_track_update(&lanes->model, self->tables, at) & (lanes->steps_left > 0);
    uint32_t coded = lanes_where(is_coded);
    for (uint32_t ended = lanes->busy & ~lanes_where(goes_on); ended; ended &= ended - 1) {
        uint32_t lane = tpcd_lowest_bit(ended);
        end_track(self, lanes, lane, (uint32_t)lanes->steps_left[lane] + (~coded >> lane & 1));
    }
}

bool code_tracks(tpcd_sector_plan *plan, const tpcd_track_tables *tables)
{
    coder self = {.plan = plan, .tables = tables};
    bundle bundles[BUNDLES] = {0};
    for (uint32_t busy = ALL_WIDE_LANES; busy;) {
        busy = 0;
        for (bundle *lanes = bundles; lanes < bundles + BUNDLES; lanes++) {
            while (lanes->busy != ALL_WIDE_LANES && self.next_track < plan->tracks.count)
                start_track(&self, lanes, tpcd_lowest_bit(~lanes->busy));
            if (lanes->busy)
                move(&self, lanes);
            busy |= lanes->busy;
        }
        for (bundle *lanes = bundles; lanes < bundles + BUNDLES; lanes++)
            if (lanes->busy)
                measure(&self, lanes);
    }
    return !self.is_out_of_memory;
}
