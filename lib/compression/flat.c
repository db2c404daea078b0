#include "compression/flat.h"

const tpcd_decompression_settings tpcd_default_decompression_settings = {
    .bz = TPCD_UNKNOWN, .max_time_bin = TPCD_UNKNOWN, .max_clusters = 200 * 1000 * 1000};

bool tpcd_flat_open(tpcd_flat *flat, tpcd_span bytes, const tpcd_decompression_settings *settings,
                    tpcd_error *error)
{
    (void)flat, (void)bytes, (void)settings;
    return TPCD_FAIL(error, "NOT BUILT YET");
}
