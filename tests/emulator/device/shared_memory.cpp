#include "emulator/device/shared_memory.h"

#include "emulator/defect.h"
#include "emulator/device/block.h"

#include <cstdlib>

/* The linker defines these around the variables declared __shared__, if there are any. */
extern "C" char __start_cuda_shared[] __attribute__((weak)), __stop_cuda_shared[] __attribute__((weak));

namespace cuda_emulator
{

namespace
{

/* An access is remembered as a stamp: its tick above its thread's number. The tick goes up with each block,
 * barrier and __syncwarp. A tick is kept as the stamp of thread 0, so that the two can be compared. */
using Stamp = uint32_t;
constexpr Stamp TICK = MAX_THREADS, LAST_TICK = UINT32_MAX - 2 * TICK + 1;
constexpr Stamp GUARD = UINT32_MAX; /* as the last write, marks a byte between variables */

struct alignas(16) History {
    Stamp write, atomic;
    Stamp reads[2]; /* the latest, and one that nothing orders before it */

    bool operator==(const History &other) const
    {
        return __builtin_memcmp(this, &other, sizeof other) == 0;
    }
};

struct Area {
    const char *name;
    Range range;
    History *histories;
};

enum { MARGIN = 64 << 10, PROMISED_ALIGNMENT = 16, GARBAGE = 0xA5 };

/* The margins let an overrun be named as one. */
alignas(2 * PROMISED_ALIGNMENT) char dynamic_bytes[MARGIN + PROMISED_ALIGNMENT + MAX_SHARED_BYTES + MARGIN];
Area dynamic_area, static_area;

Stamp now, block_began, last_barrier;
Stamp warp_synced[MAX_WARPS];                /* the last __syncwarp of all lanes */
Stamp lanes_synced[MAX_THREADS][WARP_LANES]; /* up to when a thread has seen each lane's accesses */

Area new_area(const char *name, const void *begin, size_t size)
{
    auto *histories = static_cast<History *>(calloc(size + 1, sizeof(History)));
    if (!histories)
        defect("out of memory", "no room to watch shared memory");
    return {name, Range::of(begin, size), histories};
}

void set_up()
{
    dynamic_area = new_area("dynamic", dynamic_shared(), MAX_SHARED_BYTES);
    static_area = new_area("static", __start_cuda_shared,
                           (uintptr_t)__stop_cuda_shared - (uintptr_t)__start_cuda_shared);
    for (size_t offset = 0; offset < static_area.range.size(); offset++)
        if (__start_cuda_shared[offset])
            static_area.histories[offset].write = GUARD;
}

/* Makes room for more ticks. What was written stays so; a race across this moment is missed. */
void rewind_ticks()
{
    for (const Area &area : {dynamic_area, static_area}) {
        for (History *byte = area.histories; byte < area.histories + area.range.size(); byte++)
            if (byte->write != GUARD)
                *byte = {byte->write >= block_began ? TICK : 0, 0, {0, 0}};
    }
    memset(warp_synced, 0, sizeof warp_synced);
    memset(lanes_synced, 0, sizeof lanes_synced);
    block_began = TICK;
    now = last_barrier = 2 * TICK;
}

Stamp next_tick()
{
    if (now == LAST_TICK)
        rewind_ticks();
    return now += TICK;
}

/* Whether the running thread is certain to come after that access. */
inline bool precedes(Stamp earlier)
{
    unsigned thread = earlier % TICK;
    if (earlier < last_barrier || thread == block.running)
        return true;
    return thread / WARP_LANES == block.running / WARP_LANES &&
           (earlier < warp_synced[thread / WARP_LANES] ||
            earlier < lanes_synced[block.running][thread % WARP_LANES]);
}

inline void check_order(const Area &area, const History &byte, Use use, Stamp earlier, Use earlier_use)
{
    if (uses_conflict(use, earlier_use) && !precedes(earlier) && !block.grid->allows_races)
        defect("missing barrier", "this %s of byte %td of %s shared memory races with thread %u's %s",
               use_names[use], &byte - area.histories, area.name, earlier % TICK, use_names[earlier_use]);
}

inline void remember_read(History &byte, Stamp stamp)
{
    /* A reader in another warp is the one to keep, since only a barrier can order it. */
    if (!precedes(byte.reads[0]) &&
        (byte.reads[1] < last_barrier || byte.reads[1] % TICK / WARP_LANES == block.running / WARP_LANES))
        byte.reads[1] = byte.reads[0];
    byte.reads[0] = stamp;
}

template <Use use> inline History after_access(const Area &area, const History &byte)
{
    if (byte.write == GUARD)
        defect("out of bounds", "%s outside a variable in static shared memory", use_names[use]);
    if (use != WRITE && byte.write < block_began && !block.grid->allows_uninitialised)
        defect("uninitialised shared memory",
               "%s of byte %td of %s shared memory, which this block has not written", use_names[use],
               &byte - area.histories, area.name);
    check_order(area, byte, use, byte.write, WRITE);
    check_order(area, byte, use, byte.atomic, ATOMIC);
    check_order(area, byte, use, byte.reads[0], READ);
    check_order(area, byte, use, byte.reads[1], READ);

    Stamp stamp = now + block.running;
    if (use == WRITE)
        return {stamp, 0, {0, 0}};
    History after = byte;
    if (use == ATOMIC)
        after.atomic = stamp;
    else
        remember_read(after, stamp);
    return after;
}

template <Use use> inline void access_area(const Area &area, size_t size_in_use, Range range)
{
    if (!Range{area.range.begin, area.range.begin + size_in_use}.contains(range))
        defect("out of bounds", "%s of %zu bytes at offset %td of %zu bytes of %s shared memory",
               use_names[use], range.size(), (ptrdiff_t)(range.begin - area.range.begin), size_in_use,
               area.name);
    History *byte = area.histories + (range.begin - area.range.begin), *end = byte + range.size();
    while (byte < end) {
        /* The bytes of a word mostly have one history, which needs one check. */
        History before = *byte, after = after_access<use>(area, *byte);
        do
            *byte++ = after;
        while (byte < end && *byte == before);
    }
}

} // namespace

void *dynamic_shared() noexcept
{
    return dynamic_bytes + MARGIN + PROMISED_ALIGNMENT;
}

void shared_memory_begin_block()
{
    if (!dynamic_area.histories)
        set_up();
    block_began = last_barrier = next_tick();
    memset(dynamic_shared(), GARBAGE, block.grid->shape.shared_bytes);
    if (static_area.range.size() > 0)
        memset(__start_cuda_shared, GARBAGE, static_area.range.size());
}

void shared_memory_barrier()
{
    last_barrier = next_tick();
}

void shared_memory_sync_warp(unsigned warp, uint32_t mask)
{
    Stamp tick = next_tick();
    if (mask == UINT32_MAX) {
        warp_synced[warp] = tick;
        return;
    }
    /* Each lane also learns what its partners had seen of the lanes outside the mask. */
    Stamp seen[WARP_LANES] = {};
    for (uint32_t left = mask; left; left &= left - 1) {
        seen[tpcd_lowest_bit(left)] = tick;
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            seen[lane] = max(seen[lane], lanes_synced[WARP_LANES * warp + tpcd_lowest_bit(left)][lane]);
    }
    for (uint32_t left = mask; left; left &= left - 1)
        memcpy(lanes_synced[WARP_LANES * warp + tpcd_lowest_bit(left)], seen, sizeof seen);
}

template <Use use> bool shared_memory_access(Range range)
{
    if (Range::of(dynamic_bytes, sizeof dynamic_bytes).has(range.begin))
        access_area<use>(dynamic_area, block.grid->shape.shared_bytes, range);
    else if (static_area.range.has(range.begin) || (range.begin && range.begin == static_area.range.end))
        access_area<use>(static_area, static_area.range.size(), range);
    else
        return false;
    return true;
}

template bool shared_memory_access<READ>(Range);
template bool shared_memory_access<WRITE>(Range);
template bool shared_memory_access<ATOMIC>(Range);

} // namespace cuda_emulator
