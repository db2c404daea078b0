#include "clustering/gain.h"

#include "geometry/geometry.h"

#include <math.h>
#include <stdlib.h>

enum { SECTOR_BYTES = TPCD_PADS * sizeof(float) };

struct tpcd_gain_map {
    bool per_sector;
    float factors[];
};

/* O2 keeps a correction in 16 bits, and its rounding shows in the clusters. */
static float round_as_stored(float correction)
{
    const float steps = 65534, largest = TPCD_MAX_CORRECTION;
    float exact = TPCD_MIN(TPCD_MAX(correction, 0), largest) * steps / largest;
    /* As roundf, whose half a million calls for one map take as long as clustering a small frame. */
    int32_t whole = (int32_t)exact;
    return largest * (float)(whole + (exact - (float)whole >= 0.5f)) / steps;
}

bool tpcd_gain_map_check_size(size_t bytes, tpcd_error *error)
{
    return bytes == SECTOR_BYTES || bytes == TPCD_SECTORS * SECTOR_BYTES ||
           TPCD_FAIL(error,
                     "a gain map has %d bytes (a float32 for each of a sector's %d pads) or %d times as "
                     "many, not %zu",
                     SECTOR_BYTES, TPCD_PADS, TPCD_SECTORS, bytes);
}

tpcd_gain_map *tpcd_gain_map_new(tpcd_span corrections, tpcd_error *error)
{
    if (!tpcd_gain_map_check_size(corrections.size, error))
        return NULL;
    tpcd_gain_map *map = malloc(sizeof *map + corrections.size);
    if (!map) {
        tpcd_error_set(error, "out of memory for the gain map");
        return NULL;
    }
    map->per_sector = corrections.size > SECTOR_BYTES;
    memcpy(map->factors, corrections.bytes, corrections.size);
    for (size_t i = 0; i < corrections.size / sizeof(float); i++) {
        if (isnan(map->factors[i])) {
            tpcd_error_set(error, "the gain correction of pad %zu in sector %zu is not a number",
                           i % TPCD_PADS, i / TPCD_PADS);
            free(map);
            return NULL;
        }
        map->factors[i] = round_as_stored(map->factors[i]);
    }
    return map;
}

void tpcd_gain_map_destroy(tpcd_gain_map **map)
{
    free(*map);
    *map = NULL;
}

const float *tpcd_gain_map_sector(const tpcd_gain_map *map, uint32_t sector)
{
    return map->factors + (map->per_sector ? sector * TPCD_PADS : 0);
}
