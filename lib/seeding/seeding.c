#include "seeding/seeding.h"

const tpcd_seed_settings tpcd_default_seed_settings = {
    .drift_velocity = 0.515f, .search_area = 3, .search_dzdr = 2.5f, .max_pairs = 10000};
