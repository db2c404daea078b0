/* The operations of vector.h on 16 bytes, which AVX2 and AVX-512 do alike. */
#pragma once

#include <immintrin.h>

TPCD_INLINE eight_words expand_bytes(const uint8_t *from, size_t mask, const tpcd_mask_tables *tables)
{
    return (eight_words)_mm_shuffle_epi8((__m128i)load_eight(from), (__m128i)load_eight(tables->ranks[mask]));
}

TPCD_INLINE eight_words pick_words(const uint16_t *from, size_t mask, const tpcd_mask_tables *tables)
{
    return (eight_words)_mm_shuffle_epi8((__m128i)load_eight(from),
                                         (__m128i)load_eight(tables->set_words[mask]));
}
