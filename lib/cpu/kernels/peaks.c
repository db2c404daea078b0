/* Candidates to peaks, one to a lane, and the peaks' claims on the cells around them. */
#include "cpu/kernels/windows.h"

#include "clustering/rules.h"

/* How far a larger candidate can suppress a smaller one. */
enum { PAD_REACH = 2, PADS = 2 * PAD_REACH + 1, TIME_REACH = 3, LINES = 2 * TIME_REACH + 1 };

/* The cells around a vector of candidates. */
typedef struct {
    words at[LINES][PADS];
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

TPCD_INLINE void load_surroundings(tpcd_workspace *workspace, const tpcd_place *candidates,
                                   surroundings *cells)
{
    const int16_t *ring = cell_at(workspace, 0) - PAD_REACH;
    tpcd_place places[LINES][LANES];
    UNROLLED
    for (int line = 0; line < LINES; line++)
        store_words(places[line],
                    (words)((unsigned_words)load_words(candidates) + place_of_line(line - TIME_REACH)));
    for (int line = 0; line < LINES; line++) {
        words windows[8];
        UNROLLED
        for (int i = 0; i < 8; i++)
            windows[i] = load_eights(ring, places[line] + i, 8);
        transpose_windows(windows);
        UNROLLED
        for (int pad = 0; pad < PADS; pad++)
            cells->at[line][pad] = windows[pad];
    }
}

/* Any place will do for a lane without a candidate. */
TPCD_INLINE verdicts judge_candidates(const tile_pass *pass, const tpcd_place *candidates)
{
    const tpcd_cluster_settings *settings = pass->tile->settings;
    surroundings cells;
    load_surroundings(pass->workspace, candidates, &cells);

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

/* Stores the lanes whose bits are set, and up to a vector beyond them. */
TPCD_INLINE void store_picked(uint16_t *to, words vector, uint32_t bits, const tpcd_mask_tables *tables)
{
#ifdef TPCD_KERNEL_AVX512
    (void)tables;
    store_words(to, pack_lanes(vector, bits));
#else
    uint16_t lanes[LANES];
    store_words(lanes, vector);
    UNROLLED
    for (int lane = 0; lane < LANES; lane += 8, bits >>= 8) {
        store_eight(to, pick_words(lanes + lane, bits & 0xFF, tables));
        to += tpcd_count_bits(bits & 0xFF);
    }
#endif
}

/* Lists the peaks among up to a vector of candidates, and their bridges. Returns their number. */
static size_t select_peaks(const tile_pass *pass, const tpcd_place *candidates, size_t count,
                           tpcd_place *peaks, uint16_t *bridges)
{
    verdicts found = judge_candidates(pass, candidates);
    uint32_t are_peaks = ~lane_bits(found.is_noise) & (uint32_t)((UINT64_C(1) << count) - 1);
    store_picked(peaks, load_words(candidates), are_peaks, pass->tables);
    store_picked(bridges, found.bridges, are_peaks, pass->tables);
    return tpcd_count_bits(are_peaks);
}

TPCD_INLINE uint8_t *claims_around(tpcd_workspace *workspace, tpcd_place peak, int dt)
{
    return workspace->claims + lines_after(peak, dt) - 2;
}

TPCD_INLINE void add_claims(tpcd_workspace *workspace, tpcd_place peak, int dt, uint64_t more)
{
    uint8_t *claims = claims_around(workspace, peak, dt);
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

void forget_peaks(tpcd_workspace *workspace, uint32_t count)
{
    enum { MOST_CLEARED_SINGLY = 4 * TPCD_BAND_LINES };
    const tpcd_place *peaks = workspace->peaks.at;
    if (count > MOST_CLEARED_SINGLY) {
        int32_t first = time_of(peaks[0], 0);
        for (int32_t time = first - 2, last = time_of(peaks[count - 1], first) + 2; time <= last; time++)
            clear_vectors(workspace->claims + place_of_line(time), TPCD_LINE_CELLS);
    } else {
        for (size_t i = 0; i < count; i++) {
            tpcd_place peak = peaks[i];
            UNROLLED
            for (int dt = -2; dt <= 2; dt++)
                tpcd_store64(claims_around(workspace, peak, dt), 0);
        }
    }
    drop_first(&workspace->peaks, count);
}

void find_peaks(const tile_pass *pass, int32_t start, int32_t end)
{
    (void)start;
    tpcd_workspace *workspace = pass->workspace;
    tpcd_place *peaks = workspace->peaks.at + workspace->peaks.count;
    uint32_t count = count_before(&workspace->candidates, 0, end);
    size_t found = 0;
    for (uint32_t next = 0; next < count; next += LANES)
        found += select_peaks(pass, workspace->candidates.at + next, TPCD_MIN(count - next, LANES),
                              peaks + found, workspace->bridges + found);
    drop_first(&workspace->candidates, count);
    workspace->peaks.count += (uint32_t)found;
    claim_cells(workspace, peaks, found);
}
