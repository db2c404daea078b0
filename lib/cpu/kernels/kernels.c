#include "cpu/kernels/steps.h"

static tpcd_page_verdict check_page(const tpcd_page_check *check)
{
    tpcd_page_check own = *check; /* no store to a block can change a copy */
    own.joins_links = true;
    return tpcd_check_page(&own);
}

const tpcd_cpu_kernels FOR_ISA(kernels) = {
    .name = ISA_NAME,
    .check_page = check_page,
    .find_noisy_pads = watch_tile,
    .find_clusters = cluster_tile,
    .survey = survey_tile,
};
