/* The order within cells that are crowded, or hold one position twice. Real data has next to none. */
#include "cpu/seeding/row.h"

#include <stdlib.h>

typedef struct {
    uint64_t codes;
    uint32_t index;
} member;

typedef TPCD_ARRAY(member) members;

static int compare_members(const void *left, const void *right)
{
    const member *a = left, *b = right;
    if (a->codes != b->codes)
        return a->codes < b->codes ? -1 : 1;
    return a->index < b->index ? -1 : a->index > b->index;
}

static bool rises_strictly(const tpcd_seed_row *row, tpcd_places cell)
{
    for (uint32_t place = cell.first + 1; place < cell.end; place++)
        if (row->y[place - 1] > row->y[place] ||
            (row->y[place - 1] == row->y[place] && row->z[place - 1] >= row->z[place]))
            return false;
    return true;
}

static bool sort_cell(const tpcd_seed_row *row, tpcd_places cell, members *room)
{
    size_t count = cell.end - cell.first;
    assert(count > 1);
    if (!TPCD_RESERVE(room, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = row->indices[cell.first + i];
        tpcd_point position = tpcd_position_of(&row->scale, &row->records[index]);
        room->at[i] = (member){tpcd_codes_of(&row->grid, position), index};
    }
    qsort(room->at, count, sizeof *room->at, compare_members);
    for (size_t i = 0; i < count; i++) {
        tpcd_point stored = tpcd_stored_position(&row->grid, room->at[i].codes);
        row->y[cell.first + i] = stored.y;
        row->z[cell.first + i] = stored.z;
        row->indices[cell.first + i] = room->at[i].index;
    }
    return true;
}

bool tpcd_seed_row_rank(tpcd_seed_row *row)
{
    members room = {0};
    bool ok = true;
    for (uint32_t cell = 0; ok && cell < tpcd_grid_cells(&row->grid); cell++) {
        tpcd_places places = {row->cell_starts[cell], row->cell_starts[cell + 1]};
        ok = rises_strictly(row, places) || sort_cell(row, places, &room);
    }
    free(room.at);
    return row->is_ranked = ok;
}
