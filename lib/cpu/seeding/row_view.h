/* The part of a sorted row that the windows of another row's clusters are passing over, ready for vectors. */
#pragma once

#include "cpu/seeding/grid_lanes.h"

enum {
    VIEW_CLUSTERS = 2048,
    VIEW_STEP = 128,                /* clusters by which a view grows */
    VIEW_ROOM = VIEW_CLUSTERS + 64, /* with the places after the last that may be read */
    COUNTED_TOGETHER = 2 * WIDE_LANES,
    NO_PLACE = -1,
};

typedef struct {
    int32_t first, last;
} strip_range;

typedef struct {
    /* By place, which is the index less `origin`. */
    alignas(VECTOR_BYTES) tpcd_point point_room[WIDE_LANES + VIEW_CLUSTERS];
    float z[VIEW_ROOM]; /* stored, and then infinities */
    int8_t coarse_y[VIEW_ROOM];
    int32_t strips[VIEW_CLUSTERS];
    /* Not 0 for a *stray*, which may be stored in another cell than its own. It can lie in a window and yet
     * be no candidate. */
    int32_t strays[VIEW_CLUSTERS];
    tpcd_point *points; /* stored; NaN at NO_PLACE */
    bool has_strays;

    const tpcd_seed_row *row;
    tpcd_reach reach;
    float coarse_per_cm;
    uint32_t origin, count;
    int32_t full_strip;    /* the first that does not fit whole */
    tpcd_places in_strips; /* of the latest windows; both ends are up to COUNTED_TOGETHER early */
    tpcd_places run;       /* the latest */
} row_view;

/* Never falls as y rises, so a cluster within a window is within its coarse ends too. */
TPCD_INLINE ints coarse_of(floats y, float coarse_per_cm)
{
    return to_ints(y * coarse_per_cm);
}

/* The turned strip of a z that is not turned. */
TPCD_INLINE int32_t strip_of(const tpcd_seed_row *row, float z)
{
    int32_t strip = (int32_t)tpcd_axis_cell(&row->grid.z, z);
    return row->scale.is_c_side ? strip : -strip;
}

TPCD_INLINE int32_t strip_at(const tpcd_seed_row *row, uint32_t index)
{
    return strip_of(row, tpcd_position_of(&row->scale, &row->records[index]).z);
}

static void open_view(row_view *self, const tpcd_seed_slice *slice, int rows_up)
{
    const tpcd_seed_row *row = self->row = slice->row + rows_up;
    self->reach = tpcd_reach_of(slice->settings, slice->row->scale.x, row->scale.x);
    self->coarse_per_cm = INT8_MAX / (row->scale.middle_pad * row->scale.pad_width);
    self->points = self->point_room + WIDE_LANES;
    self->points[NO_PLACE] = (tpcd_point){NAN, NAN};
    self->origin = self->count = 0;
    self->full_strip = INT32_MIN;
}

