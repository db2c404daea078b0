/* How memory is used, by a thread or by a whole operation of a stream. */
#pragma once

#include <cstddef>
#include <cstdint>

namespace cuda_emulator
{

enum Use { READ, WRITE, ATOMIC, USES };

inline constexpr const char *use_names[USES] = {"read", "write", "atomic update"};

constexpr bool uses_conflict(Use first, Use second)
{
    return first != second || first == WRITE;
}

struct Range {
    uintptr_t begin, end;

    static Range of(const void *address, size_t size)
    {
        return {(uintptr_t)address, (uintptr_t)address + size};
    }

    size_t size() const
    {
        return end - begin;
    }

    bool has(uintptr_t address) const
    {
        return address - begin < size();
    }

    bool contains(Range other) const
    {
        return other.begin >= begin && other.end <= end && other.begin <= other.end;
    }

    bool overlaps(Range other) const
    {
        return other.begin < end && begin < other.end;
    }
};

struct Access {
    Range range;
    Use use;
};

} // namespace cuda_emulator
