/* Each cluster is decoded to a key that holds its row and its whole record, in the order in which they count.
 * The keys are then placed by counting, in buckets that cut each row into equal spans of time. */
#include "kernels/decompression.cuh"
#include "kernels/scan.cuh"
#include "kernels/thread_block.cuh"

#include "compression/track_model.h"

/* The high word has row, time and pad. The low one has the rest of the tie break, then the flags. */
enum { ROW_SHIFT = 40, TIME_SHIFT = 16, FLAG_BITS = 8, NOWHERE = TPCD_ALL_ROWS };

/* A frame has few tracks for a device, and each is slow. Small blocks spread them over all of it. */
enum { TRACK_THREADS = 64 };

enum { USUAL_BUCKET_KEYS = 4, MEASURED_KEYS = 16 /* by each thread of measure_times */ };

TPCD_DEVICE sort_key first_key_of_row(uint32_t row)
{
    return {(uint64_t)row << ROW_SHIFT, 0};
}

TPCD_DEVICE sort_key shift_cut_and_key(const device_flat *frame, uint32_t row, tpcd_cluster record)
{
    int32_t time = tpcd_shift_time((int32_t)tpcd_cluster_time(&record), frame->settings.time_shift,
                                   frame->flat.header.max_time_bin);
    if (tpcd_is_cut(time, frame->settings.time_cut))
        return first_key_of_row(NOWHERE);
    uint64_t rest = tpcd_cluster_tie_break(&record) << 16 >> 16;
    return {(uint64_t)row << ROW_SHIFT | (uint64_t)time << TIME_SHIFT | record.pad,
            rest << FLAG_BITS | record.time_and_flags >> TPCD_FLAGS_SHIFT};
}

TPCD_DEVICE tpcd_cluster record_in_key(sort_key key)
{
    uint64_t rest = key.low >> FLAG_BITS;
    return {((uint32_t)(key.high >> TIME_SHIFT) & TPCD_TIME_MASK) | (uint32_t)key.low << TPCD_FLAGS_SHIFT,
            (uint16_t)key.high,
            (uint8_t)(rest >> 40),
            (uint8_t)(rest >> 32),
            (uint16_t)(rest >> 16),
            (uint16_t)rest};
}

/* Four arrays need running sums. They lie one after the other and share one scan, since the difference of two
 * sums is right whatever came before. */
typedef struct {
    size_t rows, times, pads, end; /* the tracks' lengths come first */
} sum_layout;

TPCD_INLINE sum_layout lay_out_sums(const tpcd_flat_header *header)
{
    size_t rows = header->tracks, times = rows + header->rows, pads = times + header->unattached;
    return {rows, times, pads, pads + header->unattached + 1};
}

/* A thread for each entry of the longest. */
static __global__ void __launch_bounds__(ITEM_THREADS) list_steps(TPCD_GRID_CONSTANT(device_flat) frame)
{
    const tpcd_flat *flat = &frame.flat;
    sum_layout at = lay_out_sums(&flat->header);
    uint32_t index = own_item();
    if (index == 0)
        frame.sums[at.end - 1] = 0;
    if (index < flat->header.tracks)
        frame.sums[index] = flat->track_clusters[index];
    if (index < flat->header.rows)
        frame.sums[at.rows + index] = flat->row_unattached[index];
    if (index < flat->header.unattached) {
        frame.sums[at.times + index] = flat->unattached_time[index];
        frame.sums[at.pads + index] = flat->unattached_pad[index];
    }
}

