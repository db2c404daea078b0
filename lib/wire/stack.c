#include "wire/stack.h"

/* Byte offsets in every header, then in each type. */
enum { MAGIC = 0, HEADER_SIZE = 4, FLAGS = 8, VERSION = 12, TYPE = 16, SERIALIZATION = 24, BASE_BYTES = 32 };
enum {
    DESCRIPTION = 32,
    ORIGIN = 48,
    SPLIT_PARTS = 52,
    PAYLOAD_METHOD = 56,
    SUBSPEC = 64,
    SPLIT_INDEX = 68,
    PAYLOAD_SIZE = 72,
    FIRST_ORBIT = 80,
    COUNTER = 84,
    RUN = 88,
};
enum { START_TIME = 32, DURATION = 40, CREATION = 48 };
enum { SECTOR_BITS = 32, ACTIVE_SECTORS = 40 };
enum { SOURCE_STATE = 32 };

enum { ANOTHER_FOLLOWS = 1, STATE_COMPLETED = 2, MAX_HEADERS = 16, TEXT_BYTES = 8 };

typedef enum { DATA, TIMING, SECTORS, SOURCE, DOMAIN, UNKNOWN_TYPE } header_type;

static const struct {
    char name[TEXT_BYTES + 1];
    uint32_t version, size;
} types[UNKNOWN_TYPE] = {
    [DATA] = {"DataHead", 3, TPCD_DATA_HEADER_BYTES},
    [TIMING] = {"DataFlow", 1, 56},
    [SECTORS] = {"TPCSectH", 2, 48},
    [SOURCE] = {"SrcInfo", 1, 40},
    [DOMAIN] = {"DmnInfo", 1, 40},
};

static const uint8_t magic[] = {'O', '2', 'O', '2'};

static header_type type_of(const uint8_t *header)
{
    header_type type = DATA;
    while (type < UNKNOWN_TYPE && memcmp(header + TYPE, types[type].name, TEXT_BYTES) != 0)
        type++;
    return type;
}

static uint32_t least_size(header_type type, uint32_t version)
{
    if (type == DATA && version < 3)
        return version == 2 ? 88 : 80;
    return type == UNKNOWN_TYPE ? BASE_BYTES : types[type].size;
}

static void read_data_header(const uint8_t *header, tpcd_stack *stack)
{
    uint32_t version = tpcd_load32(header + VERSION);
    memcpy(stack->name.description, header + DESCRIPTION, TPCD_DESCRIPTION_BYTES);
    memcpy(stack->name.origin, header + ORIGIN, TPCD_ORIGIN_BYTES);
    stack->name.subspec = tpcd_load32(header + SUBSPEC);
    stack->split_parts = tpcd_load32(header + SPLIT_PARTS);
    stack->split_index = tpcd_load32(header + SPLIT_INDEX);
    stack->payload_size = tpcd_load64(header + PAYLOAD_SIZE);
    stack->first_orbit = version >= 2 ? tpcd_load32(header + FIRST_ORBIT) : TPCD_UNKNOWN_ORBIT;
    stack->has_counter = version >= 3;
    if (stack->has_counter) {
        stack->counter = tpcd_load32(header + COUNTER);
        stack->run = tpcd_load32(header + RUN);
    }
}

static void read_later_header(const uint8_t *header, header_type type, tpcd_stack *stack)
{
    if (type == TIMING) {
        uint64_t creation = tpcd_load64(header + CREATION);
        stack->has_timing = true;
        stack->start_time = tpcd_load64(header + START_TIME);
        stack->duration = tpcd_load64(header + DURATION);
        stack->creation_ms = creation >> 63 ? 0 : creation;
    } else if (type == SECTORS) {
        stack->sectors = tpcd_load64(header + SECTOR_BITS);
        stack->active_sectors = tpcd_load64(header + ACTIVE_SECTORS);
    } else if (type == SOURCE) {
        stack->ends_run = tpcd_load32(header + SOURCE_STATE) == STATE_COMPLETED;
    }
}

static bool check_header(const uint8_t *header, size_t left, uint32_t number, tpcd_error *error)
{
    if (number > MAX_HEADERS)
        return TPCD_FAIL(error, "a stack has more than %d headers", MAX_HEADERS);
    if (left < BASE_BYTES)
        return TPCD_FAIL(error, "header %u of a stack is cut short at %zu bytes", number, left);
    if (memcmp(header + MAGIC, magic, sizeof magic) != 0)
        return TPCD_FAIL(error, "header %u of a stack does not begin with O2O2", number);
    header_type type = type_of(header);
    if (number == 1 && type != DATA)
        return TPCD_FAIL(error, "a stack does not begin with a DataHeader");
    uint32_t size = tpcd_load32(header + HEADER_SIZE);
    uint32_t least = least_size(type, tpcd_load32(header + VERSION));
    if (size < least || size > left)
        return TPCD_FAIL(error, "header %u of a stack claims %u bytes, but needs %u and has room for %zu",
                         number, size, least, left);
    return true;
}

