/* The first look at a row: its grid, and whether it is sorted by time. */
#include "cpu/seeding/grid_lanes.h"

void measure_row(tpcd_seed_row *row)
{
    const tpcd_cluster *records = row->records;
    ints least_pads = all_ints(UINT16_MAX), most_pads = {0}, falls = {0};
    for (size_t first = 0; first < row->count; first += WIDE_LANES) {
        record_lanes lanes = records_at(records, row->count, first);
        least_pads = lesser_ints(least_pads, lanes.pads);
        most_pads = greater_ints(most_pads, lanes.pads);
        falls |= records_at(records, row->count, first + 1).times < lanes.times;
    }
    row->is_sorted = lanes_where(falls) == 0;

    tpcd_extent extent = {UINT16_MAX, 0, tpcd_cluster_time(records),
                          tpcd_cluster_time(&records[row->count - 1])};
    for (size_t lane = 0; lane < WIDE_LANES; lane++) {
        extent.least_pad = TPCD_MIN(extent.least_pad, (uint32_t)least_pads[lane]);
        extent.most_pad = TPCD_MAX(extent.most_pad, (uint32_t)most_pads[lane]);
    }
    if (!row->is_sorted)
        extent = tpcd_extent_of(records, row->count);
    row->grid = tpcd_grid_of(&row->scale, &extent, row->count);
}
