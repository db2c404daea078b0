/* Runs a kernel, one block at a time. A thread is a fibre, and runs until it has to wait for another. */
#pragma once

#include "base/random.h"
#include "cuda_runtime.h"
#include "emulator/device/fibre.h"

#include <vector>

namespace cuda_emulator
{

enum { MAX_THREADS = 1024, WARP_LANES = 32, MAX_WARPS = MAX_THREADS / WARP_LANES };

enum class Order { FORWARD, REVERSE, RANDOM };

struct Grid {
    Launch shape;
    void (*run)(const void *parameters);
    const void *parameters;
    size_t parameter_bytes;
    Order order;
    uint64_t seed;
    bool allows_races, allows_uninitialised;
};

/* Returns what the kernel did to each allocation. Only ever called from one thread. */
std::vector<Access> run_grid(const Grid &grid);

struct Thread {
    Fibre fibre;
    enum { READY, AT_BARRIER, AT_WARP_CALL, ENDED } state;
    Site site;     /* where it waits */
    unsigned rank; /* of the ready threads, the one with the lowest runs */
};

struct Block {
    const Grid *grid;
    unsigned index, running;
    tpcd_random random;
    Thread threads[MAX_THREADS];
};

/* The block that is running. It means something only to a caller that is in a kernel. */
extern Block block;
extern __thread bool in_kernel;

void make_ready(unsigned thread);

/* Runs other threads, and returns once the calling one has been made ready and has its turn. */
void wait_for_turn();

void require_kernel(Site site);

} // namespace cuda_emulator
