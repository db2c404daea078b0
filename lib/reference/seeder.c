#include "reference/seeder.h"

#include "seeding/neighbours.h"

#include <stdlib.h>

typedef struct {
    uint32_t cell, index;
    uint64_t codes;
    tpcd_point stored;
} hit;

typedef struct {
    uint32_t count;
    float x;
    tpcd_grid grid;
    hit *hits; /* by index at first, then by rank */
    uint32_t *cell_starts;
    tpcd_link *links; /* by index; proposals at first */
} pad_row;

/* A row as the clusters of another see it. */
typedef struct {
    const pad_row *row;
    tpcd_reach reach;
} view;

typedef struct {
    const hit *hit;
    tpcd_point lever;
} candidate;

/* False if memory ran out. */
static bool build_grid(pad_row *row, const tpcd_row_scale *scale, const tpcd_cluster *records)
{
    tpcd_extent extent = tpcd_extent_of(records, row->count);
    row->grid = tpcd_grid_of(scale, &extent, row->count);
    uint32_t cells = tpcd_grid_cells(&row->grid);
    assert(cells < tpcd_cell_bound(row->count));
    row->hits = calloc(row->count, sizeof *row->hits);
    row->cell_starts = calloc(cells + 1, sizeof *row->cell_starts);
    if (!row->hits || !row->cell_starts)
        return false;

    for (uint32_t index = 0; index < row->count; index++) {
        tpcd_point position = tpcd_position_of(scale, &records[index]);
        uint32_t cell = tpcd_cell_of(&row->grid, position);
        uint64_t codes = tpcd_codes_of(&row->grid, position);
        row->hits[index] = (hit){cell, index, codes, tpcd_stored_position(&row->grid, codes)};
        row->cell_starts[cell + 1]++;
    }
    for (uint32_t cell = 0; cell < cells; cell++)
        row->cell_starts[cell + 1] += row->cell_starts[cell];
    return true;
}

static bool build_grids(pad_row rows[TPCD_ROWS], const tpcd_seeding *seeding)
{
    size_t before = 0;
    for (uint32_t r = 0; r < TPCD_ROWS; r++) {
        tpcd_row_scale scale =
            tpcd_row_scale_of(tpcd_geometry_get(), seeding->settings, seeding->orbits, seeding->sector, r);
        rows[r] = (pad_row){
            .count = seeding->clusters.row_clusters[r], .x = scale.x, .links = seeding->links + before};
        if (rows[r].count > 0 && !build_grid(&rows[r], &scale, seeding->clusters.records + before))
            return false;
        before += rows[r].count;
    }
    return true;
}

static view look(const tpcd_seed_settings *settings, const pad_row *from, int rows_up)
{
    return (view){from + rows_up, tpcd_reach_of(settings, from->x, from[rows_up].x)};
}

static tpcd_search_size search_size(const view *other, const hit *own)
{
    tpcd_search_window window = tpcd_search_window_of(&other->reach, own->stored);
    tpcd_cell_range range = tpcd_window_cells(&other->row->grid, &window);
    return tpcd_search_size_of(&other->row->grid, other->row->cell_starts, &range);
}

static uint64_t count_pairs(const tpcd_seed_settings *settings, const pad_row *row)
{
    view up = look(settings, row, TPCD_LINK_ROWS), down = look(settings, row, -TPCD_LINK_ROWS);
    uint64_t pairs = 0;
    for (const hit *own = row->hits; own < row->hits + row->count; own++)
        pairs += tpcd_cluster_pairs(search_size(&up, own), search_size(&down, own));
    return pairs;
}

