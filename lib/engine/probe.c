#include "engine/probe.h"

#include "base/random.h"
#include "pages/encoder.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SHORT_BINS = 12, LONG_BINS = 40, PROBE_NOISY_RUN = 11, NOISY_PAD = 20, ONE_CELL_IN = 8 };
enum { FORMATS = 5, DETECTOR_FORMAT = 4 };

static bool make_digits(uint32_t region_index, int32_t bins, tpcd_digits *digits)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    const tpcd_region *region = &geometry->regions[region_index];
    tpcd_random random = {region_index};
    for (int32_t time = 0; time < bins; time++) {
        for (uint32_t row = region->first_row; row < region->first_row + region->rows; row++) {
            for (uint8_t pad = 0; pad < geometry->row_pads[row]; pad++) {
                if (tpcd_random_below(&random, ONE_CELL_IN) != 0 &&
                    !(row == region->first_row && pad == NOISY_PAD))
                    continue;
                float charge = 1 + 0.25f * (float)tpcd_random_below(&random, 400);
                if (!TPCD_APPEND(digits,
                                 (tpcd_digit){time, charge, (uint16_t)region_index, (uint8_t)row, pad}))
                    return false;
            }
        }
    }
    return true;
}

bool tpcd_probe_make(tpcd_probe *probe, tpcd_error *error)
{
    *probe = (tpcd_probe){
        .frame.identity.orbits = 1,
        .request = {.products = TPCD_WANT_CLUSTERS, .clustering = tpcd_default_cluster_settings}};
    probe->request.clustering.noisy_run = PROBE_NOISY_RUN;
    bool ok = true;
    for (uint32_t format = 1; ok && format <= FORMATS; format++) {
        tpcd_digits digits = {0};
        tpcd_encoding encoding = {.format = format, .orbits = 1};
        ok = make_digits(2 * format - 1, format == DETECTOR_FORMAT ? LONG_BINS : SHORT_BINS, &digits) &&
             tpcd_encode_pages(digits.at, digits.count, &encoding, &probe->pages, error);
        free(digits.at);
    }
    if (ok && tpcd_frame_add_pages(&probe->frame, (tpcd_span){probe->pages.at, probe->pages.count}, false))
        return true;
    tpcd_probe_clear(probe);
    return TPCD_FAIL(error, "out of memory for the start-up test");
}

void tpcd_probe_clear(tpcd_probe *probe)
{
    tpcd_frame_clear(&probe->frame);
    free(probe->pages.at);
    probe->pages = (tpcd_bytes){0};
}

static bool payloads_agree(const char *name, tpcd_span expected, tpcd_span found, tpcd_error *difference)
{
    if (expected.size != found.size)
        return TPCD_FAIL(difference, "the %s take %zu bytes instead of %zu", name, found.size, expected.size);
    if (expected.size == 0 || memcmp(expected.bytes, found.bytes, expected.size) == 0)
        return true;
    size_t at = 0;
    while (expected.bytes[at] == found.bytes[at])
        at++;
    return TPCD_FAIL(difference, "the %s differ at byte %zu", name, at);
}

static bool tallies_agree(const tpcd_tally *expected, const tpcd_tally *found, tpcd_error *difference)
{
    for (uint32_t fault = 0; fault < TPCD_FAULTS; fault++)
        if (expected->faults[fault] != found->faults[fault])
            return TPCD_FAIL(difference, "the fault %s is counted %" PRIu64 " times instead of %" PRIu64,
                             tpcd_fault_descriptions[fault].name, found->faults[fault],
                             expected->faults[fault]);
    if (expected->noisy_pads != found->noisy_pads)
        return TPCD_FAIL(difference, "%" PRIu64 " pads are noisy instead of %" PRIu64, found->noisy_pads,
                         expected->noisy_pads);
    return memcmp(expected, found, sizeof *found) == 0 ||
           TPCD_FAIL(difference, "the counts of pages, samples or clusters differ");
}

bool tpcd_results_agree(const tpcd_result *expected, const tpcd_result *found, tpcd_error *difference)
{
    if (!expected || !found)
        return TPCD_FAIL(difference, "out of memory");
    bool is_inputs_fault = expected->outcome == TPCD_BAD_INPUT || expected->outcome == TPCD_TOO_MANY_PAIRS;
    if (is_inputs_fault && found->outcome == expected->outcome)
        return true;
    if (expected->outcome != TPCD_DONE || found->outcome != TPCD_DONE)
        return TPCD_FAIL(difference, "%s", (found->outcome != TPCD_DONE ? found : expected)->error.message);
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        if (!payloads_agree("clusters of a sector", expected->sector_clusters[sector],
                            found->sector_clusters[sector], difference) ||
            !payloads_agree("digits of a sector", expected->digits[sector], found->digits[sector],
                            difference))
            return false;
    return payloads_agree("clusters", expected->clusters, found->clusters, difference) &&
           payloads_agree("trigger words", expected->triggers, found->triggers, difference) &&
           payloads_agree("labels", expected->labels, found->labels, difference) &&
           payloads_agree("links", expected->links, found->links, difference) &&
           payloads_agree("start hits", expected->starts, found->starts, difference) &&
           payloads_agree("compressed clusters", expected->compressed, found->compressed, difference) &&
           tallies_agree(&expected->tally, &found->tally, difference);
}
