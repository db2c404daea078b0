/* Device and pinned memory. Both are cut from one range of addresses, so that any pointer can be placed at
 * once. The caller of a function that changes something holds the device's lock. */
#pragma once

#include "emulator/access.h"

namespace cuda_emulator
{

enum class Place { PAGEABLE, PINNED, DEVICE };

struct Allocation {
    Range range; /* empty once freed */
    Place place;

    /* Kept by the running kernel. */
    bool is_touched;
    Range touched[USES];
    Allocation *next_touched;
};

/* No two allocations share a chunk, and each has unused addresses on both sides within its own. */
constexpr size_t CHUNK_BYTES = 2 << 20, ARENA_CHUNKS = 1 << 16;

extern Range arena;
extern Allocation *chunk_owners[ARENA_CHUNKS];

[[noreturn]] void report_stray_access(Access access);

/* Takes an address in the arena. It is a defect if no allocation holds all of the access. */
static inline Allocation &allocation_holding(Access access)
{
    Allocation *owner = chunk_owners[(access.range.begin - arena.begin) / CHUNK_BYTES];
    if (!owner || !owner->range.contains(access.range))
        report_stray_access(access);
    return *owner;
}

static inline Place place_of(Access access)
{
    return arena.has(access.range.begin) ? allocation_holding(access).place : Place::PAGEABLE;
}

/* The memory is full of garbage. Null if there is none. */
void *allocate(Place place, size_t size);

/* It is a defect if no allocation of this place begins at the address. */
void release(Place place, void *address);

void release_all();
size_t allocated_bytes(Place place);

bool has_protection_keys();

/* Lets the calling thread, and no other, touch device memory. */
void become_device_thread();

} // namespace cuda_emulator
