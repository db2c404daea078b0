#include "files/tables/pad_sums.h"

#include <math.h>

tpcd_sector_clusters result_clusters_of(const tpcd_result *result, uint32_t sector)
{
    const uint8_t *payload = tpcd_result_payload(result, TPCD_DATA_CLUSTERS).bytes;
    tpcd_sector_clusters found = {.records = (const tpcd_cluster *)(payload + TPCD_COUNT_TABLE_BYTES)};
    for (uint32_t each = 0; each <= sector; each++) {
        found.records += tpcd_clusters_in_rows(found.row_clusters);
        memcpy(found.row_clusters, payload + each * sizeof found.row_clusters, sizeof found.row_clusters);
    }
    return found;
}

bool result_has_sector(const tpcd_result *result, uint32_t sector)
{
    const tpcd_sector_clusters found = result_clusters_of(result, sector);
    return result->surveys[sector] || tpcd_clusters_in_rows(found.row_clusters) > 0;
}

static void add_survey(sector_sums *sums, const tpcd_survey *survey)
{
    sums->is_surveyed = true;
    for (uint32_t pad = 0; pad < TPCD_PADS; pad++) {
        sums->has_samples |= survey->pad_samples[pad] > 0;
        sums->samples[pad] += survey->pad_samples[pad];
        sums->charge[pad] += survey->pad_charge[pad];
        sums->noisy_frames[pad] += survey->noisy_from[pad] != TPCD_NEVER_NOISY;
    }
}

static void add_row(sector_sums *sums, uint32_t row, const tpcd_cluster *clusters, size_t count)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    const uint32_t first = geometry->row_first_pad[row], pads = geometry->row_pads[row];
    for (const tpcd_cluster *cluster = clusters; cluster < clusters + count; cluster++) {
        uint32_t pad = (cluster->pad + TPCD_POSITION_SCALE / 2u) / TPCD_POSITION_SCALE;
        if (pad >= pads) {
            sums->off_pads++;
            continue;
        }
        sums->clusters[first + pad]++;
        sums->qmax[first + pad] += cluster->qmax;
        sums->qtot[first + pad] += cluster->qtot;
        sums->log_qmax[first + pad] += logf(TPCD_MAX(cluster->qmax, 1));
    }
}

void pad_sums_add_sector(pad_sums *self, const tpcd_result *result, uint32_t sector)
{
    if (!result_has_sector(result, sector))
        return;
    sector_sums *sums = &self->sectors[sector];
    sums->frames++;
    if (result->surveys[sector])
        add_survey(sums, result->surveys[sector]);
    const tpcd_sector_clusters found = result_clusters_of(result, sector);
    for (size_t row = 0, first = 0; row < TPCD_ROWS; first += found.row_clusters[row++])
        add_row(sums, (uint32_t)row, found.records + first, found.row_clusters[row]);
}

void pad_sums_add(pad_sums *self, const tpcd_result *result)
{
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        pad_sums_add_sector(self, result, sector);
}
