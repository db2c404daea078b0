/* Stands in for the compiler's header of this name, with the AVX-512 operations that the kernels use written
 * as plain loops. A machine with AVX2 can then check those kernels' results, though not their speed. */
#pragma once
#pragma GCC system_header

#include_next <immintrin.h>
#include <stdint.h>
#include <string.h>

/* A vector of 512 bits, as lanes of each size. */
typedef union {
    __m512i whole;
    __m512 reals;
    __m256i halves[2];
    __m128i quarters[4];
    uint8_t u8[64];
    uint16_t u16[32];
    int16_t i16[32];
    int32_t i32[16];
    uint32_t u32[16];
    float f32[16];
} emulated;

#define EMULATED static __attribute__((noinline, unused))

/* Defines emulated_NAME(a, b, c, mask), whose lane i of the kind LANES is VALUE. */
#define EMULATE(name, lanes, value)                                                      \
    EMULATED emulated emulated_##name(emulated a, emulated b, emulated c, uint64_t mask) \
    {                                                                                    \
        emulated result;                                                                 \
        for (size_t i = 0; i < sizeof a / sizeof a.lanes[0]; i++)                        \
            result.lanes[i] = (value);                                                   \
        return result;                                                                   \
    }
#define IS_CHOSEN (mask >> i & 1)

EMULATE(max_i16, i16, a.i16[i] > b.i16[i] ? a.i16[i] : b.i16[i])
EMULATE(min_i16, i16, a.i16[i] < b.i16[i] ? a.i16[i] : b.i16[i])
EMULATE(insert_quarter, i32, i / 4 == mask ? b.i32[i % 4] : a.i32[i])
EMULATE(max_f32, f32, a.f32[i] > b.f32[i] ? a.f32[i] : b.f32[i])
EMULATE(min_f32, f32, a.f32[i] < b.f32[i] ? a.f32[i] : b.f32[i])
EMULATE(sqrt_f32, f32, __builtin_sqrtf(a.f32[i]))
EMULATE(widen_u8, u16, a.u8[i])
EMULATE(widen_u8_u32, u32, a.u8[i])
EMULATE(widen_u16, u32, a.u16[i])
EMULATE(multiply_high_u16, u16, IS_CHOSEN ? (uint32_t)a.u16[i] * b.u16[i] >> 16 : c.u16[i])
EMULATE(shift_right_u16, u16, IS_CHOSEN ? a.u16[i] >> b.i32[0] : c.u16[i])
EMULATE(unpack_low_u16, u16, (i & 1 ? b : a).u16[i / 8 * 8 + i % 8 / 2])
EMULATE(unpack_high_u16, u16, (i & 1 ? b : a).u16[i / 8 * 8 + i % 8 / 2 + 4])
EMULATE(permute_u8, u8, a.u8[c.u8[i] & 63])
EMULATE(permute_two_u16, u16, (c.u16[i] & 32 ? b : a).u16[c.u16[i] & 31])
EMULATE(permute_two_i32, i32, (c.i32[i] & 16 ? b : a).i32[c.i32[i] & 15])
EMULATE(permute_chosen_i32, i32, IS_CHOSEN ? a.i32[c.i32[i] & 15] : b.i32[i])
EMULATE(expand_u8, u8, IS_CHOSEN ? a.u8[__builtin_popcountll(mask & ((UINT64_C(1) << i) - 1))] : 0)

EMULATED uint64_t emulated_above_i16(emulated a, emulated b)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < 32; i++)
        mask |= (uint64_t)(a.i16[i] > b.i16[i]) << i;
    return mask;
}

EMULATED uint64_t emulated_signs(emulated a, size_t lane_size)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < sizeof a / lane_size; i++)
        mask |= (uint64_t)(a.u8[(i + 1) * lane_size - 1] >> 7) << i;
    return mask;
}

/* Like the instruction, it touches no byte of a lane that is not chosen. */
EMULATED emulated emulated_load(uint64_t mask, const void *from, size_t lane_size)
{
    emulated result = {0};
    for (size_t i = 0; i < sizeof result / lane_size; i++)
        if (IS_CHOSEN)
            memcpy(result.u8 + i * lane_size, (const uint8_t *)from + i * lane_size, lane_size);
    return result;
}

EMULATED emulated emulated_compress(emulated rest, uint64_t mask, emulated a, size_t lane_size)
{
    for (size_t i = 0, packed = 0; i < sizeof a / lane_size; i++)
        if (IS_CHOSEN)
            memcpy(rest.u8 + packed++ * lane_size, a.u8 + i * lane_size, lane_size);
    return rest;
}

