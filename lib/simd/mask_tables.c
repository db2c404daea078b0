#include "simd/mask_tables.h"

#include <pthread.h>

static tpcd_mask_tables tables;

static void build_tables(void)
{
    for (uint32_t mask = 0; mask < 256; mask++) {
        uint8_t count = 0;
        for (uint32_t bit = 0; bit < 8; bit++) {
            if (!(mask >> bit & 1))
                continue;
            tables.set_words[mask][2 * count] = (uint8_t)(2 * bit);
            tables.set_words[mask][2 * count + 1] = (uint8_t)(2 * bit + 1);
            tables.set_bits[mask] |= (uint64_t)bit << 8 * count++;
        }
    }
    for (uint32_t mask = 0; mask < 1024; mask++) {
        uint8_t count = 0;
        for (uint8_t bit = 0; bit < 16; bit++) {
            tables.ranks[mask][bit] = mask >> bit & 1 ? count : 0x80;
            if (mask >> bit & 1)
                tables.positions[mask][count++] = bit;
        }
    }
}

const tpcd_mask_tables *tpcd_mask_tables_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_tables);
    return &tables;
}
