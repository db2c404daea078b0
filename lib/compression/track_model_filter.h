/* The Kalman filter behind track_model.h. It is linearised about a reference circle in the bending plane,
 * which measurements never pull.
 *
 * A residual means something only if reader and writer predict the same bits. So every bracket and the order
 * of every sum here is part of the format, and nothing may be fused.
 *
 * Lengths are in cm, x runs along the sector's axis and y across it. A step that can fail returns whether the
 * track is lost, and then leaves values that mean nothing.
 *
 * A transport and an update come in stages, so that a caller with many tracks can run each stage for all of
 * them. */
#pragma once

#include "compression/track_model_numbers.h"

#define TPCD_MAX_SINE 0.999f
#define TPCD_MIN_PX (1 - TPCD_MAX_SINE)

typedef struct {
    tpcd_real x, y, px, py, charge;
    tpcd_real pt, sin, cos, secant, q_over_pt; /* derived from the momentum */
} tpcd_circle;

typedef struct {
    tpcd_real longest_path, energy_loss, straggling, scattering; /* as in tpcd_track_tables */
} tpcd_material;

typedef struct {
    tpcd_real y, s, k;                /* the estimate in the bending plane: position, sine of azimuth, q/pT */
    tpcd_real yy, ys, yk, ss, sk, kk; /* and its covariance */
    tpcd_real z, d;                   /* along the drift: position from the first cluster's, and slope */
    tpcd_real zz, zd, dd;
    tpcd_circle circle;
    tpcd_material material;
} tpcd_filter;

TPCD_INLINE void tpcd_circle_derive(tpcd_circle *circle)
{
    tpcd_real px = tpcd_at_least(circle->px, 0.0001f);
    circle->pt = tpcd_root(px * px + circle->py * circle->py);
    tpcd_real inverse = 1.f / circle->pt;
    circle->sin = circle->py * inverse;
    circle->cos = px * inverse;
    circle->secant = circle->pt / px;
    circle->q_over_pt = circle->charge * inverse;
}

/* `sine` is that of half the angle which the chord spans. */
TPCD_INLINE tpcd_real tpcd_arc_length(tpcd_real chord, tpcd_real sine)
{
    tpcd_real sine2 = sine * sine;
    return chord + chord * sine2 * (1.f / 6 + 0.075f * sine2);
}

/* The piece of a circle over which it advances. tpcd_circle_aim and then tpcd_circle_land fill it. */
typedef struct {
    tpcd_real dx, chord, inverse_pt;
    tpcd_real px_sum, py_sum;                 /* of both ends */
    tpcd_real y, sin, cos, secant, q_over_pt; /* at its start */
} tpcd_arc;

/* Gives the circle its momentum at `x`. */
TPCD_INLINE tpcd_truth tpcd_circle_aim(tpcd_circle *circle, tpcd_real x, float field, tpcd_arc *arc)
{
    tpcd_real dx = x - circle->x, pt2 = circle->px * circle->px + circle->py * circle->py;
    arc->inverse_pt = 1.f / tpcd_root(pt2);
    tpcd_real py = circle->py - dx * (circle->charge * field), px2 = pt2 - py * py, px = tpcd_root(px2);
    tpcd_truth turns_back = (circle->px < TPCD_MIN_PX) | (px2 < TPCD_MIN_PX * TPCD_MIN_PX);
    arc->dx = dx;
    arc->px_sum = circle->px + px;
    arc->py_sum = circle->py + py;
    circle->x = x;
    circle->px = px;
    circle->py = py;
    return turns_back;
}

/* Gives the circle its place and direction there. */
TPCD_INLINE tpcd_truth tpcd_circle_land(tpcd_circle *circle, tpcd_arc *arc)
{
    arc->y = circle->y;
    arc->sin = circle->sin;
    arc->cos = circle->cos;
    arc->secant = circle->secant;
    arc->q_over_pt = circle->q_over_pt;
    tpcd_real slope = arc->py_sum / arc->px_sum;
    tpcd_circle_derive(circle);
    arc->chord = arc->dx * tpcd_root(1.f + slope * slope);
    circle->y += arc->dx * slope;
    return tpcd_abs(circle->sin) >= TPCD_MAX_SINE;
}

