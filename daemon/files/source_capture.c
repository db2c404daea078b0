/* Captures of the DPL channel or of readout's. */
#include "files/source_readers.h"

#include "wire/capture.h"
#include "wire/incoming.h"

#include <stdlib.h>

/* Takes the first message off `rest`. False if there is no whole one, and else it is to be cleared. */
static bool take_message(const source *self, tpcd_span *rest, tpcd_incoming *message, tpcd_error *reason)
{
    tpcd_spans parts = {0};
    bool is_whole = tpcd_capture_next(rest, &parts, reason);
    if (is_whole)
        tpcd_incoming_parse(parts.at, parts.count, TPCD_FORMAT_AUTO, &self->framing, message, reason);
    free(parts.at);
    return is_whole;
}

static uint32_t kinds_in(const tpcd_incoming *message)
{
    uint32_t kinds = message->heartbeats.count > 0 ? TPCD_HOLDS_PAGES : 0;
    for (size_t i = 0; i < message->groups.count; i++)
        kinds |= (uint32_t)(message->groups.at[i].payload.size > 0) << message->groups.at[i].kind;
    return kinds & TPCD_HOLDS_ANY_SOURCE;
}

static bool index_messages(source *self, const input_file *file)
{
    record_entry entry = {.file = file};
    bool fits = true;
    for (tpcd_span rest = file->content; fits && rest.size > 0;) {
        tpcd_span bytes = rest;
        tpcd_incoming message;
        tpcd_error reason;
        if (!take_message(self, &rest, &message, &reason)) {
            self->losses.cut_files++;
            source_lose_record(self, file, rest, &reason);
            break;
        }
        bytes.size -= rest.size;
        if (message.kind == TPCD_MESSAGE_DPL || message.kind == TPCD_MESSAGE_READOUT) {
            entry.record = (tpcd_tf_record){.bytes = bytes, .identity = message.identity};
            entry.stated_orbits = message.kind == TPCD_MESSAGE_READOUT ? message.identity.orbits : 0;
            entry.order = self->records.count;
            self->holds |= kinds_in(&message);
            fits = TPCD_APPEND(&self->records, entry);
        } else if (message.kind == TPCD_MESSAGE_END_OF_RUN) {
            entry.runs_ended++;
        } else {
            if (message.kind == TPCD_MESSAGE_BARE)
                tpcd_error_set(&reason, "bare pages name no frame; replay them to the daemon");
            source_lose_record(self, file, bytes, &reason);
        }
        tpcd_incoming_clear(&message);
        input_file_forget(file, bytes);
    }
    return fits;
}

static bool index_captures(source *self, tpcd_error *error)
{
    for (size_t i = 0; i < self->file_count; i++)
        if (!index_messages(self, &self->files[i]))
            return TPCD_FAIL(error, "out of memory");
    return source_join_records(self, error);
}

static bool are_parts(const record_entry *first, const record_entry *second)
{
    (void)first, (void)second;
    return true;
}

/* The message has been parsed before, so only memory can fail. */
static tpcd_record_outcome read_message(source *self, const record_entry *part, tpcd_frame *frame,
                                        tpcd_census *census, tpcd_error *reason)
{
    (void)census;
    tpcd_span rest = part->record.bytes;
    tpcd_incoming message;
    if (!take_message(self, &rest, &message, reason))
        return TPCD_RECORD_NO_MEMORY;
    bool fits = message.kind != TPCD_MESSAGE_NO_MEMORY;
    for (size_t i = 0; fits && i < message.heartbeats.count; i++)
        fits = TPCD_APPEND(&frame->payloads, message.heartbeats.at[i].payload);
    for (size_t i = 0; fits && i < message.groups.count; i++)
        fits = tpcd_frame_add_group(frame, &message.groups.at[i]);
    tpcd_incoming_clear(&message);
    return fits ? TPCD_RECORD_READ : TPCD_RECORD_NO_MEMORY;
}

const source_reader capture_reader = {index_captures, source_id_of_records, source_load_records, are_parts,
                                      read_message};
