#include "compression/compressor.h"

const tpcd_compression_settings tpcd_default_compression_settings = {
    .charge_bits = 4, .width_bits = 3, .uses_tracks = true, .bz = -5.00668f};

bool tpcd_compression_start(tpcd_compression *compression)
{
    (void)compression;
    return false; /* NOT BUILT YET */
}
