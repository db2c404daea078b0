#include "clustering/survey.h"

#include <stdlib.h>

tpcd_survey *tpcd_survey_new(uint32_t orbits)
{
    uint32_t bins = tpcd_valid_bins(orbits);
    tpcd_survey *survey = calloc(1, sizeof *survey + bins * sizeof *survey->bin_samples);
    if (!survey)
        return NULL;
    memset(survey->noisy_from, TPCD_NEVER_NOISY & 0xFF, sizeof survey->noisy_from);
    survey->bins = bins;
    survey->bin_samples = (uint32_t *)(survey + 1);
    return survey;
}

bool tpcd_surveys_equal(const tpcd_survey *a, const tpcd_survey *b)
{
    if (!a || !b)
        return a == b;
    return a->bins == b->bins && memcmp(a, b, offsetof(tpcd_survey, bins)) == 0 &&
           memcmp(a->bin_samples, b->bin_samples, a->bins * sizeof *a->bin_samples) == 0;
}
