/* Arrays that grow. All zero is an empty one; free(array.at) releases it. */
#pragma once

#include "base/bytes.h"

TPCD_BEGIN_C

#define TPCD_ARRAY(type) \
    struct {             \
        type *at;        \
        size_t count;    \
        size_t capacity; \
    }

/* Makes room for `more` items after the last. False if memory ran out; the array is then unchanged. */
#define TPCD_RESERVE(array, more)                    \
    ((array)->capacity - (array)->count >= (more) || \
     tpcd_array_grow(&(array)->at, &(array)->capacity, (array)->count, (more), sizeof((array)->at[0])))

/* Adds an item at the end. False if memory ran out. */
#define TPCD_APPEND(array, ...) \
    (TPCD_RESERVE(array, 1) && ((array)->at[(array)->count++] = (__VA_ARGS__), true))

bool tpcd_array_grow(void *address_of_items, size_t *capacity, size_t count, size_t more, size_t item_size);

typedef TPCD_ARRAY(uint8_t) tpcd_bytes;
typedef TPCD_ARRAY(tpcd_span) tpcd_spans;

/* False if memory ran out. */
bool tpcd_bytes_append(tpcd_bytes *array, const void *bytes, size_t size);

/* ZeroMQ puts a message at any address. If the span is not aligned, it moves to `*copy`, which the caller
 * frees. False if memory ran out. */
bool tpcd_align_span(tpcd_span *span, size_t alignment, void **copy);

TPCD_END_C
