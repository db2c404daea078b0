#include "cpu/kernels/steps.h"

static tpcd_page_verdict check_page(const tpcd_page_check *check)
{
    return tpcd_check_page(check);
}

const tpcd_cpu_kernels FOR_ISA(kernels) = {
    .name = ISA_NAME,
    .check_page = check_page,
    .measure_activity = measure_tile,
    .find_clusters = cluster_tile,
    .survey = survey_tile,
};
