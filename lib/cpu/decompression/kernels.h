/* The parts of decompression that are compiled for each instruction set. */
#pragma once

#include "compression/decompression.h"
#include "compression/track_model_tables.h"
#include "cpu/decompression/sort.h"

/* In place of a row, for a cluster that does not come out. */
enum { TPCD_ROW_OF_STOPPED = TPCD_ALL_ROWS, TPCD_ROW_OF_CUT, TPCD_ROWS_AND_LOSSES };

/* What is computed of an attached cluster. */
typedef struct {
    uint32_t time;
    uint16_t pad;
    uint16_t row; /* 152 * sector + row */
} tpcd_position;

typedef struct {
    uint32_t first, end;
    uint32_t first_cluster, end_cluster;
} tpcd_track_range;

/* Writes the positions of these tracks' clusters, shifted and cut, by their index in the frame. Adds the
 * clusters of each row to `counts`. */
typedef void tpcd_track_follower(const tpcd_decompression *decompression, const tpcd_track_tables *tables,
                                 tpcd_track_range tracks, tpcd_position *positions,
                                 uint32_t counts[TPCD_ROWS_AND_LOSSES]);

/* Writes the records of the attached clusters from `first` to before `end`, each to next[row]++. */
typedef void tpcd_attached_writer(const tpcd_flat *flat, const tpcd_position *positions, size_t first,
                                  size_t end, tpcd_cluster *next[TPCD_ALL_ROWS]);

/* Sorts at most TPCD_MOST_TO_SORT clusters into `to`, which may be `from`. `from` is overwritten. */
typedef void tpcd_row_sorter(tpcd_cluster *from, tpcd_cluster *to, size_t count, tpcd_sort_room *room);

typedef struct {
    tpcd_track_follower *follow_tracks;
    tpcd_attached_writer *write_attached;
    tpcd_row_sorter *sort_row;
} tpcd_decompression_kernels;

tpcd_track_follower tpcd_follow_tracks_portable, tpcd_follow_tracks_avx2, tpcd_follow_tracks_avx512;
tpcd_attached_writer tpcd_write_attached_portable, tpcd_write_attached_avx2, tpcd_write_attached_avx512;
tpcd_row_sorter tpcd_sort_row_portable, tpcd_sort_row_avx2; /* which serves for AVX-512 too */
