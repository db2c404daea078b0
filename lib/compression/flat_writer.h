/* From the plans of the sectors to the values of a flat buffer's arrays, which are counted or stored. */
#pragma once

#include "compression/entropy.h"
#include "compression/rounding.h"
#include "compression/sector_plan.h"

/* The lengths of the arrays, for some sectors. */
typedef struct {
    uint32_t tracks, attached, unattached, steps, rows;
} tpcd_flat_lengths;

void tpcd_flat_lengths_add(tpcd_flat_lengths *lengths, const tpcd_sector_plan *plan);

/* A header with the counts, the offsets and the size; the rest is zero. */
tpcd_flat_header tpcd_flat_lay_out(const tpcd_flat_lengths *lengths);

/* These count the values that are stored once for each track; those of a track's steps to its hits from
 * `first` on; and all values of the unattached clusters and the rows. */
void tpcd_flat_count_tracks(const tpcd_sector_plan *plan, tpcd_entropy *entropy);
void tpcd_flat_count_steps(const tpcd_sector_plan *plan, tpcd_planned_track track, uint32_t first,
                           tpcd_entropy *entropy);
void tpcd_flat_count_unattached(const tpcd_sector_plan *plan, const tpcd_rounding *rounding,
                                tpcd_entropy *entropy);

/* Writes the header, and the zeros before and after each array. */
void tpcd_flat_write_header(const tpcd_flat_header *header, const tpcd_flat_lengths *lengths,
                            uint8_t *buffer);

/* The buffer has its header already. `before` has the lengths of the sectors before
 * this one. */
void tpcd_flat_write_sector(const tpcd_sector_plan *plan, const tpcd_rounding *rounding,
                            const tpcd_flat_lengths *before, uint8_t *buffer);
