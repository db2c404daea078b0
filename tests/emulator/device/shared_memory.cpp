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
};

/* The bytes are divided into aligned pieces of 1 to 16, as they were last used. The history at a piece's
 * first byte is that of all its bytes, so that most accesses need one check. */
struct Area {
    const char *name;
    Range range;
    History *histories;
    uint8_t *piece_sizes; /* by byte */
};

enum { LARGEST_PIECE = 16 };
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
    auto *piece_sizes = static_cast<uint8_t *>(malloc(size + 1));
    if (!histories || !piece_sizes)
        defect("out of memory", "no room to watch shared memory");
    memset(piece_sizes, 1, size);
    return {name, Range::of(begin, size), histories, piece_sizes};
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

inline void check_order(const Area &area, const History &piece, Use use, Stamp earlier, Use earlier_use)
{
    if (uses_conflict(use, earlier_use) && !precedes(earlier) && !block.grid->allows_races)
        defect("missing barrier", "this %s of byte %td of %s shared memory races with thread %u's %s",
               use_names[use], &piece - area.histories, area.name, earlier % TICK, use_names[earlier_use]);
}

inline void remember_read(History &piece, Stamp stamp)
{
    /* A reader in another warp is the one to keep, since only a barrier can order it. */
    if (!precedes(piece.reads[0]) &&
        (piece.reads[1] < last_barrier || piece.reads[1] % TICK / WARP_LANES == block.running / WARP_LANES))
        piece.reads[1] = piece.reads[0];
    piece.reads[0] = stamp;
}

template <Use use> __attribute__((always_inline)) inline void access_piece(const Area &area, History &piece)
{
    if (piece.write == GUARD)
        defect("out of bounds", "%s outside a variable in static shared memory", use_names[use]);
    if (use != WRITE && piece.write < block_began && !block.grid->allows_uninitialised)
        defect("uninitialised shared memory",
               "%s of byte %td of %s shared memory, which this block has not written", use_names[use],
               &piece - area.histories, area.name);
    check_order(area, piece, use, piece.write, WRITE);
    check_order(area, piece, use, piece.atomic, ATOMIC);
    check_order(area, piece, use, piece.reads[0], READ);
    check_order(area, piece, use, piece.reads[1], READ);

    Stamp stamp = now + block.running;
    if (use == WRITE)
        piece = {stamp, 0, {0, 0}};
    else if (use == ATOMIC)
        piece.atomic = stamp;
    else
        remember_read(piece, stamp);
}

void split_piece(const Area &area, size_t offset, size_t new_size)
{
    size_t size = area.piece_sizes[offset], first = offset & ~(size - 1);
    for (size_t part = first + new_size; part < first + size; part += new_size)
        area.histories[part] = area.histories[first];
    for (size_t byte = first; byte < first + size; byte++)
        area.piece_sizes[byte] = (uint8_t)new_size;
}

template <Use use> __attribute__((noinline)) void access_pieces(const Area &area, size_t offset, size_t end)
{
    while (offset < end) {
        size_t size = LARGEST_PIECE;
        while ((offset & (size - 1)) || size > end - offset)
            size /= 2;
        if (area.piece_sizes[offset] > size)
            split_piece(area, offset, size);
        for (size_t piece = offset; piece < offset + size; piece += area.piece_sizes[piece])
            access_piece<use>(area, area.histories[piece]);
        for (size_t byte = offset; use == WRITE && byte < offset + size; byte++)
            area.piece_sizes[byte] = (uint8_t)size;
        offset += size;
    }
}

template <Use use>
__attribute__((always_inline)) inline void access_area(const Area &area, size_t size_in_use, Range range)
{
    size_t offset = range.begin - area.range.begin, size = range.size();
    if (offset >= size_in_use || size > size_in_use - offset)
        defect("out of bounds", "%s of %zu bytes at offset %td of %zu bytes of %s shared memory",
               use_names[use], size, (ptrdiff_t)offset, size_in_use, area.name);
    if (area.piece_sizes[offset] == size && !(offset & (size - 1)))
        access_piece<use>(area, area.histories[offset]);
    else
        access_pieces<use>(area, offset, offset + size);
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
