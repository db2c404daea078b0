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
    tpcd_whole sector, row;
    tpcd_whole steps; /* made so far */
} tpcd_track;

/* The two ends of the TPC are mirror images in y and z. */
TPCD_INLINE tpcd_real tpcd_track_side(const tpcd_track *track)
{
    return TPCD_PICK(track->sector < (int32_t)TPCD_SIDE_SECTORS, 1.f, -1.f);
}

/* The format's own geometry: no calibration, and pad 0 at the row's edge. */
TPCD_INLINE tpcd_real tpcd_track_y_of(const tpcd_track *track, const tpcd_track_tables *tables,
                                      tpcd_whole pad)
{
    tpcd_real pads = tpcd_to_real(pad) / 64.f - tpcd_look_up(tables->half_pads, track->row);
    return tpcd_track_side(track) * (pads * tpcd_look_up(tables->pad_width, track->row));
}

TPCD_INLINE tpcd_real tpcd_track_z_of(const tpcd_track *track, tpcd_whole time)
{
    return tpcd_track_side(track) * (250.f - tpcd_to_real(time) / 64.f * 0.48828125f);
}

TPCD_INLINE tpcd_real tpcd_term_in_row(const tpcd_error_term *term, tpcd_whole row)
{
    return TPCD_PICK(row < (int32_t)TPCD_FIRST_MIDDLE_ROW, term->inner,
                     TPCD_PICK(row < (int32_t)TPCD_FIRST_OUTER_ROW, term->middle, term->outer));
}

/* Of a cluster at `z` from the track's first, where the track crosses the row with this sine. */
TPCD_INLINE void tpcd_cluster_variances(const tpcd_track_tables *tables, tpcd_whole row, tpcd_real z,
                                        tpcd_real sine, tpcd_real *y_variance, tpcd_real *z_variance)
{
    tpcd_real sine2 = tpcd_at_most(sine * sine, 0.9025f), tangent2 = sine2 * (1.f / (1.f - sine2));
    tpcd_real drift = tpcd_abs(249.725f - tpcd_abs(z));
    *y_variance = tpcd_square(tpcd_term_in_row(&tables->y_error, row) +
                              tpcd_term_in_row(&tables->y_error_by_drift, row) * drift +
                              tpcd_term_in_row(&tables->y_error_by_angle, row) * tangent2);
    *z_variance = tpcd_square(tpcd_term_in_row(&tables->z_error, row) +
                              tpcd_term_in_row(&tables->z_error_by_drift, row) * drift);
}

/* `curvature` is the code in track_curvature. */
TPCD_INLINE void tpcd_track_start(tpcd_track *track, const tpcd_track_tables *tables, tpcd_whole curvature,
                                  tpcd_whole sector, tpcd_whole row, tpcd_pad_time first)
{
    track->sector = sector;
    track->row = row;
    track->steps = TPCD_WHOLE(0);
    track->first_z = tpcd_track_z_of(track, first.time);

    tpcd_real y_variance, z_variance;
    tpcd_cluster_variances(tables, row, TPCD_REAL(0.f), TPCD_REAL(0.f), &y_variance, &z_variance);
    tpcd_filter_start(&track->filter, tpcd_look_up(tables->row_x, row),
                      tpcd_track_y_of(track, tables, first.pad), tpcd_look_up(tables->q_over_pt, curvature),
                      y_variance, z_variance);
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
    track->sector = sector;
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

/* Returns whether the track is lost. */
TPCD_INLINE tpcd_truth tpcd_track_change_row(tpcd_track *track, const tpcd_track_tables *tables,
                                             tpcd_whole row)
{
    tpcd_real x = tpcd_look_up(tables->row_x, row);
    tpcd_truth moves = x != track->filter.circle.x;
    track->row = row;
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
    track->steps += 1;
    if (tpcd_any(step.starts_leg)) {
        tpcd_filter reflected = track->filter;
        tpcd_filter_reflect(&reflected, tables->field);
        TPCD_TAKE(&track->filter, &reflected, step.starts_leg);
    }
    tpcd_filter_limit_sine(&track->filter);
    tpcd_truth lost_in_turn = tpcd_track_change_sector(track, tables, step.sector);
    tpcd_truth lost_on_way = tpcd_track_change_row(track, tables, step.row);
    return tpcd_not(lost_in_turn | lost_on_way);
}

/* An estimate that is NaN gives the end of the widest row, and time 0. */
TPCD_INLINE tpcd_pad_time tpcd_track_predict(const tpcd_track *track, const tpcd_track_tables *tables)
{
    const float most_pads = TPCD_MAX_ROW_PADS;
    tpcd_real side = tpcd_track_side(track);
    tpcd_real pad = side * track->filter.y / tpcd_look_up(tables->pad_width, track->row) +
                    tpcd_look_up(tables->half_pads, track->row);
    pad = tpcd_at_least(TPCD_PICK(pad < most_pads, pad, most_pads), 0);

    /* The time saturates at 2^32 - 1. Only its low 24 bits count, so it can do without bit 31. */
    tpcd_real time = (250.f - side * (track->filter.z + track->first_z)) * 2.048f * 64.f;
    time = TPCD_PICK(time > 0.f, time, 0.f);
    time = TPCD_PICK(time < 0x1p31f, time, TPCD_PICK(time < 0x1p32f, time - 0x1p31f, (float)TPCD_TIME_MASK));

    tpcd_pad_time predicted = {tpcd_round(pad * 64.f), tpcd_round(time) & (int32_t)TPCD_TIME_MASK};
    return predicted;
}

/* Takes in the cluster of the latest move. False if the model can follow the track no further. */
TPCD_INLINE tpcd_truth tpcd_track_update(tpcd_track *track, const tpcd_track_tables *tables, tpcd_pad_time at)
{
    tpcd_real y = tpcd_track_y_of(track, tables, at.pad),
              z = tpcd_track_z_of(track, at.time) - track->first_z;
    tpcd_real y_variance, z_variance;
    tpcd_cluster_variances(tables, track->row, z, track->filter.circle.sin, &y_variance, &z_variance);
    tpcd_filter_limit_sine(&track->filter);
    return tpcd_not(tpcd_filter_update(&track->filter, y, z, y_variance, z_variance, track->steps));
}
