/* Finds missing waits: two uses of the same memory that no stream, event or host call puts in order. */
#pragma once

#include "emulator/access.h"

#include <array>
#include <vector>

namespace cuda_emulator
{

enum { MAX_STREAMS = 64 };

/* A point in the program's order: for each stream, how many of its operations are certain to be over. */
struct Clock {
    std::array<uint64_t, MAX_STREAMS> counts{};

    void advance_to(const Clock &other);
    void retreat_to(const Clock &other);
    bool includes(const Clock &other) const;
};

/* What one operation does to memory. */
struct Footprint {
    const char *name;
    unsigned stream;
    uint64_t number; /* in its stream, from 1 */
    std::vector<Access> accesses;

    bool precedes(const Clock &clock) const
    {
        return number <= clock.counts[stream];
    }
};

/* It is a defect if the access, made at `clock`, conflicts with an operation that may not be over by then. */
void check_waited_for(const Footprint &operation, const char *accessor, Access access, const Clock &clock);

} // namespace cuda_emulator
