/* Peaks to clusters, one peak to a lane. This is clustering/rules.h in vectors, operation for operation. */
#include "cpu/kernels/windows.h"
#include "simd/wide_lanes.h"

#include "clustering/rules.h"

enum { SPAN = TPCD_CLUSTER_SPAN, MIDDLE = SPAN / 2 };

/* What 16 bits can say of a vector of peaks. The indexes are [time][pad]. */
typedef struct {
    words shares[SPAN][SPAN]; /* 0 for a cell that is not part of the cluster */
    words charge, flags;
    words is_left, is_right; /* at an edge, by the edge rule */
} peak_cells;

/* Turns one line of the waiting windows into a vector for each cell and each cell's claims. */
TPCD_INLINE void split_line(const tpcd_window_line *line, words values[SPAN], words claims[SPAN])
{
    words rows[8];
    UNROLLED
    for (int i = 0; i < 8; i++)
        rows[i] = load_words(line->words + i * LANES);
    transpose_windows(rows);
    UNROLLED
    for (int pad = 0; pad < SPAN; pad++) {
        unsigned_words pair = (unsigned_words)rows[SPAN + pad / 2];
        values[pad] = rows[pad];
        claims[pad] = (words)(pad % 2 ? pair >> 8 : pair & 0xFF);
    }
}

TPCD_INLINE int toward_peak(int index)
{
    return MIDDLE + tpcd_sign(index - MIDDLE);
}

static void share_charges(const tpcd_waiting_peaks *waiting, const tpcd_cluster_settings *settings,
                          peak_cells *cells)
{
    /* Inner cells first, since they decide about those behind them. */
    static const int order[SPAN] = {2, 1, 3, 0, 4};
    int16_t threshold = (int16_t)(TPCD_CHARGE_SCALE * settings->inner_threshold);
    words split_in_pad = {0}, split_in_time = {0};
    UNROLLED
    for (int i = 0; i < SPAN; i++) {
        int time = order[i];
        words values[SPAN], claims[SPAN];
        split_line(&waiting->windows[time], values, claims);
        UNROLLED
        for (int j = 0; j < SPAN; j++) {
            int pad = order[j];
            words value = values[pad], peaks = (words)((unsigned_words)claims[pad] / TPCD_NEAR_CLAIM);
            if (toward_peak(time) != time || toward_peak(pad) != pad) {
                words is_part = (claims[pad] < TPCD_NEAR_CLAIM) &
                                (cells->shares[toward_peak(time)][toward_peak(pad)] > threshold);
                value &= is_part;
                peaks = claims[pad] & is_part;
            }
            bool is_peak = time == MIDDLE && pad == MIDDLE; /* no other peak is near it */
            cells->shares[time][pad] = is_peak ? value >> 1 : divide_small(value >> 1, peaks);
            words is_split = (peaks > 1) & (value > 0);
            if (pad != MIDDLE)
                split_in_pad -= is_split;
            if (time != MIDDLE)
                split_in_time -= is_split;
        }
    }
    cells->charge = cells->shares[MIDDLE][MIDDLE];
    cells->flags = ((split_in_pad >= (int16_t)settings->min_split) & TPCD_SPLIT_IN_PAD) |
                   ((split_in_time >= (int16_t)settings->min_split) & TPCD_SPLIT_IN_TIME);
}

TPCD_INLINE words pads_of(const tpcd_waiting_peaks *waiting)
{
    static_assert(offsetof(tpcd_pad, pad) == 1, "the upper byte");
    return (words)((unsigned_words)load_words(waiting->pad) >> 8);
}

static void apply_edge_rule(const tpcd_waiting_peaks *waiting, tpcd_edge_rule rule, peak_cells *cells)
{
    words from_left = pads_of(waiting), from_right = load_words(waiting->row_pads) - 1 - from_left;
    cells->is_left = from_left == 0;
    cells->is_right = from_right == 0;
    if (rule != TPCD_EDGE_OUTERMOST) {
        int16_t least = rule == TPCD_EDGE_TWO_PADS ? TPCD_CHARGE_SCALE : 0;
        cells->is_left |= (from_left == 1) & (cells->shares[MIDDLE][MIDDLE - 1] >= least);
        cells->is_right |= (from_right == 1) & (cells->shares[MIDDLE][MIDDLE + 1] >= least);
    }
    cells->flags |= (cells->is_left | cells->is_right) & TPCD_AT_EDGE;
}

