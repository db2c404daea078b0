/* What a header needs in order to be read by both the C compiler and the CUDA compiler. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Marks a function that host code and kernels share. */
#ifdef __CUDACC__
#define TPCD_INLINE static __host__ __device__ __forceinline__
#else
#define TPCD_INLINE static inline __attribute__((always_inline, unused))
#endif

#ifdef __cplusplus
#define TPCD_BEGIN_C extern "C" {
#define TPCD_END_C }
#else
#define TPCD_BEGIN_C
#define TPCD_END_C
#endif

#define TPCD_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define TPCD_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TPCD_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TPCD_DIVIDE_UP(value, step) (((value) + (step)-1) / (step))
#define TPCD_ROUND_UP(value, step) (TPCD_DIVIDE_UP(value, step) * (step))

TPCD_INLINE uint32_t tpcd_count_bits(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
}

TPCD_INLINE uint32_t tpcd_count_bits64(uint64_t bits)
{
#ifdef __CUDA_ARCH__
    return __popcll(bits);
#else
    return __builtin_popcountll(bits);
#endif
}

/* The position of the lowest bit that is set; there must be one. */
TPCD_INLINE uint32_t tpcd_lowest_bit(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return __ffs(bits) - 1;
#else
    return __builtin_ctz(bits);
#endif
}
