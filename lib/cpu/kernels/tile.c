/* A tile's way from blocks to clusters, a band of lines at a time. Each step trails the one before it by as
 * many lines as it looks ahead, so a ring of lines is all that exists of the frame. */
#include "cpu/kernels/steps.h"

#include "clustering/rules.h"

/* How far each step lies behind the decoder. It also starts that far after the first line. */
enum { CANDIDATE_LAG = 1, PEAK_LAG = 4, CLUSTER_LAG = TPCD_TIME_REACH };

/* A noisy pad can hold neither a candidate nor a bridge. */
static void exclude_noisy_pads(const tile_pass *pass)
{
    enum { IN_THREE_LINES = 1 | 1 << 3 | 1 << 6 };
    const tpcd_geometry *geometry = pass->geometry;
    const tpcd_region *region = &geometry->regions[pass->tile->region];
    uint16_t with_margins[1 + TPCD_LINE_CELLS + 1] = {0},
                                                *noisy_from = with_margins + 1; /* 0 without a pad */
    for (uint32_t row = region->first_row; row < region->first_row + region->rows; row++)
        memcpy(noisy_from + pass->layout->row_cell[row],
               pass->tile->noisy_from + geometry->row_first_pad[row],
               geometry->row_pads[row] * sizeof *noisy_from);

    int16_t floor = (int16_t)tpcd_cell_value(tpcd_candidate_floor(pass->tile->settings));
    for (ptrdiff_t cell = 0; cell < TPCD_LINE_CELLS; cell += LANES) {
        words usable = {0}; /* a bit each for the pad before, this one and the next */
        for (int i = 0; i < 3; i++)
            usable |= ((unsigned_words)load_words(noisy_from + cell + i - 1) > (uint16_t)pass->tile->window) &
                      (int16_t)(1 << i);
        store_words(pass->workspace->candidate_floor + cell, (((usable & 2) == 0) & INT16_MAX) | floor);
        store_words(pass->workspace->possible_bridges + cell, usable * IN_THREE_LINES);
    }
}

/* Runs a step on its share of the band from `start` to before `end`. */
TPCD_INLINE void follow(const tile_pass *pass, void (*step)(const tile_pass *, int32_t, int32_t), int32_t lag,
                        int32_t start, int32_t end)
{
    int32_t first = pass->tile->start - TPCD_TIME_REACH + lag;
    if (end - lag > first)
        step(pass, TPCD_MAX(start - lag, first), end - lag);
}

void cluster_tile(tpcd_workspace *workspace, const tpcd_tile *tile)
{
    int32_t first = tile->start - TPCD_TIME_REACH, last = tile->end + TPCD_TIME_REACH;
    tile_pass pass = begin_pass(workspace, tile, first, last);
    for (uint32_t row = 0; row < TPCD_MAX_REGION_ROWS; row++)
        workspace->rows[row].count = 0;
    workspace->candidates.count = workspace->queued_peaks = workspace->waiting.count = 0;
    workspace->out_of_memory = false;
    if (!has_blocks_left(&pass))
        return;

    exclude_noisy_pads(&pass);
    for (int32_t start = first; start < last && !workspace->out_of_memory; start += TPCD_BAND_LINES) {
        int32_t end = TPCD_MIN(start + TPCD_BAND_LINES, last);
        decode_lines(&pass, start, end);
        follow(&pass, find_candidates, CANDIDATE_LAG, start, end);
        if (start == first) /* the first places lie in the overlap, and only help their neighbours */
            drop_first(&workspace->candidates, count_before(&workspace->candidates, 0, first + PEAK_LAG));
        follow(&pass, find_peaks, PEAK_LAG, start, end);
        if (start == first)
            workspace->queued_peaks = count_before(&workspace->peaks, 0, first + CLUSTER_LAG);
        follow(&pass, queue_peaks, CLUSTER_LAG, start, end);
    }
    forget_peaks(workspace, workspace->peaks.count);
    if (!workspace->out_of_memory)
        flush_peaks(&pass);
}