/* Four shares still fit 16 bits without a sign. */
TPCD_INLINE ints sum_five(const words *shares, int stride, int half)
{
    unsigned_words four = {0};
    UNROLLED
    for (int i = 0; i < 4; i++)
        four += (unsigned_words)shares[i * stride];
    return widen((words)four, half) + widen(shares[4 * stride], half);
}

typedef struct {
    floats mean, sigma;
} distribution;

TPCD_INLINE distribution describe(const ints sums[SPAN], floats charge)
{
    floats mean = to_floats(sums[3] - sums[1] + 2 * (sums[4] - sums[0])) / charge;
    floats mean_square = to_floats(sums[3] + sums[1] + 4 * (sums[4] + sums[0])) / charge;
    return (distribution){mean, square_root(mean_square - mean * mean)};
}

TPCD_INLINE unsigned_ints pack(floats value, float scale)
{
    floats scaled = value * scale;
    ints whole = to_ints(scaled);
    return (unsigned_ints)(whole - (scaled - to_floats(whole) >= 0.5f));
}

TPCD_INLINE ints whole_counts(ints charge)
{
    return (ints)((unsigned_ints)charge / TPCD_CHARGE_SCALE);
}

TPCD_INLINE ints is_at_most(ints charge, uint32_t adc_counts)
{
    return charge <= (int32_t)(TPCD_CHARGE_SCALE * adc_counts);
}

TPCD_INLINE ints cut_where(tpcd_fate cut, ints condition)
{
    return condition & 1 << (cut - TPCD_CUT_QTOT);
}

/* The three words of each cluster's record, and the set of cuts that remove it. */
typedef struct {
    unsigned_ints time_and_flags, pad_and_widths, charges;
    ints cuts;
} packed_clusters;

TPCD_INLINE packed_clusters pack_half(const tile_pass *pass, const peak_cells *cells, int half)
{
    const tpcd_cluster_settings *settings = pass->tile->settings;
    const tpcd_waiting_peaks *waiting = &pass->workspace->waiting;
    ints by_pad[SPAN], by_time[SPAN], total = {0};
    UNROLLED
    for (int i = 0; i < SPAN; i++) {
        by_pad[i] = sum_five((const words *)cells->shares + i, SPAN, half);
        by_time[i] = sum_five(cells->shares[i], 1, half);
        total += by_pad[i];
    }
    total -= total == 0; /* only in a lane without a peak */
    distribution across = describe(by_pad, to_floats(total)), along = describe(by_time, to_floats(total));
    floats peak_pad = to_floats(widen(pads_of(waiting), half)), pad = across.mean + peak_pad;
    floats time = along.mean + to_floats(widen(load_words(waiting->time), half) + pass->tile->start);
    if (settings->edge_rule != TPCD_EDGE_OUTERMOST) {
        ints leans_inward = ((widen(cells->is_left, half) != 0) & (pad > peak_pad)) |
                            ((widen(cells->is_right, half) != 0) & (pad < peak_pad));
        pad = (floats)blend(leans_inward, (ints)peak_pad, (ints)pad);
    }

    ints charge = widen(cells->charge, half), qtot = whole_counts(total + TPCD_CHARGE_SCALE / 2) & 0xFFFF;
    ints is_one_bin = along.sigma == 0, is_one_pad = across.sigma == 0;
    ints flags = widen(cells->flags, half) | ((is_one_bin | is_one_pad) & TPCD_SINGLE);
    return (packed_clusters){
        .time_and_flags = pack(time - settings->time_shift, TPCD_POSITION_SCALE) | (unsigned_ints)flags
                                                                                       << TPCD_FLAGS_SHIFT,
        .pad_and_widths = pack(pad, TPCD_POSITION_SCALE) | pack(along.sigma, TPCD_WIDTH_SCALE) << 16 |
                          pack(across.sigma, TPCD_WIDTH_SCALE) << 24,
        .charges = (unsigned_ints)whole_counts(charge) | (unsigned_ints)qtot << 16,
        .cuts = cut_where(TPCD_CUT_QTOT, qtot <= (int32_t)settings->qtot_cutoff) |
                cut_where(TPCD_CUT_TIME_SHIFT, time < settings->time_shift) |
                cut_where(TPCD_CUT_SINGLE_TIME,
                          is_one_bin & is_at_most(charge, settings->qmax_cutoff_single_time)) |
                cut_where(TPCD_CUT_SINGLE_PAD,
                          is_one_pad & is_at_most(charge, settings->qmax_cutoff_single_pad))};
}

/* A cluster that is cut is written too, and then overwritten. Not inlined, since lanes are quicker to read
 * from memory than from registers. */
