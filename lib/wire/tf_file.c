#include "wire/tf_file.h"

#include "wire/heartbeat.h"

#include <inttypes.h>
#include <stdlib.h>

/* Byte offsets in the payload of the meta block, then in an entry of the index. */
enum { META_VERSION = 0, META_RECORD_SIZE = 8, META_WRITTEN = 16, META_BYTES = 24 };
enum {
    ENTRY_DESCRIPTION = 0,
    ENTRY_ORIGIN = 16,
    ENTRY_BLOCKS = 20,
    ENTRY_SUBSPEC = 24,
    ENTRY_OFFSET = 32,
    ENTRY_SIZE = 40,
    ENTRY_BYTES = 48,
};

enum { KNOWN_VERSION = 1 };

static const tpcd_data_name meta_name = {"FLP", "FILE_STF_META", 0};
static const tpcd_data_name index_name = {"***", "FILE_STF_INDEX", 0};

static bool take_block(tpcd_span *rest, tpcd_stack *stack, tpcd_span *payload, tpcd_error *error)
{
    size_t stack_size = tpcd_stack_parse(*rest, stack, error);
    if (stack_size == 0)
        return false;
    size_t left = rest->size - stack_size;
    if (stack->payload_size > left)
        return TPCD_FAIL(error, "a block claims %" PRIu64 " bytes where %zu are left", stack->payload_size,
                         left);
    *payload = (tpcd_span){rest->bytes + stack_size, stack->payload_size};
    *rest = (tpcd_span){payload->bytes + payload->size, left - payload->size};
    return true;
}

static bool take_data_block(const tpcd_tf_record *record, tpcd_span *rest, tpcd_stack *stack,
                            tpcd_span *payload, tpcd_error *error)
{
    bool is_whole = take_block(rest, stack, payload, error);
    if (is_whole || !record->is_fragment)
        return is_whole;
    size_t stack_size = tpcd_stack_parse(*rest, stack, error);
    *payload = (tpcd_span){rest->bytes + stack_size, rest->size - stack_size};
    rest->size = 0;
    return true;
}

static void identify(tpcd_tf_record *record, const tpcd_stack *first_block)
{
    record->has_id = first_block->has_counter;
    record->first_name = first_block->name;
    record->identity.id = first_block->counter;
    record->identity.run = first_block->run;
    record->identity.first_orbit = first_block->first_orbit;
}

static tpcd_record_status read_identity(tpcd_span rest, tpcd_tf_record *record, tpcd_error *error)
{
    tpcd_stack stack;
    tpcd_span payload;
    if (rest.size == 0)
        return TPCD_RECORD_EMPTY;
    if (!take_block(&rest, &stack, &payload, error))
        return TPCD_RECORD_DAMAGED;
    if (strcmp(stack.name.description, index_name.description) != 0) {
        tpcd_error_set(error, "its second block is not %s", index_name.description);
        return TPCD_RECORD_DAMAGED;
    }
    record->blocks = rest;
    if (rest.size == 0)
        return TPCD_RECORD_EMPTY;
    if (!take_block(&rest, &stack, &payload, error))
        return TPCD_RECORD_DAMAGED;
    identify(record, &stack);
    return TPCD_RECORD_FOUND;
}

tpcd_record_status tpcd_tf_record_find(tpcd_span bytes, tpcd_tf_record *record, tpcd_error *error)
{
    *record = (tpcd_tf_record){0};
    tpcd_span rest = bytes, meta;
    tpcd_stack stack;
    if (!take_block(&rest, &stack, &meta, error))
        return bytes.size < TPCD_DATA_HEADER_BYTES + META_BYTES ? TPCD_RECORD_CUT : TPCD_RECORD_ABSENT;
    if (strcmp(stack.name.description, meta_name.description) != 0 || meta.size != META_BYTES ||
        tpcd_load64(meta.bytes + META_VERSION) != KNOWN_VERSION) {
        tpcd_error_set(error, "the first block is not %s of version %d", meta_name.description,
                       KNOWN_VERSION);
        return TPCD_RECORD_ABSENT;
    }
    uint64_t size = tpcd_load64(meta.bytes + META_RECORD_SIZE);
    size_t meta_size = bytes.size - rest.size;
    if (size < meta_size || size > bytes.size) {
        tpcd_error_set(error, "it claims %" PRIu64 " bytes where %zu are left", size, bytes.size);
        return size < meta_size ? TPCD_RECORD_ABSENT : TPCD_RECORD_CUT;
    }
    record->bytes = (tpcd_span){bytes.bytes, size};
    record->identity.creation_ms = tpcd_load64(meta.bytes + META_WRITTEN);
    return read_identity((tpcd_span){rest.bytes, size - meta_size}, record, error);
}

/* The headers in a capture are followed by other things, so the next block must be in its place too. */
static bool begins_with_block(tpcd_span bytes)
{
    tpcd_stack stack;
    tpcd_error unused;
    size_t stack_size = tpcd_stack_parse(bytes, &stack, &unused);
    if (stack_size == 0 || stack.payload_size >= bytes.size - stack_size)
        return stack_size > 0;
    size_t end = stack_size + stack.payload_size;
    return bytes.size - end < TPCD_DATA_HEADER_BYTES ||
           tpcd_stack_has_magic((tpcd_span){bytes.bytes + end, bytes.size - end});
}

