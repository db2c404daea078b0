/* The numbers that the track model is written in. Here they are plain ones, for one track.
 * track_model_lanes.h defines the same names as vectors, so that the same source follows a track in each
 * lane.
 *
 * That is why the model has no `?:`, `!`, `&&` or `||` on a track's values, and branches only on tpcd_any and
 * tpcd_all. */
#pragma once

#include "compression/track_model_tables.h"

#ifndef TPCD_TRACK_LANES

#include <math.h>

typedef float tpcd_real;
typedef int32_t tpcd_whole;
typedef bool tpcd_truth;

/* A constant as a track's value. */
#define TPCD_REAL(value) ((float)(value))
#define TPCD_WHOLE(value) ((int32_t)(value))

/* Either choice may be a constant, and both may be evaluated. */
#define TPCD_PICK(condition, yes, no) ((condition) ? TPCD_REAL(yes) : TPCD_REAL(no))
#define TPCD_PICK_WHOLE(condition, yes, no) ((condition) ? TPCD_WHOLE(yes) : TPCD_WHOLE(no))

/* Assigns a structure of these numbers, where the condition holds. */
#define TPCD_TAKE(to, from, condition) ((condition) ? (void)(*(to) = *(from)) : (void)0)

TPCD_INLINE tpcd_truth tpcd_not(tpcd_truth condition)
{
    return !condition;
}

TPCD_INLINE bool tpcd_any(tpcd_truth condition)
{
    return condition;
}

TPCD_INLINE tpcd_truth tpcd_is_nan(tpcd_real value)
{
    return isnan(value);
}

TPCD_INLINE tpcd_truth tpcd_either_is_nan(tpcd_real a, tpcd_real b)
{
    return isnan(a) || isnan(b);
}

TPCD_INLINE tpcd_real tpcd_nan_where(tpcd_truth condition, tpcd_real value)
{
    return condition ? NAN : value;
}

TPCD_INLINE tpcd_real tpcd_abs(tpcd_real value)
{
    return fabsf(value);
}

TPCD_INLINE tpcd_real tpcd_root(tpcd_real value)
{
    return sqrtf(value);
}

TPCD_INLINE tpcd_real tpcd_to_real(tpcd_whole value)
{
    return (float)value;
}

/* The value must fit. */
TPCD_INLINE tpcd_whole tpcd_truncate(tpcd_real value)
{
    return (int32_t)value;
}

TPCD_INLINE tpcd_real tpcd_look_up(const float *table, tpcd_whole index)
{
    return table[index];
}

typedef tpcd_row_entry tpcd_row_terms;

TPCD_INLINE tpcd_row_terms tpcd_look_up_row(const tpcd_track_tables *tables, tpcd_whole row)
{
    return tables->rows[row];
}

/* The remainder of a value from 0 to below twice the modulus. */
TPCD_INLINE tpcd_whole tpcd_wrap_once(tpcd_whole value, int32_t modulus)
{
    return value >= modulus ? value - modulus : value;
}

/* tpcd_at_least and tpcd_at_most leave a NaN as it is. */
TPCD_INLINE tpcd_real tpcd_at_least(tpcd_real value, float least)
{
    return TPCD_PICK(value < least, least, value);
}

TPCD_INLINE tpcd_real tpcd_at_most(tpcd_real value, float most)
{
    return TPCD_PICK(value > most, most, value);
}

#endif

TPCD_INLINE bool tpcd_all(tpcd_truth condition)
{
    return !tpcd_any(tpcd_not(condition));
}

TPCD_INLINE tpcd_real tpcd_square(tpcd_real value)
{
    return value * value;
}
