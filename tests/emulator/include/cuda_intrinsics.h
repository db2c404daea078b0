/* CUDA's vector types, and the device functions that concern one thread alone. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

struct alignas(8) uint2 {
    unsigned x, y;
};

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

static inline uint2 make_uint2(unsigned x, unsigned y)
{
    return {x, y};
}

static inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w)
{
    return {x, y, z, w};
}

template <typename First, typename Second> static inline auto min(First first, Second second)
{
    decltype(+first + +second) one = first, other = second;
    return other < one ? other : one;
}

template <typename First, typename Second> static inline auto max(First first, Second second)
{
    decltype(+first + +second) one = first, other = second;
    return other > one ? other : one;
}

template <typename Value> static inline Value __ldg(const Value *address)
{
    return *address;
}

static inline int __popc(unsigned bits)
{
    return __builtin_popcount(bits);
}

static inline int __popcll(unsigned long long bits)
{
    return __builtin_popcountll(bits);
}

static inline int __ffs(int bits)
{
    return __builtin_ffs(bits);
}

static inline int __ffsll(long long bits)
{
    return __builtin_ffsll(bits);
}

static inline int __clz(int bits)
{
    return bits ? __builtin_clz(bits) : 32;
}

static inline unsigned __umulhi(unsigned first, unsigned second)
{
    return (unsigned)((uint64_t)first * second >> 32);
}

static inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift)
{
    return (unsigned)(((uint64_t)high << 32 | low) >> shift % 32);
}

static inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift)
{
    return (unsigned)(((uint64_t)high << 32 | low) << shift % 32 >> 32);
}

static inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors)
{
    uint64_t bytes = (uint64_t)high << 32 | low;
    unsigned result = 0;
    for (unsigned index = 0; index < 4; index++)
        result |= (unsigned)(bytes >> 8 * (selectors >> 4 * index & 7) & 0xFF) << 8 * index;
    return result;
}
