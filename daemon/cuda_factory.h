#pragma once

#include "engine/processor.h"

TPCD_BEGIN_C

/* Each executable links one definition of this. It is NULL in one without the CUDA engine. */
extern tpcd_engine_factory *const tpcd_cuda_factory;

TPCD_END_C