/* Returns how many of the track's clusters came out. */
TPCD_DEVICE uint32_t follow_track(const device_flat *frame, uint32_t index, uint32_t first, uint32_t length)
{
    const tpcd_flat *flat = &frame->flat;
    const tpcd_track_tables *tables = frame->tables;
    tpcd_pad_time at = {flat->track_pad[index], (int32_t)(flat->track_time[index] & TPCD_TIME_MASK)};
    tpcd_track track;
    tpcd_track_start(&track, tables, flat->track_curvature[index], flat->track_sector[index],
                     flat->track_row[index], at);
    for (uint32_t done = 0;;) {
        frame->placement.keys[first + done] =
            shift_cut_and_key(frame, TPCD_ROWS * track.sector + track.row,
                              tpcd_attached_record(flat, first + done, at.pad, at.time));
        if (++done == length || (done > 1 && !tpcd_track_update(&track, tables, at)))
            return done;
        uint32_t entry = first + done - index - 1;
        tpcd_step step = tpcd_read_step(flat->header.mode, track.sector, track.row, flat->step_sector[entry],
                                        flat->step_row[entry]);
        if (!tpcd_track_move(&track, tables, step))
            return done;
        at = tpcd_add_stored(tpcd_track_predict(&track, tables), flat->step_pad[entry],
                             (int32_t)flat->step_time[entry]);
        at = tpcd_clamp(at, &tables->rows[step.row], flat->header.max_time_bin);
    }
}

static __global__ void __launch_bounds__(TRACK_THREADS) decode_tracks(TPCD_GRID_CONSTANT(device_flat) frame)
{
    uint32_t index = own_item();
    if (index >= frame.flat.header.tracks)
        return;
    uint32_t first = frame.sums[index], length = frame.flat.track_clusters[index];
    uint32_t done = follow_track(&frame, index, first, length);
    if (done < length)
        atomicAdd(&frame.summary->stopped, length - done);
    for (; done < length; done++)
        frame.placement.keys[first + done] = first_key_of_row(NOWHERE);
}

static __global__ void __launch_bounds__(ITEM_THREADS)
    decode_unattached(TPCD_GRID_CONSTANT(device_flat) frame)
{
    const tpcd_flat *flat = &frame.flat;
    uint32_t index = own_item();
    if (index >= flat->header.unattached)
        return;
    sum_layout at = lay_out_sums(&flat->header);
    const uint32_t *rows = frame.sums + at.rows, *times = frame.sums + at.times, *pads = frame.sums + at.pads;
    uint32_t row = count_up_to(rows, flat->header.rows, index) - 1;
    uint32_t first = flat->header.mode & TPCD_MODE_DIFFERENCES ? rows[row] - rows[0] : index;
    uint16_t pad = (uint16_t)(pads[index + 1] - pads[first]);
    int32_t time = (int32_t)((times[index + 1] - times[first]) & TPCD_TIME_MASK);
    frame.placement.keys[flat->header.attached + index] =
        shift_cut_and_key(&frame, row, tpcd_unattached_record(flat, index, pad, time));
}

TPCD_DEVICE uint32_t time_in_key(sort_key key)
{
    return (uint32_t)(key.high >> TIME_SHIFT) & TPCD_TIME_MASK;
}

/* Lost clusters have no bucket. They may be most of a frame, and would all wait for one counter. */
TPCD_DEVICE bool is_lost(sort_key key)
{
    return key.high >> ROW_SHIFT == NOWHERE;
}

/* The header need not say how long the frame is, and a shift or a cut would change that. */
static __global__ void __launch_bounds__(ITEM_THREADS) measure_times(TPCD_GRID_CONSTANT(device_flat) frame)
{
    uint32_t latest = 0, earliest_inverted = 0;
    for (size_t index = own_item(); index < frame.placement.key_count;
         index += (size_t)gridDim.x * ITEM_THREADS) {
        sort_key key = frame.placement.keys[index];
        if (!is_lost(key)) {
            latest = max(latest, time_in_key(key));
            earliest_inverted = max(earliest_inverted, ~time_in_key(key));
        }
    }
    latest = __reduce_max_sync(ALL_LANES, latest);
    earliest_inverted = __reduce_max_sync(ALL_LANES, earliest_inverted);
    if (threadIdx.x % WARP_LANES == 0) {
        atomicMax(&frame.summary->latest_time, latest);
        atomicMax(&frame.summary->earliest_time_inverted, earliest_inverted);
    }
}

TPCD_DEVICE uint32_t bucket_of(const device_flat *frame, sort_key key)
{
    uint32_t row_buckets = frame->placement.bucket_count / TPCD_ALL_ROWS;
    uint32_t earliest = ~frame->summary->earliest_time_inverted;
    uint32_t span = (frame->summary->latest_time - earliest) / row_buckets + 1;
    return (uint32_t)(key.high >> ROW_SHIFT) * row_buckets + (time_in_key(key) - earliest) / span;
}

