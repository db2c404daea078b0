/* How often each value occurs in each array of a flat buffer, and the entropy that follows from it. Only
 * operations that IEEE 754 rounds exactly are used, so what is decided by it is the same on any machine. */
#pragma once

#include "compression/flat.h"
#include "compression/radix_sort.h"

#define TPCD_NUMBER(name, type, length, o2_name) tpcd_column_##name,
typedef enum { TPCD_FLAT_ARRAYS(TPCD_NUMBER) } tpcd_column;
#undef TPCD_NUMBER

TPCD_INLINE size_t tpcd_column_width(tpcd_column column)
{
#define TPCD_WIDTH(name, type, length, o2_name) sizeof(type),
    static const uint8_t widths[] = {TPCD_FLAT_ARRAYS(TPCD_WIDTH)};
#undef TPCD_WIDTH
    return widths[column];
}

/* The number of a column's counters. Each smaller value has a counter; the few larger values are listed. */
TPCD_INLINE uint32_t tpcd_column_counters(tpcd_column column)
{
    return tpcd_column_width(column) == 1 ? 1u << 8 : 1u << 16;
}

typedef struct {
    uint32_t *counts;
    tpcd_keys large;
    bool is_incomplete; /* memory ran out */

    uint64_t length; /* these two are set by tpcd_entropy_measure */
    double bits;     /* the entropy of all values together */
} tpcd_histogram;

typedef struct {
    tpcd_histogram columns[TPCD_FLAT_ARRAY_COUNT];
} tpcd_entropy;

/* NULL if memory ran out. */
tpcd_entropy *tpcd_entropy_new(void);
void tpcd_entropy_destroy(tpcd_entropy **entropy);

void tpcd_histogram_add_large(tpcd_histogram *histogram, uint32_t value);

TPCD_INLINE void tpcd_entropy_add(tpcd_entropy *entropy, tpcd_column column, uint32_t value)
{
    /* The compressor's residuals fit 16 bits with their sign, so those bits tell them apart. */
    if (column == tpcd_column_step_time)
        value = (uint16_t)value;
    if (tpcd_column_width(column) < 4 || value < tpcd_column_counters(column))
        entropy->columns[column].counts[value]++;
    else
        tpcd_histogram_add_large(&entropy->columns[column], value);
}

/* The first value from `value` on whose counter is not zero, or else the number of counters. */
uint32_t tpcd_entropy_next(const tpcd_entropy *entropy, tpcd_column column, uint32_t value);

#define TPCD_EACH_COUNTED(value, entropy, column)                                                        \
    for (uint32_t value = tpcd_entropy_next(entropy, column, 0); (value) < tpcd_column_counters(column); \
         (value) = tpcd_entropy_next(entropy, column, (value) + 1))

/* Adds one column of `part` to `total`, and empties it. */
void tpcd_entropy_move(tpcd_entropy *total, tpcd_entropy *part, tpcd_column column);

/* Adds `factor` times the counts of a column of `part`, which lists no large value, to a column of `total`.
 */
void tpcd_entropy_add_counts(tpcd_entropy *total, tpcd_column to, const tpcd_entropy *part, tpcd_column from,
                             int32_t factor);

/* False if memory ran out, now or while counting. */
bool tpcd_entropy_measure(tpcd_entropy *entropy, tpcd_column column);

/* The entropy of the whole buffer, once all columns are measured. */
double tpcd_entropy_bits(const tpcd_entropy *entropy);

void tpcd_entropy_clear(tpcd_entropy *entropy, tpcd_column column);
