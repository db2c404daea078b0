/* Candidates to peaks, one to a lane, and the peaks' claims on the cells around them. */
#include "cpu/kernels/windows.h"

#include "clustering/rules.h"

/* How far a larger candidate can suppress a smaller one. */
enum { PAD_REACH = 2, LINES = TPCD_SUPPRESSION_SPAN, TIME_REACH = LINES / 2 };

/* The cells around a vector of candidates. */
typedef struct {
    words at[LINES][8];
} surroundings;

TPCD_INLINE words cell_by(const surroundings *cells, int dp, int dt)
{
    return cells->at[TIME_REACH + dt][PAD_REACH + dp];
}

/* 0 where the cell is no candidate. */
TPCD_INLINE words candidate_by(const surroundings *cells, int dp, int dt)
{
    words value = cell_by(cells, dp, dt);
    return value * (value & CANDIDATE_MARK);
}

/* The highest value of a cell that is a dip, by tpcd_is_dip. That compares two quotients as floats. Unless
 * they are equal they differ by 1 / (255 * 16383) or more, which no rounding hides, so integers say the same.
 */
TPCD_INLINE words highest_dip(words value, const tpcd_cluster_settings *settings)
{
    words charge = value >> 1;
    unsigned_ints shares[2];
    UNROLLED
    for (int half = 0; half < 2; half++)
        shares[half] = (unsigned_ints)widen(charge, half) * settings->dip_relative / 255;
    words depth = larger(join_halves((ints)shares[0], (ints)shares[1]),
                         all_lanes((int16_t)(TPCD_CHARGE_SCALE * settings->dip_absolute)));
    return 2 * (charge - depth) - 1;
}

/* Of the candidates in one direction that no dip parts from the middle, the largest. */
TPCD_INLINE words largest_toward(const surroundings *cells, int dp, int dt, words dip)
{
    words largest = candidate_by(cells, 2 * dp, 2 * dt);
    if (dp != 0 && dt != 0)
        largest = larger(largest, larger(candidate_by(cells, dp, 2 * dt), candidate_by(cells, 2 * dp, dt)));
    if (dt != 0) {
        words farthest = larger(candidate_by(cells, dp, 3 * dt), candidate_by(cells, 2 * dp, 3 * dt));
        largest = larger(largest, farthest & (cell_by(cells, dp, 2 * dt) > dip));
    }
    return largest & (cell_by(cells, dp, dt) > dip);
}

typedef struct {
    words is_noise;
    words bridges; /* bit 3 (dt + 1) + dp + 1, as if no pad were noisy */
} verdicts;

static verdicts judge_candidates(const tpcd_window_line windows[LINES], const tpcd_cluster_settings *settings)
{
    surroundings cells;
    UNROLLED
    for (int line = 0; line < LINES; line++)
        transpose_windows(&windows[line], cells.at[line]);

    words value = cell_by(&cells, 0, 0), dip = highest_dip(value, settings), largest = {0}, bridges = {0};
    int16_t below_bridge = (int16_t)tpcd_cell_value(TPCD_CHARGE_SCALE * settings->inner_threshold);
    UNROLLED
    for (int neighbour = 0; neighbour < 9; neighbour++) {
        int dp = neighbour % 3 - 1, dt = neighbour / 3 - 1;
        if (dp == 0 && dt == 0)
            continue;
        largest = larger(largest, largest_toward(&cells, dp, dt, dip));
        bridges |= (cell_by(&cells, dp, dt) > below_bridge) & (int16_t)(1 << neighbour);
    }
    return (verdicts){largest > value, bridges};
}

/* Lists the peaks among up to a vector of candidates, and their bridges. Returns their number. */
static size_t select_peaks(const tile_pass *pass, const tpcd_place *candidates, size_t count,
                           tpcd_window_line windows[LINES], tpcd_place *peaks, uint16_t *bridges)
{
    tpcd_workspace *workspace = pass->workspace;
    for (size_t lane = 0; lane < count; lane++) {
        tpcd_place place = candidates[lane];
        UNROLLED
        for (int line = 0; line < LINES; line++)
            put_window(&windows[line], lane,
                       load_eight(cell_at(workspace, lines_after(place, line - TIME_REACH)) - PAD_REACH));
    }
    verdicts found = judge_candidates(windows, pass->tile->settings);
#ifdef TPCD_KERNEL_AVX512
    uint32_t are_peaks = _bzhi_u32(~_mm512_movepi16_mask((__m512i)found.is_noise), (uint32_t)count);
    store_words(peaks, pack_lanes(load_words(candidates), are_peaks));
    store_words(bridges, pack_lanes(found.bridges, are_peaks));
    return tpcd_count_bits(are_peaks);
#else
    size_t kept = 0;
    for (size_t lane = 0; lane < count; lane++) {
        peaks[kept] = candidates[lane];
        bridges[kept] = (uint16_t)found.bridges[lane];
        kept += !found.is_noise[lane];
    }
    return kept;
#endif
}

TPCD_INLINE void add_claims(tpcd_workspace *workspace, tpcd_place peak, int dt, uint64_t more)
{
    uint8_t *claims = workspace->claims + lines_after(peak, dt) - 2;
    tpcd_store64(claims, tpcd_load64(claims) + more);
}

static void claim_cells(tpcd_workspace *workspace, const tpcd_place *peaks, size_t count)
{
    uint64_t inner[8], outer[8];
    UNROLLED
    for (uint32_t bridges = 0; bridges < 8; bridges++) {
        inner[bridges] = tpcd_claims(bridges, false);
        outer[bridges] = tpcd_claims(bridges, true);
    }
    for (size_t i = 0; i < count; i++) {
        tpcd_place peak = peaks[i];
        uint32_t bridges = workspace->bridges[i] & workspace->possible_bridges[cell_of(peak)];
        UNROLLED
        for (int dt = -1; dt <= 1; dt++) {
            uint32_t three = bridges >> 3 * (dt + 1) & 7;
            add_claims(workspace, peak, dt, inner[three]);
            if (dt != 0)
                add_claims(workspace, peak, 2 * dt, outer[three]);
        }
    }
}

void find_peaks(const tile_pass *pass, int32_t start, int32_t end)
{
    tpcd_workspace *workspace = pass->workspace;
    tpcd_place *peaks = workspace->peaks.at + workspace->peaks.count;
    uint32_t count = count_before(&workspace->candidates, end);
    size_t found = 0;
    for (uint32_t next = 0; next < count; next += LANES)
        found += select_peaks(pass, workspace->candidates.at + next, TPCD_MIN(count - next, LANES),
                              workspace->candidate_windows, peaks + found, workspace->bridges + found);
    drop_first(&workspace->candidates, count);
    workspace->peaks.count += (uint32_t)found;

    /* A peak claims cells up to two lines on, so those are the lines that now come into reach. */
    for (int32_t time = start; time < end; time++)
        clear_vectors(workspace->claims + place_of_line(time + 2), TPCD_LINE_CELLS);
    claim_cells(workspace, peaks, found);
}
