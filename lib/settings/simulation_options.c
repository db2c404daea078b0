#include "settings/simulation_options.h"

const choice collision_names[] = {
    {"pp", TPCD_COLLISIONS_PP}, {"pbpb", TPCD_COLLISIONS_PBPB}, {"pb-pb", TPCD_COLLISIONS_PBPB}, {0}};

tpcd_simulation simulation_of(const simulation_options *options, uint32_t orbits)
{
    return (tpcd_simulation){.seed = options->seed,
                             .collisions = options->collisions,
                             .rate_khz = options->rate_khz,
                             .orbits = orbits};
}
