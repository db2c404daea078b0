#include "cuda_factory.h"

tpcd_engine_factory *const tpcd_cuda_factory = NULL;
