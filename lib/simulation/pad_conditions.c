#include "simulation/pad_conditions.h"

#include <stdlib.h>

tpcd_pad_conditions *tpcd_pad_conditions_new(void)
{
    tpcd_pad_conditions *conditions = calloc(1, sizeof *conditions);
    for (uint32_t sector = 0; conditions && sector < TPCD_SECTORS; sector++)
        for (uint32_t pad = 0; pad < TPCD_PADS; pad++)
            conditions->gains[sector][pad] = 1;
    return conditions;
}

void tpcd_pad_conditions_kill_link(tpcd_pad_conditions *conditions, uint32_t cru, uint32_t fec)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    assert(cru < TPCD_CRUS && fec < geometry->regions[cru % TPCD_REGIONS].fecs);
    for (uint32_t channel = 0; channel < TPCD_FEC_CHANNELS; channel++) {
        tpcd_pad pad = geometry->channel_pad[cru % TPCD_REGIONS][fec][channel];
        conditions->gains[cru / TPCD_REGIONS][geometry->row_first_pad[pad.row] + pad.pad] = 0;
    }
}

bool tpcd_pad_conditions_miss(const tpcd_pad_conditions *conditions, const bool sectors[TPCD_SECTORS])
{
    bool has_any = false;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        for (uint32_t pad = 0; pad < TPCD_PADS; pad++) {
            if (conditions->noise[sector][pad] == TPCD_PAD_QUIET && conditions->gains[sector][pad] > 0)
                continue;
            if (sectors[sector])
                return false;
            has_any = true;
        }
    return has_any;
}
