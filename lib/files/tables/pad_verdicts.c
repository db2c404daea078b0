#include "files/tables/pad_verdicts.h"

#include <math.h>
#include <stdlib.h>

/* What it takes to rule out chance among half a million pads: at least 20 independent hits, which a Poisson
 * count misses once in 500 million. One track leaves several samples on a pad, and several clusters on a FEC.
 */
typedef struct {
    uint64_t for_dead_pad, for_dead_fec; /* the hits that were to be expected */
    uint64_t for_hot_pad;                /* the hits beyond HOT_FACTOR times the usual */
} evidence;

static const evidence of_samples = {100, 2000, 400}, of_clusters = {30, 200, 20};

enum {
    HOT_FACTOR = 3,       /* more than gains, a row's end or a dead neighbour give */
    DEAD_REGION_FECS = 5, /* a region needs the evidence of so many FECs */
    LEAST_CLUSTERS_FOR_GAIN = 100,
    NOISE_REACH = 2, /* in pads: a larger charge so near can suppress a peak */
};

typedef struct {
    double median, upper_quartile;
} row_level;

static int compare_doubles(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* Sorts the values. */
static row_level level_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return count ? (row_level){values[count / 2], values[3 * count / 4]} : (row_level){0};
}

/* Leaves out the FECs that have been found dead. */
static row_level level_of_row(const uint64_t *hits, uint32_t row, const sector_verdicts *verdicts)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    double values[TPCD_MAX_ROW_PADS];
    size_t count = 0;
    for (uint32_t pad = geometry->row_first_pad[row]; pad < geometry->row_first_pad[row + 1]; pad++)
        if (!verdicts->dead_fecs[geometry->row_region[row]][geometry->pad_channel[pad].fec])
            values[count++] = (double)hits[pad];
    return level_of(values, count);
}

/* The hits that a live pad of each row should have. The upper quartile gives them even if an endpoint, and so
 * half of each row, is dead. Where more is silent, the mean of the sector stands in, which is returned. */
static double expect_hits(const uint64_t *hits, const pad_scope *scope, const sector_verdicts *verdicts,
                          double expected[TPCD_ROWS])
{
    double mean = 0;
    for (uint32_t row = 0; row < TPCD_ROWS; row++) {
        expected[row] = level_of_row(hits, row, verdicts).upper_quartile;
        mean += expected[row] * tpcd_geometry_get()->row_pads[row] / TPCD_PADS;
    }
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        if (expected[row] == 0 && !scope->lacks_row[row])
            expected[row] = mean;
    return mean;
}

static void judge_fecs(const sector_sums *sums, uint32_t sector, const pad_scope *scope,
                       sector_verdicts *verdicts)
{
    const uint64_t *hits = sums->has_samples ? sums->samples : sums->clusters;
    const evidence *needed = sums->has_samples ? &of_samples : &of_clusters;
    const tpcd_geometry *geometry = tpcd_geometry_get();
    double on_pad[TPCD_ROWS], expected[TPCD_REGIONS][TPCD_MAX_FECS] = {0};
    const double mean = expect_hits(hits, scope, verdicts, on_pad);
    bool has_hits[TPCD_REGIONS][TPCD_MAX_FECS] = {0}, region_has_hits[TPCD_REGIONS] = {0};
    uint32_t pads_in_scope[TPCD_REGIONS] = {0};
    for (uint32_t row = 0; row < TPCD_ROWS; row++) {
        uint32_t region = geometry->row_region[row];
        pads_in_scope[region] += scope->lacks_row[row] ? 0 : geometry->row_pads[row];
        for (uint32_t pad = geometry->row_first_pad[row]; pad < geometry->row_first_pad[row + 1]; pad++) {
            expected[region][geometry->pad_channel[pad].fec] += on_pad[row];
            bool is_hit = hits[pad] > 0 || sums->noisy_frames[pad] > 0;
            has_hits[region][geometry->pad_channel[pad].fec] |= is_hit;
            region_has_hits[region] |= is_hit;
        }
    }
    for (uint32_t region = 0; region < TPCD_REGIONS; region++) {
        if (pads_in_scope[region] == 0 || scope->lacks_cru[TPCD_REGIONS * sector + region])
            continue;
        verdicts->dead_regions[region] =
            !region_has_hits[region] &&
            mean * pads_in_scope[region] >= DEAD_REGION_FECS * (double)needed->for_dead_fec;
        for (uint32_t fec = 0; fec < geometry->regions[region].fecs; fec++)
            verdicts->dead_fecs[region][fec] =
                verdicts->dead_regions[region] ||
                (!has_hits[region][fec] && expected[region][fec] >= (double)needed->for_dead_fec);
    }
}

