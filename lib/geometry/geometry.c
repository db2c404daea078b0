#include "geometry/geometry.h"

#include "geometry/pad_map.h"

#include <pthread.h>

/* clang-format off */
static tpcd_geometry geometry = {
    .regions = {
        /* first row, rows, FECs, x of the first row, pad length, pad width */
        {  0, 17, 15,  852250,  7500, 4160}, /* IROC */
        { 17, 15, 15,  979750,  7500, 4200}, /* IROC */
        { 32, 16, 18, 1092250,  7500, 4200}, /* IROC */
        { 48, 15, 18, 1212250,  7500, 4360}, /* IROC */
        { 63, 18, 18, 1352000, 10000, 6000}, /* OROC1 */
        { 81, 16, 18, 1532000, 10000, 6000}, /* OROC1 */
        { 97, 16, 20, 1714000, 12000, 6080}, /* OROC2 */
        {113, 14, 20, 1906000, 12000, 5880}, /* OROC2 */
        {127, 13, 20, 2096500, 15000, 6040}, /* OROC3 */
        {140, 12, 20, 2291500, 15000, 6070}, /* OROC3 */
    },
    .row_pads = { /* a line for each region */
        66, 66, 66, 68, 68, 68, 70, 70, 70, 72, 72, 72, 74, 74, 74, 74, 76,
        76, 76, 76, 78, 78, 78, 80, 80, 80, 82, 82, 82, 84, 84, 84,
        86, 86, 86, 88, 88, 88, 90, 90, 90, 90, 92, 92, 92, 94, 94, 94,
        92, 92, 92, 94, 94, 94, 96, 96, 96, 98, 98, 98, 100, 100, 100,
        76, 76, 76, 76, 78, 78, 78, 80, 80, 80, 80, 82, 82, 82, 84, 84, 84, 84,
        86, 86, 86, 88, 88, 88, 90, 90, 90, 90, 92, 92, 92, 94, 94, 94,
        94, 96, 96, 96, 98, 98, 98, 100, 100, 102, 102, 102, 104, 104, 104, 106,
        110, 110, 112, 112, 112, 114, 114, 114, 116, 116, 116, 118, 118, 118,
        118, 118, 120, 120, 122, 122, 124, 124, 124, 126, 126, 128, 128,
        128, 130, 130, 132, 132, 132, 134, 134, 136, 136, 138, 138,
    },
};
/* clang-format on */

static void build_geometry(void)
{
    for (uint32_t index = 0; index < TPCD_REGIONS; index++) {
        const tpcd_region *region = &geometry.regions[index];
        for (uint32_t row = region->first_row; row < region->first_row + region->rows; row++) {
            geometry.row_region[row] = (uint8_t)index;
            geometry.row_first_pad[row + 1] =
                (uint16_t)(geometry.row_first_pad[row] + geometry.row_pads[row]);
        }
    }
    tpcd_build_pad_map(&geometry);
}

const tpcd_geometry *tpcd_geometry_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_geometry);
    return &geometry;
}