__attribute__((noinline)) static void append_clusters(const tile_pass *pass, const packed_clusters halves[2])
{
    tpcd_workspace *workspace = pass->workspace;
    const tpcd_waiting_peaks *waiting = &workspace->waiting;
    const size_t first_row = pass->geometry->regions[pass->tile->region].first_row, peaks = waiting->count;
    UNROLLED
    for (size_t peak = 0; peak < LANES; peak++) {
        if (peak == peaks)
            break;
        const packed_clusters *half = &halves[peak % 2];
        tpcd_clusters *row = &workspace->rows[waiting->pad[peak].row - first_row];
        size_t lane = peak / 2, count = row->count;
        uint8_t *record = (uint8_t *)&row->at[count];
        tpcd_store32(record, half->time_and_flags[lane]);
        tpcd_store32(record + 4, half->pad_and_widths[lane]);
        tpcd_store32(record + 8, half->charges[lane]);
        row->count = count + !half->cuts[lane];
    }
}

void flush_peaks(const tile_pass *pass)
{
    tpcd_workspace *workspace = pass->workspace;
    tpcd_waiting_peaks *waiting = &workspace->waiting;
    peak_cells cells;
    share_charges(waiting, pass->tile->settings, &cells);
    apply_edge_rule(waiting, pass->tile->settings->edge_rule, &cells);
    packed_clusters halves[2] = {pack_half(pass, &cells, 0), pack_half(pass, &cells, 1)};

    append_clusters(pass, halves);
    for (uint32_t peak = 0; pass->tile->peaks_by_cuts && peak < waiting->count; peak++)
        pass->tile->peaks_by_cuts[halves[peak % 2].cuts[peak / 2]]++;
    waiting->count = 0;
}

/* Fills the next lanes, for which there is room. No peak lies before `start`, or a ring or more after it. */
static void add_waiting(const tile_pass *pass, const tpcd_place *places, size_t count, int32_t start)
{
    tpcd_workspace *workspace = pass->workspace;
    tpcd_waiting_peaks *waiting = &workspace->waiting;
    const tpcd_pad *cell_pad = pass->layout->cell_pad;
    const uint8_t *row_pads = pass->geometry->row_pads;
    int32_t tile_start = pass->tile->start;
    for (size_t lane = waiting->count, end = lane + count; lane < end; lane++) {
        tpcd_place place = *places++;
        UNROLLED
        for (int line = 0; line < SPAN; line++) {
            tpcd_place middle = lines_after(place, line - MIDDLE);
            eight_words values = load_eight(cell_at(workspace, middle) - MIDDLE);
            /* Loaded early by the five cells' size, so that the five claims fall into the last three words.
             */
            eight_words claims = load_eight(workspace->claims + middle - MIDDLE - 2 * SPAN);
            put_window(&waiting->windows[line], lane, SHUFFLE(values, claims, 0, 1, 2, 3, 4, 13, 14, 15));
        }
        tpcd_pad pad = cell_pad[cell_of(place)];
        waiting->time[lane] = (uint16_t)(time_of(place, start) - tile_start);
        waiting->pad[lane] = pad;
        waiting->row_pads[lane] = row_pads[pad.row];
    }
    waiting->count += (uint32_t)count;
}

static bool make_room(tpcd_workspace *workspace, size_t clusters)
{
    for (uint32_t row = 0; row < TPCD_MAX_REGION_ROWS; row++)
        if (!TPCD_RESERVE(&workspace->rows[row], clusters))
            return false;
    return true;
}

void queue_peaks(const tile_pass *pass, int32_t start, int32_t end)
{
    tpcd_workspace *workspace = pass->workspace;
    tpcd_waiting_peaks *waiting = &workspace->waiting;
    uint32_t next = workspace->queued_peaks, count = count_before(&workspace->peaks, next, end);
    if (!make_room(workspace, waiting->count + count - next)) {
        workspace->out_of_memory = true;
        return;
    }
    while (next < count) {
        uint32_t more = TPCD_MIN(count - next, LANES - waiting->count);
        add_waiting(pass, workspace->peaks.at + next, more, start);
        next += more;
        if (waiting->count == LANES)
            flush_peaks(pass);
    }
    /* The next peak reads claims from two lines before it, and a peak's claims reach two lines on. */
    uint32_t spent = count_before(&workspace->peaks, 0, end - 2 * MIDDLE);
    forget_peaks(workspace, spent);
    workspace->queued_peaks = count - spent;
}
