/* DataDistribution's raw time-frame files (.tf): a record for each frame, made of named blocks. */
#pragma once

#include "wire/group.h"
#include "wire/sink.h"

typedef struct {
    tpcd_span bytes;              /* the whole record */
    tpcd_span blocks;             /* its data blocks */
    tpcd_frame_identity identity; /* without orbits; the first orbit is as stated */
    bool has_id;
    bool is_fragment;          /* of a record; its last block may be shorter than it says */
    tpcd_data_name first_name; /* of its data blocks */
} tpcd_tf_record;

typedef enum {
    TPCD_RECORD_FOUND,
    TPCD_RECORD_EMPTY,   /* no data block, and so no identity */
    TPCD_RECORD_DAMAGED, /* but its end is known, so the next can be read */
    TPCD_RECORD_CUT,     /* the file ends inside it */
    TPCD_RECORD_ABSENT,  /* no record begins here */
} tpcd_record_status;

/* Looks at the record at the start of `bytes`, as far as its first data block. record->bytes is set for the
 * first three outcomes and `error` for the last three. */
tpcd_record_status tpcd_tf_record_find(tpcd_span bytes, tpcd_tf_record *record, tpcd_error *error);

/* The offset of the first block that begins at `from` or later, or else the size. */
size_t tpcd_tf_find_block(tpcd_span bytes, size_t from);

/* Where no whole record begins: makes one of the next run of data blocks, with the whole pages or digits of a
 * last block that is cut short. False if there is none before the next record. Either way record->bytes reach
 * from the start to where reading can go on, and are not empty. */
bool tpcd_tf_record_salvage(tpcd_span bytes, tpcd_tf_record *record);

/* The kinds of its blocks, read as far as the first that is wanted and not empty. Empty ones count only if no
 * source of clusters has any bytes. Damage could hide anything, and counts as all that is wanted. */
uint32_t tpcd_tf_record_holds(const tpcd_tf_record *record, uint32_t wanted);

typedef enum { TPCD_RECORD_READ, TPCD_RECORD_SKIPPED, TPCD_RECORD_NO_MEMORY } tpcd_record_outcome;

/* Adds the record's TPC data to a frame, or none if a block is damaged. If the first orbit is doubtful, the
 * orbits of all detectors go into the census. */
tpcd_record_outcome tpcd_tf_record_read(const tpcd_tf_record *record, tpcd_frame *frame, tpcd_census *census,
                                        tpcd_error *error);

typedef struct {
    tpcd_data_name name;
    tpcd_span payload;
} tpcd_tf_block;

/* Writes one record. Blocks of one name should be neighbours, and then share an entry in the index. */
bool tpcd_tf_write_blocks(const tpcd_sink *sink, const tpcd_frame_identity *frame,
                          const tpcd_tf_block *blocks, size_t count, tpcd_error *error);

/* Writes the TPC's pages of a frame as one record, with a block for each heartbeat frame. */
bool tpcd_tf_write_frame(const tpcd_sink *sink, const tpcd_frame *frame, tpcd_error *error);
