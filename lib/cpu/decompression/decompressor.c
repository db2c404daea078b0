#include "cpu/decompression/decompressor.h"

#include <stdlib.h>

tpcd_cpu_decompressor *tpcd_cpu_decompressor_new(tpcd_pool *pool, tpcd_isa isa)
{
    (void)pool, (void)isa;
    return malloc(1);
}

void tpcd_cpu_decompressor_destroy(tpcd_cpu_decompressor **decompressor)
{
    free(*decompressor);
    *decompressor = NULL;
}

bool tpcd_cpu_decompressor_start(tpcd_cpu_decompressor *decompressor, tpcd_job *job)
{
    (void)decompressor, (void)job;
    return false; /* NOT BUILT YET */
}

void tpcd_cpu_decompressor_emit(tpcd_job *job)
{
    (void)job;
}
