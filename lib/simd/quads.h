/* Vectors of 32-bit lanes as groups of four, within which shuffles are cheapest on every processor. */
#pragma once

#include "simd/wide_lanes.h"

enum { QUADS = WIDE_LANES / 4 };

/* Shuffles every quad alike: 0 to 3 name the lanes of a's quad, and 4 to 7 those of b's. */
#ifdef __clang__
#define SHUFFLE_QUADS(a, b, ...) __builtin_shufflevector(a, b, IN_ALL_QUADS(__VA_ARGS__))
#else
#define SHUFFLE_QUADS(a, b, ...) __builtin_shuffle(a, b, (ints){IN_ALL_QUADS(__VA_ARGS__)})
#endif

#define LANE_IN_QUAD(quad, i) (4 * (quad) + (i) % 4 + (i) / 4 * WIDE_LANES)
#define IN_QUAD(quad, i, j, k, l) \
    LANE_IN_QUAD(quad, i), LANE_IN_QUAD(quad, j), LANE_IN_QUAD(quad, k), LANE_IN_QUAD(quad, l)
#if defined TPCD_KERNEL_AVX512
#define IN_ALL_QUADS(...) \
    IN_QUAD(0, __VA_ARGS__), IN_QUAD(1, __VA_ARGS__), IN_QUAD(2, __VA_ARGS__), IN_QUAD(3, __VA_ARGS__)
#elif defined TPCD_KERNEL_AVX2
#define IN_ALL_QUADS(...) IN_QUAD(0, __VA_ARGS__), IN_QUAD(1, __VA_ARGS__)
#else
#define IN_ALL_QUADS(...) IN_QUAD(0, __VA_ARGS__)
#endif

/* Each quad from an address of its own. */
TPCD_INLINE floats load_quads(const float *const from[QUADS])
{
#if defined TPCD_KERNEL_AVX512
    __m512 quads = _mm512_castps128_ps512(_mm_loadu_ps(from[0]));
    quads = _mm512_insertf32x4(quads, _mm_loadu_ps(from[1]), 1);
    quads = _mm512_insertf32x4(quads, _mm_loadu_ps(from[2]), 2);
    return _mm512_insertf32x4(quads, _mm_loadu_ps(from[3]), 3);
#elif defined TPCD_KERNEL_AVX2
    return _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(from[0])), _mm_loadu_ps(from[1]), 1);
#else
    return load_floats(from[0]);
#endif
}

/* Each lane reads four floats in a row, from `stride` times its index on, and each goes to one of `to`. */
TPCD_INLINE void gather_quads(const float *array, size_t stride, unsigned_ints at, floats to[4])
{
    floats rows[4];
    UNROLLED
    for (int row = 0; row < 4; row++) {
        const float *from[QUADS];
        UNROLLED
        for (int quad = 0; quad < QUADS; quad++)
            from[quad] = array + stride * at[4 * quad + row];
        rows[row] = load_quads(from);
    }
    floats low01 = SHUFFLE_QUADS(rows[0], rows[1], 0, 1, 4, 5),
           low23 = SHUFFLE_QUADS(rows[2], rows[3], 0, 1, 4, 5);
    floats high01 = SHUFFLE_QUADS(rows[0], rows[1], 2, 3, 6, 7),
           high23 = SHUFFLE_QUADS(rows[2], rows[3], 2, 3, 6, 7);
    to[0] = SHUFFLE_QUADS(low01, low23, 0, 2, 4, 6);
    to[1] = SHUFFLE_QUADS(low01, low23, 1, 3, 5, 7);
    to[2] = SHUFFLE_QUADS(high01, high23, 0, 2, 4, 6);
    to[3] = SHUFFLE_QUADS(high01, high23, 1, 3, 5, 7);
}
