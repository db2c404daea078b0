/* A counting sort of a row's clusters by cell, which also ranks those within all ordinary cells. */
#include "cpu/seeding/seeding_steps.h"

/* Beyond this, insertion would make a crowded cell quadratic. */
enum { MOST_MOVES = 32 };

typedef struct {
    uint32_t count;
    uint32_t cells[TPCD_SEED_BATCH];
    float y[TPCD_SEED_BATCH], z[TPCD_SEED_BATCH]; /* stored */
} located_batch;

TPCD_INLINE void locate(located_batch *batch, const tpcd_seed_row *row, uint32_t first)
{
    uint32_t pads[TPCD_SEED_BATCH], times[TPCD_SEED_BATCH];
    uint32_t count = batch->count = TPCD_MIN(row->count - first, TPCD_SEED_BATCH);
    for (size_t i = 0; i < count; i++) {
        pads[i] = row->records[first + i].pad;
        times[i] = tpcd_cluster_time(&row->records[first + i]);
    }
    for (size_t i = 0; i < count; i++) {
        tpcd_point position = tpcd_position_at(&row->scale, pads[i], times[i]);
        batch->cells[i] = tpcd_cell_of(&row->grid, position);
        batch->y[i] = tpcd_axis_stored(&row->grid.y, tpcd_axis_code(&row->grid.y, position.y));
        batch->z[i] = tpcd_axis_stored(&row->grid.z, tpcd_axis_code(&row->grid.z, position.z));
    }
}

/* A cluster's *turn* is how many came to its cell before it. */
static void count_cells(const tpcd_seed_row *row, uint32_t *turns)
{
    uint32_t cells = tpcd_grid_cells(&row->grid), *counts = row->cell_starts + 1;
    memset(row->cell_starts, 0, (cells + 1) * sizeof *counts);
    located_batch batch;
    for (uint32_t first = 0; first < row->count; first += TPCD_SEED_BATCH) {
        locate(&batch, row, first);
        for (size_t i = 0; i < batch.count; i++)
            turns[first + i] = counts[batch.cells[i]]++;
    }
    for (uint32_t cell = 0, sum = 0; cell < cells; cell++)
        counts[cell] = sum += counts[cell];
}

/* Stored positions never fall as codes rise, and in y each pad has its own. So they give the rank unless two
 * are equal. False if the cluster's place is in doubt. */
TPCD_INLINE bool insert(const tpcd_seed_row *row, size_t cell_start, size_t turn, tpcd_point point,
                        uint32_t index)
{
    float *y = row->y + cell_start, *z = row->z + cell_start;
    uint32_t *indices = row->indices + cell_start;
    bool is_sure = turn <= MOST_MOVES;
    for (; is_sure && turn > 0 && y[turn - 1] >= point.y; turn--) {
        if (y[turn - 1] == point.y && z[turn - 1] <= point.z) {
            is_sure = z[turn - 1] < point.z;
            break;
        }
        y[turn] = y[turn - 1];
        z[turn] = z[turn - 1];
        indices[turn] = indices[turn - 1];
    }
    y[turn] = point.y;
    z[turn] = point.z;
    indices[turn] = index;
    return is_sure;
}

void bin_row(tpcd_seed_row *row, uint32_t *room, uint32_t *turns)
{
    row->y = (float *)room;
    row->z = row->y + row->count;
    row->indices = room + 2 * (size_t)row->count;
    row->cell_starts = row->indices + row->count;
    count_cells(row, turns);
    bool is_ranked = true;
    located_batch batch;
    for (uint32_t first = 0; first < row->count; first += TPCD_SEED_BATCH) {
        locate(&batch, row, first);
        for (uint32_t i = 0; i < batch.count; i++)
            is_ranked &= insert(row, row->cell_starts[batch.cells[i]], turns[first + i],
                                (tpcd_point){batch.y[i], batch.z[i]}, first + i);
    }
    row->is_ranked = is_ranked;
}
