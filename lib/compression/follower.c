#include "compression/follower.h"

#include <math.h>

/* These affect only how well the clusters compress, and that very little within a factor of two. */
static const float y_variance = 0.01f, y_variance_by_slope = 0.015f;     /* of a cluster, in cm^2 */
static const float time_variance = 0.04f, time_variance_by_dip = 0.003f; /* and in time bins^2 */
static const float slope_noise = 2e-3f, dip_noise = 8e-3f;               /* for each cm and curvature^2 */
static const float curvature_variance = 3e-5f;                           /* of all tracks, in 1/cm^2 */
static const float gate = 12, steepest_slope = 2.5f;
enum { LONGEST_GAP = 8 }; /* rows */

/* A Kalman filter of a helix. It only has to find the next cluster, so its covariance is that of a parabola
 * and a line. The format's model cannot serve: it goes one way, and starts along x whatever the track does.
 */
typedef struct {
    float x, y, slope, curvature, time, dip; /* the dip is in time bins for a cm in the plane of the pads */
    float yy, ys, yc, ss, sc, cc, tt, td, dd;
} helix;

TPCD_INLINE void move_to(helix *h, float x)
{
    float dx = x - h->x, half_square = 0.5f * dx * dx;
    float secant_squared = 1 + h->slope * h->slope, secant = sqrtf(secant_squared);
    float bend = h->curvature * secant_squared * secant, path = dx * secant;
    h->x = x;
    h->y += h->slope * dx + bend * half_square;
    h->slope += bend * dx;
    h->time += h->dip * path;

    float yc = h->yc + dx * h->sc + half_square * h->cc, sc = h->sc + dx * h->cc;
    float ys = h->ys + dx * h->ss + half_square * h->sc, td = h->td + path * h->dd;
    float noise = fabsf(path) * secant_squared * h->curvature * h->curvature;
    h->yy += dx * (h->ys + ys) + half_square * (h->yc + yc);
    h->ys = ys + dx * yc;
    h->ss += dx * (h->sc + sc) + slope_noise * noise;
    h->yc = yc;
    h->sc = sc;
    h->tt += path * (h->td + td);
    h->td = td;
    h->dd += dip_noise * noise;
}

TPCD_INLINE tpcd_expectation expectation(const helix *h)
{
    return (tpcd_expectation){.y = h->y,
                              .time = h->time,
                              .y_variance = h->yy + y_variance + y_variance_by_slope * h->slope * h->slope,
                              .time_variance =
                                  h->tt + time_variance + time_variance_by_dip * h->dip * h->dip};
}

TPCD_INLINE void measure(helix *h, tpcd_expectation expected, const tpcd_hit_row *row, uint32_t index)
{
    float dy = row->y[index] - h->y, dt = row->time[index] - h->time;
    float y_weight = 1 / expected.y_variance, time_weight = 1 / expected.time_variance;
    float gy = h->yy * y_weight, gs = h->ys * y_weight, gc = h->yc * y_weight;
    float gt = h->tt * time_weight, gd = h->td * time_weight;
    h->y += gy * dy;
    h->slope += gs * dy;
    h->curvature += gc * dy;
    h->time += gt * dt;
    h->dip += gd * dt;

    h->cc -= gc * h->yc;
    h->sc -= gs * h->yc;
    h->ss -= gs * h->ys;
    h->yc -= gy * h->yc;
    h->ys -= gy * h->ys;
    h->yy -= gy * h->yy;
    h->dd -= gd * h->td;
    h->td -= gt * h->td;
    h->tt -= gt * h->tt;
}

/* False if the piece is no helix. */
static bool fit_piece(const tpcd_hit_map *map, const tpcd_hit *piece, uint32_t count, helix *h)
{
    const tpcd_hit_row *a = &map->rows[piece[0].row], *b = &map->rows[piece[1].row];
    *h = (helix){.x = a->x,
                 .y = a->y[piece[0].index],
                 .slope = (b->y[piece[1].index] - a->y[piece[0].index]) / (b->x - a->x),
                 .time = a->time[piece[0].index],
                 .yy = y_variance,
                 .ss = 1,
                 .cc = curvature_variance,
                 .tt = time_variance,
                 .dd = 10};
    for (uint32_t k = 1; k < count; k++) {
        const tpcd_hit_row *row = &map->rows[piece[k].row];
        move_to(h, row->x);
        tpcd_expectation expected = expectation(h);
        if (!(tpcd_chi_square(expected, row->y[piece[k].index], row->time[piece[k].index]) < gate))
            return false;
        measure(h, expected, row, piece[k].index);
    }
    return true;
}

/* Each search reads a row that the last one did not. Its span is fetched first, and later its clusters. */
TPCD_INLINE void prefetch_ahead(const tpcd_hit_map *map, const helix *h, uint32_t number, int32_t step)
{
    const tpcd_hit_row *far = &map->rows[TPCD_MIN(number + 5 * step, TPCD_ROWS - 1)];
    __builtin_prefetch(&far->span_first[tpcd_hit_span(far, h->time + h->dip * (far->x - h->x))]);
    const tpcd_hit_row *near = &map->rows[TPCD_MIN(number + 2 * step, TPCD_ROWS - 1)];
    uint32_t first = near->span_first[tpcd_hit_span(near, h->time + h->dip * (near->x - h->x))];
    __builtin_prefetch(&near->y[first]);
    __builtin_prefetch(&near->time[first]);
}

/* From a row on, in steps of 1 or -1. Writes the hits from `out` on in that direction, and counts them. */
static uint32_t walk(const tpcd_hit_map *map, helix h, uint32_t number, int32_t step, tpcd_hit *out)
{
    int32_t found = 0;
    for (uint32_t gap = 0; number < TPCD_ROWS && gap <= LONGEST_GAP; number += step) {
        const tpcd_hit_row *row = &map->rows[number];
        move_to(&h, row->x);
        if (!(fabsf(h.y) < row->half_width && fabsf(h.slope) < steepest_slope))
            break;
        prefetch_ahead(map, &h, number, step);
        tpcd_expectation expected = expectation(&h);
        uint32_t index = tpcd_hit_nearest(row, expected, gate);
        if (index == TPCD_NO_HIT) {
            gap++;
            continue;
        }
        measure(&h, expected, row, index);
        out[step * found++] = (tpcd_hit){number, index};
        gap = 0;
    }
    return found;
}

void tpcd_follow(const tpcd_hit_map *map, const tpcd_hit *piece, uint32_t count, tpcd_trail *trail)
{
    uint32_t turn = piece[count - 1].row;
    trail->first = trail->end = turn;
    helix h;
    if (!fit_piece(map, piece, count, &h))
        return;
    trail->first -= walk(map, h, turn - 1, -1, &trail->hits[turn - 1]);
    trail->end += walk(map, h, turn, 1, &trail->hits[turn]);
}