#define AS_512(vector) ((emulated){.whole = (__m512i)(vector)})
#define AS_256(vector) ((emulated){.halves = {vector}})
#define AS_128(vector) ((emulated){.quarters = {vector}})
#define AS_NUMBER(number) ((emulated){.i32 = {number}})
#define NONE_512 ((emulated){0})
#define EMULATE_1(name, a) emulated_##name(a, NONE_512, NONE_512, 0)
#define EMULATE_2(name, a, b) emulated_##name(AS_512(a), AS_512(b), NONE_512, 0)
#define EMULATE_3(name, a, b, c, mask) emulated_##name(AS_512(a), AS_512(b), AS_512(c), mask)

#define _mm512_set_epi64(h, g, f, e, d, c, b, a) ((__m512i){a, b, c, d, e, f, g, h})
#define _mm512_castsi512_si256(a) AS_512(a).halves[0]
#define _mm512_castsi128_si512(a) AS_128(a).whole
#define _mm512_inserti32x4(a, b, quarter) \
    emulated_insert_quarter(AS_512(a), AS_128(b), NONE_512, quarter).whole
#define _mm512_extracti64x4_epi64(a, half) AS_512(a).halves[half]
#define _mm512_cvtepu8_epi16(a) EMULATE_1(widen_u8, AS_256(a)).whole
#define _mm512_cvtepu8_epi32(a) EMULATE_1(widen_u8_u32, AS_128(a)).whole
#define _mm512_cvtepu16_epi32(a) EMULATE_1(widen_u16, AS_256(a)).whole
#define _mm512_castps128_ps512(a) AS_128((__m128i)(a)).reals
#define _mm512_insertf32x4(a, b, quarter) \
    emulated_insert_quarter(AS_512(a), AS_128((__m128i)(b)), NONE_512, quarter).reals
#define _mm512_unpacklo_epi16(a, b) EMULATE_2(unpack_low_u16, a, b).whole
#define _mm512_unpackhi_epi16(a, b) EMULATE_2(unpack_high_u16, a, b).whole

#define _mm512_max_epi16(a, b) EMULATE_2(max_i16, a, b).whole
#define _mm512_min_epi16(a, b) EMULATE_2(min_i16, a, b).whole
#define _mm512_max_ps(a, b) EMULATE_2(max_f32, a, b).reals
#define _mm512_min_ps(a, b) EMULATE_2(min_f32, a, b).reals
#define _mm512_sqrt_ps(a) EMULATE_1(sqrt_f32, AS_512(a)).reals
#define _mm512_mask_mulhi_epu16(rest, mask, a, b) EMULATE_3(multiply_high_u16, a, b, rest, mask).whole
#define _mm512_mask_srli_epi16(rest, mask, a, bits) \
    EMULATE_3(shift_right_u16, a, AS_NUMBER(bits).whole, rest, mask).whole

#define _mm512_cmpgt_epi16_mask(a, b) ((__mmask32)emulated_above_i16(AS_512(a), AS_512(b)))
#define _mm512_movepi16_mask(a) ((__mmask32)emulated_signs(AS_512(a), 2))
#define _mm512_movepi32_mask(a) ((__mmask16)emulated_signs(AS_512(a), 4))

#define _mm512_permutexvar_epi8(index, a) EMULATE_3(permute_u8, a, a, index, 0).whole
#define _mm512_permutexvar_epi16(index, a) EMULATE_3(permute_two_u16, a, a, index, 0).whole
#define _mm512_permutex2var_epi16(a, index, b) EMULATE_3(permute_two_u16, a, b, index, 0).whole
#define _mm512_permutex2var_epi32(a, index, b) EMULATE_3(permute_two_i32, a, b, index, 0).whole
#define _mm512_permutex2var_ps(a, index, b) EMULATE_3(permute_two_i32, a, b, index, 0).reals
#define _mm512_mask_permutexvar_epi32(rest, mask, index, a) \
    EMULATE_3(permute_chosen_i32, a, rest, index, mask).whole

#define _mm512_mask_compress_epi8(rest, mask, a) emulated_compress(AS_512(rest), mask, AS_512(a), 1).whole
#define _mm512_mask_compress_epi16(rest, mask, a) \
    emulated_compress(AS_512(rest), (__mmask32)(mask), AS_512(a), 2).whole
#define _mm256_mask_compress_epi16(rest, mask, a) \
    emulated_compress(AS_256(rest), (__mmask16)(mask), AS_256(a), 2).halves[0]
#define _mm_maskz_expand_epi8(mask, a) emulated_expand_u8(AS_128(a), NONE_512, NONE_512, mask).quarters[0]

#define _mm512_maskz_loadu_epi8(mask, from) emulated_load(mask, from, 1).whole
#define _mm512_maskz_loadu_epi16(mask, from) emulated_load(mask, from, 2).whole
#define _mm512_maskz_loadu_epi32(mask, from) emulated_load(mask, from, 4).whole
#define _mm512_maskz_loadu_ps(mask, from) emulated_load(mask, from, 4).reals
#define _mm256_loadu_epi16(from) _mm256_loadu_si256((const __m256i *)(from))
#define _mm256_storeu_epi16(to, a) _mm256_storeu_si256((__m256i *)(to), a)
