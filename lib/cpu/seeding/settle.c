/* The rare proposal that depends on ranks or cells, neither of which the search by runs knows. */
#include "cpu/seeding/row.h"

typedef struct {
    uint32_t cell, index;
    uint64_t codes;
    tpcd_point lever;
} candidate;

typedef struct {
    candidate at[TPCD_MAX_UP_CANDIDATES];
    uint32_t count;
} ranked_candidates;

/* Candidates must be added in order of index. */
static void add_by_rank(ranked_candidates *list, candidate added)
{
    assert(list->count < TPCD_LENGTH(list->at));
    candidate *at = list->at + list->count++;
    for (;
         at > list->at && (at[-1].cell == added.cell ? at[-1].codes > added.codes : at[-1].cell > added.cell);
         at--)
        *at = at[-1];
    *at = added;
}

static void find_candidates(ranked_candidates *list, const tpcd_seed_row *row, tpcd_places run,
                            tpcd_search_window window, tpcd_point own, float opposite_dx)
{
    const tpcd_grid *grid = &row->grid;
    const tpcd_cell_range cells = tpcd_window_cells(grid, &window);
    list->count = 0;
    for (uint32_t index = run.first; index < run.end; index++) {
        tpcd_point position = tpcd_position_of(&row->scale, &row->records[index]);
        uint64_t codes = tpcd_codes_of(grid, position);
        tpcd_point stored = tpcd_stored_position(grid, codes);
        if (!tpcd_is_in_window(&window, stored))
            continue;
        uint32_t y = tpcd_axis_cell(&grid->y, position.y), z = tpcd_axis_cell(&grid->z, position.z);
        if (y >= cells.first_y && y <= cells.last_y && z >= cells.first_z && z <= cells.last_z)
            add_by_rank(list, (candidate){tpcd_cell_of(grid, position), index, codes,
                                          tpcd_lever(own, stored, opposite_dx)});
    }
}

tpcd_link tpcd_seed_settle(const tpcd_seed_slice *slice, uint32_t index, tpcd_places above, tpcd_places below)
{
    const tpcd_seed_row *row = slice->row, *upper = row + TPCD_LINK_ROWS, *lower = row - TPCD_LINK_ROWS;
    const tpcd_reach up = tpcd_reach_of(slice->settings, row->scale.x, upper->scale.x);
    const tpcd_reach down = tpcd_reach_of(slice->settings, row->scale.x, lower->scale.x);
    const tpcd_point position = tpcd_position_of(&row->scale, &row->records[index]);
    const tpcd_point own = tpcd_stored_position(&row->grid, tpcd_codes_of(&row->grid, position));

    ranked_candidates ups, downs;
    find_candidates(&ups, upper, above, tpcd_search_window_of(&up, own), own, down.dx);
    find_candidates(&downs, lower, below, tpcd_search_window_of(&down, own), own, up.dx);
    tpcd_link best = {TPCD_NO_LINK, TPCD_NO_LINK};
    float best_score = tpcd_score_limit(&up, &down);
    for (const candidate *b = downs.at; b < downs.at + downs.count; b++) {
        for (const candidate *a = ups.at; a < ups.at + ups.count; a++) {
            float score = tpcd_score(a->lever, b->lever);
            if (score < best_score) {
                best_score = score;
                best = (tpcd_link){a->index, b->index};
            }
        }
    }
    return best;
}
