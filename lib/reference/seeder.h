/* Seeding, one step after the other. */
#pragma once

#include "base/error.h"
#include "base/outcome.h"
#include "seeding/seeding.h"

tpcd_outcome tpcd_reference_seed(tpcd_seeding *seeding, tpcd_error *error);
