/* What each pad does during a tile, for the test for noisy pads. */
#include "cpu/kernels/stretches.h"

enum { LINES_AT_ONCE = 8 }; /* the same cell of more lines would not stay in the nearest cache */

/* Takes in several lines at a time, so that the counters of a vector of cells stay in registers. */
static void add_lines(const tile_pass *pass, int32_t start, int32_t end)
{
    tpcd_line_activity *activity = &pass->workspace->activity;
    for (uint32_t cell = 0; cell < pass->layout->end; cell += LANES) {
        words busy_bins = load_words(activity->busy_bins + cell),
              largest = load_words(activity->largest + cell);
        words first_run = load_words(activity->first_run + cell),
              last_run = load_words(activity->last_run + cell);
        words longest_run = load_words(activity->longest_run + cell);
        words never_idle = first_run == (int16_t)(start - pass->tile->start);
        UNROLLED
        for (int32_t i = 0; i < LINES_AT_ONCE; i++) {
            if (start + i == end)
                break;
            words value = load_words(line_at(pass->workspace, start + i) + cell);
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

static bool are_empty(tpcd_workspace *workspace, int32_t start, int32_t end)
{
    uint64_t stretches = 0;
    for (int32_t time = start; time < end; time++)
        stretches |= *touched_at(workspace, time);
    return stretches == 0;
}

void measure_tile(tpcd_workspace *workspace, const tpcd_tile *tile)
{
    tile_pass pass = begin_pass(workspace, tile, tile->start, tile->end);
    memset(&workspace->activity, 0, sizeof workspace->activity);
    /* The first empty band ends every run, and further ones change nothing. */
    bool was_empty = true;
    for (int32_t start = tile->start; start < tile->end && (!was_empty || has_blocks_left(&pass));
         start += TPCD_BAND_LINES) {
        int32_t end = TPCD_MIN(start + TPCD_BAND_LINES, tile->end);
        decode_lines(&pass, start, end);
        bool is_empty = are_empty(workspace, start, end);
        for (int32_t time = start; time < end && !(was_empty && is_empty); time += LINES_AT_ONCE)
            add_lines(&pass, time, TPCD_MIN(time + LINES_AT_ONCE, end));
        was_empty = is_empty;
    }
}
