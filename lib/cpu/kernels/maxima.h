/* maxima_of_eight gives a bit for each of eight places whose cell stands above its neighbours. A neighbour
 * that the cell may equal is lowered by one, and so is the cell itself, which lies among them. */
#pragma once

#include "cpu/kernels/steps.h"

#if defined TPCD_KERNEL_AVX2 || defined TPCD_KERNEL_AVX512

TPCD_INLINE __m256i quad_at(tpcd_workspace *workspace, tpcd_place place, int dt)
{
    const int16_t *cells = cell_at(workspace, lines_after(place, dt)) - 1;
    return _mm256_set1_epi64x((int64_t)tpcd_load64((const uint8_t *)cells));
}

/* Four cells from the pad before each of the places 0, 1, 4 and 5, which packing puts beside 2, 3, 6 and 7.
 */
TPCD_INLINE __m256i quads_at(tpcd_workspace *workspace, const tpcd_place *places, int dt)
{
    __m256i low =
        _mm256_blend_epi32(quad_at(workspace, places[0], dt), quad_at(workspace, places[1], dt), 0x0C);
    __m256i high =
        _mm256_blend_epi32(quad_at(workspace, places[4], dt), quad_at(workspace, places[5], dt), 0xC0);
    return _mm256_blend_epi32(low, high, 0xF0);
}

/* For each of the three pads, whether the cell in the middle loses to none of its cells. */
TPCD_INLINE __m256i wins_by_pad(tpcd_workspace *workspace, const tpcd_place *places)
{
    const __m256i may_equal_earlier = _mm256_set1_epi64x(0x10001), may_equal_later = _mm256_set1_epi64x(1);
    __m256i now = quads_at(workspace, places, 0);
    __m256i earlier =
        _mm256_sub_epi16(_mm256_max_epi16(quads_at(workspace, places, -1), now), may_equal_earlier);
    __m256i later = _mm256_sub_epi16(quads_at(workspace, places, 1), may_equal_later);
    __m256i value = _mm256_shufflehi_epi16(_mm256_shufflelo_epi16(now, 0x55), 0x55);
    return _mm256_cmpgt_epi16(value, _mm256_max_epi16(earlier, later));
}

TPCD_INLINE uint32_t maxima_of_eight(tpcd_workspace *workspace, const tpcd_place *places)
{
    __m256i wins = _mm256_packs_epi16(wins_by_pad(workspace, places), wins_by_pad(workspace, places + 2));
    __m256i wins_all = _mm256_cmpeq_epi32(_mm256_slli_epi32(wins, 8), _mm256_set1_epi32(-256));
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(wins_all));
}

#else

TPCD_INLINE uint32_t maxima_of_eight(tpcd_workspace *workspace, const tpcd_place *places)
{
    uint32_t maxima = 0;
    for (int i = 0; i < 8; i++) {
        words now = load_words(cell_at(workspace, places[i]) - 1);
        words earlier =
            larger(load_words(cell_at(workspace, lines_after(places[i], -1)) - 1), now) - (words){1, 1};
        words later = load_words(cell_at(workspace, lines_after(places[i], 1)) - 1) - (words){1};
        words losses = larger(earlier, later) >= now[1];
        maxima |= (uint32_t)(tpcd_load64((const uint8_t *)&losses) << 16 == 0) << i;
    }
    return maxima;
}

#endif
