/* The cluster finder, written to be read: one pad row at a time, one step after the other. Every faster
 * engine is tested against it. */
#pragma once

#include "clustering/cluster.h"
#include "clustering/labels.h"
#include "clustering/survey.h"
#include "reference/decoder.h"

/* All zero is empty. */
typedef struct {
    TPCD_ARRAY(tpcd_cluster) clusters; /* by row, each row sorted */
    tpcd_label_lists labels;           /* one list for each cluster, if the digits had labels */
    tpcd_survey *survey;               /* the caller's, to be filled to this depth; or NULL */
    tpcd_survey_depth survey_depth;
} tpcd_found_clusters;

/* Fills the row counts and the noisy pads of the findings. `labels` are the frame's, or NULL. False if memory
 * ran out. */
bool tpcd_reference_find(const tpcd_batch *batch, const tpcd_samples *samples,
                         const tpcd_cluster_settings *settings, const tpcd_labels *labels,
                         tpcd_found_clusters *found, tpcd_findings *findings);

void tpcd_found_clusters_clear(tpcd_found_clusters *found);
