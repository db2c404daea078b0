#include "compression/kernels.h"

#include "compression/track_coder.h"
#include "compression/track_finder.h"

const tpcd_compression_kernels FOR_ISA(compression) = {find_tracks, code_tracks};
