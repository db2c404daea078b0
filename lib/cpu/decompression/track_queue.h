/* Hands out tracks so that those which come together are about equally long. It orders a window of them at a
 * time, which keeps their steps in the cache. */
#pragma once

#include "cpu/decompression/kernels.h"
#include "simd/unsigned_lanes.h"

enum {
    WINDOW_TRACKS = 512,
    LENGTH_CLASSES = 256, /* the longest tracks share one */
};

typedef struct {
    uint32_t index, first_cluster;
} queued_track;

/* Start with the first three members, and the rest zero. */
typedef struct {
    const tpcd_flat *flat;
    tpcd_position *positions;
    tpcd_track_range unread;
    uint32_t prefetched; /* steps of the unread tracks */
    uint32_t count;
    queued_track window[WINDOW_TRACKS]; /* the next one is last */
} track_queue;

/* The entries of a vector of steps: the time where it will be, likewise the pad, and then row and sector. */
TPCD_INLINE void copy_steps(const tpcd_flat *flat, size_t first, tpcd_position *to)
{
    unsigned_ints others = load_words_wide(flat->step_pad + first) |
                           load_bytes_wide(flat->step_row + first) << 16 |
                           load_bytes_wide(flat->step_sector + first) << 24;
    unsigned_ints steps[2];
    zip_lanes(load_unsigned(flat->step_time + first), others, steps);
    store_unsigned(to, steps[0]);
    store_unsigned(to + WIDE_LANES / 2, steps[1]);
}

/* Puts the next track's entries from the four arrays of steps where its positions will be. Then a lane has a
 * single word to read for each step, and writes the position over it. */
TPCD_INLINE void read_track(const tpcd_flat *flat, tpcd_position *positions, tpcd_track_range *unread)
{
    size_t steps = flat->track_clusters[unread->first] - 1u;
    size_t first = unread->first_cluster - unread->first, end = unread->end_cluster - unread->end;
    tpcd_position *to = positions + unread->first_cluster + 1;
    if (first + steps + WIDE_LANES <= end) { /* so that a vector may run over into later tracks */
        for (size_t i = 0; i < steps; i += WIDE_LANES)
            copy_steps(flat, first + i, to + i);
    } else {
        for (size_t i = first; i < first + steps; i++)
            *to++ = (tpcd_position){flat->step_time[i], flat->step_pad[i],
                                    (uint16_t)(flat->step_row[i] | flat->step_sector[i] << 8)};
    }
    unread->first++;
    unread->first_cluster += (uint32_t)steps + 1;
}

static void read_window(track_queue *queue)
{
    const tpcd_flat flat = *queue->flat; /* or each vector that is written might have changed its pointers */
    tpcd_track_range unread = queue->unread;
    const uint16_t *lengths = flat.track_clusters + unread.first;
    uint32_t count = TPCD_MIN(unread.end - unread.first, WINDOW_TRACKS), places[LENGTH_CLASSES + 1] = {0};
    for (uint32_t i = 0; i < count; i++)
        places[TPCD_MIN(lengths[i], LENGTH_CLASSES - 1) + 1]++;
    for (uint32_t length = 1; length < LENGTH_CLASSES; length++)
        places[length] += places[length - 1];
    for (uint32_t i = 0; i < count; i++) {
        queue->window[places[TPCD_MIN(lengths[i], LENGTH_CLASSES - 1)]++] =
            (queued_track){unread.first, unread.first_cluster};
        read_track(&flat, queue->positions, &unread);
    }
    queue->unread = unread;
    queue->prefetched = 0;
    queue->count = count;
}

TPCD_INLINE void prefetch_bytes(const void *start, size_t size)
{
    UNROLLED
    for (size_t at = 0; at < size; at += 64)
        __builtin_prefetch((const uint8_t *)start + at, 0, 2);
}

/* Brings so many more of the next window's steps into the cache. */
TPCD_INLINE void prefetch_steps(track_queue *queue, uint32_t count)
{
    const tpcd_flat *flat = queue->flat;
    size_t cluster = (size_t)queue->unread.first_cluster + queue->prefetched,
           step = cluster - queue->unread.first;
    if (step + count > queue->unread.end_cluster - queue->unread.end)
        return;
    queue->prefetched += count;
    prefetch_bytes(flat->step_time + step, count * sizeof *flat->step_time);
    prefetch_bytes(flat->step_pad + step, count * sizeof *flat->step_pad);
    prefetch_bytes(flat->step_row + step, count);
    prefetch_bytes(flat->step_sector + step, count);
    prefetch_bytes(queue->positions + cluster, count * sizeof *queue->positions);
}

TPCD_INLINE bool has_tracks(const track_queue *queue)
{
    return queue->count > 0 || queue->unread.first < queue->unread.end;
}

TPCD_INLINE queued_track take_track(track_queue *queue)
{
    if (queue->count == 0)
        read_window(queue);
    return queue->window[--queue->count];
}
