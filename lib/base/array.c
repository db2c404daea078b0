#include "base/array.h"

#include <stdlib.h>
#include <string.h>

bool tpcd_array_grow(void *address_of_items, size_t *capacity, size_t count, size_t more, size_t item_size)
{
    size_t needed;
    if (__builtin_add_overflow(count, more, &needed))
        return false;
    size_t wanted = TPCD_MAX(needed, *capacity + *capacity / 2 + 16);

    void *items;
    memcpy(&items, address_of_items, sizeof items);
    items = reallocarray(items, wanted, item_size);
    if (!items)
        return false;
    memcpy(address_of_items, &items, sizeof items);
    *capacity = wanted;
    return true;
}

bool tpcd_bytes_append(tpcd_bytes *array, const void *bytes, size_t size)
{
    if (size == 0)
        return true;
    if (!TPCD_RESERVE(array, size))
        return false;
    memcpy(array->at + array->count, bytes, size);
    array->count += size;
    return true;
}

bool tpcd_align_span(tpcd_span *span, size_t alignment, void **copy)
{
    if (span->size == 0 || (uintptr_t)span->bytes % alignment == 0)
        return true;
    *copy = malloc(span->size);
    if (!*copy)
        return false;
    span->bytes = memcpy(*copy, span->bytes, span->size);
    return true;
}
