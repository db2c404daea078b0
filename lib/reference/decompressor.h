/* Decompression, one cluster after the other. */
#pragma once

#include "compression/decompression.h"

/* Fills the counts, and gives all records by sector and row, which the caller frees. False if memory ran out.
 */
bool tpcd_reference_decompress(tpcd_decompression *decompression, tpcd_cluster **records);
