/* The follower's estimate of a particle, for one particle in each lane. */
#pragma once

#include "simd/wide_lanes.h"

/* These affect only how well the clusters compress, and that very little within a factor of two. */
static const float y_variance = 0.01f, y_variance_by_slope = 0.015f;     /* of a cluster, in cm^2 */
static const float time_variance = 0.04f, time_variance_by_dip = 0.003f; /* and in time bins^2 */
static const float slope_noise = 2e-3f, dip_noise = 8e-3f;               /* for each cm and curvature^2 */
static const float curvature_variance = 3e-5f;                           /* of all tracks, in 1/cm^2 */

TPCD_INLINE floats magnitude(floats value)
{
    return (floats)((ints)value & INT32_MAX);
}

/* A Kalman filter of a helix. It only has to find the next cluster, so its covariance is that of a parabola
 * and a line. The format's model cannot serve: it goes one way, and starts along x whatever the track does.
 */
typedef struct {
    floats x, y, slope, curvature, time, dip; /* the dip is in time bins for a cm in the plane of the pads */
    floats yy, ys, yc, ss, sc, cc, tt, td, dd;
} helix;

TPCD_INLINE void move_to(helix *h, floats x)
{
    floats dx = x - h->x, half_square = 0.5f * dx * dx;
    floats secant_squared = 1 + h->slope * h->slope, secant = square_root(secant_squared);
    floats bend = h->curvature * secant_squared * secant, path = dx * secant;
    h->x = x;
    h->y += h->slope * dx + bend * half_square;
    h->slope += bend * dx;
    h->time += h->dip * path;

    floats yc = h->yc + dx * h->sc + half_square * h->cc, sc = h->sc + dx * h->cc;
    floats ys = h->ys + dx * h->ss + half_square * h->sc, td = h->td + path * h->dd;
    floats noise = magnitude(path) * secant_squared * h->curvature * h->curvature;
    h->yy += dx * (h->ys + ys) + half_square * (h->yc + yc);
    h->ys = ys + dx * yc;
    h->ss += dx * (h->sc + sc) + slope_noise * noise;
    h->yc = yc;
    h->sc = sc;
    h->tt += path * (h->td + td);
    h->td = td;
    h->dd += dip_noise * noise;
}

/* Of a cluster's distance from the helix. A weight is the inverse of a variance. */
typedef struct {
    floats time_variance, y_weight, time_weight;
} spread;

TPCD_INLINE spread spread_of(const helix *h)
{
    floats in_y = h->yy + y_variance + y_variance_by_slope * h->slope * h->slope,
           in_time = h->tt + time_variance + time_variance_by_dip * h->dip * h->dip;
    return (spread){in_time, 1 / in_y, 1 / in_time};
}

TPCD_INLINE floats chi_square(const helix *h, const spread *expected, floats y, floats time)
{
    floats dy = y - h->y, dt = time - h->time;
    return dy * dy * expected->y_weight + dt * dt * expected->time_weight;
}

/* Takes in a cluster, in the lanes that have one. */
TPCD_INLINE void measure(helix *h, const spread *expected, floats y, floats time, ints has_cluster)
{
    floats dy = (floats)((ints)(y - h->y) & has_cluster), dt = (floats)((ints)(time - h->time) & has_cluster);
    floats y_weight = (floats)((ints)expected->y_weight & has_cluster),
           time_weight = (floats)((ints)expected->time_weight & has_cluster);
    floats gy = h->yy * y_weight, gs = h->ys * y_weight, gc = h->yc * y_weight;
    floats gt = h->tt * time_weight, gd = h->td * time_weight;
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
