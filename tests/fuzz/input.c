#include "fuzz/input.h"

#include <stdlib.h>

enum { MARKER_BYTES = sizeof PART_MARKER - 1 };

static void advance(tpcd_span *input, size_t size)
{
    *input = (tpcd_span){input->bytes + size, input->size - size};
}

void take_options(tpcd_span *input, void *options, size_t size)
{
    size_t taken = TPCD_MIN(size, input->size);
    memset(options, 0, size);
    memcpy(options, input->bytes, taken);
    advance(input, taken);
}

void parts_add(input_parts *parts, tpcd_span bytes)
{
    uint8_t *block = malloc(TPCD_MAX(parts->misalignment + bytes.size, 1));
    REQUIRE(block);
    if (bytes.size > 0)
        memcpy(block + parts->misalignment, bytes.bytes, bytes.size);
    REQUIRE(TPCD_APPEND(&parts->spans, (tpcd_span){block + parts->misalignment, bytes.size}));
}

input_parts parts_split(tpcd_span input, size_t most, size_t misalignment)
{
    input_parts parts = {.misalignment = misalignment};
    while (parts.spans.count + 1 < most) {
        const uint8_t *marker = memmem(input.bytes, input.size, PART_MARKER, MARKER_BYTES);
        if (!marker)
            break;
        size_t size = (size_t)(marker - input.bytes);
        parts_add(&parts, (tpcd_span){input.bytes, size});
        advance(&input, size + MARKER_BYTES);
    }
    parts_add(&parts, input);
    return parts;
}

void parts_clear(input_parts *parts)
{
    for (size_t i = 0; i < parts->spans.count; i++)
        free((void *)(parts->spans.at[i].bytes - parts->misalignment));
    free(parts->spans.at);
    *parts = (input_parts){0};
}

bool lies_within(tpcd_span inner, const tpcd_spans *outer)
{
    for (size_t i = 0; i < outer->count; i++) {
        uintptr_t offset = (uintptr_t)inner.bytes - (uintptr_t)outer->at[i].bytes;
        if (offset <= outer->at[i].size && inner.size <= outer->at[i].size - offset)
            return true;
    }
    return inner.size == 0;
}

void append(tpcd_bytes *seed, const void *bytes, size_t size)
{
    REQUIRE(tpcd_bytes_append(seed, bytes, size));
}

void append_marker(tpcd_bytes *seed)
{
    append(seed, PART_MARKER, MARKER_BYTES);
}

static bool write_to_array(void *context, tpcd_span bytes, tpcd_error *error)
{
    (void)error;
    append(context, bytes.bytes, bytes.size);
    return true;
}

tpcd_sink sink_into(tpcd_bytes *bytes)
{
    return (tpcd_sink){write_to_array, bytes};
}
