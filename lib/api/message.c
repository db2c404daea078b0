#include "objects.h"

#include "wire/dpl.h"

#include <stdlib.h>

static tpcd_span find_status(const tpcd_span *parts, size_t count)
{
    tpcd_dpl_reader reader = tpcd_dpl_reader_of(parts, count);
    tpcd_error unused;
    for (tpcd_span payload; tpcd_dpl_next(&reader, &payload, &unused);)
        if (tpcd_stack_names(&reader.stack, "TPC", tpcd_products[TPCD_DATA_STATUS].description))
            return payload;
    return (tpcd_span){0};
}

static tpcd_status take_groups(const tpcd_incoming *message, const tpcd_framing *framing, tpcd_input **made)
{
    tpcd_frame frame = {.identity = message->identity};
    uint32_t offered = 0;
    for (size_t i = 0; i < message->groups.count; i++) {
        offered |= 1u << message->groups.at[i].kind;
        if (!tpcd_frame_add_group(&frame, &message->groups.at[i])) {
            tpcd_frame_clear(&frame);
            return API_NO_MEMORY();
        }
    }
    if (!offered) {
        tpcd_frame_clear(&frame);
        return API_FAIL(
            TPCD_ERROR_INPUT,
            "the message has no digits, clusters or triggers; add them to the daemon's output.products");
    }
    tpcd_frame_settle_orbits(&frame, framing);
    tpcd_status status = api_input_of(&frame, made);
    if (status == TPCD_OK) {
        (*made)->offered = offered;
        (*made)->is_partial = message->payloads_mislabelled > 0;
    }
    return status;
}

static tpcd_status read_message(const tpcd_span *parts, size_t count, const tpcd_framing *framing,
                                tpcd_input **made)
{
    tpcd_incoming message;
    tpcd_error *error = api_error();
    tpcd_incoming_parse(parts, count, TPCD_FORMAT_DPL, framing, &message, error);
    tpcd_status status = TPCD_OK;
    if (message.kind == TPCD_MESSAGE_DPL)
        status = take_groups(&message, framing, made);
    else if (message.kind == TPCD_MESSAGE_NO_MEMORY)
        status = TPCD_ERROR_MEMORY;
    else if (message.kind != TPCD_MESSAGE_END_OF_RUN)
        status = API_FAIL(TPCD_ERROR_INPUT, "the message is no frame of the daemon: %s", error->message);
    tpcd_incoming_clear(&message);
    if (*made)
        (*made)->status = find_status(parts, count);
    return status;
}

tpcd_status tpcd_input_from_message(const void *const *parts, const size_t *sizes, size_t count,
                                    const tpcd_settings *given, tpcd_input **made)
{
    if (made)
        *made = NULL;
    if (!parts || !sizes || !made)
        return API_NULL_ARGUMENT();
    if (count == 0)
        return API_FAIL(TPCD_ERROR_ARGUMENT, "a message has at least one part");
    for (size_t i = 0; i < count; i++)
        if (!parts[i] && sizes[i] > 0)
            return API_NULL_ARGUMENT();
    settings values;
    tpcd_status status = api_settings_values(given, &values);
    if (status != TPCD_OK)
        return status;
    tpcd_span *spans = calloc(count, sizeof *spans);
    if (!spans)
        return API_NO_MEMORY();
    for (size_t i = 0; i < count; i++)
        spans[i] = (tpcd_span){parts[i], sizes[i]};
    const tpcd_framing framing = settings_framing(&values);
    status = read_message(spans, count, &framing, made);
    free(spans);
    return status;
}

const char *tpcd_input_status(const tpcd_input *self, size_t *size)
{
    const tpcd_span status = self ? self->status : (tpcd_span){0};
    if (size)
        *size = status.size;
    return (const char *)status.bytes;
}