/* Starts along the sector's axis. The material is left to the caller. */
TPCD_INLINE void tpcd_filter_start(tpcd_filter *f, tpcd_real x, tpcd_real y, tpcd_real q_over_pt,
                                   tpcd_real y_variance, tpcd_real z_variance)
{
    f->y = y;
    f->k = q_over_pt;
    f->s = f->z = f->d = TPCD_REAL(0.f);
    f->yy = y_variance;
    f->zz = z_variance;
    f->ss = TPCD_REAL(1.f);
    f->kk = f->dd = TPCD_REAL(10.f);
    f->ys = f->yk = f->sk = f->zd = TPCD_REAL(0.f);

    tpcd_circle *circle = &f->circle;
    tpcd_real inverse_pt = tpcd_at_least(tpcd_abs(q_over_pt), 0.0001f);
    circle->x = x;
    circle->y = y;
    circle->px = circle->pt = 1.f / inverse_pt;
    circle->py = circle->sin = TPCD_REAL(0.f);
    circle->cos = circle->secant = TPCD_REAL(1.f);
    circle->charge = TPCD_PICK(q_over_pt >= 0.f, 1.f, -1.f);
    circle->q_over_pt = circle->charge * inverse_pt;
}

TPCD_INLINE void tpcd_filter_limit_sine(tpcd_filter *f)
{
    f->s = tpcd_at_least(tpcd_at_most(f->s, TPCD_MAX_SINE), -TPCD_MAX_SINE);
}

/* What the gas does to a track on its way. */
typedef struct {
    tpcd_real path;   /* the part that counts: all or nothing */
    tpcd_real growth; /* of q/pT */
} tpcd_energy_loss;

/* Changes the circle and the estimate. tpcd_filter_straggle does the same for the covariance. */
TPCD_INLINE tpcd_energy_loss tpcd_filter_lose_energy(tpcd_filter *f, tpcd_real signed_path)
{
    tpcd_real path = tpcd_abs(signed_path);
    path = TPCD_PICK(path < f->material.longest_path, path, 0.f);
    tpcd_real growth = 1.f + f->material.energy_loss * path, shrinkage = 1.f / growth;
    f->circle.px *= shrinkage;
    f->circle.py *= shrinkage;
    f->circle.pt *= shrinkage;
    f->circle.q_over_pt *= growth;
    f->k *= growth;
    tpcd_energy_loss loss = {path, growth};
    return loss;
}

TPCD_INLINE void tpcd_filter_straggle(tpcd_filter *f, const tpcd_energy_loss *loss)
{
    f->yk *= loss->growth;
    f->sk *= loss->growth;
    f->kk = f->kk * loss->growth * loss->growth + loss->path * f->material.straggling;
}

/* Goes over to the other leg of a loop. Without a field that gives infinities, and then NaN, which the
 * format provides for. */
TPCD_INLINE void tpcd_filter_reflect(tpcd_filter *f, float field)
{
    tpcd_circle *circle = &f->circle;
    tpcd_real half_chord = -2.f * circle->charge * circle->px / field;
    tpcd_real arc = tpcd_arc_length(half_chord, circle->cos);
    circle->y += 2.f * half_chord;
    circle->py = -circle->py;
    circle->charge = -circle->charge;
    tpcd_circle_derive(circle);
    f->ys = -f->ys;
    f->yk = -f->yk;
    f->zd = -f->zd;
    tpcd_energy_loss loss = tpcd_filter_lose_energy(f, arc * (circle->pt * (1.f / circle->pt)));
    tpcd_filter_straggle(f, &loss);
}

/* Goes over to the axes of a sector that is turned by the angle with this sine and cosine. */
TPCD_INLINE tpcd_truth tpcd_filter_rotate(tpcd_filter *f, tpcd_real sin, tpcd_real cos, float field)
{
    const tpcd_circle old = f->circle;
    tpcd_circle *circle = &f->circle;
    circle->x = old.x * cos + old.y * sin;
    circle->y = old.y * cos - old.x * sin;
    circle->px = old.px * cos + old.py * sin;
    circle->py = old.py * cos - old.px * sin;
    tpcd_truth was_too_steep = (tpcd_abs(f->s) >= TPCD_MAX_SINE) | (old.px < TPCD_MIN_PX);
    tpcd_truth is_too_steep = tpcd_abs(circle->py) > TPCD_MAX_SINE * old.pt;
    tpcd_real s_by_s = circle->px / old.px;
    tpcd_arc arc;
    tpcd_truth out_of_reach = tpcd_circle_aim(circle, old.x * cos + sin * f->y, field, &arc);
    out_of_reach |= tpcd_circle_land(circle, &arc);

    /* The turn makes x uncertain, and sliding along the circle to a fixed x passes that on to y and s. */
    tpcd_real y_by_x = -circle->py / circle->px, s_by_x = circle->q_over_pt * field;
    tpcd_real xy = f->yy * cos * sin, xs = f->ys * s_by_s * sin, xk = f->yk * sin, xx = f->yy * sin * sin;
    tpcd_real slid_xy = xy + xx * y_by_x, slid_xs = xs + xx * s_by_x;
    f->y = cos * f->y - old.x * sin;
    f->s = f->s * cos - tpcd_root(1.f - f->s * f->s) * sin;
    f->yy = f->yy * (cos * cos) + y_by_x * (xy + slid_xy);
    f->ys = f->ys * cos * s_by_s + (xs * y_by_x + slid_xy * s_by_x);
    f->yk = f->yk * cos + xk * y_by_x;
    f->ss = f->ss * (s_by_s * s_by_s) + s_by_x * (xs + slid_xs);
    f->sk = f->sk * s_by_s + xk * s_by_x;
    return was_too_steep | is_too_steep | out_of_reach;
}

