#include "compression/radix_sort.h"

#include <stdlib.h>

bool tpcd_radix_sort(tpcd_keys *keys, uint32_t first_byte, uint32_t end_byte)
{
    size_t count = keys->count;
    if (count < 2)
        return true;
    uint64_t *from = keys->at, *to = malloc(count * sizeof *to);
    if (!to)
        return false;
    for (uint32_t shift = 8 * first_byte; shift < 8 * end_byte; shift += 8) {
        size_t places[257] = {0};
        for (size_t i = 0; i < count; i++)
            places[(from[i] >> shift & 255) + 1]++;
        if (places[(from[0] >> shift & 255) + 1] == count)
            continue; /* all keys share this byte */
        for (uint32_t digit = 1; digit < 256; digit++)
            places[digit] += places[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[places[from[i] >> shift & 255]++] = from[i];
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    free(to);
    *keys = (tpcd_keys){.at = from, .count = count, .capacity = count};
    return true;
}
