#include "cpu/decompression/tracks.h"

#include "cpu/kernels/steps.h"

#include "compression/track_model_lanes.h"

#include "compression/track_model.h"
#include "cpu/decompression/pairs.h"

/* A vector of tracks. A lane without one goes through the motions on entries of zero, and writes nothing. */
typedef struct {
    tpcd_track track;
    unsigned_ints cluster; /* of the next step. In an idle lane, any of the range */
    ints steps_left;
    uint32_t busy; /* a bit for each lane with steps left */
} bundle;

typedef struct {
    const tpcd_flat *flat;
    const tpcd_track_tables *tables;
    tpcd_position *positions;
    tpcd_track_range waiting;
} track_run;

/* Puts a track's entries from the four arrays of steps where its positions will be. Then a lane has a single
 * word to read for each step, which is in the cache, and writes the position over it. */
static void copy_steps(const tpcd_flat *flat, size_t first, size_t count, tpcd_position *restrict to)
{
    const uint32_t *times = flat->step_time + first;
    const uint16_t *pads = flat->step_pad + first;
    const uint8_t *rows = flat->step_row + first, *sectors = flat->step_sector + first;
    for (size_t i = 0; i < count; i++)
        to[i] = (tpcd_position){times[i], pads[i], (uint16_t)(rows[i] | sectors[i] << 8)};
}

/* Writes the first clusters of waiting tracks, up to one that has more. That track goes into the lane. */
TPCD_INLINE bool take_track(track_run *run, bundle *lanes, uint32_t lane, uint32_t *taken)
{
    const tpcd_flat *flat = run->flat;
    while (run->waiting.first < run->waiting.end) {
        uint32_t track = run->waiting.first++, cluster = run->waiting.first_cluster;
        int32_t steps = flat->track_clusters[track] - 1;
        run->waiting.first_cluster += 1 + steps;
        run->positions[cluster] =
            (tpcd_position){flat->track_time[track] & TPCD_TIME_MASK, flat->track_pad[track],
                            (uint16_t)(TPCD_ROWS * flat->track_sector[track] + flat->track_row[track])};
        if (steps > 0) {
            copy_steps(flat, cluster - track, steps, &run->positions[cluster + 1]);
            lanes->cluster[lane] = cluster + 1;
            lanes->steps_left[lane] = steps;
            *taken = track;
            return true;
        }
    }
    return false;
}

static void refill(track_run *run, bundle *lanes)
{
    const tpcd_flat *flat = run->flat;
    tpcd_truth was_idle = lanes->steps_left == 0;
    uint32_t tracks[TPCD_TRACK_LANES] = {0};
    for (uint32_t idle = ALL_WIDE_LANES & ~lanes->busy; idle; idle &= idle - 1) {
        uint32_t lane = tpcd_lowest_bit(idle);
        lanes->busy |= (uint32_t)take_track(run, lanes, lane, &tracks[lane]) << lane;
    }

    tpcd_pad_time first = {GATHER(ints, flat->track_pad, tracks),
                           (ints)(GATHER(unsigned_ints, flat->track_time, tracks) & TPCD_TIME_MASK)};
    tpcd_track fresh;
    tpcd_track_start(&fresh, run->tables, GATHER(ints, flat->track_curvature, tracks),
                     GATHER(ints, flat->track_sector, tracks), GATHER(ints, flat->track_row, tracks), first);
    TPCD_TAKE(&lanes->track, &fresh, was_idle);
}

/* Marks what is left of these lanes' tracks after the step at hand, and frees the lanes. */
static void give_up(const track_run *run, bundle *lanes, uint32_t lost)
{
    for (; lost; lost &= lost - 1) {
        uint32_t lane = tpcd_lowest_bit(lost);
        for (int32_t i = 1; i <= lanes->steps_left[lane]; i++)
            run->positions[lanes->cluster[lane] + i].row = TPCD_ROW_OF_STOPPED;
        lanes->steps_left[lane] = 0;
    }
}

/* Decodes a cluster in each busy lane. Returns whether its track can go on. */
TPCD_INLINE tpcd_truth take_step(const track_run *run, bundle *lanes)
{
    const tpcd_flat_header *header = &run->flat->header;
    tpcd_track *track = &lanes->track;
    ints time_entry, other_entries;
    load_pairs(run->positions, lanes->cluster, &time_entry, &other_entries);
    other_entries &= lanes->steps_left > 0;

    tpcd_step step = tpcd_read_step(header->mode, track->sector, track->row, other_entries >> 24,
                                    other_entries >> 16 & 0xFF);
    tpcd_truth arrives = tpcd_track_move(track, run->tables, step);
    tpcd_pad_time at = tpcd_add_stored(tpcd_track_predict(track, run->tables), other_entries, time_entry);
    at = tpcd_clamp(at, run->tables, step.row, header->max_time_bin);
    tpcd_truth goes_on = tpcd_track_update(track, run->tables, at);

    ints rows =
        TPCD_PICK_WHOLE(arrives, (int32_t)TPCD_ROWS * step.sector + step.row, (int32_t)TPCD_ROW_OF_STOPPED);
    store_pairs(run->positions, lanes->cluster, lanes->busy, at.time, at.pad | rows << 16);
    return arrives & goes_on;
}

void FOR_ISA(follow_tracks)(const tpcd_flat *flat, const tpcd_track_tables *tables, tpcd_track_range tracks,
                            tpcd_position *positions)
{
    track_run run = {flat, tables, positions, tracks};
    bundle lanes = {.cluster = (unsigned_ints){0} + tracks.first_cluster};
    for (;;) {
        if (lanes.busy != ALL_WIDE_LANES && run.waiting.first < run.waiting.end)
            refill(&run, &lanes);
        if (!lanes.busy)
            return;
        uint32_t lost = lanes_where(~take_step(&run, &lanes)) & lanes.busy;
        lanes.steps_left += lanes.steps_left > 0; /* a comparison gives -1 */
        give_up(&run, &lanes, lost);
        lanes.cluster -= (unsigned_ints)(lanes.steps_left > 0);
        lanes.busy = lanes_where(lanes.steps_left > 0);
    }
}
