#include "summary/odd_pads.h"

#include "files/tables/pad_verdicts.h"
#include "util/json.h"

#include <stdlib.h>

static bool add_links(odd_pads *self, uint32_t sector, const sector_verdicts *verdicts)
{
    for (uint32_t region = 0; region < TPCD_REGIONS; region++) {
        const bool *is_dead = verdicts->dead_fecs[region];
        for (uint32_t fec = 0; fec < TPCD_MAX_FECS; fec++) {
            if (!is_dead[fec])
                continue;
            if (fec > 0 && is_dead[fec - 1])
                self->links.at[self->links.count - 1].last_fec = fec;
            else if (!TPCD_APPEND(&self->links, (dead_links){TPCD_REGIONS * sector + region, fec, fec,
                                                             verdicts->dead_regions[region]}))
                return false;
        }
    }
    return true;
}

static bool add_pads(odd_pads *self, uint32_t sector, const sector_sums *sums,
                     const sector_verdicts *verdicts)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    for (uint32_t number = 0, row = 0; number < TPCD_PADS; number++) {
        row += number == geometry->row_first_pad[row + 1];
        const uint32_t region = geometry->row_region[row];
        const tpcd_channel channel = geometry->pad_channel[number];
        const pad_verdict verdict = verdicts->pads[number];
        const bool is_dead_alone = verdict == PAD_DEAD && !verdicts->dead_fecs[region][channel.fec];
        if (!is_dead_alone && !pad_verdict_is_hot(verdict))
            continue;
        const bool is_by_samples = verdict == PAD_DEAD ? sums->has_samples : verdict == PAD_HOT_BY_SAMPLES;
        const odd_pad pad = {
            .sector = sector,
            .row = row,
            .pad = number - geometry->row_first_pad[row],
            .cru = TPCD_REGIONS * sector + region,
            .fec = channel.fec,
            .channel = channel.channel,
            .is_by_samples = is_by_samples,
            .count = is_by_samples ? sums->samples[number] : sums->clusters[number],
            .usual = is_by_samples ? verdicts->usual_samples[row] : verdicts->usual_clusters[row],
        };
        odd_pad_list *list = verdict == PAD_DEAD ? &self->dead : &self->hot;
        if (!TPCD_APPEND(list, pad))
            return false;
    }
    return true;
}

static double heat_of(const odd_pad *pad)
{
    return (double)pad->count / (double)TPCD_MAX(pad->usual, 1);
}

static int64_t place_of(const odd_pad *pad)
{
    return (pad->sector * TPCD_ROWS + pad->row) * TPCD_MAX_ROW_PADS + pad->pad;
}

static int compare_heat(const void *a, const void *b)
{
    if (heat_of(a) != heat_of(b))
        return heat_of(a) > heat_of(b) ? -1 : 1;
    return (int)(place_of(a) - place_of(b));
}

bool odd_pads_find(odd_pads *self, const pad_sums *sums, const pad_scope *scope)
{
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        sector_verdicts verdicts;
        judge_pads(sums, sector, scope, &verdicts);
        if (!add_links(self, sector, &verdicts) || !add_pads(self, sector, &sums->sectors[sector], &verdicts))
            return false;
    }
    if (self->hot.count > 0)
        qsort(self->hot.at, self->hot.count, sizeof *self->hot.at, compare_heat);
    return true;
}

void odd_pads_clear(odd_pads *self)
{
    free(self->hot.at);
    free(self->dead.at);
    free(self->links.at);
    *self = (odd_pads){0};
}

uint64_t odd_pads_count_dead(const odd_pads *self)
{
    uint64_t count = self->dead.count;
    for (size_t i = 0; i < self->links.count; i++)
        count += (uint64_t)TPCD_FEC_CHANNELS * (self->links.at[i].last_fec - self->links.at[i].first_fec + 1);
    return count;
}

static json_t *pads_to_json(const odd_pad_list *pads, size_t most)
{
    json_t *list = json_array();
    for (size_t i = 0; i < TPCD_MIN(pads->count, most); i++) {
        const odd_pad *pad = &pads->at[i];
        json_append(&list, json_pack("{sisisisisisisssoso}", "sector", pad->sector, "row", pad->row, "pad",
                                     pad->pad, "cru", pad->cru, "fec", pad->fec, "channel", pad->channel,
                                     "of", pad->is_by_samples ? "samples" : "clusters", "count",
                                     json_of_count(pad->count), "usual", json_of_count(pad->usual)));
    }
    return list;
}

json_t *odd_pads_to_json(const odd_pads *self, size_t most)
{
    json_t *links = json_array();
    for (size_t i = 0; i < TPCD_MIN(self->links.count, most); i++) {
        const dead_links *dead = &self->links.at[i];
        json_append(&links, json_pack("{sisisisisb}", "sector", dead->cru / TPCD_REGIONS, "cru", dead->cru,
                                      "first_fec", dead->first_fec, "last_fec", dead->last_fec, "whole_cru",
                                      dead->is_whole_cru));
    }
    return json_pack("{sososososo}", "hot_pads", json_of_count(self->hot.count), "dead_pads",
                     json_of_count(odd_pads_count_dead(self)), "hot_pad_list", pads_to_json(&self->hot, most),
                     "dead_pad_list", pads_to_json(&self->dead, most), "dead_link_list", links);
}
