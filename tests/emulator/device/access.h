/* Judges every load and store that an emulated source makes, in a kernel or on the host. */
#pragma once

#include "emulator/access.h"

#include <vector>

namespace cuda_emulator
{

void check_atomic_access(const void *address, size_t size);

/* For each allocation and use, the range from the lowest byte to the highest, since the last call. */
std::vector<Access> take_kernel_accesses();

} // namespace cuda_emulator