/* The linear map of a transport: how each part of the estimate changes with another. */
typedef struct {
    tpcd_real y_by_s, y_by_k, s_by_k, z_by_d;
} tpcd_jacobian;

/* The circle has advanced over the arc. `step` counts the track's steps from 1. */
TPCD_INLINE tpcd_truth tpcd_circle_linearise(const tpcd_circle *circle, const tpcd_arc *arc, float field,
                                             tpcd_whole step, tpcd_jacobian *map)
{
    tpcd_real inverse_cosines = 1.f / (arc->cos + circle->cos), reach = arc->dx * inverse_cosines;
    tpcd_real sine = 0.5f * arc->chord * (circle->charge * field) * arc->inverse_pt;
    map->z_by_d = arc->inverse_pt * tpcd_arc_length(arc->chord, sine) * circle->pt;
    tpcd_real lever = reach * circle->secant * (1.f + arc->cos * circle->cos + arc->sin * circle->sin);
    map->y_by_s = arc->secant * lever;
    map->y_by_k = -field * reach * lever;
    map->s_by_k = arc->dx * -field;

    tpcd_real turn = arc->q_over_pt * field * arc->dx, slope = (arc->sin + circle->sin) * inverse_cosines;
    return (step > 2) & (1.f - 0.25f * turn * turn * (1.f + slope * slope) < 1e-8f);
}

/* Takes the estimate to the end of the arc. */
TPCD_INLINE tpcd_truth tpcd_filter_carry_estimate(tpcd_filter *f, const tpcd_arc *arc,
                                                  const tpcd_jacobian *map, tpcd_whole step,
                                                  tpcd_energy_loss *loss)
{
    const tpcd_circle *circle = &f->circle;
    tpcd_real off_y = f->y - arc->y, off_s = f->s - arc->sin, off_k = f->k - arc->q_over_pt;
    tpcd_real y = circle->y + off_y + map->y_by_s * off_s + map->y_by_k * off_k,
              z = f->z + map->z_by_d * f->d;
    f->s = circle->sin + off_s + map->s_by_k * off_k;
    f->k = circle->q_over_pt + off_k;
    *loss = tpcd_filter_lose_energy(f, map->z_by_d);
    tpcd_truth is_nan = tpcd_either_is_nan(y, z);
    f->y = tpcd_nan_where(is_nan, y);
    f->z = tpcd_nan_where(is_nan, z);
    return (step > 9) & (tpcd_abs(f->s) > TPCD_MAX_SINE);
}

/* Maps the covariance as the third and later steps of a track do. */
TPCD_INLINE void tpcd_filter_spread_late(tpcd_filter *f, const tpcd_jacobian *map)
{
    tpcd_real y_by_s = map->y_by_s, y_by_k = map->y_by_k, s_by_k = map->s_by_k, z_by_d = map->z_by_d;
    tpcd_real zd = f->zd + z_by_d * f->dd;
    f->zz = f->zz + z_by_d * f->zd + z_by_d * zd;
    f->zd = zd;

    tpcd_real yk = f->yk + y_by_s * f->sk + y_by_k * f->kk, sk = f->sk + s_by_k * f->kk;
    f->yy = f->yy + y_by_s * f->ys + y_by_k * f->yk + y_by_s * (f->ys + y_by_s * f->ss + y_by_k * f->sk) +
            y_by_k * yk;
    f->ys = f->ys + s_by_k * f->yk + y_by_s * (f->ss + s_by_k * f->sk) + y_by_k * sk;
    f->ss = f->ss + s_by_k * f->sk + s_by_k * sk;
    f->yk = yk;
    f->sk = sk;
}