static bool is_hot(uint64_t hits, row_level level, const evidence *needed)
{
    return (double)hits >= HOT_FACTOR * level.upper_quartile + (double)needed->for_hot_pad;
}

/* Whether a hot or noisy pad lies near enough to suppress the pad's clusters. */
static bool is_near_noise(const sector_verdicts *verdicts, uint32_t row, uint32_t pad)
{
    const uint32_t first = tpcd_geometry_get()->row_first_pad[row],
                   end = tpcd_geometry_get()->row_first_pad[row + 1];
    for (uint32_t near = pad - TPCD_MIN(pad - first, NOISE_REACH); near <= pad + NOISE_REACH && near < end;
         near++)
        if (verdicts->pads[near] == PAD_NOISY || pad_verdict_is_hot(verdicts->pads[near]))
            return true;
    return false;
}

static bool ends_row(uint32_t row, uint32_t pad)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    return pad == geometry->row_first_pad[row] || pad + 1 == geometry->row_first_pad[row + 1];
}

static void judge_row(const sector_sums *sums, uint32_t row, sector_verdicts *verdicts)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    const row_level samples = level_of_row(sums->samples, row, verdicts);
    const row_level clusters = level_of_row(sums->clusters, row, verdicts);
    verdicts->usual_samples[row] = (uint64_t)samples.median;
    verdicts->usual_clusters[row] = (uint64_t)clusters.median;
    const uint32_t first = geometry->row_first_pad[row], end = geometry->row_first_pad[row + 1];
    for (uint32_t pad = first; pad < end; pad++) {
        if (verdicts->dead_fecs[geometry->row_region[row]][geometry->pad_channel[pad].fec])
            verdicts->pads[pad] = PAD_DEAD;
        else if (sums->samples[pad] > 0 && sums->charge[pad] == 0)
            verdicts->pads[pad] = PAD_MASKED;
        else if (sums->noisy_frames[pad] > 0)
            verdicts->pads[pad] = PAD_NOISY;
        else if (is_hot(sums->clusters[pad], clusters, &of_clusters))
            verdicts->pads[pad] = PAD_HOT_BY_CLUSTERS;
        else if (is_hot(sums->samples[pad], samples, &of_samples))
            verdicts->pads[pad] = PAD_HOT_BY_SAMPLES;
    }
    for (uint32_t pad = first; pad < end; pad++) {
        /* A cluster's centre seldom lies on the outermost pad. */
        bool is_silent = sums->has_samples
                             ? sums->samples[pad] == 0 && samples.median >= (double)of_samples.for_dead_pad
                             : sums->clusters[pad] == 0 &&
                                   clusters.median >= (double)of_clusters.for_dead_pad &&
                                   !ends_row(row, pad) && !is_near_noise(verdicts, row, pad);
        if (is_silent)
            verdicts->pads[pad] = PAD_DEAD;
    }
}

void judge_pads(const pad_sums *sums, uint32_t sector, const pad_scope *scope, sector_verdicts *verdicts)
{
    const sector_sums *own = &sums->sectors[sector];
    *verdicts = (sector_verdicts){0};
    if (own->frames == 0)
        return;
    judge_fecs(own, sector, scope, verdicts);
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        if (!scope->lacks_row[row])
            judge_row(own, row, verdicts);
}

/* A pad at a row's end, or beside a dead or masked one, also gets the weak flanks of its neighbour's tracks.
 * A pad near noise loses its weak clusters. */
static bool is_unbiased(const sector_verdicts *verdicts, uint32_t row, uint32_t pad)
{
    return !ends_row(row, pad) && !is_near_noise(verdicts, row, pad) &&
           verdicts->pads[pad - 1] == PAD_USUAL && verdicts->pads[pad] == PAD_USUAL &&
           verdicts->pads[pad + 1] == PAD_USUAL;
}

void measure_gains(const sector_sums *sums, const sector_verdicts *verdicts, float gains[TPCD_PADS])
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    for (uint32_t row = 0; row < TPCD_ROWS; row++) {
        const uint32_t first = geometry->row_first_pad[row], end = geometry->row_first_pad[row + 1];
        double means[TPCD_MAX_ROW_PADS];
        size_t count = 0;
        for (uint32_t pad = first; pad < end; pad++) {
            bool is_measured =
                sums->clusters[pad] >= LEAST_CLUSTERS_FOR_GAIN && is_unbiased(verdicts, row, pad);
            gains[pad] = is_measured ? (float)exp(sums->log_qmax[pad] / (double)sums->clusters[pad]) : NAN;
            if (is_measured)
                means[count++] = gains[pad];
        }
        /* Where only the busiest pads are measured, their median is not the row's. */
        float usual = 2 * count >= end - first ? (float)level_of(means, count).median : NAN;
        for (uint32_t pad = first; pad < end; pad++)
            gains[pad] /= usual;
    }
}
