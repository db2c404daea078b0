/* Sorts integers by some of their bytes. */
#pragma once

#include "base/array.h"

typedef TPCD_ARRAY(uint64_t) tpcd_keys;

/* By the bytes from `first_byte` to before `end_byte`, keeping the order of equals. False if memory ran out.
 */
bool tpcd_radix_sort(tpcd_keys *keys, uint32_t first_byte, uint32_t end_byte);
