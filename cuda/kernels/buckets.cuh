/* Clusters are found in no order. Each is filed in a bucket for its row and time, which leaves only the few
 * clusters of one bucket to be compared. */
#pragma once

#include "kernels/clustering.cuh"
#include "kernels/wide.cuh"

#include "clustering/rules.h"

enum { BUCKET_BINS = 2 };

TPCD_DEVICE void file_cluster(const device_batch *batch, uint32_t row, const tpcd_cluster *cluster)
{
    uint32_t index = atomicAdd(&batch->summary->clusters, 1u);
    if (index >= batch->capacity)
        return; /* the host sees the count, and runs the batch again */

    /* A negative shift moves every time up; any rounding here must only keep the order. */
    uint32_t time = tpcd_cluster_time(cluster),
             earliest = tpcd_pack(fmaxf(-batch->settings.time_shift, 0), TPCD_POSITION_SCALE);
    uint32_t in_row = (time - min(time, earliest)) / (BUCKET_BINS * TPCD_POSITION_SCALE);
    uint32_t bucket = row * batch->row_buckets + min(in_row, batch->row_buckets - 1);
    atomicAdd(&batch->bucket_size[bucket], 1u);
    found_cluster found = {*cluster, atomicExch(&batch->bucket_first[bucket], index + 1)};
    store_as<uint4>(&batch->found[index], found);
    batch->found_bucket[index] = bucket;
}
