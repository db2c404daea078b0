/* A block's shared memory. For each byte it remembers who used it last, and so finds races outright,
 * whichever order the threads happen to run in. */
#pragma once

#include "emulator/access.h"

namespace cuda_emulator
{

enum { MAX_SHARED_BYTES = 227 << 10 };

void shared_memory_begin_block();
void shared_memory_barrier();
void shared_memory_sync_warp(unsigned warp, uint32_t mask);

/* Checks and records an access by the running thread. False if the address is not in shared memory. */
template <Use use> bool shared_memory_access(Range range);

} // namespace cuda_emulator
