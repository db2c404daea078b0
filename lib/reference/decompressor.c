#include "reference/decompressor.h"

bool tpcd_reference_decompress(tpcd_decompression *decompression, tpcd_cluster **records)
{
    (void)decompression, (void)records;
    return false; /* NOT BUILT YET */
}
