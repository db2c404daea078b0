/* Vectors in the compiler's own notation, plus the few operations that it has none for. A comparison gives -1
 * in the lanes where it holds. */
#pragma once

#include "base/bytes.h"
#include "simd/mask_tables.h"

#if defined TPCD_KERNEL_AVX512
#define VECTOR_BYTES 64
#elif defined TPCD_KERNEL_AVX2
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

/* The name of a function that is compiled once for each instruction set. */
#define JOIN_NAME(name, isa) tpcd_##name##_##isa
#define EXPAND_NAME(name, isa) JOIN_NAME(name, isa)
#define FOR_ISA(name) EXPAND_NAME(name, TPCD_KERNEL_ISA)

enum { LANES = VECTOR_BYTES / 2, WIDE_LANES = VECTOR_BYTES / 4, STRETCH_VECTORS = 32 / LANES };

typedef int16_t words __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t unsigned_words __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t ints __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t unsigned_ints __attribute__((vector_size(VECTOR_BYTES)));
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t half_words __attribute__((vector_size(VECTOR_BYTES / 2)));
typedef int16_t eight_words __attribute__((vector_size(16)));

/* A loop over cells of a window must be unrolled, for its offsets to become constants. */
#define UNROLLED _Pragma("GCC unroll 16")

TPCD_INLINE words load_words(const void *from)
{
    words vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

TPCD_INLINE void store_words(void *to, words vector)
{
    memcpy(to, &vector, sizeof vector);
}

/* Clears a few kilobytes, a multiple of two vectors. For that size memset spends too long on starting. */
TPCD_INLINE void clear_vectors(void *start, size_t size)
{
    words zero = {0};
    __asm__("" : "+m"(zero)); /* or the compiler turns the loop into memset */
    for (uint8_t *at = start; at < (uint8_t *)start + size; at += 2 * VECTOR_BYTES) {
        UNROLLED
        for (size_t i = 0; i < 2; i++)
            store_words(at + i * VECTOR_BYTES, zero);
    }
}

TPCD_INLINE eight_words load_eight(const void *from)
{
    eight_words vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

TPCD_INLINE void store_eight(void *to, eight_words vector)
{
    memcpy(to, &vector, sizeof vector);
}

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (__typeof__(a)){__VA_ARGS__})
#endif

/* 0, 1, 2 ... */
TPCD_INLINE words lane_numbers(void)
{
    static const int16_t numbers[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                      16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    return load_words(numbers);
}

TPCD_INLINE words all_lanes(int16_t value)
{
    return (words){0} + value;
}

/* Numbers that need 32 bits are worked on in halves: the even lanes (half 0), and the odd ones (half 1). */
TPCD_INLINE ints widen(words vector, int half)
{
    return (ints)(half ? (unsigned_ints)vector >> 16 : (unsigned_ints)vector & 0xFFFF);
}

/* The lanes of `even` and `odd` must be below 2^16. */
TPCD_INLINE words join_halves(ints even, ints odd)
{
    return (words)((unsigned_ints)even | (unsigned_ints)odd << 16);
}

TPCD_INLINE floats to_floats(ints vector)
{
    return __builtin_convertvector(vector, floats);
}

TPCD_INLINE ints to_ints(floats vector)
{
    return __builtin_convertvector(vector, ints);
}

/* Each header defines:
 *   larger(a, b), smaller_words   the larger or smaller of each lane
 *   lane_bits(mask)               a bit for each lane of a comparison
 *   load_eights(from, at, step)   eight words each from from[at[0]], from[at[step]] and so on
 *   bits_where_above(a, b)        a bit for each of the 32 lanes of STRETCH_VECTORS vectors
 *   left_neighbours(previous, vector), right_neighbours(vector, next)   the lanes, moved by one
 *   divide_small(charge, n)       charge / max(n, 1), for charges below 2^14 and n up to 8
 *   square_root(x)
 *   interleave_low(a, b), _high   a0 b0 a1 b1 ... from the lower or upper four of every eight lanes
 *   pick_words(from, mask, tables)   the words of eight whose bits are set, at the front
 *   expand_bytes(from, mask, tables) the first of 16 bytes, moved to where a mask of ten bits is set
 *
 * AVX-512 can also pack whole vectors. */
#if defined TPCD_KERNEL_AVX512
#include "simd/vector_avx512.h"
#elif defined TPCD_KERNEL_AVX2
#include "simd/vector_avx2.h"
#else
#include "simd/vector_portable.h"
#endif