/* Maps the covariance. The first two steps of a track round four of its elements in another order. */
TPCD_INLINE void tpcd_filter_spread(tpcd_filter *f, const tpcd_jacobian *map, tpcd_truth is_early)
{
    if (!tpcd_any(is_early)) {
        tpcd_filter_spread_late(f, map);
        return;
    }
    tpcd_real y_by_s = map->y_by_s, y_by_k = map->y_by_k, s_by_k = map->s_by_k, z_by_d = map->z_by_d;
    tpcd_real yy = f->yy, ys = f->ys, yk = f->yk, ss = f->ss, sk = f->sk, zz = f->zz, zd = f->zd;
    tpcd_filter_spread_late(f, map);
    tpcd_real mixed = y_by_s * (ys + y_by_k * sk) + y_by_k * yk;
    f->yy =
        TPCD_PICK(is_early, yy + (y_by_s * (y_by_s * ss) + y_by_k * (y_by_k * f->kk) + 2.f * mixed), f->yy);
    f->ys = TPCD_PICK(is_early, ys + y_by_k * sk + y_by_s * ss + s_by_k * f->yk, f->ys);
    f->ss = TPCD_PICK(is_early, ss + s_by_k * (sk + f->sk), f->ss);
    f->zz = TPCD_PICK(is_early, zz + z_by_d * (zd + f->zd), f->zz);
}

/* Takes the covariance to the end of the arc. */
TPCD_INLINE void tpcd_filter_carry_covariance(tpcd_filter *f, const tpcd_jacobian *map,
                                              const tpcd_energy_loss *loss, tpcd_whole step)
{
    tpcd_filter_spread(f, map, step < 3);
    tpcd_filter_straggle(f, loss);
    tpcd_real scattering = loss->path * f->material.scattering;
    f->ss += scattering * f->circle.cos * f->circle.cos;
    f->dd += scattering;
}

/* Goes on to `x`. */
TPCD_INLINE tpcd_truth tpcd_filter_transport(tpcd_filter *f, tpcd_real x, float field, tpcd_whole step)
{
    tpcd_arc arc;
    tpcd_jacobian map;
    tpcd_energy_loss loss;
    tpcd_truth is_lost = tpcd_circle_aim(&f->circle, x, field, &arc);
    is_lost |= tpcd_circle_land(&f->circle, &arc);
    is_lost |= tpcd_circle_linearise(&f->circle, &arc, field, step, &map);
    is_lost |= tpcd_filter_carry_estimate(f, &arc, &map, step, &loss);
    tpcd_filter_carry_covariance(f, &map, &loss, step);
    return is_lost;
}

typedef struct {
    tpcd_real y, z, y_variance, z_variance;
} tpcd_measurement;

typedef struct {
    tpcd_real y, z;
} tpcd_weights;

/* Finds how much a measurement counts. */
TPCD_INLINE tpcd_truth tpcd_filter_weigh(const tpcd_filter *f, const tpcd_measurement *measured,
                                         tpcd_whole step, tpcd_weights *weights)
{
    tpcd_real y_total = f->yy + measured->y_variance, z_total = f->zz + measured->z_variance;
    tpcd_real determinant = z_total * y_total, inverse = 1.f / determinant;
    weights->y = z_total * inverse;
    weights->z = y_total * inverse;
    if (tpcd_any(step < 3)) {
        weights->y = TPCD_PICK(step < 3, 1.f / y_total, weights->y);
        weights->z = TPCD_PICK(step < 3, 1.f / z_total, weights->z);
    }
    return (step > 2) & (tpcd_abs(determinant) < 1e-10f);
}

/* Takes in a measurement that has been weighed. */
TPCD_INLINE void tpcd_filter_update(tpcd_filter *f, const tpcd_measurement *measured,
                                    const tpcd_weights *weights, tpcd_whole step)
{
    tpcd_filter_limit_sine(f);
    tpcd_real y_gain = f->yy * weights->y, s_gain = f->ys * weights->y, k_gain = f->yk * weights->y;
    tpcd_real y_residual = measured->y - f->y;
    f->y += y_gain * y_residual;
    f->s += s_gain * y_residual;
    f->k += k_gain * y_residual;
    f->ss -= s_gain * f->ys;
    f->sk -= k_gain * f->ys;
    f->kk -= k_gain * f->yk;
    f->ys -= s_gain * f->yy;
    f->yk -= TPCD_PICK(step == 1, y_gain * f->yk, k_gain * f->yy);
    f->yy -= y_gain * f->yy;

    tpcd_real z_gain = f->zz * weights->z, d_gain = f->zd * weights->z, z_residual = measured->z - f->z;
    f->z += z_gain * z_residual;
    f->d += d_gain * z_residual;
    f->dd -= d_gain * f->zd;
    f->zd -= d_gain * f->zz;
    f->zz -= z_gain * f->zz;
}
