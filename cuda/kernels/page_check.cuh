/* The CPU's check of a page, with one step made for a device. A device cannot load a word that is not
 * aligned, so the compiler would read a link's ten masks with ten loads. */
#pragma once

#include "base/portable.h"

#define TPCD_HAS_OWN_MASK_LOADS

/* Loads the aligned words that hold the masks. These lie in the page, or in a dense block's spare bytes. */
TPCD_INLINE void tpcd_load_masks(const uint8_t *masks, uint64_t *low, uint32_t *high)
{
    uint32_t skipped = (uint32_t)((uintptr_t)masks % sizeof(uint32_t)), shift = 8 * skipped;
    const uint32_t *words = (const uint32_t *)(masks - skipped);
    uint64_t first = words[0], second = words[1], third = words[2], last = words[(skipped + 9) / 4];
    *low = (uint64_t)(uint32_t)((third << 32 | second) >> shift) << 32 |
           (uint32_t)((second << 32 | first) >> shift);
    *high = (uint16_t)((last << 32 | third) >> shift);
}

#include "pages/page_check.h"
