/* A cluster, laid out as O2's ClusterNative. */
#pragma once

#include "geometry/geometry.h"

enum {
    TPCD_SPLIT_IN_PAD = 1,
    TPCD_SPLIT_IN_TIME = 2,
    TPCD_AT_EDGE = 4,
    TPCD_SINGLE = 8,
    TPCD_FLAGS_SHIFT = 24,
    TPCD_POSITION_SCALE = 64,
    TPCD_WIDTH_SCALE = 32,
    /* A payload of clusters begins with uint32_t count[36][152]. */
    TPCD_COUNT_TABLE_BYTES = TPCD_SECTORS * TPCD_ROWS * 4,
};

typedef struct {
    uint32_t time_and_flags;
    uint16_t pad;
    uint8_t sigma_time, sigma_pad;
    uint16_t qmax, qtot;
} tpcd_cluster;

static_assert(sizeof(tpcd_cluster) == 12, "O2's layout");

/* In 1/64 time bins. */
TPCD_INLINE uint32_t tpcd_cluster_time(const tpcd_cluster *cluster)
{
    return cluster->time_and_flags & ((1u << TPCD_FLAGS_SHIFT) - 1);
}

TPCD_INLINE uint64_t tpcd_cluster_tie_break(const tpcd_cluster *cluster)
{
    return (uint64_t)cluster->pad << 48 | (uint64_t)cluster->sigma_time << 40 |
           (uint64_t)cluster->sigma_pad << 32 | (uint64_t)cluster->qmax << 16 | cluster->qtot;
}

/* The order within a row: by time, then by the other fields as they lie, then by flags. */
TPCD_INLINE bool tpcd_cluster_before(const tpcd_cluster *a, const tpcd_cluster *b)
{
    if (tpcd_cluster_time(a) != tpcd_cluster_time(b))
        return tpcd_cluster_time(a) < tpcd_cluster_time(b);
    if (tpcd_cluster_tie_break(a) != tpcd_cluster_tie_break(b))
        return tpcd_cluster_tie_break(a) < tpcd_cluster_tie_break(b);
    return a->time_and_flags < b->time_and_flags;
}
