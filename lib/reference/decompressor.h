/* Decompression, one cluster after the other. */
#pragma once

#include "compression/decompression.h"

/* Fills the counts, and gives records by sector and row, for the caller to free. False without memory. */
bool tpcd_reference_decompress(tpcd_decompression *decompression, tpcd_cluster **records);
