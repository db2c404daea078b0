/* Vectors in the compiler's own notation, plus the few operations that it has none for. A comparison gives -1
 * in the lanes where it holds. */
#pragma once

#include "cpu/tables.h"
#include "pages/zs_layout.h"

#ifdef TPCD_KERNEL_AVX2
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

enum { LANES = VECTOR_BYTES / 2 };

typedef int16_t words __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t unsigned_words __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t ints __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t unsigned_ints __attribute__((vector_size(VECTOR_BYTES)));
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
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

/* Clears a few kilobytes, a multiple of four vectors. For that size memset spends too long on starting. */
TPCD_INLINE void clear_vectors(void *start, size_t size)
{
    words zero = {0};
    __asm__("" : "+m"(zero)); /* or the compiler turns the loop into memset */
    for (uint8_t *at = start; at < (uint8_t *)start + size; at += 4 * VECTOR_BYTES) {
        UNROLLED
        for (size_t i = 0; i < 4; i++)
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

/* Each header defines:
 *   larger(a, b)                  the larger of each lane
 *   lane_bits(mask)               bit 2 i is set if lane i of a comparison holds; the odd bits are clear
 *   divide_small(charge, n)       charge / max(n, 1), for charges below 2^14 and n up to 8
 *   square_root(x)
 *   interleave_low(a, b), _high   a0 b0 a1 b1 ... from the lower or upper four of every eight lanes
 *   pick_words(to, from, mask, tables)   the words of eight whose bits are set; may write all eight places
 *   unpack_eight(bytes, bits)     eight packed samples; may read 16 bytes */
#ifdef TPCD_KERNEL_AVX2
#include "cpu/kernels/vector_avx2.h"
#else
#include "cpu/kernels/vector_portable.h"
#endif
