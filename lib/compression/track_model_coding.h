/* The integers around the track model: how a cluster's row, pad and time are coded, clamped, shifted and cut.
 * They are in the numbers of track_model_numbers.h: plain int32_t, or vectors of them. */
#pragma once

#include "compression/flat.h"
#include "compression/track_model_numbers.h"
#include "compression/track_model_tables.h"

/* A value beyond its range counts as having wrapped from below zero if it is at least this. */
enum { TPCD_WRAPPED_PAD = 53567, TPCD_WRAPPED_TIME = 16232447 };

typedef struct {
    tpcd_whole pad, time; /* in 1/64; of 16 and 24 bits */
} tpcd_pad_time;

/* Where a track goes next. */
typedef struct {
    tpcd_whole sector, row;
    tpcd_truth starts_leg;
} tpcd_step;

/* From the entries of step_sector and step_row, and the place of the cluster before. */
TPCD_INLINE tpcd_step tpcd_read_step(uint32_t mode, tpcd_whole sector, tpcd_whole row,
                                     tpcd_whole sector_entry, tpcd_whole row_entry)
{
    tpcd_step step = {tpcd_wrap_once(sector_entry, TPCD_SECTORS), row_entry,
                      sector_entry >= (int32_t)TPCD_SECTORS};
    if (mode & TPCD_MODE_DIFFERENCES) {
        step.sector = tpcd_wrap_once(step.sector + sector, TPCD_SECTORS);
        step.row = tpcd_wrap_once(step.row + row, TPCD_ROWS);
    }
    return step;
}

/* Adds a stored residual or difference, of any bits. */
TPCD_INLINE tpcd_pad_time tpcd_add_stored(tpcd_pad_time base, tpcd_whole pad, tpcd_whole time)
{
    const int32_t pad_mask = TPCD_PAD_MASK, time_mask = TPCD_TIME_MASK;
    tpcd_pad_time sum = {(base.pad + (pad & pad_mask)) & pad_mask,
                         (base.time + (time & time_mask)) & time_mask};
    return sum;
}

/* Brings a track's later cluster into its row and the frame. */
TPCD_INLINE tpcd_pad_time tpcd_clamp(tpcd_pad_time at, const tpcd_row_terms *row, int32_t max_time_bin)
{
    const int32_t wrapped_pad = TPCD_WRAPPED_PAD, wrapped_time = TPCD_WRAPPED_TIME;
    tpcd_whole last_pad = tpcd_truncate(row->half_pads * 128.f) - 1;
    int32_t last_time = max_time_bin > 0 ? TPCD_POSITION_SCALE * (max_time_bin + 1) - 1 : INT32_MAX;
    tpcd_truth is_outside = at.pad > last_pad, is_late = at.time > last_time - 1;
    if (tpcd_any(is_outside | is_late)) {
        at.pad = TPCD_PICK_WHOLE(is_outside, TPCD_PICK_WHOLE(at.pad >= wrapped_pad, 0, last_pad), at.pad);
        at.time = TPCD_PICK_WHOLE(is_late, TPCD_PICK_WHOLE(at.time >= wrapped_time, 0, last_time), at.time);
    }
    return at;
}

/* The nearest integer to half of a value from 0 to below 2^31, halves upward. Adding 0.5 to a float would
 * round twice. */
TPCD_INLINE tpcd_whole tpcd_round_half_of(tpcd_real doubled)
{
    return (tpcd_truncate(doubled) + 1) >> 1;
}

/* A cluster's time after decompression.time_shift. */
TPCD_INLINE tpcd_whole tpcd_shift_time(tpcd_whole time, float shift, int32_t max_time_bin)
{
    if (shift == 0)
        return time;
    tpcd_real bins = tpcd_at_least(tpcd_to_real(time) / 64.f + shift, 0);
    if (max_time_bin > 0)
        bins = tpcd_at_most(bins, (float)max_time_bin);
    return tpcd_round_half_of(bins * 128.f) & (int32_t)TPCD_TIME_MASK;
}

/* Whether decompression.time_cut drops a cluster of this shifted time. */
TPCD_INLINE tpcd_truth tpcd_is_cut(tpcd_whole time, int32_t time_cut)
{
    int32_t first_bin = time_cut > 0 && time_cut < TPCD_CODED_BINS ? time_cut : (int32_t)TPCD_CODED_BINS;
    return time >= TPCD_POSITION_SCALE * first_bin;
}