/* The first index that is not before a strip. It is not before the view either, and most often within it. */
static uint32_t start_of_strip(const row_view *self, int32_t strip)
{
    const bool is_within = self->count > 0 && self->strips[self->count - 1] >= strip;
    uint32_t first = self->origin, end = is_within ? first + self->count : self->row->count;
    while (first < end) {
        uint32_t middle = first + (end - first) / 2;
        if ((is_within ? self->strips[middle - self->origin] : strip_at(self->row, middle)) < strip)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* Empties the view, and moves it on to a strip. */
static void restart_view(row_view *self, int32_t strip)
{
    const tpcd_seed_row *row = self->row;
    self->origin = start_of_strip(self, strip);
    bool holds_rest = row->count - self->origin <= VIEW_CLUSTERS;
    self->full_strip = holds_rest ? INT32_MAX : strip_at(row, self->origin + VIEW_CLUSTERS - 1);
    self->count = 0;
    self->in_strips = self->run = (tpcd_places){0};
    self->has_strays = false;
}

static void grow_view(row_view *restrict self)
{
    const tpcd_seed_row row = *self->row;
    const tpcd_axis *y_axis = &row.grid.y, *z_axis = &row.grid.z;
    const int32_t last_strip = (int32_t)z_axis->cells - 1, negates = row.scale.is_c_side ? 0 : -1;
    const size_t end = TPCD_MIN(self->count + VIEW_STEP, row.count - self->origin);
    ints any_strays = {0};
    for (size_t place = self->count; place < end; place += WIDE_LANES) {
        const point_lanes exact =
            positions_of(&row.scale, records_at(row.records, row.count, self->origin + place));
        const ints strips = open_cells_of(z_axis, exact.z);
        const point_lanes stored = {stored_of(y_axis, codes_of(y_axis, exact.y)),
                                    stored_of(z_axis, codes_of(z_axis, exact.z))};
        const floats z = turn_of(&row.scale) * stored.z;
        const ints strays = (open_cells_of(z_axis, stored.z) ^ strips) |
                            (open_cells_of(y_axis, stored.y) ^ open_cells_of(y_axis, exact.y));
        store_pairs(self->points + place, (word_pairs){(ints)stored.y, (ints)z});
        store_words(self->z + place, (words)z);
        store_saturated(self->coarse_y + place, coarse_of(stored.y, self->coarse_per_cm));
        store_words(self->strips + place,
                    (words)((lesser_ints(strips, all_ints(last_strip)) ^ negates) - negates));
        store_words(self->strays + place, (words)strays);
        any_strays |= strays;
    }
    self->has_strays |= lanes_where(any_strays != 0) != 0;
    self->count = (uint32_t)end;
}

static bool reaches_past(const row_view *self, int32_t strip)
{
    return self->origin + self->count == self->row->count ||
           (self->count > 0 && self->strips[self->count - 1] > strip);
}

/* Goes on from a place in steps, for as long as they pass only clusters before a strip. */
TPCD_INLINE uint32_t step_to_strip(const row_view *self, uint32_t place, int32_t strip)
{
    while (place + COUNTED_TOGETHER <= self->count && self->strips[place + COUNTED_TOGETHER - 1] < strip)
        place += COUNTED_TOGETHER;
    return place;
}

/* Readies all clusters of some strips, which may not lie before those of the last call, and bounds any search
 * by cells within them. False if they are too many. */
static bool slide_view(row_view *self, strip_range strips, tpcd_search_size *most)
{
    if (strips.last >= self->full_strip)
        restart_view(self, strips.first);
    if (strips.last >= self->full_strip)
        return false;
    while (!reaches_past(self, strips.last))
        grow_view(self);
    for (size_t i = 0; i < COUNTED_TOGETHER; i++)
        self->z[self->count + i] = INFINITY;

    self->in_strips.first = step_to_strip(self, self->in_strips.first, strips.first);
    self->in_strips.end = step_to_strip(self, self->in_strips.end, strips.last + 1);
    most->strips = (uint32_t)(strips.last - strips.first + 1);
    most->clusters = self->in_strips.end + COUNTED_TOGETHER - self->in_strips.first;
    return true;
}

/* In each lane, the first place whose z is above the limit, or with `or_equal` not below it. The limits rise
 * from lane to lane, and `*latest` is the result for a lower one. */
TPCD_INLINE ints first_place_past(const row_view *self, floats limits, bool or_equal, uint32_t *latest)
{
    ints places = all_ints((int32_t)*latest);
    const float *z = self->z + *latest, last_limit = limits[WIDE_LANES - 1];
    do {
        UNROLLED
        for (size_t i = 0; i < COUNTED_TOGETHER; i++)
            places -= or_equal ? z[i] < limits : z[i] <= limits;
        z += COUNTED_TOGETHER;
    } while (or_equal ? z[-1] < last_limit : z[-1] <= last_limit);
    *latest = (uint32_t)places[WIDE_LANES - 1];
    return places;
}
