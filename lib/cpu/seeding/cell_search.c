/* The search by cells, and the count of what it would take. A batch of clusters goes through each step
 * together, so that no step waits for what the one before has just stored. */
#include "cpu/seeding/cell_candidates.h"

/* A batch's windows in one row. */
typedef struct {
    const tpcd_seed_row *row;
    tpcd_reach reach;
    float low_y[TPCD_SEED_BATCH], low_z[TPCD_SEED_BATCH], high_y[TPCD_SEED_BATCH], high_z[TPCD_SEED_BATCH];
    /* The cells of the first strip, without the end. */
    uint32_t first_cell[TPCD_SEED_BATCH], end_cell[TPCD_SEED_BATCH];
    uint32_t strips[TPCD_SEED_BATCH];
} view;

static void open_view(view *self, const tpcd_seed_slice *slice, int rows_up)
{
    self->row = slice->row + rows_up;
    self->reach = tpcd_reach_of(slice->settings, slice->row->scale.x, self->row->scale.x);
}

TPCD_INLINE void aim(view *restrict self, const float *own_y, const float *own_z, size_t count)
{
    const tpcd_grid grid = self->row->grid;
    for (size_t i = 0; i < count; i++) {
        tpcd_search_window window = tpcd_search_window_of(&self->reach, (tpcd_point){own_y[i], own_z[i]});
        tpcd_cell_range range = tpcd_window_cells(&grid, &window);
        self->low_y[i] = window.low.y;
        self->low_z[i] = window.low.z;
        self->high_y[i] = window.high.y;
        self->high_z[i] = window.high.z;
        self->first_cell[i] = range.first_z * grid.y.cells + range.first_y;
        self->end_cell[i] = range.first_z * grid.y.cells + range.last_y + 1;
        self->strips[i] = range.last_z - range.first_z + 1;
    }
}

/* Strip by strip for the whole batch, since the number of strips varies unpredictably, but only by one. */
TPCD_INLINE void count_clusters(const view *self, uint32_t *restrict clusters, size_t count)
{
    const uint32_t *starts = self->row->cell_starts;
    uint32_t strip_cells = self->row->grid.y.cells, most_strips = 0;
    for (size_t i = 0; i < count; i++) {
        clusters[i] = starts[self->end_cell[i]] - starts[self->first_cell[i]];
        most_strips = TPCD_MAX(most_strips, self->strips[i]);
    }
    for (uint32_t strip = 1; strip < most_strips; strip++) {
        for (size_t i = 0; i < count; i++) {
            uint32_t exists = -(uint32_t)(strip < self->strips[i]), offset = strip * strip_cells;
            clusters[i] += starts[(self->end_cell[i] + offset) & exists] -
                           starts[(self->first_cell[i] + offset) & exists];
        }
    }
}

uint64_t count_slice_pairs(const tpcd_seed_slice *slice)
{
    view up, down;
    open_view(&up, slice, TPCD_LINK_ROWS);
    open_view(&down, slice, -TPCD_LINK_ROWS);
    uint64_t pairs = 0;
    for (uint32_t first = slice->places.first; first < slice->places.end; first += TPCD_SEED_BATCH) {
        uint32_t count = TPCD_MIN(slice->places.end - first, TPCD_SEED_BATCH);
        uint32_t above[TPCD_SEED_BATCH], below[TPCD_SEED_BATCH];
        aim(&up, slice->row->y + first, slice->row->z + first, count);
        aim(&down, slice->row->y + first, slice->row->z + first, count);
        count_clusters(&up, above, count);
        count_clusters(&down, below, count);
        for (size_t i = 0; i < count; i++)
            pairs += tpcd_cluster_pairs((tpcd_search_size){up.strips[i], above[i]},
                                        (tpcd_search_size){down.strips[i], below[i]});
    }
    return pairs;
}

/* A pair of candidates. A score is never negative, so its bits order as it does. */
typedef struct {
    uint64_t order; /* the score's bits, above the down candidate's place */
    uint32_t up_place;
} choice;

/* One cluster's candidates in the rows above and below, and the best pair of them so far. */
typedef struct {
    candidate_list above, below;
    uint32_t ups, downs;
    choice best;
} pairing;

typedef struct {
    view up, down;
    float own_y[TPCD_SEED_BATCH], own_z[TPCD_SEED_BATCH];
    uint32_t indices[TPCD_SEED_BATCH];
    const tpcd_mask_tables *tables;
    pairing pairings[TPCD_SEED_BATCH];
} search;

