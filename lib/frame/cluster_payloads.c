#include "frame/cluster_payloads.h"

#include <inttypes.h>
#include <stdalign.h>
#include <stdlib.h>

static bool take_payload(tpcd_cluster_index *index, tpcd_span payload, const uint8_t *records[TPCD_SECTORS],
                         tpcd_error *error)
{
    if (payload.size == 0)
        return true;
    if (payload.size < TPCD_COUNT_TABLE_BYTES)
        return TPCD_FAIL(error, "the clusters' %zu bytes end inside their table of counts, which takes %d",
                         payload.size, TPCD_COUNT_TABLE_BYTES);
    uint64_t end = TPCD_COUNT_TABLE_BYTES;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        uint32_t row_clusters[TPCD_ROWS];
        memcpy(row_clusters, payload.bytes + sector * sizeof row_clusters, sizeof row_clusters);
        uint64_t start = end;
        end += tpcd_clusters_in_rows(row_clusters) * sizeof(tpcd_cluster);
        if (end == start)
            continue;
        if (end > payload.size)
            return TPCD_FAIL(error,
                             "the clusters have %zu bytes, but by their counts sector %u ends at %" PRIu64,
                             payload.size, sector, end);
        if (records[sector])
            return TPCD_FAIL(error, "the clusters of sector %u come twice", sector);
        records[sector] = payload.bytes + start;
        memcpy(index->sectors[sector].row_clusters, row_clusters, sizeof row_clusters);
    }
    return true;
}

tpcd_outcome tpcd_cluster_index_build(tpcd_cluster_index *index, const tpcd_spans *payloads,
                                      tpcd_error *error)
{
    const uint8_t *records[TPCD_SECTORS] = {0};
    for (size_t i = 0; i < payloads->count; i++)
        if (!take_payload(index, payloads->at[i], records, error))
            return TPCD_BAD_INPUT;
    if (tpcd_clusters_in_sectors(index->sectors) > TPCD_MOST_CLUSTERS) {
        tpcd_error_set(error, "the frame has more than %" PRIu32 " clusters", TPCD_MOST_CLUSTERS);
        return TPCD_BAD_INPUT;
    }

    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        tpcd_span span = {records[sector],
                          tpcd_clusters_in_rows(index->sectors[sector].row_clusters) * sizeof(tpcd_cluster)};
        if (!tpcd_align_span(&span, alignof(tpcd_cluster), &index->copies[sector])) {
            tpcd_error_set(error, "out of memory for the clusters of sector %u", sector);
            return TPCD_OUT_OF_MEMORY;
        }
        index->sectors[sector].records = (const tpcd_cluster *)span.bytes;
    }
    return TPCD_DONE;
}

void tpcd_cluster_index_clear(tpcd_cluster_index *index)
{
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        free(index->copies[sector]);
    *index = (tpcd_cluster_index){0};
}
