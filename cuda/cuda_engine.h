#pragma once

#include "engine/engine.h"

TPCD_BEGIN_C

/* Checks, decodes and clusters on a GPU, on several streams. Says why if the machine has none that will do.
 */
tpcd_engine_factory tpcd_cuda_engine_new;

TPCD_END_C