/* Tries a vector of up candidates against each down candidate: tpcd_score, a pair to a lane. */
TPCD_INLINE choice best_of_vector(const pairing *self, uint32_t first_up)
{
    floats up_y = load_floats(self->above.y + first_up), up_z = load_floats(self->above.z + first_up);
    ints scores = (ints){0} + INT32_MAX, downs = {0};
    for (uint32_t down = 0; down < self->downs; down++) {
        floats y = self->below.y[down] - up_y, z = self->below.z[down] - up_z;
        ints score = (ints)(y * y + z * z), is_better = score < scores;
        scores = lesser_ints(score, scores);
        downs ^= (downs ^ (int32_t)self->below.places[down]) & is_better;
    }
    ints is_unused = wide_lane_numbers() >= (int32_t)(self->ups - first_up);
    scores = (scores | is_unused) & INT32_MAX;
    ints lowest = smallest(scores);
    downs = (downs | (scores != lowest)) & INT32_MAX;
    ints earliest = smallest(downs);
    uint32_t lane = tpcd_lowest_bit(lanes_where(downs == earliest));
    return (choice){(uint64_t)lowest[0] << 32 | (uint32_t)earliest[0], self->above.places[first_up + lane]};
}

TPCD_INLINE void try_pairs(pairing *self)
{
    choice best = self->best;
    uint32_t first_up = 0;
    do { /* even with no candidate, which is cheaper than to guess wrong */
        choice pair = best_of_vector(self, first_up);
        best.up_place ^= (best.up_place ^ pair.up_place) & -(uint32_t)(pair.order < best.order);
        best.order = TPCD_MIN(pair.order, best.order);
        first_up += WIDE_LANES;
    } while (first_up < self->ups);
    self->best = best;
}

/* The choice to begin with: a pair beats it only if its score is within the limit. */
static choice no_pair(const search *self)
{
    float limit = tpcd_score_limit(&self->up.reach, &self->down.reach);
    return (choice){.order = (uint64_t)tpcd_load32((const uint8_t *)&limit) << 32};
}

TPCD_INLINE candidate_filter filter_for(const search *self, size_t i, const view *ahead, const view *opposite)
{
    return (candidate_filter){
        .y = ahead->row->y,
        .z = ahead->row->z,
        .window = {{ahead->low_y[i], ahead->low_z[i]}, {ahead->high_y[i], ahead->high_z[i]}},
        .own = {self->own_y[i], self->own_z[i]},
        .opposite_dx = opposite->reach.dx,
        .tables = self->tables};
}

/* A full list ends the search upward. Downward it is tried at once, and begun anew. */
TPCD_INLINE uint32_t find_candidates(search *self, size_t i, bool is_upward)
{
    const view *ahead = is_upward ? &self->up : &self->down;
    pairing *own = &self->pairings[i];
    const candidate_filter filter = filter_for(self, i, ahead, is_upward ? &self->down : &self->up);
    const uint32_t *starts = ahead->row->cell_starts;
    size_t first_cell = ahead->first_cell[i], end_cell = ahead->end_cell[i];
    size_t strip_cells = ahead->row->grid.y.cells;
    uint32_t count = 0;
    for (uint32_t strips = ahead->strips[i]; strips > 0; strips--) {
        uint32_t place = starts[first_cell], end = starts[end_cell];
        do {
            count = add_candidates(&filter, place, end, is_upward ? &own->above : &own->below, count);
            if (__builtin_expect(count >= TPCD_MAX_UP_CANDIDATES, false)) {
                if (is_upward)
                    return TPCD_MAX_UP_CANDIDATES;
                own->downs = count;
                try_pairs(own);
                count = 0;
            }
            place += WIDE_LANES;
        } while (place < end);
        first_cell += strip_cells;
        end_cell += strip_cells;
    }
    return count;
}

/* Fills the batch with the next deferred clusters of `places`, and returns their number. */
TPCD_INLINE uint32_t take_deferred(search *self, const tpcd_seed_row *row, tpcd_places *places)
{
    uint32_t count = 0, place = places->first;
    for (; place < places->end && count < TPCD_SEED_BATCH; place++) {
        uint32_t index = self->indices[count] = row->indices[place];
        self->own_y[count] = row->y[place];
        self->own_z[count] = row->z[place];
        count += row->links[index].up == TPCD_DEFERRED;
    }
    places->first = place;
    return count;
}

void search_slice_by_cells(const tpcd_seed_slice *slice)
{
    const tpcd_seed_row *row = slice->row;
    search self;
    self.tables = tpcd_mask_tables_get();
    open_view(&self.up, slice, TPCD_LINK_ROWS);
    open_view(&self.down, slice, -TPCD_LINK_ROWS);
    const choice none = no_pair(&self);

    for (tpcd_places left = slice->places; left.first < left.end;) {
        uint32_t count = take_deferred(&self, row, &left);
        aim(&self.up, self.own_y, self.own_z, count);
        aim(&self.down, self.own_y, self.own_z, count);
        for (size_t i = 0; i < count; i++) {
            self.pairings[i].best = none;
            self.pairings[i].ups = find_candidates(&self, i, true);
            self.pairings[i].downs = find_candidates(&self, i, false);
        }
        for (size_t i = 0; i < count; i++)
            try_pairs(&self.pairings[i]);
        for (size_t i = 0; i < count; i++) {
            choice best = self.pairings[i].best;
            uint32_t no_link = -(uint32_t)(best.order == none.order);
            row->links[self.indices[i]] = (tpcd_link){self.up.row->indices[best.up_place] | no_link,
                                                      self.down.row->indices[(uint32_t)best.order] | no_link};
        }
    }
}