bool tpcd_stack_has_magic(tpcd_span bytes)
{
    return bytes.size >= sizeof magic && memcmp(bytes.bytes, magic, sizeof magic) == 0;
}

size_t tpcd_stack_parse(tpcd_span bytes, tpcd_stack *stack, tpcd_error *error)
{
    *stack = (tpcd_stack){0};
    const uint8_t *header = bytes.bytes;
    size_t size = 0;
    for (uint32_t number = 1; check_header(header, bytes.size - size, number, error); number++) {
        if (number == 1)
            read_data_header(header, stack);
        else
            read_later_header(header, type_of(header), stack);
        size += tpcd_load32(header + HEADER_SIZE);
        if (!(tpcd_load32(header + FLAGS) & ANOTHER_FOLLOWS))
            return size;
        header = bytes.bytes + size;
    }
    return 0;
}

/* A full field has no terminator, and the rest of a shorter one is already zero. */
static void write_text(uint8_t *field, const char *text, size_t width)
{
    memcpy(field, text, strnlen(text, width));
}

static uint8_t *begin_header(uint8_t *header, header_type type)
{
    memset(header, 0, types[type].size);
    memcpy(header + MAGIC, magic, sizeof magic);
    tpcd_store32(header + HEADER_SIZE, types[type].size);
    tpcd_store32(header + VERSION, types[type].version);
    write_text(header + TYPE, types[type].name, TEXT_BYTES);
    write_text(header + SERIALIZATION, "NONE", TEXT_BYTES);
    return header;
}

static uint8_t *follow_header(uint8_t *previous, header_type type)
{
    tpcd_store32(previous + FLAGS, ANOTHER_FOLLOWS);
    return begin_header(previous + tpcd_load32(previous + HEADER_SIZE), type);
}

size_t tpcd_stack_write(const tpcd_stack *stack, uint8_t out[static TPCD_MAX_STACK_BYTES])
{
    uint8_t *header = begin_header(out, DATA);
    write_text(header + DESCRIPTION, stack->name.description, TPCD_DESCRIPTION_BYTES);
    write_text(header + ORIGIN, stack->name.origin, TPCD_ORIGIN_BYTES);
    write_text(header + PAYLOAD_METHOD, stack->ends_run ? "INVALID" : "NONE", TEXT_BYTES);
    tpcd_store32(header + SPLIT_PARTS, stack->split_parts);
    tpcd_store32(header + SUBSPEC, stack->name.subspec);
    tpcd_store32(header + SPLIT_INDEX, stack->split_index);
    tpcd_store64(header + PAYLOAD_SIZE, stack->payload_size);
    tpcd_store32(header + FIRST_ORBIT, stack->first_orbit);
    tpcd_store32(header + COUNTER, stack->counter);
    tpcd_store32(header + RUN, stack->run);
    if (stack->has_timing) {
        header = follow_header(header, TIMING);
        tpcd_store64(header + START_TIME, stack->start_time);
        tpcd_store64(header + DURATION, stack->duration);
        tpcd_store64(header + CREATION, stack->creation_ms);
    }
    if (stack->sectors) {
        header = follow_header(header, SECTORS);
        tpcd_store64(header + SECTOR_BITS, stack->sectors);
        tpcd_store64(header + ACTIVE_SECTORS, TPCD_ALL_SECTORS); /* O2's consumers accept no other mask */
    }
    if (stack->ends_run) {
        header = follow_header(header, SOURCE);
        tpcd_store32(header + SOURCE_STATE, STATE_COMPLETED);
    }
    return (size_t)(header - out) + tpcd_load32(header + HEADER_SIZE);
}

tpcd_stack tpcd_stack_for(const tpcd_frame_identity *frame, tpcd_data_name name, uint64_t payload_size)
{
    return (tpcd_stack){
        .name = name,
        .split_parts = 1,
        .payload_size = payload_size,
        .first_orbit = frame->first_orbit,
        .counter = (uint32_t)frame->id,
        .run = frame->run,
        .has_counter = true,
        .has_timing = true,
        .start_time = frame->id,
        .duration = 1,
        .creation_ms = frame->creation_ms,
    };
}

bool tpcd_stack_names(const tpcd_stack *stack, const char *origin, const char *description)
{
    return strcmp(stack->name.origin, origin) == 0 && strcmp(stack->name.description, description) == 0;
}

bool tpcd_stack_is_damaged_end(tpcd_span bytes)
{
    size_t last = types[DATA].size + types[TIMING].size;
    return bytes.size == last + types[SOURCE].size && type_of(bytes.bytes + last) == SOURCE &&
           tpcd_load32(bytes.bytes + last + SOURCE_STATE) == STATE_COMPLETED;
}
