/* Holds each pad against the others of its row, which see the same rate of tracks. docs/tables.md gives the
 * rules. */
#pragma once

#include "files/tables/pad_sums.h"

typedef enum {
    PAD_USUAL,
    PAD_HOT_BY_CLUSTERS,
    PAD_HOT_BY_SAMPLES,
    PAD_DEAD,
    PAD_NOISY,  /* to the cluster finder, in any frame */
    PAD_MASKED, /* has samples, which the gain map leaves no charge */
} pad_verdict;

static inline bool pad_verdict_is_hot(pad_verdict verdict)
{
    return verdict == PAD_HOT_BY_CLUSTERS || verdict == PAD_HOT_BY_SAMPLES;
}

typedef struct {
    bool dead_regions[TPCD_REGIONS];
    bool dead_fecs[TPCD_REGIONS][TPCD_MAX_FECS]; /* those of dead regions too */
    uint8_t pads[TPCD_PADS];                     /* a pad_verdict; the pads of dead FECs are dead */
    /* The median of the row, without dead FECs. */
    uint64_t usual_samples[TPCD_ROWS], usual_clusters[TPCD_ROWS];
} sector_verdicts;

void judge_pads(const pad_sums *sums, uint32_t sector, const pad_scope *scope, sector_verdicts *verdicts);

/* The geometric mean of each pad's qMax, which the long tail of charges sways less than the plain mean, over
 * the median of those in its row. NaN for a pad that has too few clusters, is not usual, or has
 * neighbours that bias it. */
void measure_gains(const sector_sums *sums, const sector_verdicts *verdicts, float gains[TPCD_PADS]);
