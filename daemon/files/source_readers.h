/* What source.c shares with the reader of each kind of file. */
#pragma once

#include "files/input_file.h"
#include "files/source.h"
#include "wire/raw_file.h"
#include "wire/tf_file.h"

typedef struct {
    tpcd_tf_record record;
    const input_file *file;
    size_t order;     /* among all records */
    size_t next_part; /* the record in a later file that holds more of the same frame; 0 if none */
    bool is_later_part;
    bool is_damaged; /* and counted as lost, however often it is loaded */
} record_entry;

typedef struct {
    /* Sets the source's frame_count, which must not be 0. */
    bool (*index)(source *self, tpcd_error *error);
    /* Fails only if memory runs out. */
    load_outcome (*load)(source *self, size_t number, tpcd_frame *frame);
} source_reader;

extern const source_reader raw_reader, tf_reader, digit_reader;

struct source {
    tpcd_file_kind kind;
    tpcd_framing framing;
    size_t frame_count;
    source_losses losses;
    uint64_t damage_lines;
    tpcd_error first_damage; /* the reason to give if no frame is left */

    tpcd_raw_index raw;
    const input_file *scanning;

    TPCD_ARRAY(record_entry) records;
    TPCD_ARRAY(size_t) first_parts; /* in `records`, for each frame */
    bool has_tpc_record;

    size_t file_count;
    input_file files[];
};

void source_report_damage(source *self, const input_file *file, size_t offset, const char *what,
                          const char *consequence);

/* Always false. */
bool source_fail_without_frames(const source *self, tpcd_error *error);
