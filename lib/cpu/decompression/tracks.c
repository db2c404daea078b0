#include "cpu/decompression/tracks.h"

#include "cpu/kernels/steps.h"

#include "cpu/decompression/lanes.h"

#include "compression/track_model.h"

/* A step is one long chain of divisions and roots. While one vector waits for those, another can go on. */
enum { BUNDLES = 2, ALL_LANES = (1 << TPCD_TRACK_LANES) - 1 };

/* A vector of tracks. A lane without one goes through the motions on entry 0, and writes nothing. */
typedef struct {
    tpcd_track track;
    unsigned_ints cluster, entry; /* the next index in the arrays of clusters, and in those of steps */
    ints steps_left;
    tpcd_truth follows; /* the step at hand */
    uint32_t busy;      /* a bit for each lane with steps left */
} bundle;

typedef struct {
    const tpcd_flat *flat;
    const tpcd_track_tables *tables;
    tpcd_position *positions;
    tpcd_track_range waiting;
} track_run;

/* Writes the first clusters of waiting tracks, up to one that has more. That track goes into the lane. */
TPCD_INLINE bool take_track(track_run *run, bundle *lanes, uint32_t lane, uint32_t *taken)
{
    const tpcd_flat *flat = run->flat;
    while (run->waiting.first < run->waiting.end) {
        uint32_t track = run->waiting.first++, cluster = run->waiting.first_cluster;
        run->waiting.first_cluster += flat->track_clusters[track];
        run->positions[cluster] =
            (tpcd_position){flat->track_time[track] & TPCD_TIME_MASK, flat->track_pad[track],
                            (uint16_t)(TPCD_ROWS * flat->track_sector[track] + flat->track_row[track])};
        if (flat->track_clusters[track] > 1) {
            lanes->cluster[lane] = cluster + 1;
            lanes->entry[lane] = cluster - track;
            lanes->steps_left[lane] = flat->track_clusters[track] - 1;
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
    for (uint32_t idle = ALL_LANES & ~lanes->busy; idle; idle &= idle - 1) {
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

TPCD_INLINE void move(const track_run *run, bundle *lanes)
{
    const tpcd_flat *flat = run->flat;
    tpcd_step step = tpcd_read_step(flat->header.mode, lanes->track.sector, lanes->track.row,
                                    GATHER(ints, flat->step_sector, lanes->entry),
                                    GATHER(ints, flat->step_row, lanes->entry));
    lanes->follows = tpcd_track_move(&lanes->track, run->tables, step);
}

/* Marks what is left of these lanes' tracks, and frees the lanes. */
static void give_up(const track_run *run, bundle *lanes, uint32_t lost)
{
    for (; lost; lost &= lost - 1) {
        uint32_t lane = tpcd_lowest_bit(lost);
        for (int32_t i = 0; i < lanes->steps_left[lane]; i++)
            run->positions[lanes->cluster[lane] + i] = (tpcd_position){.row = TPCD_ROW_OF_STOPPED};
        lanes->steps_left[lane] = 0;
    }
}

TPCD_INLINE void write_positions(const track_run *run, const bundle *lanes, tpcd_pad_time at, ints rows)
{
    unsigned_ints pad_and_row = (unsigned_ints)(at.pad | rows << 16);
    EACH_LANE(lane)
    {
        uint32_t words_of_position[2] = {at.time[lane], pad_and_row[lane]};
        if (lanes->busy & 1u << lane)
            memcpy(&run->positions[lanes->cluster[lane]], words_of_position, sizeof(tpcd_position));
    }
}

TPCD_INLINE void measure(const track_run *run, bundle *lanes)
{
    const tpcd_flat *flat = run->flat;
    tpcd_track *track = &lanes->track;
    tpcd_pad_time at =
        tpcd_add_stored(tpcd_track_predict(track, run->tables), GATHER(ints, flat->step_pad, lanes->entry),
                        (ints)GATHER(unsigned_ints, flat->step_time, lanes->entry));
    at = tpcd_clamp(at, run->tables, track->row, flat->header.max_time_bin);
    ints rows = (int32_t)TPCD_ROWS * track->sector + track->row;
    write_positions(run, lanes, at, TPCD_PICK_WHOLE(lanes->follows, rows, (int32_t)TPCD_ROW_OF_STOPPED));
    tpcd_truth goes_on = lanes->follows & tpcd_track_update(track, run->tables, at);

    lanes->cluster += 1;
    lanes->steps_left += lanes->steps_left > 0; /* a comparison gives -1 */
    uint32_t lost = lanes_where(~goes_on) & lanes->busy;
    if (lost)
        give_up(run, lanes, lost);
    lanes->entry = (lanes->entry + 1) & (unsigned_ints)(lanes->steps_left > 0);
    lanes->busy = lanes_where(lanes->steps_left > 0);
}

void FOR_ISA(follow_tracks)(const tpcd_flat *flat, const tpcd_track_tables *tables, tpcd_track_range tracks,
                            tpcd_position *positions)
{
    track_run run = {flat, tables, positions, tracks};
    bundle bundles[BUNDLES] = {0};
    for (uint32_t busy = ALL_LANES; busy;) {
        busy = 0;
        for (bundle *lanes = bundles; lanes < bundles + BUNDLES; lanes++) {
            if (lanes->busy != ALL_LANES && run.waiting.first < run.waiting.end)
                refill(&run, lanes);
            if (lanes->busy)
                move(&run, lanes);
            busy |= lanes->busy;
        }
        for (bundle *lanes = bundles; lanes < bundles + BUNDLES; lanes++)
            if (lanes->busy)
                measure(&run, lanes);
    }
}
