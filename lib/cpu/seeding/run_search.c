/* The search by runs. A batch of consecutive clusters goes through the first steps together, so that no step
 * waits for what the one before has just stored. */
#include "cpu/seeding/best_pairs.h"

/* In a slice, whose rest is then deferred. Settling a cluster takes far longer than searching it by cells. */
enum { MOST_SETTLED = 32 };

typedef struct {
    row_view up, down;
    const tpcd_seed_slice *slice;
    tpcd_run_report report;

    /* The batch. */
    point_lanes own[BATCH_GROUPS]; /* stored */
    group_side above[BATCH_GROUPS], below[BATCH_GROUPS];
} search;

/* How many of `count` clusters from `first` on belong to the slice. */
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

static void settle(search *self, size_t group, uint32_t first, uint32_t lanes)
{
    for (lanes &= (1u << within_slice(self, first, WIDE_LANES)) - 1; lanes; lanes &= lanes - 1) {
        uint32_t lane = tpcd_lowest_bit(lanes);
        if (self->report.settled == MOST_SETTLED) {
            defer(self, first + lane, 1);
            continue;
        }
        self->report.settled++;
        self->slice->row->links[first + lane] =
            tpcd_seed_settle(self->slice, first + lane, run_of(&self->up, &self->above[group], lane),
                             run_of(&self->down, &self->below[group], lane));
    }
}

TPCD_INLINE ints is_stray_at(const row_view *view, ints places)
{
    return view->has_strays ? GATHER(ints, view->strays, places) != 0 : (ints){0};
}

/* The slots hold all candidates, and perhaps strays that are none. A best pair therefore stands if it has no
 * equal and no stray. */
TPCD_INLINE void propose(search *self, size_t group, uint32_t first)
{
    row_view *up = &self->up, *down = &self->down;
    if (self->above[group].slot_count > MOST_SLOTS || self->below[group].slot_count > MOST_SLOTS) {
        defer(self, first, WIDE_LANES);
        return;
    }
    const best_pairs best = try_pairs(self->own[group], &self->above[group], &self->below[group], up, down,
                                      tpcd_score_limit(&up->reach, &down->reach));
    const ints is_sure = best.is_found & ~best.is_tied;
    const ints above = best.up & is_sure, below = best.down & is_sure;
    const word_pairs links = {(above + (int32_t)up->origin) | ~is_sure,
                              (below + (int32_t)down->origin) | ~is_sure};
    store_some_pairs(self->slice->row->links + first, links, self->slice->places.end - first);
    uint32_t in_doubt =
        lanes_where(best.is_found & (best.is_tied | is_stray_at(up, above) | is_stray_at(down, below)));
    if (in_doubt)
        settle(self, group, first, in_doubt);
}

static void locate_batch(search *restrict self, uint32_t first, size_t groups)
{
    const tpcd_seed_row row = *self->slice->row;
    for (size_t i = 0; i < groups; i++) {
        point_lanes exact =
            positions_of(&row.scale, records_at(row.records, row.count, first + i * WIDE_LANES));
        self->own[i].y = stored_of(&row.grid.y, codes_of(&row.grid.y, exact.y));
        self->own[i].z = turn_of(&row.scale) * stored_of(&row.grid.z, codes_of(&row.grid.z, exact.z));
        __builtin_prefetch(row.links + first + i * WIDE_LANES, 1);
    }
}

static strip_range strips_of_batch(const search *self, size_t groups, const row_view *view)
{
    const tpcd_point first = {0, self->own[0].z[0]}, last = {0, self->own[groups - 1].z[WIDE_LANES - 1]};
    const float turn = turn_of(&view->row->scale);
    return (strip_range){strip_of(view->row, turn * tpcd_search_window_of(&view->reach, first).low.z),
                         strip_of(view->row, turn * tpcd_search_window_of(&view->reach, last).high.z)};
}

static void search_batch(search *self, uint32_t first)
{
    const uint32_t count = within_slice(self, first, BATCH_CLUSTERS);
    const uint32_t groups = TPCD_DIVIDE_UP(count, WIDE_LANES);
    row_view *up = &self->up, *down = &self->down;
    locate_batch(self, first, groups);
    tpcd_search_size most_above, most_below;
    if (!slide_view(up, strips_of_batch(self, groups, up), &most_above) ||
        !slide_view(down, strips_of_batch(self, groups, down), &most_below)) {
        defer(self, first, count);
        return;
    }
    self->report.most_pairs += (uint64_t)count * tpcd_cluster_pairs(most_above, most_below);

    list_slots(self->above, up, self->own, groups);
    list_slots(self->below, down, self->own, groups);
    for (uint32_t i = 0; i < groups; i++)
        propose(self, i, first + i * WIDE_LANES);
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
