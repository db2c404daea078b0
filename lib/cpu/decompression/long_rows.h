/* Sorts rows that are too long for one thread. All threads deal them into buckets, as sort.h does, in as many
 * rounds as it takes for every bucket to be short or to hold equal clusters. */
#pragma once

#include "base/pool.h"
#include "cpu/decompression/kernels.h"

typedef struct {
    tpcd_cluster *clusters;
    size_t count;
} tpcd_long_row;

typedef struct {
    tpcd_pool *pool;
    uint64_t rank;
    tpcd_row_sorter *sort_row;
    tpcd_sort_room *rooms; /* one for each worker */
    tpcd_cluster *spare;   /* room for the clusters of all the rows */
    void (*done)(void *context);
    void *context;
} tpcd_long_sort_order;

/* Every row has more than TPCD_MOST_TO_SORT clusters. Returns at once, and calls `done` on a worker. False if
 * memory ran out, and then `done` is not called. */
bool tpcd_sort_long_rows(const tpcd_long_sort_order *order, const tpcd_long_row *rows, size_t count);
