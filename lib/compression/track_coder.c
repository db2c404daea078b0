#include "compression/track_coder.h"

/* A track to a lane. The portable vectors will do, since the model is a small part of the work. */
#include "compression/track_model_lanes.h"

#include "compression/track_model.h"

typedef struct {
    float x, y;
} point;

static point point_of(const tpcd_sector_plan *plan, const tpcd_track_tables *tables, tpcd_planned_hit hit)
{
    float pad = (float)plan->records[hit.cluster].pad / TPCD_POSITION_SCALE;
    float y = (pad + 0.5f - tables->half_pads[hit.row]) * tables->pad_width[hit.row];
    return (point){tables->row_x[hit.row], plan->sector < TPCD_SIDE_SECTORS ? y : -y};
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

/* A step is one long chain of divisions and roots. While one vector waits for those, another can go on. */
enum { BUNDLES = 2 };

/* A lane without a track goes through the motions on its last hit, and writes nothing. */
typedef struct {
    tpcd_track model;
    tpcd_truth follows; /* the step at hand */
    uint32_t track[TPCD_TRACK_LANES], hit[TPCD_TRACK_LANES], last_hit[TPCD_TRACK_LANES];
    uint32_t busy; /* a bit for each lane with a track */
} bundle;

typedef struct {
    tpcd_sector_plan *plan;
    const tpcd_track_tables *tables;
    uint32_t next_track;
    bool is_out_of_memory;
} coder;

TPCD_INLINE tpcd_whole rows_of(const tpcd_sector_plan *plan, const bundle *lanes)
{
    tpcd_whole rows = {0};
    EACH_LANE(lane)
    {
        rows[lane] = plan->hits.at[lanes->hit[lane]].row;
    }
    return rows;
}

TPCD_INLINE tpcd_pad_time places_of(const tpcd_sector_plan *plan, const bundle *lanes)
{
    tpcd_whole pads = {0}, times = {0};
    EACH_LANE(lane)
    {
        const tpcd_cluster *cluster = &plan->records[plan->hits.at[lanes->hit[lane]].cluster];
        pads[lane] = cluster->pad;
        times[lane] = (int32_t)tpcd_cluster_time(cluster);
    }
    return (tpcd_pad_time){pads, times};
}

static void start_track(coder *self, bundle *lanes, uint32_t lane)
{
    tpcd_sector_plan *plan = self->plan;
    tpcd_planned_track *track = &plan->tracks.at[self->next_track];
    track->curvature = curvature_code(plan, self->tables, *track);
    lanes->track[lane] = self->next_track++;
    lanes->hit[lane] = track->first_hit;
    lanes->last_hit[lane] = track->first_hit + track->hits - 1;
    lanes->busy |= 1u << lane;
    tpcd_prefetch_track(plan, self->next_track);

    tpcd_track fresh;
    tpcd_track_start(&fresh, self->tables, TPCD_WHOLE((int32_t)track->curvature),
                     TPCD_WHOLE((int32_t)plan->sector), rows_of(plan, lanes), places_of(plan, lanes));
    tpcd_truth is_fresh = {0};
    is_fresh[lane] = -1;
    TPCD_TAKE(&lanes->model, &fresh, is_fresh);
}

/* Ends a lane's track before the hit `end`. What is left waits as a track of its own. */
static void end_track(coder *self, bundle *lanes, uint32_t lane, uint32_t end)
{
    tpcd_planned_track *track = &self->plan->tracks.at[lanes->track[lane]];
    tpcd_planned_track rest = {.first_hit = end, .hits = (uint8_t)(lanes->last_hit[lane] + 1 - end)};
    track->hits = (uint8_t)(track->hits - rest.hits);
    lanes->busy &= ~(1u << lane);
    if (rest.hits >= TPCD_LEAST_HITS && !TPCD_APPEND(&self->plan->tracks, rest))
        self->is_out_of_memory = true;
}

TPCD_INLINE void move(const coder *self, bundle *lanes)
{
    EACH_LANE(lane)
    {
        lanes->hit[lane] += lanes->busy >> lane & 1;
    }
    tpcd_step step = {.sector = lanes->model.sector, .row = rows_of(self->plan, lanes)};
    lanes->follows = tpcd_track_move(&lanes->model, self->tables, step);
}

TPCD_INLINE tpcd_truth can_be_stored(tpcd_whole residual)
{
    const int32_t most = TPCD_MAX_RESIDUAL;
    return (residual >= -most) & (residual <= most);
}

TPCD_INLINE void measure(coder *self, bundle *lanes)
{
    tpcd_pad_time at = places_of(self->plan, lanes),
                  predicted = tpcd_track_predict(&lanes->model, self->tables);
    tpcd_whole pad = at.pad - predicted.pad, time = at.time - predicted.time;
    uint32_t coded = lanes_where(lanes->follows & can_be_stored(pad) & can_be_stored(time));
    uint32_t going_on = coded & lanes_where(tpcd_track_update(&lanes->model, self->tables, at));
    EACH_LANE(lane)
    {
        if (!(lanes->busy >> lane & 1))
            continue;
        tpcd_planned_hit *hit = &self->plan->hits.at[lanes->hit[lane]];
        hit->pad = (uint32_t)pad[lane] & TPCD_RESIDUAL_MASK;
        hit->time = (uint32_t)time[lane] & TPCD_RESIDUAL_MASK;
        if (!(going_on >> lane & 1) || lanes->hit[lane] == lanes->last_hit[lane])
            end_track(self, lanes, lane, lanes->hit[lane] + (coded >> lane & 1));
    }
}

bool tpcd_code_tracks(tpcd_sector_plan *plan, const tpcd_track_tables *tables)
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
