#include "cuda_factory.h"

#include "cuda_engine.h"

tpcd_engine_factory *const tpcd_cuda_factory = tpcd_cuda_engine_new;
