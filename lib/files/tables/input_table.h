/* Digits or clusters from a table. */
#pragma once

#include "clustering/cluster.h"
#include "files/tables/table_reader.h"
#include "frame/product.h"
#include "pages/digit.h"

typedef struct {
    tpcd_cluster cluster;
    uint32_t line; /* TPCD_ROWS * sector + row */
} table_cluster;

/* Its digits or clusters are in the table's order. Their pads exist, and their charges are valid. */
typedef struct {
    uint64_t id;
    uint32_t run; /* 0 without a column of runs */
    tpcd_digits digits;
    TPCD_ARRAY(table_cluster) clusters;
    bool may_lack_rows;
} table_frame;

typedef TPCD_ARRAY(table_frame) table_frames;

/* TPCD_DATA_CLUSTERS if the header names qmax or qtot and no charge, and otherwise TPCD_DATA_DIGITS. */
tpcd_data_kind input_table_kind(tpcd_span content);

/* Appends the table's frames, by run and id; at least one. Without a column of frames the id is `usual_id`.
 * Returns TABLE_END, TABLE_CUT or TABLE_FAILED. `doubt` is a warning, or empty. */
table_step input_table_read(tpcd_span content, uint64_t usual_id, table_frames *frames, tpcd_error *doubt,
                            tpcd_error *error);

/* A frame's clusters as the payload of a .clusters file, in which each pad row keeps the table's order. The
 * payload must be empty. False if memory ran out. */
bool table_frame_lay_out_clusters(const table_frame *frame, tpcd_bytes *payload);

void table_frames_clear(table_frames *frames);
