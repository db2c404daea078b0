#include "compression/entropy.h"

#include "compression/log2.h"

#include <stdlib.h>

tpcd_entropy *tpcd_entropy_new(void)
{
    size_t counters = 0;
    for (uint32_t column = 0; column < TPCD_FLAT_ARRAY_COUNT; column++)
        counters += tpcd_column_counters(column);
    tpcd_entropy *entropy = calloc(1, sizeof *entropy + counters * sizeof(uint32_t));
    if (!entropy)
        return NULL;
    uint32_t *counts = (uint32_t *)(entropy + 1);
    for (uint32_t column = 0; column < TPCD_FLAT_ARRAY_COUNT; column++) {
        entropy->columns[column].counts = counts;
        counts += tpcd_column_counters(column);
    }
    return entropy;
}

void tpcd_entropy_destroy(tpcd_entropy **entropy)
{
    for (uint32_t column = 0; *entropy && column < TPCD_FLAT_ARRAY_COUNT; column++)
        free((*entropy)->columns[column].large.at);
    free(*entropy);
    *entropy = NULL;
}

void tpcd_histogram_add_large(tpcd_histogram *histogram, uint32_t value)
{
    if (!TPCD_APPEND(&histogram->large, value))
        histogram->is_incomplete = true;
}

uint32_t tpcd_entropy_next(const tpcd_entropy *entropy, tpcd_column column, uint32_t value)
{
    /* Most counters are zero, and for a small frame passing them is most of the work. */
    enum { BLOCK = 256 };
    static const uint32_t zeros[BLOCK];
    const uint32_t *counts = entropy->columns[column].counts, end = tpcd_column_counters(column);
    while (value < end && counts[value] == 0) {
        bool skips_block = value % BLOCK == 0 && memcmp(counts + value, zeros, sizeof zeros) == 0;
        value += skips_block ? BLOCK : 1;
    }
    return value;
}

void tpcd_entropy_move(tpcd_entropy *total, tpcd_entropy *part, tpcd_column column)
{
    tpcd_histogram *to = &total->columns[column], *from = &part->columns[column];
    TPCD_EACH_COUNTED(value, part, column)
    {
        to->counts[value] += from->counts[value];
        from->counts[value] = 0;
    }
    for (size_t i = 0; i < from->large.count; i++)
        tpcd_histogram_add_large(to, (uint32_t)from->large.at[i]);
    from->large.count = 0;
    to->is_incomplete |= from->is_incomplete;
}

void tpcd_entropy_add_counts(tpcd_entropy *total, tpcd_column to, const tpcd_entropy *part, tpcd_column from,
                             int32_t factor)
{
    TPCD_EACH_COUNTED(value, part, from)
    {
        total->columns[to].counts[value] += (uint32_t)factor * part->columns[from].counts[value];
    }
}

static double n_log_n(uint64_t n)
{
    return n > 1 ? (double)n * tpcd_log2((double)n) : 0;
}

bool tpcd_entropy_measure(tpcd_entropy *entropy, tpcd_column column)
{
    tpcd_histogram *histogram = &entropy->columns[column];
    if (histogram->is_incomplete || !tpcd_radix_sort(&histogram->large, 0, sizeof(uint32_t)))
        return false;

    const uint64_t *large = histogram->large.at;
    uint64_t length = histogram->large.count;
    double repeats = 0;
    TPCD_EACH_COUNTED(value, entropy, column)
    {
        length += histogram->counts[value];
        repeats += n_log_n(histogram->counts[value]);
    }
    for (size_t first = 0, end = 1; end <= histogram->large.count; end++)
        if (end == histogram->large.count || large[end] != large[first]) {
            repeats += n_log_n(end - first);
            first = end;
        }
    histogram->length = length;
    histogram->bits = n_log_n(length) - repeats;
    return true;
}

double tpcd_entropy_bits(const tpcd_entropy *entropy)
{
    double bits = 0;
    for (uint32_t column = 0; column < TPCD_FLAT_ARRAY_COUNT; column++)
        bits += entropy->columns[column].bits;
    return bits;
}

void tpcd_entropy_clear(tpcd_entropy *entropy, tpcd_column column)
{
    tpcd_histogram *histogram = &entropy->columns[column];
    TPCD_EACH_COUNTED(value, entropy, column)
    {
        histogram->counts[value] = 0;
    }
    histogram->large.count = 0;
}
