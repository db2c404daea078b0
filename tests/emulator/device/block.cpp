#include "emulator/device/block.h"

#include "emulator/defect.h"
#include "emulator/device/access.h"
#include "emulator/device/shared_memory.h"

namespace cuda_emulator
{

Block block;
__thread bool in_kernel;

/* What kernels know as threadIdx, blockIdx, blockDim and gridDim. */
extern "C" {
uint3 cuda_emulator_thread_index, cuda_emulator_block_index;
uint3 cuda_emulator_block_size = {1, 1, 1}, cuda_emulator_grid_size = {1, 1, 1};
}

static Fibre launching_thread;
static unsigned thread_of_rank[MAX_THREADS];
static uint32_t ready_ranks[MAX_WARPS], ready_words; /* a bit for each rank, and for each word of those */
static unsigned ended_threads;
static struct {
    unsigned arrived, votes, result;
    unsigned first_thread;
} gathering;

static void put_in_order(unsigned *numbers, unsigned count)
{
    for (unsigned index = 0; index < count; index++) {
        unsigned place =
            block.grid->order == Order::RANDOM ? tpcd_random_below(&block.random, index + 1) : index;
        numbers[index] = numbers[place];
        numbers[place] = block.grid->order == Order::REVERSE ? count - 1 - index : index;
    }
}

void make_ready(unsigned thread)
{
    unsigned rank = block.threads[thread].rank;
    block.threads[thread].state = Thread::READY;
    ready_ranks[rank / 32] |= 1u << rank % 32;
    ready_words |= 1u << rank / 32;
}

static void make_all_ready()
{
    put_in_order(thread_of_rank, block.grid->shape.threads);
    for (unsigned rank = 0; rank < block.grid->shape.threads; rank++) {
        block.threads[thread_of_rank[rank]].rank = rank;
        make_ready(thread_of_rank[rank]);
    }
}

static Fibre &take_ready_thread()
{
    unsigned word = tpcd_lowest_bit(ready_words);
    block.running = thread_of_rank[32 * word + tpcd_lowest_bit(ready_ranks[word])];
    ready_ranks[word] &= ready_ranks[word] - 1;
    if (!ready_ranks[word])
        ready_words &= ready_words - 1;
    cuda_emulator_thread_index.x = block.running;
    return block.threads[block.running].fibre;
}

static int find_thread(decltype(Thread::state) state)
{
    for (unsigned thread = 0; thread < block.grid->shape.threads; thread++)
        if (block.threads[thread].state == state)
            return (int)thread;
    return -1;
}

[[noreturn]] static void report_deadlock()
{
    int waiting = find_thread(Thread::AT_WARP_CALL);
    if (waiting >= 0)
        defect("divergent warp call", "thread %d waits at %s:%d for lanes that do not make the same call",
               waiting, block.threads[waiting].site.file, block.threads[waiting].site.line);
    Site site = block.threads[gathering.first_thread].site;
    defect("divergent barrier", "thread %u waits at %s:%d, but thread %d has ended", gathering.first_thread,
           site.file, site.line, find_thread(Thread::ENDED));
}

void wait_for_turn()
{
    if (!ready_words)
        report_deadlock();
    Fibre &caller = block.threads[block.running].fibre, &next = take_ready_thread();
    if (&next != &caller)
        switch_fibre(caller, next);
}

void require_kernel(Site site)
{
    if (!in_kernel)
        defect("device function on the host", "called at %s:%d", site.file, site.line);
}

unsigned barrier(bool predicate, Site site) noexcept
{
    require_kernel(site);
    Thread &thread = block.threads[block.running];
    thread.state = Thread::AT_BARRIER;
    thread.site = site;
    if (gathering.arrived++ == 0)
        gathering.first_thread = block.running;
    Site first = block.threads[gathering.first_thread].site;
    if (site.line != first.line || (site.file != first.file && strcmp(site.file, first.file) != 0))
        defect("divergent barrier", "this thread waits at %s:%d, but thread %u at %s:%d", site.file,
               site.line, gathering.first_thread, first.file, first.line);

    gathering.votes += predicate;
    if (gathering.arrived == block.grid->shape.threads) {
        gathering = {0, 0, gathering.votes, 0};
        shared_memory_barrier();
        make_all_ready();
    }
    wait_for_turn();
    return gathering.result;
}

static void run_thread()
{
    block.grid->run(block.grid->parameters);
    Thread &thread = block.threads[block.running];
    thread.state = Thread::ENDED;
    if (++ended_threads == block.grid->shape.threads)
        switch_fibre(thread.fibre, launching_thread);
    wait_for_turn();
}

static void run_block(unsigned index)
{
    cuda_emulator_block_index.x = block.index = index;
    ended_threads = 0;
    shared_memory_begin_block();
    for (unsigned thread = 0; thread < block.grid->shape.threads; thread++)
        prepare_fibre(block.threads[thread].fibre, thread, run_thread);
    make_all_ready();
    in_kernel = true;
    switch_fibre(launching_thread, take_ready_thread());
    in_kernel = false;
}

std::vector<Access> run_grid(const Grid &grid)
{
    block.grid = &grid;
    block.random = {grid.seed};
    cuda_emulator_grid_size.x = grid.shape.blocks;
    cuda_emulator_block_size.x = grid.shape.threads;
    std::vector<unsigned> blocks(grid.shape.blocks);
    put_in_order(blocks.data(), grid.shape.blocks);
    for (unsigned index : blocks)
        run_block(index);
    block.grid = nullptr;
    return take_kernel_accesses();
}

} // namespace cuda_emulator