size_t tpcd_tf_find_block(tpcd_span bytes, size_t from)
{
    for (size_t at = from; at < bytes.size; at++) {
        const uint8_t *magic = memmem(bytes.bytes + at, bytes.size - at, "O2O2", 4);
        if (!magic)
            break;
        at = (size_t)(magic - bytes.bytes);
        if (begins_with_block((tpcd_span){magic, bytes.size - at}))
            return at;
    }
    return bytes.size;
}

/* The header of a block that is cut short, with its whole pages or digits. 0 if there are none. */
static size_t usable_size(tpcd_span cut, tpcd_stack *stack)
{
    tpcd_error unused;
    size_t stack_size = tpcd_stack_parse(cut, stack, &unused), size = 0;
    tpcd_data_kind kind = stack_size > 0 ? tpcd_data_kind_of(stack) : TPCD_DATA_KINDS;
    tpcd_payload rest = {{cut.bytes + stack_size, cut.size - stack_size}, false};
    if (kind == TPCD_DATA_DIGITS)
        size = rest.span.size - rest.span.size % sizeof(tpcd_digit);
    for (tpcd_heartbeat next; kind == TPCD_DATA_PAGES && tpcd_heartbeat_next(&rest, &next) && next.pages > 0;)
        size += next.payload.span.size;
    return size > 0 ? stack_size + size : 0;
}

static void add_to_fragment(tpcd_tf_record *record, const tpcd_stack *stack, tpcd_span block)
{
    if (record->blocks.size == 0) {
        record->blocks.bytes = block.bytes;
        identify(record, stack);
    }
    record->blocks.size = (size_t)(block.bytes - record->blocks.bytes) + block.size;
}

bool tpcd_tf_record_salvage(tpcd_span bytes, tpcd_tf_record *record)
{
    *record = (tpcd_tf_record){.is_fragment = true};
    size_t at = tpcd_tf_find_block(bytes, 0);
    while (at < bytes.size) {
        tpcd_span rest = {bytes.bytes + at, bytes.size - at}, payload;
        tpcd_stack stack;
        tpcd_error unused;
        if (!take_block(&rest, &stack, &payload, &unused)) {
            size_t next = tpcd_tf_find_block(bytes, at + 1);
            rest.size = usable_size((tpcd_span){rest.bytes, next - at}, &stack);
            if (rest.size > 0)
                add_to_fragment(record, &stack, rest);
            at = next;
            break;
        }
        bool is_meta = strcmp(stack.name.description, meta_name.description) == 0;
        if (is_meta && at > 0)
            break;
        size_t end = bytes.size - rest.size;
        if (is_meta && payload.size == META_BYTES)
            record->identity.creation_ms = tpcd_load64(payload.bytes + META_WRITTEN);
        if (!is_meta && strcmp(stack.name.description, index_name.description) != 0)
            add_to_fragment(record, &stack, (tpcd_span){bytes.bytes + at, end - at});
        at = end;
    }
    record->bytes = (tpcd_span){bytes.bytes, at};
    return record->blocks.size > 0;
}

uint32_t tpcd_tf_record_holds(const tpcd_tf_record *record, uint32_t wanted)
{
    uint32_t filled = 0, named = 0;
    for (tpcd_span rest = record->blocks, payload; rest.size > 0 && !(filled & wanted);) {
        tpcd_stack stack;
        tpcd_error unused;
        if (!take_data_block(record, &rest, &stack, &payload, &unused))
            return filled | wanted;
        *(payload.size > 0 ? &filled : &named) |= 1u << tpcd_data_kind_of(&stack) & TPCD_HOLDS_ANY_SOURCE;
    }
    return filled ? filled : named;
}

tpcd_record_outcome tpcd_tf_record_read(const tpcd_tf_record *record, tpcd_frame *frame, tpcd_census *census,
                                        tpcd_error *error)
{
    size_t payloads_before[TPCD_DATA_KINDS], orbits_before = census->count;
    for (tpcd_data_kind kind = 0; kind < TPCD_DATA_KINDS; kind++)
        payloads_before[kind] = tpcd_frame_count(frame, kind);
    bool doubtful = tpcd_first_orbit_is_doubtful(record->identity.first_orbit);
    for (tpcd_span rest = record->blocks, payload; rest.size > 0;) {
        tpcd_stack stack;
        if (!take_data_block(record, &rest, &stack, &payload, error)) {
            tpcd_error_set(error, "%td bytes into it, %s", rest.bytes - record->bytes.bytes, error->message);
            for (tpcd_data_kind kind = 0; kind < TPCD_DATA_KINDS; kind++)
                tpcd_frame_cut(frame, kind, payloads_before[kind]);
            census->count = orbits_before;
            return TPCD_RECORD_SKIPPED;
        }
        if (doubtful && strcmp(stack.name.description, "RAWDATA") == 0 &&
            !tpcd_census_add_first(census, payload))
            return TPCD_RECORD_NO_MEMORY;
        tpcd_data_kind kind = tpcd_data_kind_of(&stack);
        if (kind < TPCD_DATA_KINDS && !tpcd_is_empty_marker(&stack, payload) &&
            !tpcd_frame_add(frame, kind, payload))
            return TPCD_RECORD_NO_MEMORY;
    }
    return TPCD_RECORD_READ;
}

