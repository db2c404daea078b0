/* What the kernel files call in each other. Every name gets its instruction set as a suffix. */
#pragma once

#include "cpu/kernels.h"
#include "simd/vector.h"

/* A pass over a tile's lines, in order of time. */
typedef struct {
    tpcd_workspace *workspace;
    const tpcd_tile *tile;
    const tpcd_geometry *geometry;
    const tpcd_line_layout *layout;
    const tpcd_mask_tables *tables;
    const tpcd_block *next_block[2], *end_block[2]; /* by endpoint */
    tpcd_band *band, *previous_band;
} tile_pass;

TPCD_INLINE bool has_blocks_left(const tile_pass *pass)
{
    return pass->next_block[0] != pass->end_block[0] || pass->next_block[1] != pass->end_block[1];
}

/* The blocks lie in pages that were checked long ago, and that the hardware's prefetcher does not follow. */
TPCD_INLINE void prefetch_after(const tpcd_block *block, const tpcd_block *end)
{
    enum { BLOCKS_AHEAD = 8, USUAL_BLOCK_BYTES = 128, RUNS_AHEAD = 4, TO_SECOND_CACHE = 2 };
    if (end - block <= BLOCKS_AHEAD)
        return;
    if (block->kind == TPCD_BLOCK_DIGITS)
        for (size_t at = 0; at < block[RUNS_AHEAD].samples * sizeof(tpcd_digit); at += 64)
            __builtin_prefetch(block[RUNS_AHEAD].bytes + at, 0, TO_SECOND_CACHE);
    UNROLLED
    for (size_t at = 0; at < USUAL_BLOCK_BYTES; at += 64)
        __builtin_prefetch(block[BLOCKS_AHEAD].bytes + at);
}

/* A cell's lowest bit is set in a sample without charge, and in a candidate once it has been found. */
enum { CANDIDATE_MARK = 1 };

TPCD_INLINE words cells_of_doubled(words doubled_charges)
{
    return larger(doubled_charges, all_lanes(1));
}

TPCD_INLINE tpcd_place place_of_line(int32_t time)
{
    return (tpcd_place)((uint32_t)time * TPCD_LINE_STRIDE);
}

TPCD_INLINE tpcd_place lines_after(tpcd_place place, int32_t lines)
{
    return (tpcd_place)(place + place_of_line(lines));
}

/* The place lies in the line `start`, or less than a ring after it. */
TPCD_INLINE int32_t time_of(tpcd_place place, int32_t start)
{
    return start + lines_after(place, -start) / TPCD_LINE_STRIDE;
}

TPCD_INLINE size_t cell_of(tpcd_place place)
{
    return place % TPCD_LINE_STRIDE;
}

TPCD_INLINE int16_t *cell_at(tpcd_workspace *workspace, tpcd_place place)
{
    return workspace->cells + TPCD_STRETCH_CELLS + place;
}

TPCD_INLINE int16_t *line_at(tpcd_workspace *workspace, int32_t time)
{
    return cell_at(workspace, place_of_line(time));
}

/* Of a band that is not dense. */
TPCD_INLINE uint32_t listed_samples(const tpcd_band *band)
{
    return band->line_start[band->end - band->start];
}

/* How many places lie before a line, given that the first `known` do. No other is more than a band from it.
 */
TPCD_INLINE uint32_t count_before(const tpcd_place_list *places, uint32_t known, int32_t time)
{
    static_assert(2 * TPCD_BAND_LINES <= TPCD_RING_LINES, "the sign of a difference tells the order");
    for (uint32_t unknown = places->count - known; unknown > 0; unknown /= 2) {
        bool is_before = (int16_t)(places->at[known + unknown / 2] - place_of_line(time)) < 0;
        known += is_before * (unknown - unknown / 2);
    }
    return known;
}

TPCD_INLINE void drop_first(tpcd_place_list *places, uint32_t count)
{
    places->count -= count;
    memmove(places->at, places->at + count, places->count * sizeof places->at[0]);
}

/* decode.c. A pass decodes every line from `start`, which may be negative, to before `end`: in order, and a
 * band at most at a time. The ring holds the last two bands. */
#define begin_pass FOR_ISA(begin_pass)
#define decode_lines FOR_ISA(decode_lines)
tile_pass begin_pass(tpcd_workspace *workspace, const tpcd_tile *tile, int32_t start, int32_t end);
void decode_lines(tile_pass *pass, int32_t start, int32_t end);

/* activity.c */
#define watch_tile FOR_ISA(watch_tile)
void watch_tile(tpcd_workspace *workspace, const tpcd_tile *tile, const tpcd_windows *windows);

enum { MAX_SUSPECTS = 32 }; /* for more, decoding every sample is quicker */

typedef struct {
    uint32_t count;
    uint16_t cell[MAX_SUSPECTS];
    tpcd_pad_activity activity[MAX_SUSPECTS]; /* up to the last block */
} suspect_activities;

/* suspects.c. Measures the pads that may have `too_many` busy bins, or too long a run. False if the tile must
 * be decoded instead: for a block that is not dense, a limit on runs of under two bands, or too many
 * suspects. */
#define measure_suspects FOR_ISA(measure_suspects)
bool measure_suspects(tile_pass pass, uint64_t too_many, suspect_activities *found);

/* survey.c */
#define survey_tile FOR_ISA(survey_tile)
void survey_tile(tpcd_workspace *workspace, const tpcd_tile *tile, tpcd_survey *survey);

/* tile.c */
#define cluster_tile FOR_ISA(cluster_tile)
void cluster_tile(tpcd_workspace *workspace, const tpcd_tile *tile);

/* The steps of finding a tile's clusters, each for the lines from `start` to before `end`: a band at most. */

/* candidates.c. Lists and marks the candidates. It needs one more line on each side. */
#define find_candidates FOR_ISA(find_candidates)
void find_candidates(const tile_pass *pass, int32_t start, int32_t end);

/* peaks.c. Lists the peaks, and adds their claims. It needs the candidates of three more lines on each side.
 */
#define find_peaks FOR_ISA(find_peaks)
void find_peaks(const tile_pass *pass, int32_t start, int32_t end);

/* Clears the claims of the first `count` peaks, and with them any other claim on the same lines. */
#define forget_peaks FOR_ISA(forget_peaks)
void forget_peaks(tpcd_workspace *workspace, uint32_t count);

/* moments.c. Makes clusters, but for a last few that wait for the flush. It needs the peaks of four more
 * lines on each side. */
#define queue_peaks FOR_ISA(queue_peaks)
#define flush_peaks FOR_ISA(flush_peaks)
void queue_peaks(const tile_pass *pass, int32_t start, int32_t end);
void flush_peaks(const tile_pass *pass);
