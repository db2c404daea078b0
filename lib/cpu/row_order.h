/* Sorting the clusters of a row, which are found almost in order. */
#pragma once

#include "clustering/cluster.h"

/* Copies clusters that lie by the time of their peaks, of one tile, into their order. */
void tpcd_order_row(const tpcd_cluster *found, size_t count, tpcd_cluster *sorted);

/* Makes one sorted row of two that follow each other and overlap a little in time. */
void tpcd_join_rows(tpcd_cluster *clusters, size_t first_count, size_t second_count);
