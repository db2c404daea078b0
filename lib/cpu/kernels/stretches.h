/* In pp most of a line stays empty, and is then neither searched nor cleared. So each line remembers which of
 * its stretches may have samples. */
#pragma once

#include "cpu/kernels/steps.h"

enum { LINE_STRETCHES = TPCD_LINE_STRIDE / TPCD_STRETCH_CELLS };

/* A bit for each stretch. */
TPCD_INLINE uint64_t *touched_at(tpcd_workspace *workspace, int32_t time)
{
    static_assert(LINE_STRETCHES == 64, "a line's stretches fit one word");
    return &workspace->touched[(uint32_t)time % TPCD_RING_LINES];
}

TPCD_INLINE uint64_t all_stretches(const tile_pass *pass)
{
    return (UINT64_C(1) << TPCD_DIVIDE_UP(pass->layout->end, TPCD_STRETCH_CELLS)) - 1;
}

/* Only a hint: a line may be treated as dense or as sparse, whichever it is. */
TPCD_INLINE bool is_dense(const tile_pass *pass, int32_t time)
{
    return *touched_at(pass->workspace, time) == all_stretches(pass);
}

TPCD_INLINE uint32_t lowest_bit_or_any(uint64_t bits)
{
#ifdef __BMI__
    return (uint32_t)_tzcnt_u64(bits);
#else
    return (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
#endif
}

/* For each bit, appends `first` plus `step` times its position. Writes up to 64 places beyond the last. */
TPCD_INLINE tpcd_place *append_places(tpcd_place *list, uint32_t first, uint16_t step, uint64_t bits)
{
    tpcd_place *end = list + tpcd_count_bits64(bits);
#ifdef TPCD_KERNEL_AVX512
    const __m512i all =
        _mm512_set_epi64(0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
                         0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
    __m512i positions = _mm512_mask_compress_epi8(all, bits, all);
    unsigned_words low = (unsigned_words)_mm512_cvtepu8_epi16(_mm512_castsi512_si256(positions));
    store_words(list, (words)(low * step + (uint16_t)first));
    if (end - list > LANES) {
        unsigned_words high = (unsigned_words)_mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(positions, 1));
        store_words(list + LANES, (words)(high * step + (uint16_t)first));
    }
#else
    do { /* There are seldom more than three, so three are taken without asking. */
        UNROLLED
        for (int turn = 0; turn < 3; turn++, bits &= bits - 1)
            *list++ = (tpcd_place)(first + step * lowest_bit_or_any(bits));
    } while (bits);
#endif
    return end;
}

/* The first cells of a band's stretches. One loop over them spares a mispredicted branch for each line. */
typedef struct {
    size_t count;
    tpcd_place at[(TPCD_BAND_LINES + 1) * LINE_STRETCHES]; /* the last line's worth is for append_places */
} stretch_list;

TPCD_INLINE void list_touched(tpcd_workspace *workspace, int32_t start, int32_t end, stretch_list *list)
{
    tpcd_place *last = list->at;
    for (int32_t time = start; time < end; time++)
        last = append_places(last, place_of_line(time), TPCD_STRETCH_CELLS, *touched_at(workspace, time));
    list->count = (size_t)(last - list->at);
}
