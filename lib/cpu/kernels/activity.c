/* The test for noisy pads. Unless a few suspects can be singled out, it decodes and measures every pad. */
#include "cpu/kernels/steps.h"

enum { LINES_AT_ONCE = 8 }; /* the same cell of more lines would not stay in the nearest cache */

/* tpcd_pad_activity for every cell of a line. The largest is a cell's value. */
typedef struct {
    alignas(64) int16_t busy_bins[TPCD_LINE_CELLS];
    int16_t first_run[TPCD_LINE_CELLS], longest_run[TPCD_LINE_CELLS], last_run[TPCD_LINE_CELLS];
    int16_t largest[TPCD_LINE_CELLS];
} line_activity;

/* Takes in several lines at a time, so that the counters of a vector of cells stay in registers. */
static void add_lines(const tile_pass *pass, int32_t first, int32_t start, int32_t end,
                      line_activity *activity)
{
    for (uint32_t cell = 0; cell < pass->layout->end; cell += LANES) {
        words busy_bins = load_words(activity->busy_bins + cell),
              largest = load_words(activity->largest + cell);
        words first_run = load_words(activity->first_run + cell),
              last_run = load_words(activity->last_run + cell);
        words longest_run = load_words(activity->longest_run + cell);
        words never_idle = first_run == (int16_t)(start - first);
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

/* Extends the pads' activities by lines that are few enough to be counted in 16 bits. */
static void measure_lines(tile_pass *pass, int32_t first, int32_t last,
                          tpcd_pad_activity pads[TPCD_LINE_CELLS])
{
    line_activity cells = {0};
    /* The first empty band ends every run, and further ones change nothing. */
    bool was_empty = true;
    for (int32_t start = first; start < last && (!was_empty || has_blocks_left(pass));
         start += TPCD_BAND_LINES) {
        int32_t end = TPCD_MIN(start + TPCD_BAND_LINES, last);
        decode_lines(pass, start, end);
        bool is_empty = !pass->band->is_dense && listed_samples(pass->band) == 0;
        for (int32_t time = start; time < end && !(was_empty && is_empty); time += LINES_AT_ONCE)
            add_lines(pass, first, time, TPCD_MIN(time + LINES_AT_ONCE, end), &cells);
        was_empty = is_empty;
    }
    for (uint32_t cell = 0; cell < pass->layout->end; cell++)
        tpcd_extend_activity(&pads[cell],
                             &(tpcd_pad_activity){.bins = last - first,
                                                  .busy_bins = cells.busy_bins[cell],
                                                  .first_run = cells.first_run[cell],
                                                  .longest_run = cells.longest_run[cell],
                                                  .last_run = cells.last_run[cell],
                                                  .largest_charge = tpcd_cell_charge(cells.largest[cell])});
}

static void judge(const tile_pass *pass, const tpcd_windows *windows, uint32_t cell,
                  const tpcd_pad_activity *activity)
{
    if (tpcd_is_noisy(activity, windows, pass->tile->window, pass->tile->settings))
        pass->workspace->noisy_cells[pass->workspace->noisy_count++] = (uint16_t)cell;
}

static void watch_every_pad(tile_pass *pass, const tpcd_windows *windows)
{
    tpcd_pad_activity pads[TPCD_LINE_CELLS] = {0};
    for (int32_t start = pass->tile->start; start < pass->tile->end; start += TPCD_MAX_TILE_BINS)
        measure_lines(pass, start, TPCD_MIN(start + TPCD_MAX_TILE_BINS, pass->tile->end), pads);
    for (uint32_t cell = 0; cell < pass->layout->end; cell++)
        judge(pass, windows, cell, &pads[cell]);
}

void watch_tile(tpcd_workspace *workspace, const tpcd_tile *tile, const tpcd_windows *windows)
{
    tile_pass pass = begin_pass(workspace, tile, tile->start, tile->end);
    workspace->noisy_count = 0;
    suspect_activities suspects;
    if (!measure_suspects(pass, tpcd_too_many_bins(windows, tile->window, tile->settings), &suspects)) {
        watch_every_pad(&pass, windows);
        return;
    }
    for (uint32_t i = 0; i < suspects.count; i++)
        judge(&pass, windows, suspects.cell[i], &suspects.activity[i]);
}