static bool write_block(const tpcd_sink *sink, tpcd_stack stack, const uint8_t *payload, tpcd_error *error)
{
    uint8_t header[TPCD_MAX_STACK_BYTES];
    stack.has_timing = false;
    return tpcd_sink_write(sink, header, tpcd_stack_write(&stack, header), error) &&
           tpcd_sink_write(sink, payload, stack.payload_size, error);
}

static size_t end_of_name(const tpcd_tf_block *blocks, size_t count, size_t first)
{
    const tpcd_data_name *name = &blocks[first].name;
    size_t end = first;
    while (end < count && blocks[end].name.subspec == name->subspec &&
           strcmp(blocks[end].name.origin, name->origin) == 0 &&
           strcmp(blocks[end].name.description, name->description) == 0)
        end++;
    return end;
}

static bool build_index(const tpcd_tf_block *blocks, size_t count, tpcd_bytes *index, uint64_t *data_size)
{
    *data_size = 0;
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_name(blocks, count, first);
        uint64_t size = 0;
        for (size_t i = first; i < end; i++)
            size += TPCD_DATA_HEADER_BYTES + blocks[i].payload.size;
        uint8_t entry[ENTRY_BYTES] = {0};
        memcpy(entry + ENTRY_DESCRIPTION, blocks[first].name.description, TPCD_DESCRIPTION_BYTES);
        memcpy(entry + ENTRY_ORIGIN, blocks[first].name.origin, TPCD_ORIGIN_BYTES);
        tpcd_store32(entry + ENTRY_BLOCKS, (uint32_t)(end - first));
        tpcd_store32(entry + ENTRY_SUBSPEC, blocks[first].name.subspec);
        tpcd_store64(entry + ENTRY_OFFSET, *data_size);
        tpcd_store64(entry + ENTRY_SIZE, size);
        if (!tpcd_bytes_append(index, entry, sizeof entry))
            return false;
        *data_size += size;
    }
    return true;
}

static bool write_preamble(const tpcd_sink *sink, uint64_t written_ms, const tpcd_tf_block *blocks,
                           size_t count, tpcd_error *error)
{
    const tpcd_frame_identity none = {0};
    tpcd_bytes index = {0};
    uint64_t data_size;
    bool written = build_index(blocks, count, &index, &data_size) || TPCD_FAIL(error, "out of memory");
    uint8_t meta[META_BYTES];
    tpcd_store64(meta + META_VERSION, KNOWN_VERSION);
    tpcd_store64(meta + META_RECORD_SIZE, 2 * TPCD_DATA_HEADER_BYTES + META_BYTES + index.count + data_size);
    tpcd_store64(meta + META_WRITTEN, written_ms);
    written = written && write_block(sink, tpcd_stack_for(&none, meta_name, sizeof meta), meta, error) &&
              write_block(sink, tpcd_stack_for(&none, index_name, index.count), index.at, error);
    free(index.at);
    return written;
}

bool tpcd_tf_write_blocks(const tpcd_sink *sink, const tpcd_frame_identity *frame,
                          const tpcd_tf_block *blocks, size_t count, tpcd_error *error)
{
    /* Only a data block can say which frame this is. */
    const tpcd_tf_block marker = {.name = {"TPC", "RAWDATA", TPCD_EMPTY_MARKER}};
    if (count == 0) {
        blocks = &marker;
        count = 1;
    }
    if (!write_preamble(sink, frame->creation_ms, blocks, count, error))
        return false;
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_name(blocks, count, first);
        for (size_t i = first; i < end; i++) {
            tpcd_stack stack = tpcd_stack_for(frame, blocks[i].name, blocks[i].payload.size);
            stack.split_parts = (uint32_t)(end - first);
            stack.split_index = (uint32_t)(i - first);
            if (!write_block(sink, stack, blocks[i].payload.bytes, error))
                return false;
        }
    }
    return true;
}

bool tpcd_tf_write_frame(const tpcd_sink *sink, const tpcd_frame *frame, tpcd_error *error)
{
    tpcd_heartbeats heartbeats = {0};
    tpcd_tf_block *blocks = NULL;
    if (tpcd_heartbeats_by_link(&heartbeats, frame))
        blocks = calloc(heartbeats.count + 1, sizeof *blocks);
    for (size_t i = 0; blocks && i < heartbeats.count; i++)
        blocks[i] =
            (tpcd_tf_block){{"TPC", "RAWDATA", heartbeats.at[i].fee_id}, heartbeats.at[i].payload.span};
    bool written = blocks ? tpcd_tf_write_blocks(sink, &frame->identity, blocks, heartbeats.count, error)
                          : TPCD_FAIL(error, "out of memory");
    free(blocks);
    free(heartbeats.at);
    return written;
}
