#include "cpu/seeding/seeder.h"

#include <stdlib.h>

tpcd_cpu_seeder *tpcd_cpu_seeder_new(tpcd_pool *pool, tpcd_isa isa)
{
    (void)pool, (void)isa;
    return malloc(1);
}

void tpcd_cpu_seeder_destroy(tpcd_cpu_seeder **seeder)
{
    free(*seeder);
    *seeder = NULL;
}

bool tpcd_cpu_seeder_start(tpcd_cpu_seeder *seeder, tpcd_job *job)
{
    (void)seeder, (void)job;
    return false; /* NOT BUILT YET */
}
