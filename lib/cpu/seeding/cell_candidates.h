/* A cluster's candidates in one row, and the operations on them that differ between instruction sets. */
#pragma once

#include "cpu/seeding/lanes.h"

enum {
    /* A list is full from TPCD_MAX_UP_CANDIDATES on, and the vector that filled it may reach beyond. */
    CANDIDATE_ROOM = TPCD_MAX_UP_CANDIDATES + WIDE_LANES,
};

static_assert((int)WIDE_LANES <= (int)TPCD_SEED_OVERREAD, "a vector may begin at the end of a row");

/* Each candidate's tpcd_lever and its place in the row, in order of rank. */
typedef struct {
    alignas(VECTOR_BYTES) float y[CANDIDATE_ROOM];
    float z[CANDIDATE_ROOM];
    uint32_t places[CANDIDATE_ROOM];
} candidate_list;

/* One cluster's search in one row. */
typedef struct {
    const float *y, *z;
    tpcd_search_window window;
    tpcd_point own;
    float opposite_dx;
    const tpcd_mask_tables *tables;
} candidate_filter;

/* Adds the candidates among the places from `first` on, up to `end` or a vector's worth, to the `count` in
 * the list. Returns the new count. */
TPCD_INLINE uint32_t add_candidates(const candidate_filter *self, uint32_t first, uint32_t end,
                                    candidate_list *list, uint32_t count)
{
    const tpcd_search_window *window = &self->window;
    floats y = load_floats(self->y + first), z = load_floats(self->z + first);
    ints inside = (y >= window->low.y) & (y <= window->high.y) & (z >= window->low.z) & (z <= window->high.z);
    floats lever_y = self->opposite_dx * (y - self->own.y), lever_z = self->opposite_dx * (z - self->own.z);
#ifdef TPCD_KERNEL_AVX2
    uint32_t kept = _bzhi_u32(lanes_where(inside), TPCD_MIN(end - first, WIDE_LANES));
    __m256i lanes = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)&self->tables->set_bits[kept]));
    _mm256_storeu_ps(list->y + count, _mm256_permutevar8x32_ps(lever_y, lanes));
    _mm256_storeu_ps(list->z + count, _mm256_permutevar8x32_ps(lever_z, lanes));
    store_words(list->places + count, (words)((unsigned_ints)lanes + first));
    return count + tpcd_count_bits(kept);
#else
    ints kept = inside & (wide_lane_numbers() < (int32_t)(end - first));
    UNROLLED
    for (uint32_t lane = 0; lane < WIDE_LANES; lane++) {
        list->y[count] = lever_y[lane];
        list->z[count] = lever_z[lane];
        list->places[count] = first + lane;
        count -= kept[lane];
    }
    return count;
#endif
}

/* The smallest lane, in all lanes. */
TPCD_INLINE ints smallest(ints a)
{
#ifdef TPCD_KERNEL_AVX2
    a = lesser_ints(a, SHUFFLE(a, a, 1, 0, 3, 2, 5, 4, 7, 6));
    a = lesser_ints(a, SHUFFLE(a, a, 2, 3, 0, 1, 6, 7, 4, 5));
    return lesser_ints(a, SHUFFLE(a, a, 4, 5, 6, 7, 0, 1, 2, 3));
#else
    a = lesser_ints(a, SHUFFLE(a, a, 1, 0, 3, 2));
    return lesser_ints(a, SHUFFLE(a, a, 2, 3, 0, 1));
#endif
}
