/* Predicts where a track's next cluster lies. The flat buffer stores how far off that is.
 *
 *     tpcd_track_start(&track, tables, code, sector, row, first);
 *     for each later cluster:
 *         if (!tpcd_track_move(&track, tables, step))    the track ends before this cluster
 *         at = tpcd_track_predict(&track, tables), plus the residual, through tpcd_clamp
 *         if (!tpcd_track_update(&track, tables, at))    the track ends after it
 *
 * A track that has ended can only be started again. Without track_model_lanes.h, tpcd_real, tpcd_whole and
 * tpcd_truth are float, int32_t and bool. */
#pragma once

#include "compression/track_model_coding.h"
#include "compression/track_model_filter.h"

typedef struct {
    tpcd_filter filter;
    tpcd_real first_z;
    tpcd_real side; /* 1 or -1, by the sector */
    tpcd_whole sector, row;
    tpcd_whole steps; /* made so far */
} tpcd_track;

/* The two ends of the TPC are mirror images in y and z. */
TPCD_INLINE void tpcd_track_enter(tpcd_track *track, tpcd_whole sector)
{
    track->sector = sector;
    track->side = TPCD_PICK(sector < (int32_t)TPCD_SIDE_SECTORS, 1.f, -1.f);
}

/* The format's own geometry: no calibration, and pad 0 at the row's edge. */
TPCD_INLINE tpcd_real tpcd_track_y_of(const tpcd_track *track, const tpcd_row_terms *row, tpcd_whole pad)
{
    return track->side * ((tpcd_to_real(pad) / 64.f - row->half_pads) * row->pad_width);
}

TPCD_INLINE tpcd_real tpcd_track_z_of(const tpcd_track *track, tpcd_whole time)
{
    return track->side * (250.f - tpcd_to_real(time) * (0.48828125f / 64));
}

/* A cluster of the track's row, where the track crosses that row with this sine. */
TPCD_INLINE tpcd_measurement tpcd_track_measure(const tpcd_track *track, const tpcd_row_terms *row,
                                                tpcd_pad_time at, tpcd_real sine)
{
    tpcd_real sine2 = tpcd_at_most(sine * sine, 0.9025f), tangent2 = sine2 * (1.f / (1.f - sine2));
    tpcd_real z = tpcd_track_z_of(track, at.time) - track->first_z, drift = tpcd_abs(249.725f - tpcd_abs(z));
    tpcd_measurement measured = {
        tpcd_track_y_of(track, row, at.pad), z,
        tpcd_square(row->y_error + row->y_error_by_drift * drift + row->y_error_by_angle * tangent2),
        tpcd_square(row->z_error + row->z_error_by_drift * drift)};
    return measured;
}

/* `curvature` is the code in track_curvature. */
TPCD_INLINE void tpcd_track_start(tpcd_track *track, const tpcd_track_tables *tables, tpcd_whole curvature,
                                  tpcd_whole sector, tpcd_whole row, tpcd_pad_time first)
{
    tpcd_track_enter(track, sector);
    track->row = row;
    track->steps = TPCD_WHOLE(0);
    track->first_z = tpcd_track_z_of(track, first.time);

    tpcd_row_terms terms = tpcd_look_up_row(tables, row);
    tpcd_measurement measured = tpcd_track_measure(track, &terms, first, TPCD_REAL(0.f));
    tpcd_filter_start(&track->filter, terms.x, measured.y, tpcd_look_up(tables->q_over_pt, curvature),
                      measured.y_variance, measured.z_variance);
    tpcd_material *material = &track->filter.material;
    material->longest_path = tpcd_look_up(tables->longest_path, curvature);
    material->energy_loss = tpcd_look_up(tables->energy_loss, curvature);
    material->straggling = tpcd_look_up(tables->straggling, curvature);
    material->scattering = tpcd_look_up(tables->scattering, curvature);
}

/* Crossing the central electrode changes no axis. Returns whether the track is lost. */
TPCD_INLINE tpcd_truth tpcd_track_change_sector(tpcd_track *track, const tpcd_track_tables *tables,
                                                tpcd_whole sector)
{
    tpcd_whole old = track->sector;
    tpcd_truth turns = tpcd_wrap_once(old, TPCD_SIDE_SECTORS) != tpcd_wrap_once(sector, TPCD_SIDE_SECTORS);
    tpcd_track_enter(track, sector);
    if (!tpcd_any(turns))
        return turns;
    tpcd_real sin0 = tpcd_look_up(tables->sector_sin, old), cos0 = tpcd_look_up(tables->sector_cos, old);
    tpcd_real sin1 = tpcd_look_up(tables->sector_sin, sector),
              cos1 = tpcd_look_up(tables->sector_cos, sector);
    tpcd_filter turned = track->filter;
    tpcd_truth is_lost =
        tpcd_filter_rotate(&turned, sin1 * cos0 - cos1 * sin0, cos1 * cos0 + sin1 * sin0, tables->field);
    TPCD_TAKE(&track->filter, &turned, turns);
    return turns & is_lost;
}

