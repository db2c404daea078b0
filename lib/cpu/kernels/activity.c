/* What each pad does during a tile, for the test for noisy pads. */
#include "cpu/kernels/steps.h"

/* Takes in a ring of lines at a time, so that the counters of a vector of cells stay in registers. */
static void add_lines(const tile_pass *pass, int32_t start, int32_t end)
{
    tpcd_line_activity *activity = &pass->workspace->activity;
    for (uint32_t cell = TPCD_LINE_MARGIN; cell < pass->layout->end; cell += LANES) {
        words busy_bins = load_words(activity->busy_bins + cell),
              largest = load_words(activity->largest + cell);
        words first_run = load_words(activity->first_run + cell),
              last_run = load_words(activity->last_run + cell);
        words longest_run = load_words(activity->longest_run + cell);
        words never_idle = first_run == (int16_t)(start - pass->tile->start);
        for (int32_t time = start; time < end; time++) {
            words value = load_words(line_at(pass->workspace, time) + cell);
            words is_busy = value > (int16_t)tpcd_cell_value(0);
            never_idle &= is_busy;
            busy_bins -= is_busy;
            first_run -= never_idle;
            last_run = (last_run - is_busy) & is_busy;
            longest_run = larger(longest_run, last_run);
            largest = larger(largest, value);
        }
        store_words(activity->busy_bins + cell, busy_bins);
        store_words(activity->largest + cell, largest);
        store_words(activity->first_run + cell, first_run);
        store_words(activity->last_run + cell, last_run);
        store_words(activity->longest_run + cell, longest_run);
    }
}

void measure_tile(tpcd_workspace *workspace, const tpcd_tile *tile)
{
    tile_pass pass = begin_pass(workspace, tile, tile->start, tile->end);
    memset(&workspace->activity, 0, sizeof workspace->activity);
    for (int32_t start = tile->start; start < tile->end; start += TPCD_RING_LINES) {
        int32_t end = TPCD_MIN(start + TPCD_RING_LINES, tile->end);
        for (int32_t time = start; time < end; time++)
            decode_line(&pass, time);
        add_lines(&pass, start, end);
    }
}
