/* The search by runs. A batch of consecutive clusters goes through the first steps together, so that no step
 * waits for what the one before has just stored. */
#include "cpu/seeding/best_pairs.h"

enum {
    BATCH_CLUSTERS = 64,
    BATCH_GROUPS = BATCH_CLUSTERS / WIDE_LANES,
    /* In a slice. To settle a cluster takes as long as the search by cells takes for many. */
    MOST_SETTLED = 32,
};

typedef struct {
    row_view up, down;
    const tpcd_seed_slice *slice;
    tpcd_run_report report;
    group groups[BATCH_GROUPS];
} search;

/* Some clusters of the slice, or the part of them that it has. */
TPCD_INLINE uint32_t within_slice(const search *self, uint32_t first, uint32_t count)
{
    return TPCD_MIN(count, self->slice->places.end - first);
}

static void defer(search *self, uint32_t first, uint32_t count)
{
    count = within_slice(self, first, count);
    for (uint32_t i = 0; i < count; i++)
        self->slice->row->links[first + i] = (tpcd_link){TPCD_DEFERRED, TPCD_NO_LINK};
    self->report.deferred += count;
}

static tpcd_places run_of(const row_view *view, const group_side *side, uint32_t lane)
{
    return (tpcd_places){view->origin + (uint32_t)side->first.lanes[lane],
                         view->origin + (uint32_t)side->end.lanes[lane]};
}

static void settle(search *self, const group *clusters, uint32_t first, uint32_t lanes)
{
    for (lanes &= (1u << within_slice(self, first, WIDE_LANES)) - 1; lanes; lanes &= lanes - 1) {
        uint32_t lane = tpcd_lowest_bit(lanes);
        if (self->report.settled == MOST_SETTLED) {
            defer(self, first + lane, 1);
            continue;
        }
        self->report.settled++;
        self->slice->row->links[first + lane] =
            tpcd_seed_settle(self->slice, first + lane, run_of(&self->up, &clusters->above, lane),
                             run_of(&self->down, &clusters->below, lane));
    }
}

TPCD_INLINE ints is_stray_at(const row_view *view, ints places)
{
    return view->has_strays ? GATHER(ints, view->strays, places) != 0 : (ints){0};
}

/* The slots hold all candidates, and perhaps strays that are none. So a sole best pair without strays stands.
 */
TPCD_INLINE void propose(search *self, const group *clusters, uint32_t first)
{
    row_view *up = &self->up, *down = &self->down;
    if (!clusters->is_listed) {
        defer(self, first, WIDE_LANES);
        return;
    }
    const best_pairs best = try_pairs(clusters, up, down, tpcd_score_limit(&up->reach, &down->reach));
    const ints is_sure = best.is_found & ~best.is_tied;
    const ints above = best.up & is_sure;
    const ints below = best.down & is_sure;
    const word_pairs links = {(above + (int32_t)up->origin) | ~is_sure,
                              (below + (int32_t)down->origin) | ~is_sure};
    store_some_pairs(self->slice->row->links + first, links, self->slice->places.end - first);
    uint32_t in_doubt =
        lanes_where(best.is_found & (best.is_tied | is_stray_at(up, above) | is_stray_at(down, below)));
    if (in_doubt)
        settle(self, clusters, first, in_doubt);
}

static void locate_batch(search *restrict self, uint32_t first, size_t groups)
{
    const tpcd_seed_row row = *self->slice->row;
    for (size_t i = 0; i < groups; i++) {
        point_lanes exact =
            positions_of(&row.scale, records_at(row.records, row.count, first + i * WIDE_LANES));
        self->groups[i].own.y = stored_of(&row.grid.y, codes_of(&row.grid.y, exact.y));
        self->groups[i].own.z = turn_of(&row.scale) * stored_of(&row.grid.z, codes_of(&row.grid.z, exact.z));
        __builtin_prefetch(row.links + first + i * WIDE_LANES, 1);
    }
}

static strip_range strips_of_batch(const search *self, size_t groups, const row_view *view)
{
    const tpcd_point first = {0, self->groups[0].own.z[0]},
                     last = {0, self->groups[groups - 1].own.z[WIDE_LANES - 1]};
    const float turn = turn_of(&view->row->scale);
    return (strip_range){strip_of(view->row, turn * tpcd_search_window_of(&view->reach, first).low.z),
                         strip_of(view->row, turn * tpcd_search_window_of(&view->reach, last).high.z)};
}

static void search_batch(search *self, uint32_t first)
{
    const uint32_t count = within_slice(self, first, BATCH_CLUSTERS),
                   groups = TPCD_DIVIDE_UP(count, WIDE_LANES);
    row_view *up = &self->up, *down = &self->down;
    locate_batch(self, first, groups);
    tpcd_search_size most_above, most_below;
    if (!slide_view(up, strips_of_batch(self, groups, up), &most_above) ||
        !slide_view(down, strips_of_batch(self, groups, down), &most_below)) {
        defer(self, first, count);
        return;
    }
    self->report.most_pairs += (uint64_t)count * tpcd_cluster_pairs(most_above, most_below);

    for (group *next = self->groups; next < self->groups + groups; next++) {
        aim_side(&next->above, up, next->own);
        aim_side(&next->below, down, next->own);
    }
    for (group *next = self->groups; next < self->groups + groups; next++) {
        mask_stretch(&next->above, up, &next->above.first);
        mask_stretch(&next->below, down, &next->below.first);
    }
    for (group *next = self->groups; next < self->groups + groups; next++)
        next->is_listed = list_slots(&next->above, up) && list_slots(&next->below, down);
    for (uint32_t i = 0; i < groups; i++)
        propose(self, &self->groups[i], first + i * WIDE_LANES);
}

tpcd_run_report search_slice_by_runs(const tpcd_seed_slice *slice)
{
    search self;
    self.slice = slice;
    self.report = (tpcd_run_report){0};
    open_view(&self.up, slice, TPCD_LINK_ROWS);
    open_view(&self.down, slice, -TPCD_LINK_ROWS);

    const bool is_sorted = slice->row->is_sorted && self.up.row->is_sorted && self.down.row->is_sorted;
    for (uint32_t first = slice->places.first; first < slice->places.end; first += BATCH_CLUSTERS) {
        if (is_sorted && self.report.settled < MOST_SETTLED)
            search_batch(&self, first);
        else
            defer(&self, first, BATCH_CLUSTERS);
    }
    return self.report;
}
