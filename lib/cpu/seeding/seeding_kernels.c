#include "cpu/seeding/seeding_steps.h"

const tpcd_seed_kernels FOR_ISA(seed_kernels) = {
    .measure = measure_row,
    .search_runs = search_slice_by_runs,
    .bin = bin_row,
    .count_pairs = count_slice_pairs,
    .search_cells = search_slice_by_cells,
    .link = link_row,
    .find_starts = find_row_starts,
};
