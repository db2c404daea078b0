/* The Kalman filter behind track_model.h. It is linearised about a reference circle in the bending plane,
 * which measurements never pull.
 *
 * A residual means something only if reader and writer predict the same bits. So every bracket and the order
 * of every sum here is part of the format, and nothing may be fused.
 *
 * Lengths are in cm, x runs along the sector's axis and y across it. A step that can fail returns whether the
 * track is lost, and then leaves values that mean nothing. */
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

TPCD_INLINE tpcd_truth tpcd_circle_advance(tpcd_circle *circle, tpcd_real x, float field, tpcd_real *path)
{
    tpcd_real dx = x - circle->x, bend = circle->charge * field;
    tpcd_real pt2 = circle->px * circle->px + circle->py * circle->py;
    tpcd_real py = circle->py - dx * bend, px2 = pt2 - py * py;
    tpcd_truth turns_back = (circle->px < TPCD_MIN_PX) | (px2 < TPCD_MIN_PX * TPCD_MIN_PX);

    tpcd_real px = tpcd_root(px2), slope = (circle->py + py) / (circle->px + px);
    tpcd_real chord = dx * tpcd_root(1.f + slope * slope), inverse_pt = 1.f / tpcd_root(pt2);
    tpcd_real path_over_pt = inverse_pt * tpcd_arc_length(chord, 0.5f * chord * bend * inverse_pt);

    circle->x = x;
    circle->y += dx * slope;
    circle->px = px;
    circle->py = py;
    tpcd_circle_derive(circle);
    *path = path_over_pt * circle->pt;
    return turns_back | (tpcd_abs(circle->sin) >= TPCD_MAX_SINE);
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

/* Returns the part of the path that counts: all or nothing. */
TPCD_INLINE tpcd_real tpcd_filter_lose_energy(tpcd_filter *f, tpcd_real signed_path)
{
    tpcd_real path = tpcd_abs(signed_path);
    path = TPCD_PICK(path < f->material.longest_path, path, 0.f);
    tpcd_real growth = 1.f + f->material.energy_loss * path, shrinkage = 1.f / growth;
    f->circle.px *= shrinkage;
    f->circle.py *= shrinkage;
    f->circle.pt *= shrinkage;
    f->circle.q_over_pt *= growth;
    f->k *= growth;
    f->yk *= growth;
    f->sk *= growth;
    f->kk = f->kk * growth * growth + path * f->material.straggling;
    return path;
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
    tpcd_filter_lose_energy(f, arc * (circle->pt * (1.f / circle->pt)));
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
    tpcd_real s_by_s = circle->px / old.px, path;
    tpcd_truth out_of_reach = tpcd_circle_advance(circle, old.x * cos + sin * f->y, field, &path);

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

/* The linear map of a transport. The first two steps of a track round it in another order. */
TPCD_INLINE void tpcd_filter_spread(tpcd_filter *f, tpcd_real y_by_s, tpcd_real y_by_k, tpcd_real s_by_k,
                                    tpcd_real z_by_d, tpcd_truth is_early)
{
    tpcd_real yk = f->yk + y_by_s * f->sk + y_by_k * f->kk;
    tpcd_real sk = f->sk + s_by_k * f->kk;
    tpcd_real zd = f->zd + z_by_d * f->dd;
    tpcd_real yy = f->yy + y_by_s * f->ys + y_by_k * f->yk +
                   y_by_s * (f->ys + y_by_s * f->ss + y_by_k * f->sk) + y_by_k * yk;
    tpcd_real ys = f->ys + s_by_k * f->yk + y_by_s * (f->ss + s_by_k * f->sk) + y_by_k * sk;
    tpcd_real ss = f->ss + s_by_k * f->sk + s_by_k * sk;
    tpcd_real zz = f->zz + z_by_d * f->zd + z_by_d * zd;
    if (tpcd_any(is_early)) {
        tpcd_real mixed = y_by_s * (f->ys + y_by_k * f->sk) + y_by_k * f->yk;
        yy = TPCD_PICK(is_early,
                       f->yy + (y_by_s * (y_by_s * f->ss) + y_by_k * (y_by_k * f->kk) + 2.f * mixed), yy);
        ys = TPCD_PICK(is_early, f->ys + y_by_k * f->sk + y_by_s * f->ss + s_by_k * yk, ys);
        ss = TPCD_PICK(is_early, f->ss + s_by_k * (f->sk + sk), ss);
        zz = TPCD_PICK(is_early, f->zz + z_by_d * (f->zd + zd), zz);
    }
    f->yy = yy;
    f->ys = ys;
    f->yk = yk;
    f->ss = ss;
    f->sk = sk;
    f->zz = zz;
    f->zd = zd;
}

/* Goes on to `x`. `step` counts the track's steps from 1. */
TPCD_INLINE tpcd_truth tpcd_filter_transport(tpcd_filter *f, tpcd_real x, float field, tpcd_whole step)
{
    const tpcd_circle old = f->circle;
    const tpcd_circle *circle = &f->circle;
    tpcd_real dx = x - old.x, path;
    tpcd_truth out_of_reach = tpcd_circle_advance(&f->circle, x, field, &path);

    tpcd_real inverse_cosines = 1.f / (old.cos + circle->cos), reach = dx * inverse_cosines;
    tpcd_real lever = reach * circle->secant * (1.f + old.cos * circle->cos + old.sin * circle->sin);
    tpcd_real y_by_s = old.secant * lever, y_by_k = -field * reach * lever, s_by_k = -dx * field;
    tpcd_real off_y = f->y - old.y, off_s = f->s - old.sin, off_k = f->k - old.q_over_pt;
    tpcd_real y = circle->y + off_y + y_by_s * off_s + y_by_k * off_k, z = f->z + path * f->d;
    f->y = TPCD_PICK(tpcd_is_nan(z), z, y);
    f->z = TPCD_PICK(tpcd_is_nan(y), y, z);
    f->s = circle->sin + off_s + s_by_k * off_k;
    f->k = circle->q_over_pt + off_k;

    tpcd_real turn = old.q_over_pt * field * dx, slope = (old.sin + circle->sin) * inverse_cosines;
    tpcd_truth too_steep = (step >= 10) & (tpcd_abs(f->s) > TPCD_MAX_SINE);
    tpcd_truth too_curved = (step >= 3) & (1.f - 0.25f * turn * turn * (1.f + slope * slope) < 1e-8f);

    tpcd_filter_spread(f, y_by_s, y_by_k, s_by_k, path, step < 3);
    tpcd_real scattering = tpcd_filter_lose_energy(f, path) * f->material.scattering;
    f->ss += scattering * circle->cos * circle->cos;
    f->dd += scattering;
    return out_of_reach | too_steep | too_curved;
}

/* Takes in a measurement. */
TPCD_INLINE tpcd_truth tpcd_filter_update(tpcd_filter *f, tpcd_real y, tpcd_real z, tpcd_real y_variance,
                                          tpcd_real z_variance, tpcd_whole step)
{
    tpcd_real y_total = f->yy + y_variance, z_total = f->zz + z_variance;
    tpcd_real determinant = z_total * y_total, inverse = 1.f / determinant;
    tpcd_real y_weight = z_total * inverse, z_weight = y_total * inverse;
    if (tpcd_any(step < 3)) {
        y_weight = TPCD_PICK(step < 3, 1.f / y_total, y_weight);
        z_weight = TPCD_PICK(step < 3, 1.f / z_total, z_weight);
    }

    tpcd_real y_gain = f->yy * y_weight, s_gain = f->ys * y_weight, k_gain = f->yk * y_weight;
    tpcd_real y_residual = y - f->y;
    f->y += y_gain * y_residual;
    f->s += s_gain * y_residual;
    f->k += k_gain * y_residual;
    f->ss -= s_gain * f->ys;
    f->sk -= k_gain * f->ys;
    f->kk -= k_gain * f->yk;
    f->ys -= s_gain * f->yy;
    f->yk -= TPCD_PICK(step == 1, y_gain * f->yk, k_gain * f->yy);
    f->yy -= y_gain * f->yy;

    tpcd_real z_gain = f->zz * z_weight, d_gain = f->zd * z_weight, z_residual = z - f->z;
    f->z += z_gain * z_residual;
    f->d += d_gain * z_residual;
    f->dd -= d_gain * f->zd;
    f->zd -= d_gain * f->zz;
    f->zz -= z_gain * f->zz;
    return (step >= 3) & (tpcd_abs(determinant) < 1e-10f);
}
