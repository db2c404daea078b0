/* A tile's part of the survey: a pass of its own, so that the cluster finder pays nothing for it. */
#include "cpu/kernels/steps.h"

#include "clustering/rules.h"

enum { STRIDE = TPCD_BAND_LINES - 2 }; /* lines taken at once; one before and one after make it a band */

/* What a vector of cells has held so far. */
typedef struct {
    words samples, maxima, maxima_above_cutoff;
    /* Sums of the cells' charges. The first adds each two lanes as one number, and wraps. */
    unsigned_ints pair_sums, odd_sums;
} cell_counts;

typedef struct {
    words left, middle, right;
} three_pads;

TPCD_INLINE three_pads load_three(const int16_t *cells)
{
    return (three_pads){load_words(cells - 1), load_words(cells), load_words(cells + 1)};
}

/* `lines` begins one before the stride. The counters of a vector of cells stay in registers throughout. */
TPCD_INLINE void count_cells(const int16_t *const lines[], int32_t count, size_t cell, int16_t cutoff,
                             cell_counts *total, words line_samples[])
{
    cell_counts counts = *total;
    three_pads before = load_three(lines[0] + cell), now = load_three(lines[1] + cell);
    UNROLLED
    for (int32_t i = 0; i < STRIDE; i++) {
        if (i == count)
            break;
        three_pads after = load_three(lines[i + 2] + cell);
        words value = now.middle, has_sample = value > 0;
        words to_reach = larger(larger(before.left, before.middle), larger(now.left, after.left));
        words to_exceed = larger(larger(before.right, after.middle), larger(now.right, after.right));
        words maximum = value & (value > to_exceed) & ~(to_reach > value);
        counts.maxima -= maximum > (int16_t)tpcd_cell_value(0);
        counts.maxima_above_cutoff -= maximum > cutoff;
        counts.samples -= has_sample;
        counts.pair_sums += (unsigned_ints)(value >> 1);
        counts.odd_sums += (unsigned_ints)value >> 17;
        line_samples[i] -= has_sample;
        before = now;
        now = after;
    }
    *total = counts;
}

/* Other tiles of the sector add at the same time. */
#define ADD_SHARED(sum, more) __atomic_fetch_add(sum, more, __ATOMIC_RELAXED)

/* A bit for each stretch of cells that may have a sample in some line of the band. */
static uint64_t touched_stretches(const tpcd_band *band)
{
    static_assert(TPCD_LINE_CELLS <= 64 * TPCD_STRETCH_CELLS, "a line's stretches fit one word");
    if (band->is_dense || listed_samples(band) > TPCD_LINE_CELLS / 2)
        return UINT64_MAX;
    uint64_t touched = 0;
    for (size_t i = 0, count = listed_samples(band); i < count; i++)
        touched |= UINT64_C(1) << cell_of(band->places[i]) / TPCD_STRETCH_CELLS;
    return touched;
}

static void count_stride(const tile_pass *pass, int32_t start, int32_t count, cell_counts counts[],
                         tpcd_survey *survey)
{
    const int16_t *lines[STRIDE + 2];
    for (int32_t i = 0; i < STRIDE + 2; i++)
        lines[i] = line_at(pass->workspace, start + i - 1);
    uint64_t touched = touched_stretches(pass->band) | touched_stretches(pass->previous_band);
    int16_t cutoff = (int16_t)tpcd_cell_value(tpcd_candidate_floor(pass->tile->settings));
    words line_samples[STRIDE] = {0};
    for (size_t cell = 0; cell < pass->layout->end; cell += LANES)
        if (touched >> cell / TPCD_STRETCH_CELLS & 1)
            count_cells(lines, count, cell, cutoff, &counts[cell / LANES], line_samples);

    for (int32_t i = 0; touched && i < count; i++) {
        int16_t samples = 0;
        for (int lane = 0; lane < LANES; lane++)
            samples = (int16_t)(samples + line_samples[i][lane]);
        ADD_SHARED(&survey->bin_samples[start + i], (uint32_t)samples);
    }
}

static void add_pads(const tile_pass *pass, const cell_counts counts[], uint64_t maxima[TPCD_FATES],
                     tpcd_survey *survey)
{
    for (uint32_t cell = TPCD_LINE_MARGIN; cell < pass->layout->end; cell++) {
        const cell_counts *vector = &counts[cell / LANES];
        uint32_t lane = cell % LANES, samples = (uint32_t)vector->samples[lane];
        if (samples == 0)
            continue;
        uint32_t pad = pass->layout->cell_pad_number[cell], odd = vector->odd_sums[lane / 2];
        uint32_t charge = lane % 2 ? odd : vector->pair_sums[lane / 2] - (odd << 16);
        ADD_SHARED(&survey->pad_samples[pad], samples);
        ADD_SHARED(&survey->pad_charge[pad], charge);
        if (pass->tile->noisy_from[pad] <= pass->tile->window) {
            maxima[TPCD_CUT_NOISY_PAD] += (uint64_t)vector->maxima[lane];
        } else {
            maxima[TPCD_CUT_QMAX] += (uint64_t)(vector->maxima[lane] - vector->maxima_above_cutoff[lane]);
            maxima[TPCD_CUT_NO_DIP] += (uint64_t)vector->maxima_above_cutoff[lane];
        }
    }
}

void survey_tile(tpcd_workspace *workspace, const tpcd_tile *tile, tpcd_survey *survey)
{
    cell_counts counts[TPCD_LINE_CELLS / LANES] = {0};
    int32_t next_line = tile->start - 1;
    tile_pass pass = begin_pass(workspace, tile, next_line, tile->end + 1);
    for (int32_t start = tile->start; start < tile->end; start += STRIDE) {
        int32_t count = TPCD_MIN(STRIDE, tile->end - start);
        decode_lines(&pass, next_line, start + count + 1);
        next_line = start + count + 1;
        count_stride(&pass, start, count, counts, survey);
    }

    uint64_t maxima[TPCD_FATES] = {0};
    add_pads(&pass, counts, maxima, survey);
    /* Every candidate has been counted as lacking a dip. Those that became peaks have another fate. */
    for (uint32_t cuts = 0; cuts < TPCD_CUT_SETS; cuts++) {
        maxima[cuts ? TPCD_CUT_QTOT + tpcd_lowest_bit(cuts) : TPCD_KEPT] += tile->peaks_by_cuts[cuts];
        maxima[TPCD_CUT_NO_DIP] -= tile->peaks_by_cuts[cuts];
    }
    for (uint32_t fate = 0; fate < TPCD_FATES; fate++)
        ADD_SHARED(&survey->maxima[fate], maxima[fate]);
}
