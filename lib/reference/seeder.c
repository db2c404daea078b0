#include "reference/seeder.h"

tpcd_outcome tpcd_reference_seed(tpcd_seeding *seeding, tpcd_error *error)
{
    (void)seeding;
    tpcd_error_set(error, "NOT BUILT YET");
    return TPCD_OUT_OF_MEMORY;
}