static __global__ void __launch_bounds__(ITEM_THREADS) count_records(TPCD_GRID_CONSTANT(device_flat) frame)
{
    if (own_item() >= frame.placement.key_count)
        return;
    sort_key key = frame.placement.keys[own_item()];
    if (!is_lost(key))
        count_in_bucket(&frame.placement, bucket_of(&frame, key));
}

static __global__ void __launch_bounds__(ITEM_THREADS) move_records(TPCD_GRID_CONSTANT(device_flat) frame)
{
    if (own_item() >= frame.placement.key_count || *frame.placement.is_crowded)
        return;
    sort_key key = frame.placement.keys[own_item()];
    if (!is_lost(key))
        move_to_bucket(&frame.placement, bucket_of(&frame, key), key);
}

static __global__ void __launch_bounds__(ITEM_THREADS) place_records(TPCD_GRID_CONSTANT(device_flat) frame)
{
    const key_placement *placement = &frame.placement;
    uint32_t index = own_item();
    if (index >= placement->key_count || *placement->is_crowded)
        return;
    if (index >= bucket_words(placement)[placement->bucket_count - 1]) {
        placement->keys[index] = first_key_of_row(NOWHERE);
        return;
    }
    sort_key key = placement->spare_keys[index];
    place_in_bucket(placement, bucket_of(&frame, key), index, key);
}

/* A thread for each row, and for each cluster. */
static __global__ void __launch_bounds__(ITEM_THREADS) write_records(TPCD_GRID_CONSTANT(device_flat) frame)
{
    uint32_t index = own_item(), count = frame.flat.header.attached + frame.flat.header.unattached;
    if (index <= TPCD_ALL_ROWS)
        frame.summary->row_start[index] =
            count_keys_before(frame.placement.keys, count, first_key_of_row(index), false);
    if (index < count)
        frame.records[index] = record_in_key(frame.placement.keys[index]);
}

size_t tpcd_decompression_sum_words(const tpcd_flat_header *header)
{
    size_t words = lay_out_sums(header).end;
    return words + tpcd_scan_spare_words(words);
}

uint32_t tpcd_decompression_buckets(uint32_t clusters)
{
    return (clusters / (TPCD_ALL_ROWS * USUAL_BUCKET_KEYS) + 1) * TPCD_ALL_ROWS;
}

static void launch_placement(const device_flat *frame, work_queue *queue)
{
    uint32_t count = frame->placement.key_count;
    TPCD_QUEUE_FOR_EACH(queue, measure_times, TPCD_DIVIDE_UP(count, MEASURED_KEYS), *frame);
    tpcd_clear_buckets(&frame->placement, queue);
    TPCD_QUEUE_FOR_EACH(queue, count_records, count, *frame);
    tpcd_scan_buckets(&frame->placement, queue);
    TPCD_QUEUE_FOR_EACH(queue, move_records, count, *frame);
    TPCD_QUEUE_FOR_EACH(queue, place_records, count, *frame);
    tpcd_sort_if_crowded(&frame->placement, queue);
}

void tpcd_launch_decompression(const device_flat *frame, work_queue *queue)
{
    const tpcd_flat_header *header = &frame->flat.header;
    uint32_t count = header->attached + header->unattached;
    uint32_t longest = TPCD_MAX(header->tracks, header->unattached);
    TPCD_QUEUE_FOR_EACH(queue, list_steps, TPCD_MAX(longest, header->rows), *frame);
    tpcd_launch_scan(frame->sums, lay_out_sums(header).end, queue);
    TPCD_QUEUE_KERNEL(queue, decode_tracks, TPCD_DIVIDE_UP(header->tracks, TRACK_THREADS), TRACK_THREADS, 0,
                      *frame);
    TPCD_QUEUE_FOR_EACH(queue, decode_unattached, header->unattached, *frame);
    launch_placement(frame, queue);
    TPCD_QUEUE_FOR_EACH(queue, write_records, TPCD_MAX(count, TPCD_ALL_ROWS + 1u), *frame);
}
