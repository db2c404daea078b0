/* The seeding kernels. Every name gets its instruction set as a suffix. */
#pragma once

#include "cpu/seeding/row.h"
#include "simd/vector.h"

#define measure_row FOR_ISA(measure_row)
#define search_slice_by_runs FOR_ISA(search_slice_by_runs)
#define bin_row FOR_ISA(bin_row)
#define count_slice_pairs FOR_ISA(count_slice_pairs)
#define search_slice_by_cells FOR_ISA(search_slice_by_cells)
#define link_row FOR_ISA(link_row)
#define find_row_starts FOR_ISA(find_row_starts)

void measure_row(tpcd_seed_row *row);
tpcd_run_report search_slice_by_runs(const tpcd_seed_slice *slice);
void bin_row(tpcd_seed_row *row, uint32_t *room, uint32_t *turns);
uint64_t count_slice_pairs(const tpcd_seed_slice *slice);
void search_slice_by_cells(const tpcd_seed_slice *slice);
void link_row(const tpcd_seed_row *row);
bool find_row_starts(const tpcd_seed_row *row, tpcd_start start, tpcd_starts *starts);
