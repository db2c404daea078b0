/* A block's packed samples to the values of cells. The functions write up to a vector beyond the last. */
#pragma once

#include "cpu/kernels/steps.h"

/* A stored value shifted left by this is twice its charge. */
TPCD_INLINE int doubling_shift(tpcd_block_kind kind)
{
    return (int)tpcd_block_charge_shift(kind) + 1;
}

#ifdef TPCD_KERNEL_AVX512

/* Each lane takes the two bytes that hold its sample. Nothing is read past `size`. */
TPCD_INLINE words unpack_lanes(const uint8_t *packed, uint32_t size, words first_bits, tpcd_block_kind kind)
{
    __m512i bytes = _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, TPCD_MIN(size, VECTOR_BYTES)), packed);
    words pairs = (words)_mm512_permutexvar_epi8((__m512i)(first_bits / 8 * 0x0101 + 0x0100), bytes);
    words stored = pairs >> first_bits % 8 & (int16_t)((1 << tpcd_block_sample_bits(kind)) - 1);
    return cells_of_doubled(stored << doubling_shift(kind));
}

TPCD_INLINE void unpack_samples(const uint8_t *packed, uint32_t count, uint32_t spare_bytes,
                                tpcd_block_kind kind, int16_t *values)
{
    (void)spare_bytes;
    uint32_t bits = tpcd_block_sample_bits(kind), size = tpcd_packed_bytes(count, bits);
    for (uint32_t at = 0; at < size; at += LANES * bits / 8, values += LANES)
        store_words(values, unpack_lanes(packed + at, size - at, lane_numbers() * (int16_t)bits, kind));
}

TPCD_INLINE void unpack_link_samples(const uint8_t *packed, uint32_t size, int16_t *values)
{
    enum { WORDS_AT_ONCE = LANES / TPCD_LINK_WORD_SAMPLES };
    words first_bits = lane_numbers() / 5 * 64 + lane_numbers() % 5 * 12;
    for (uint32_t at = 0; at < size; at += WORDS_AT_ONCE * TPCD_LINK_WORD_BYTES) {
        store_words(values, unpack_lanes(packed + at, size - at, first_bits, TPCD_BLOCK_LINK));
        values += WORDS_AT_ONCE * TPCD_LINK_WORD_SAMPLES;
    }
}

#else

/* unpack_eight gives the first eight samples in 16 bytes. */
#ifdef TPCD_KERNEL_AVX2
/* Each lane takes the two bytes that hold its sample. */
TPCD_INLINE __m128i pair_bytes(uint32_t bits)
{
    return bits == 12 ? _mm_setr_epi8(0, 1, 1, 2, 3, 4, 4, 5, 6, 7, 7, 8, 9, 10, 10, 11)
                      : _mm_setr_epi8(0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 6, 7, 7, 8, 8, 9);
}

/* A multiplication then moves the sample to the lane's top. */
TPCD_INLINE __m128i top_factors(uint32_t bits)
{
    return bits == 12 ? _mm_setr_epi16(16, 1, 16, 1, 16, 1, 16, 1)
                      : _mm_setr_epi16(64, 16, 4, 1, 64, 16, 4, 1);
}

TPCD_INLINE eight_words unpack_eight(eight_words packed, uint32_t bits)
{
    __m128i at_top = _mm_mullo_epi16(_mm_shuffle_epi8((__m128i)packed, pair_bytes(bits)), top_factors(bits));
    return (eight_words)_mm_srli_epi16(at_top, (int)(16 - bits));
}

/* The same for both halves of a vector, as the values of cells. */
TPCD_INLINE words unpack_sixteen(const uint8_t *first, const uint8_t *second, tpcd_block_kind kind)
{
    uint32_t bits = tpcd_block_sample_bits(kind);
    __m256i packed = _mm256_set_m128i((__m128i)load_eight(second), (__m128i)load_eight(first));
    __m256i pairs = _mm256_shuffle_epi8(packed, _mm256_broadcastsi128_si256(pair_bytes(bits)));
    unsigned_words at_top =
        (unsigned_words)pairs * (unsigned_words)_mm256_broadcastsi128_si256(top_factors(bits));
    return cells_of_doubled((words)(at_top >> (16 - bits)) << doubling_shift(kind));
}
#else
TPCD_INLINE eight_words unpack_eight(eight_words packed, uint32_t bits)
{
    eight_words samples = {0};
    UNROLLED
    for (uint32_t i = 0; i < 8; i++)
        samples[i] = (int16_t)tpcd_packed_sample((const uint8_t *)&packed, i, bits);
    return samples;
}
#endif

TPCD_INLINE void store_unpacked(int16_t *values, eight_words packed, tpcd_block_kind kind)
{
    eight_words doubled = unpack_eight(packed, tpcd_block_sample_bits(kind)) << doubling_shift(kind);
    store_eight(values, doubled - (doubled == 0));
}

/* `spare_bytes` may be read after the samples. Where a load would go further, they are read one by one. */
TPCD_INLINE void unpack_samples(const uint8_t *packed, uint32_t count, uint32_t spare_bytes,
                                tpcd_block_kind kind, int16_t *values)
{
    uint32_t bits = tpcd_block_sample_bits(kind), size = tpcd_packed_bytes(count, bits), next = 0;
#ifdef TPCD_KERNEL_AVX2
    if (spare_bytes >= sizeof(eight_words)) {
        for (size_t at = 0; at < size; at += 2 * bits, values += LANES)
            store_words(values, unpack_sixteen(packed + at, packed + TPCD_MIN(at + bits, size), kind));
        return;
    }
#endif
    for (uint32_t at = 0; next < count && at + sizeof(eight_words) <= size + spare_bytes;
         at += bits, next += 8)
        store_unpacked(values + next, load_eight(packed + at), kind);
    for (; next < count; next++)
        values[next] = (int16_t)TPCD_MAX(tpcd_packed_sample(packed, next, bits) << doubling_shift(kind), 1);
}

/* Every eight bytes hold five samples. */
TPCD_INLINE void unpack_link_samples(const uint8_t *packed, uint32_t size, int16_t *values)
{
    typedef uint64_t two_halves __attribute__((vector_size(16)));
    for (uint32_t at = 0; at < size; at += TPCD_LINK_WORD_BYTES, values += TPCD_LINK_WORD_SAMPLES) {
        store_unpacked(values, (eight_words)(two_halves){tpcd_load64(packed + at)}, TPCD_BLOCK_LINK);
        store_unpacked(values + 5, (eight_words)(two_halves){tpcd_load64(packed + at + 8)}, TPCD_BLOCK_LINK);
    }
}

#endif
