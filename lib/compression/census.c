#include "compression/census.h"

#include <math.h>
#include <stdlib.h>

tpcd_census *tpcd_census_new(void)
{
    size_t counters = 0;
    for (uint32_t column = 0; column < TPCD_FLAT_ARRAY_COUNT; column++)
        counters += tpcd_column_counters(column);
    tpcd_census *census = calloc(1, sizeof *census + counters * sizeof(uint32_t));
    if (!census)
        return NULL;
    uint32_t *counts = (uint32_t *)(census + 1);
    for (uint32_t column = 0; column < TPCD_FLAT_ARRAY_COUNT; column++) {
        census->columns[column].counts = counts;
        counts += tpcd_column_counters(column);
    }
    return census;
}

void tpcd_census_destroy(tpcd_census **census)
{
    for (uint32_t column = 0; *census && column < TPCD_FLAT_ARRAY_COUNT; column++)
        free((*census)->columns[column].large.at);
    free(*census);
    *census = NULL;
}

void tpcd_histogram_add_large(tpcd_histogram *histogram, uint32_t value)
{
    if (!TPCD_APPEND(&histogram->large, value))
        histogram->is_incomplete = true;
}

void tpcd_census_move(tpcd_census *total, tpcd_census *part, tpcd_column column)
{
    tpcd_histogram *to = &total->columns[column], *from = &part->columns[column];
    /* Most counters are zero, and a page that is never written takes no memory. */
    for (uint32_t value = 0, end = tpcd_column_counters(column); value < end; value++)
        if (from->counts[value]) {
            to->counts[value] += from->counts[value];
            from->counts[value] = 0;
        }
    for (size_t i = 0; i < from->large.count; i++)
        tpcd_histogram_add_large(to, from->large.at[i]);
    from->large.count = 0;
    to->is_incomplete |= from->is_incomplete;
}

double tpcd_log2(double value)
{
    int exponent;
    double mantissa = frexp(value, &exponent);
    if (mantissa < M_SQRT1_2) {
        mantissa *= 2;
        exponent--;
    }
    /* ln m = 2 atanh((m - 1) / (m + 1)) */
    double z = (mantissa - 1) / (mantissa + 1), series = 0;
    for (int power = 17; power > 0; power -= 2)
        series = series * (z * z) + 1.0 / power;
    return exponent + 2 * M_LOG2E * z * series;
}

static double n_log_n(uint64_t n)
{
    return n > 1 ? (double)n * tpcd_log2((double)n) : 0;
}

/* By radix, a byte at a time. */
static bool sort_values(uint32_t *values, size_t count)
{
    if (count < 2)
        return true;
    uint32_t *spare = malloc(count * sizeof *spare), *from = values, *to = spare;
    if (!spare)
        return false;
    for (uint32_t shift = 0; shift < 32; shift += 8) {
        size_t places[257] = {0};
        for (size_t i = 0; i < count; i++)
            places[(from[i] >> shift & 255) + 1]++;
        for (uint32_t digit = 1; digit < 256; digit++)
            places[digit] += places[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[places[from[i] >> shift & 255]++] = from[i];
        uint32_t *sorted = to;
        to = from;
        from = sorted;
    }
    free(spare);
    return true;
}

bool tpcd_census_entropy(tpcd_census *census, tpcd_column column, double *bits)
{
    tpcd_histogram *histogram = &census->columns[column];
    uint32_t *large = histogram->large.at;
    if (histogram->is_incomplete || !sort_values(large, histogram->large.count))
        return false;

    uint64_t length = histogram->large.count;
    double repeats = 0;
    for (uint32_t value = 0, end = tpcd_column_counters(column); value < end; value++)
        if (histogram->counts[value]) {
            length += histogram->counts[value];
            repeats += n_log_n(histogram->counts[value]);
        }
    for (size_t first = 0, end = 1; end <= histogram->large.count; end++)
        if (end == histogram->large.count || large[end] != large[first]) {
            repeats += n_log_n(end - first);
            first = end;
        }
    *bits = n_log_n(length) - repeats;
    return true;
}

void tpcd_census_clear(tpcd_census *census, tpcd_column column)
{
    tpcd_histogram *histogram = &census->columns[column];
    memset(histogram->counts, 0, tpcd_column_counters(column) * sizeof histogram->counts[0]);
    histogram->large.count = 0;
}
