/* The track model's numbers (track_model_numbers.h) as vectors, with a track in each lane. It
 * must be included before the model. */
#pragma once

#include "compression/track_model_tables.h"
#include "simd/quads.h"

#define TPCD_TRACK_LANES WIDE_LANES

typedef floats tpcd_real;
typedef ints tpcd_whole;
typedef ints tpcd_truth;

/* Subtracting zero spreads a constant over the lanes, and leaves a vector as it is. */
#define TPCD_REAL(value) ((value) - (floats){0})
#define TPCD_WHOLE(value) ((value) - (ints){0})

#define TPCD_PICK(condition, yes, no) ((floats)blend(condition, (ints)TPCD_REAL(yes), (ints)TPCD_REAL(no)))
#define TPCD_PICK_WHOLE(condition, yes, no) blend(condition, TPCD_WHOLE(yes), TPCD_WHOLE(no))
#define TPCD_TAKE(to, from, condition) take_lanes(to, from, sizeof *(to), condition)

#define EACH_LANE(lane) \
    UNROLLED            \
    for (int(lane) = 0; (lane) < TPCD_TRACK_LANES; (lane)++)

TPCD_INLINE void take_lanes(void *to, const void *from, size_t size, tpcd_truth condition)
{
    for (size_t at = 0; at < size; at += VECTOR_BYTES) {
        ints old = (ints)load_words((uint8_t *)to + at), new = (ints)load_words((const uint8_t *)from + at);
        store_words((uint8_t *)to + at, (words)blend(condition, new, old));
    }
}

TPCD_INLINE tpcd_truth tpcd_not(tpcd_truth condition)
{
    return ~condition;
}

TPCD_INLINE bool tpcd_any(tpcd_truth condition)
{
    return lanes_where(condition) != 0;
}

TPCD_INLINE tpcd_truth tpcd_is_nan(tpcd_real value)
{
    return value != value; /* NOLINT(misc-redundant-expression) */
}

TPCD_INLINE tpcd_truth tpcd_either_is_nan(tpcd_real a, tpcd_real b)
{
#ifdef TPCD_KERNEL_AVX2
    return (ints)_mm256_cmp_ps(a, b, _CMP_UNORD_Q);
#else
    return tpcd_is_nan(a) | tpcd_is_nan(b);
#endif
}

TPCD_INLINE tpcd_real tpcd_nan_where(tpcd_truth condition, tpcd_real value)
{
    return (floats)((ints)value | condition);
}

TPCD_INLINE tpcd_real tpcd_abs(tpcd_real value)
{
    return (floats)((ints)value & INT32_MAX);
}

TPCD_INLINE tpcd_real tpcd_root(tpcd_real value)
{
    return square_root(value);
}

TPCD_INLINE tpcd_real tpcd_to_real(tpcd_whole value)
{
    return to_floats(value);
}

TPCD_INLINE tpcd_whole tpcd_truncate(tpcd_real value)
{
    return to_ints(value);
}

typedef struct {
    tpcd_real TPCD_ROW_TERMS;
} tpcd_row_terms;

TPCD_INLINE tpcd_row_terms tpcd_look_up_row(const tpcd_track_tables *tables, tpcd_whole row)
{
    enum { TERMS = sizeof(tpcd_row_entry) / sizeof(float) };
    const float *entries = (const float *)tables->rows;
    floats first[4], last[4];
    gather_quads(entries, TERMS, (unsigned_ints)row, first);
    gather_quads(entries + 4, TERMS, (unsigned_ints)row, last);
    return (tpcd_row_terms){first[0], first[1], first[2], first[3], last[0], last[1], last[2], last[3]};
}

TPCD_INLINE tpcd_whole tpcd_wrap_once(tpcd_whole value, int32_t modulus)
{
#ifdef TPCD_KERNEL_AVX2
    return (ints)_mm256_min_epu32((__m256i)value, (__m256i)(value - modulus));
#else
    return value - ((value >= modulus) & modulus);
#endif
}

/* The processor's maximum and minimum give their second operand if either is NaN, or both are zero. */
TPCD_INLINE tpcd_real tpcd_at_least(tpcd_real value, float least)
{
#if defined TPCD_KERNEL_AVX512
    return _mm512_max_ps(TPCD_REAL(least), value);
#elif defined TPCD_KERNEL_AVX2
    return _mm256_max_ps(TPCD_REAL(least), value);
#else
    return TPCD_PICK(value < least, least, value);
#endif
}

TPCD_INLINE tpcd_real tpcd_at_most(tpcd_real value, float most)
{
#if defined TPCD_KERNEL_AVX512
    return _mm512_min_ps(TPCD_REAL(most), value);
#elif defined TPCD_KERNEL_AVX2
    return _mm256_min_ps(TPCD_REAL(most), value);
#else
    return TPCD_PICK(value > most, most, value);
#endif
}

#ifdef TPCD_KERNEL_AVX512

/* A vector of a table's entries from `first` on, with zeros after its end. */
TPCD_INLINE floats entries_from(const float *table, uint32_t length, uint32_t first)
{
    if (first + WIDE_LANES <= length)
        return load_floats(table + first);
    uint32_t left = first < length ? length - first : 0;
    return _mm512_maskz_loadu_ps((__mmask16)((1u << left) - 1), table + TPCD_MIN(first, length));
}

/* Tables are short, so all of one is loaded, and permuted two vectors at a time. */
TPCD_INLINE floats look_up_in(const float *table, uint32_t length, ints index)
{
    floats values = {0};
    UNROLLED
    for (uint32_t first = 0; first < length; first += 2 * WIDE_LANES) {
        floats found = _mm512_permutex2var_ps(entries_from(table, length, first), (__m512i)index,
                                              entries_from(table, length, first + WIDE_LANES));
        values = first == 0 ? found : TPCD_PICK(index >= (int32_t)first, found, values);
    }
    return values;
}

#define tpcd_look_up(table, index) look_up_in(table, TPCD_LENGTH(table), index)

#else

TPCD_INLINE tpcd_real tpcd_look_up(const float *table, tpcd_whole index)
{
    return GATHER(floats, table, (unsigned_ints)index);
}

#endif
