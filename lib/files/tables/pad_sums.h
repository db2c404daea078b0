/* What each pad saw, summed over frames. */
#pragma once

#include "clustering/sector_clusters.h"
#include "engine/result.h"

/* By pad number. A cluster belongs to the pad that is nearest to its centre. */
typedef struct {
    uint64_t frames;   /* in which the sector had data */
    bool is_surveyed;  /* so its clusters were found here, and did not come with the input */
    bool has_samples;  /* which only a whole survey counts */
    uint64_t off_pads; /* clusters from outside can lie beyond their row's end */
    uint64_t samples[TPCD_PADS], noisy_frames[TPCD_PADS];
    uint64_t charge[TPCD_PADS]; /* in 1/16 ADC, after the gain correction */
    uint64_t clusters[TPCD_PADS], qmax[TPCD_PADS], qtot[TPCD_PADS];
    double log_qmax[TPCD_PADS];
} sector_sums;

/* The part of the detector from which data can be expected. All zero is the whole. */
typedef struct {
    bool lacks_row[TPCD_ROWS], lacks_cru[TPCD_CRUS];
} pad_scope;

/* All zero is empty. It is too large for a stack. */
typedef struct {
    sector_sums sectors[TPCD_SECTORS];
} pad_sums;

/* The result has its clusters in one payload, and a survey if it is of samples. Different sectors may
 * be added in parallel. */
void pad_sums_add_sector(pad_sums *self, const tpcd_result *result, uint32_t sector);
void pad_sums_add(pad_sums *self, const tpcd_result *result);

/* Of a result that has its clusters in one payload. */
tpcd_sector_clusters result_clusters_of(const tpcd_result *result, uint32_t sector);

/* Whether pad_sums_add would count the frame for this sector. */
bool result_has_sector(const tpcd_result *result, uint32_t sector);
