/* The interface of a reader, which finds and loads the frames in one kind of file. */
#pragma once

#include "files/source/data_set.h"
#include "files/source/load_outcome.h"

/* What files say of a frame's length and origin, apart from the frame's own data. All zero if nothing. */
typedef struct {
    const tpcd_marks *marks;           /* of plain raw files */
    const tpcd_frame_identity *header; /* of the frame's first record */
    uint32_t stated_orbits;            /* by that header, or 0 */
    bool has_id;                       /* in that header */
    const input_file *file;            /* of that header */
    uint32_t run;
} framing_hints;

/* Each function gets the reader's own state, of `state_size` bytes, which is all zero before `index`. Frames
 * are numbered from 0. */
typedef struct {
    size_t state_size;
    /* Finds the frames and sets the data set's frame_count. It fails if there is none. */
    bool (*index)(void *state, data_set *data, tpcd_error *error);
    uint64_t (*id_of)(const void *state, size_t number);
    /* Fills an empty frame, which borrows from the files or the state. */
    load_outcome (*load)(void *state, data_set *data, size_t number, tpcd_frame *frame);
    /* As `load`, but it may leave out all but the payloads' headers, and reports no damage. May be NULL. */
    load_outcome (*load_header)(void *state, data_set *data, size_t number, tpcd_frame *frame);
    /* NULL for files that give no hints. */
    framing_hints (*hints_for)(const void *state, size_t number);
    /* Frees what the state owns, also after `index` has failed. */
    void (*clear)(void *state);
} source_reader;

/* Each is defined in the file of its name. */
extern const source_reader raw_reader, tf_reader, capture_reader, root_reader, payload_reader, starts_reader,
    input_table_reader;
