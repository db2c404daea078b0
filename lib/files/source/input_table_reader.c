/* Tables of digits or clusters, which are read whole when they are opened. */
#include "files/source/reader.h"

#include "files/source/file_numbering.h"
#include "files/tables/input_table.h"

#include <stdlib.h>

/* Above every id that a table's column can state. */
#define UNSTATED_ID FRAME_ID_LIMIT

typedef struct {
    file_numbering numbering;
    table_frames frames;
    TPCD_ARRAY(const uint8_t *) origins; /* for each frame, a byte of its file */
} table_index;

static bool index_tables(void *state, data_set *data, tpcd_error *error)
{
    table_index *self = state;
    if (!file_numbering_make(&self->numbering, data, error))
        return false;
    bool all_state_ids = true;
    for (size_t i = 0; i < data->files.count; i++) {
        const input_file *file = &data->files.at[i];
        tpcd_error doubt, reason;
        size_t first = self->frames.count;
        table_step step = input_table_read(file->content, UNSTATED_ID, &self->frames, &doubt, &reason);
        input_file_forget(file, file->content);
        if (step == TABLE_FAILED)
            return TPCD_FAIL(error, "%s: %s", file->path, reason.message);
        for (table_frame *frame = self->frames.at + first; frame < self->frames.at + self->frames.count;
             frame++) {
            if (!TPCD_APPEND(&self->origins, file->content.bytes))
                return TPCD_FAIL(error, "out of memory");
            frame->may_lack_rows |= file->gaps.count > 0;
            all_state_ids &= frame->id != UNSTATED_ID;
            if (frame->id == UNSTATED_ID)
                frame->id = self->numbering.frames[i].id;
            if (frame->run == 0)
                frame->run = self->numbering.frames[i].run;
        }
        if (doubt.message[0])
            listener_warn(data->damage.listener, "%s: %s", file->path, doubt.message);
        if (step == TABLE_CUT)
            damage_log_lose_rest(&data->damage, file, reason.message, "the rows before that are used");
    }
    data->lacks_ids &= !all_state_ids;
    self->numbering.names_tell_ids &= !all_state_ids;
    data->frame_count = self->frames.count;
    return true;
}

static uint64_t id_of_table(const void *state, size_t number)
{
    const table_index *self = state;
    return self->frames.at[number].id;
}

static load_outcome load_table(void *state, data_set *data, size_t number, tpcd_frame *frame)
{
    table_index *self = state;
    const table_frame *read = &self->frames.at[number];
    frame->identity =
        file_numbering_identity(&self->numbering, &data->framing, number, read->id, self->frames.at[0].id);
    frame->identity.run = read->run;
    frame->digits = read->digits.at;
    frame->digit_count = read->digits.count;
    if (data->files.holds & TPCD_HOLDS_CLUSTERS) {
        tpcd_bytes payload = {0};
        if (!table_frame_lay_out_clusters(read, &payload))
            return FRAME_FAILED;
        frame->copy = (tpcd_frame_copy){payload.at, self->origins.at[number]};
        if (!tpcd_frame_add(frame, TPCD_DATA_CLUSTERS, (tpcd_span){payload.at, payload.count}))
            return FRAME_FAILED;
    }
    return read->may_lack_rows ? FRAME_PARTIAL : FRAME_LOADED;
}

static framing_hints hints_for_table(const void *state, size_t number)
{
    return (framing_hints){.run = ((const table_index *)state)->frames.at[number].run};
}

static void clear_tables(void *state)
{
    table_index *self = state;
    file_numbering_clear(&self->numbering);
    table_frames_clear(&self->frames);
    free(self->origins.at);
}

const source_reader input_table_reader = {
    .state_size = sizeof(table_index),
    .index = index_tables,
    .id_of = id_of_table,
    .load = load_table,
    .hints_for = hints_for_table,
    .clear = clear_tables,
};