static int compare_ranks(const void *left, const void *right)
{
    const hit *a = left, *b = right;
    if (a->cell != b->cell)
        return a->cell < b->cell ? -1 : 1;
    if (a->codes != b->codes)
        return a->codes < b->codes ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Lists the candidates of lowest rank, at most `room` of them. */
static uint32_t find_candidates(const view *other, const hit *own, float opposite_dx, candidate *found,
                                uint32_t room)
{
    const pad_row *row = other->row;
    tpcd_search_window window = tpcd_search_window_of(&other->reach, own->stored);
    tpcd_cell_range range = tpcd_window_cells(&row->grid, &window);
    uint32_t count = 0;
    for (uint32_t z = range.first_z; z <= range.last_z; z++) {
        tpcd_places places = tpcd_strip_places(&row->grid, row->cell_starts, &range, z);
        for (const hit *at = row->hits + places.first; at < row->hits + places.end && count < room; at++)
            if (tpcd_is_in_window(&window, at->stored))
                found[count++] = (candidate){at, tpcd_lever(own->stored, at->stored, opposite_dx)};
    }
    return count;
}

/* `below` has room for the whole row below. */
static tpcd_link best_pair(const view *up, const view *down, const hit *own, candidate *below)
{
    candidate above[TPCD_MAX_UP_CANDIDATES];
    uint32_t ups = find_candidates(up, own, down->reach.dx, above, TPCD_MAX_UP_CANDIDATES);
    uint32_t downs = find_candidates(down, own, up->reach.dx, below, down->row->count);

    tpcd_link best = {TPCD_NO_LINK, TPCD_NO_LINK};
    float best_score = tpcd_score_limit(&up->reach, &down->reach);
    for (uint32_t b = 0; b < downs; b++) {
        for (uint32_t a = 0; a < ups; a++) {
            float score = tpcd_score(above[a].lever, below[b].lever);
            if (score < best_score) {
                best_score = score;
                best = (tpcd_link){above[a].hit->index, below[b].hit->index};
            }
        }
    }
    return best;
}

/* False if memory ran out. */
static bool propose(const tpcd_seed_settings *settings, const pad_row *row)
{
    view up = look(settings, row, TPCD_LINK_ROWS), down = look(settings, row, -TPCD_LINK_ROWS);
    candidate *below = reallocarray(NULL, down.row->count, sizeof *below);
    if (!below)
        return false;
    for (const hit *own = row->hits; own < row->hits + row->count; own++)
        row->links[own->index] = best_pair(&up, &down, own, below);
    free(below);
    return true;
}

static void keep_mutual_proposals(const pad_row *lower, const pad_row *upper)
{
    for (uint32_t index = 0; index < lower->count; index++) {
        uint32_t *up = &lower->links[index].up;
        if (*up != TPCD_NO_LINK && upper->links[*up].down != index)
            *up = TPCD_NO_LINK;
    }
    for (uint32_t index = 0; index < upper->count; index++) {
        uint32_t *down = &upper->links[index].down;
        if (*down != TPCD_NO_LINK && lower->links[*down].up != index)
            *down = TPCD_NO_LINK;
    }
}

static bool link_rows(const pad_row rows[TPCD_ROWS], const tpcd_seeding *seeding)
{
    for (const pad_row *row = rows; row < rows + TPCD_ROWS; row++) {
        if (row->count > 0)
            qsort(row->hits, row->count, sizeof *row->hits, compare_ranks);
        for (uint32_t index = 0; index < row->count; index++)
            row->links[index] = (tpcd_link){TPCD_NO_LINK, TPCD_NO_LINK};
    }
    for (uint32_t r = 0; r < TPCD_ROWS; r++)
        if (tpcd_row_proposes(seeding->clusters.row_clusters, r) && !propose(seeding->settings, &rows[r]))
            return false;
    for (uint32_t r = 0; r + TPCD_LINK_ROWS < TPCD_ROWS; r++)
        keep_mutual_proposals(&rows[r], &rows[r + TPCD_LINK_ROWS]);
    return true;
}

static bool list_starts(const pad_row rows[TPCD_ROWS], tpcd_seeding *seeding)
{
    for (uint32_t r = 0; r + TPCD_LINK_ROWS < TPCD_ROWS; r++)
        for (uint32_t index = 0; index < rows[r].count; index++)
            if (tpcd_is_start(rows[r].links[index], rows[r + TPCD_LINK_ROWS].links) &&
                !TPCD_APPEND(&seeding->starts, (tpcd_start){(uint8_t)seeding->sector, (uint8_t)r, 0, index}))
                return false;
    return true;
}

static tpcd_outcome seed_rows(pad_row rows[TPCD_ROWS], tpcd_seeding *seeding, tpcd_error *error)
{
    if (!build_grids(rows, seeding))
        return TPCD_OUT_OF_MEMORY;
    for (uint32_t r = 0; r < TPCD_ROWS; r++)
        if (tpcd_row_proposes(seeding->clusters.row_clusters, r))
            seeding->pairs += count_pairs(seeding->settings, &rows[r]);
    tpcd_outcome outcome = tpcd_check_pairs(seeding, error);
    if (outcome != TPCD_DONE)
        return outcome;
    return link_rows(rows, seeding) && list_starts(rows, seeding) ? TPCD_DONE : TPCD_OUT_OF_MEMORY;
}

tpcd_outcome tpcd_reference_seed(tpcd_seeding *seeding, tpcd_error *error)
{
    pad_row rows[TPCD_ROWS] = {0};
    tpcd_outcome outcome = seed_rows(rows, seeding, error);
    if (outcome == TPCD_OUT_OF_MEMORY)
        tpcd_error_set(error, "out of memory for the seeding of sector %u", seeding->sector);
    for (uint32_t r = 0; r < TPCD_ROWS; r++) {
        free(rows[r].hits);
        free(rows[r].cell_starts);
    }
    return outcome;
}
