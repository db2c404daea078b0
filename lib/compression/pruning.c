#include "compression/pruning.h"

#include "compression/flat_writer.h"
#include "compression/log2.h"

#include <math.h>

static float mean_price(const tpcd_entropy *entropy, tpcd_column column)
{
    const tpcd_histogram *histogram = &entropy->columns[column];
    return histogram->length ? (float)(histogram->bits / (double)histogram->length) : 0;
}

/* Only the values that occur get a price. */
static void price_values(float *prices, const tpcd_entropy *entropy, tpcd_column column)
{
    const tpcd_histogram *histogram = &entropy->columns[column];
    TPCD_EACH_COUNTED(value, entropy, column)
    {
        prices[value] = (float)tpcd_log2((double)histogram->length / histogram->counts[value]);
    }
}

void tpcd_prices_set_unattached(tpcd_prices *prices, const tpcd_entropy *entropy)
{
    /* Taking clusters out widens the steps of those left. Of n log(1/n), the slope is log(1/n) - log e. */
    prices->unattached = mean_price(entropy, tpcd_column_unattached_pad) +
                         mean_price(entropy, tpcd_column_unattached_time) - (float)M_LOG2E;
}

void tpcd_prices_set_attached(tpcd_prices *prices, const tpcd_entropy *entropy)
{
    static const tpcd_column once[] = {tpcd_column_track_clusters, tpcd_column_track_curvature,
                                       tpcd_column_track_sector,   tpcd_column_track_row,
                                       tpcd_column_track_time,     tpcd_column_track_pad};
    prices->track = 0;
    for (size_t i = 0; i < TPCD_LENGTH(once); i++)
        prices->track += mean_price(entropy, once[i]);
    price_values(prices->step_row, entropy, tpcd_column_step_row);
    price_values(prices->step_pad, entropy, tpcd_column_step_pad);
    price_values(prices->step_time, entropy, tpcd_column_step_time);
}

/* Cutting off the end leaves the residuals before it as they are. */
static uint8_t best_length(const tpcd_sector_plan *plan, const tpcd_prices *prices, tpcd_planned_track track)
{
    const tpcd_planned_hit *hits = plan->hits.at + track.first_hit;
    uint32_t length = 0;
    float saved = prices->unattached - prices->track, most = 0;
    for (uint32_t k = 1; k < track.hits; k++) {
        saved += prices->unattached - prices->step_row[hits[k].row - hits[k - 1].row] -
                 prices->step_pad[(uint16_t)tpcd_residual(hits[k].pad)] -
                 prices->step_time[(uint16_t)tpcd_residual(hits[k].time)];
        if (saved > most) {
            most = saved;
            length = k + 1;
        }
    }
    return (uint8_t)length;
}

void tpcd_prune_tracks(tpcd_sector_plan *plan, const tpcd_prices *prices, tpcd_entropy *lost)
{
    for (size_t i = 0; i < plan->tracks.count; i++) {
        uint8_t length = best_length(plan, prices, plan->tracks.at[i]);
        tpcd_flat_count_steps(plan, plan->tracks.at[i], length, lost);
        plan->tracks.at[i].hits = length;
    }
    tpcd_sector_plan_settle(plan);
}