/* Begins a step. */
TPCD_INLINE void tpcd_track_go_on(tpcd_track *track, tpcd_whole row)
{
    track->steps += 1;
    track->row = row;
    tpcd_filter_limit_sine(&track->filter);
}

/* Takes the step's leg and sector. Returns whether the track is lost. */
TPCD_INLINE tpcd_truth tpcd_track_turn(tpcd_track *track, const tpcd_track_tables *tables, tpcd_step step)
{
    if (tpcd_any(step.starts_leg)) {
        tpcd_filter reflected = track->filter;
        tpcd_filter_reflect(&reflected, tables->field);
        TPCD_TAKE(&track->filter, &reflected, step.starts_leg);
    }
    return tpcd_track_change_sector(track, tables, step.sector);
}

/* Returns whether the track is lost. */
TPCD_INLINE tpcd_truth tpcd_track_reach_row(tpcd_track *track, const tpcd_track_tables *tables)
{
    tpcd_real x = tpcd_look_up_row(tables, track->row).x;
    tpcd_truth moves = x != track->filter.circle.x;
    if (tpcd_all(moves))
        return tpcd_filter_transport(&track->filter, x, tables->field, track->steps);
    if (!tpcd_any(moves))
        return moves;
    tpcd_filter moved = track->filter;
    tpcd_truth is_lost = tpcd_filter_transport(&moved, x, tables->field, track->steps);
    TPCD_TAKE(&track->filter, &moved, moves);
    return moves & is_lost;
}

/* False if the model cannot follow the track there. */
TPCD_INLINE tpcd_truth tpcd_track_move(tpcd_track *track, const tpcd_track_tables *tables, tpcd_step step)
{
    tpcd_track_go_on(track, step.row);
    tpcd_truth lost_in_turn = tpcd_track_turn(track, tables, step);
    tpcd_truth lost_on_way = tpcd_track_reach_row(track, tables);
    return tpcd_not(lost_in_turn | lost_on_way);
}

/* An estimate that is NaN gives the end of the widest row, and time 0. */
TPCD_INLINE tpcd_pad_time tpcd_track_predict_in(const tpcd_track *track, const tpcd_row_terms *row)
{
    tpcd_real pad = track->side * track->filter.y / row->pad_width + row->half_pads;
    tpcd_real doubled_time = (250.f - track->side * (track->filter.z + track->first_z)) * (2.048f * 128);
    pad = tpcd_at_least(tpcd_at_most(pad, TPCD_MAX_ROW_PADS), 0);
    doubled_time = tpcd_at_least(doubled_time, 0);

    /* The time saturates at 2^32 - 1. Only its low 24 bits count, so it can do without the highest two. */
    if (!tpcd_all((doubled_time < 0x1p31f) & tpcd_not(tpcd_is_nan(pad)))) {
        pad = TPCD_PICK(tpcd_is_nan(pad), (float)TPCD_MAX_ROW_PADS, pad);
        doubled_time = TPCD_PICK(tpcd_is_nan(doubled_time), 0.f, doubled_time);
        doubled_time = TPCD_PICK(doubled_time < 0x1p33f, doubled_time, 2.f * (float)TPCD_TIME_MASK);
        doubled_time = TPCD_PICK(doubled_time < 0x1p32f, doubled_time, doubled_time - 0x1p32f);
        doubled_time = TPCD_PICK(doubled_time < 0x1p31f, doubled_time, doubled_time - 0x1p31f);
    }
    tpcd_pad_time predicted = {tpcd_round_half_of(pad * 128.f),
                               tpcd_round_half_of(doubled_time) & (int32_t)TPCD_TIME_MASK};
    return predicted;
}

TPCD_INLINE tpcd_pad_time tpcd_track_predict(const tpcd_track *track, const tpcd_track_tables *tables)
{
    tpcd_row_terms row = tpcd_look_up_row(tables, track->row);
    return tpcd_track_predict_in(track, &row);
}

/* Takes in the cluster of the latest move. False if the model can follow the track no further. */
TPCD_INLINE tpcd_truth tpcd_track_update(tpcd_track *track, const tpcd_track_tables *tables, tpcd_pad_time at)
{
    tpcd_row_terms row = tpcd_look_up_row(tables, track->row);
    tpcd_measurement measured = tpcd_track_measure(track, &row, at, track->filter.circle.sin);
    tpcd_weights weights;
    tpcd_truth is_lost = tpcd_filter_weigh(&track->filter, &measured, track->steps, &weights);
    tpcd_filter_update(&track->filter, &measured, &weights, track->steps);
    return tpcd_not(is_lost);
}
