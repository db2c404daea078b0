/* What may be the candidates of a *group* of consecutive clusters, one to a lane.
 *
 * Each lane's run is cut into *stretches*. Comparing coarse bytes gives a mask of the places in a stretch
 * that may be in the window. The n-th bits of all lanes' masks then make a *slot*. */
#pragma once

#include "cpu/seeding/row_view.h"

enum {
    BATCH_CLUSTERS = 64,
    BATCH_GROUPS = BATCH_CLUSTERS / WIDE_LANES,
    WORD_PLACES = 31, /* in a word of a mask, which thus stays positive */
    STRETCH_WORDS = 2,
    STRETCH_PLACES = STRETCH_WORDS * WORD_PLACES,
    MOST_STRETCHES = 4,
    /* With no more slots, the limit on up candidates never binds. */
    MOST_SLOTS = TPCD_MAX_UP_CANDIDATES,
    /* Few groups need more, and a loop that ends unpredictably would cost more than the spare slots. */
    LISTED_TOGETHER = 8,
    FLOAT_BIAS = 127,
};

static_assert(VIEW_CLUSTERS + STRETCH_PLACES < VIEW_ROOM, "a stretch may begin at the end of a view");

/* A group's search in one view. */
typedef struct {
    floats low_y, high_y;
    lane_array first, end; /* the runs */
    /* In each byte: a coarse y is outside the window if adding `shift` takes it above `bar`. */
    lane_array shift, bar;
    lane_array outside[STRETCH_WORDS]; /* the words of a stretch's mask */

    size_t slot_count; /* above MOST_SLOTS if the group needs too many slots or stretches */
    lane_array slots[MOST_SLOTS + LISTED_TOGETHER]; /* NO_PLACE in a lane that has run out */
} group_side;

TPCD_INLINE ints coarse_end_of(floats y, float coarse_per_cm)
{
    return lesser_ints(greater_ints(coarse_of(y, coarse_per_cm), all_ints(INT8_MIN)), all_ints(INT8_MAX));
}

/* tpcd_search_window_of. */
TPCD_INLINE void aim_side(group_side *restrict self, row_view *restrict view, point_lanes own)
{
    const tpcd_reach *reach = &view->reach;
    const floats y = own.y * reach->factor.y, z = own.z * reach->factor.z;
    self->low_y = y - reach->half_width.y;
    self->high_y = y + reach->half_width.y;
    store_lanes(&self->first, first_place_past(view, z - reach->half_width.z, true, &view->run.first));
    store_lanes(&self->end, first_place_past(view, z + reach->half_width.z, false, &view->run.end));
    const ints shift = INT8_MIN - coarse_end_of(self->low_y, view->coarse_per_cm);
    store_lanes(&self->shift, in_each_byte(shift));
    store_lanes(&self->bar, in_each_byte(shift + coarse_end_of(self->high_y, view->coarse_per_cm)));
}

TPCD_INLINE int32_t outside_bits(const int8_t *coarse_y, int32_t shift, int32_t bar)
{
    uint32_t bits = 0;
    UNROLLED
    for (size_t i = 0; i < WORD_PLACES; i += VECTOR_BYTES) {
        unsigned_bytes shifted = (unsigned_bytes)load_words(coarse_y + i) + (unsigned_bytes)all_ints(shift);
        bits |= bytes_where((signed_bytes)shifted > (signed_bytes)all_ints(bar)) << i;
    }
    return (int32_t)bits;
}

/* Fills one or both words of `outside`, for the stretches that begin at `first`. */
TPCD_INLINE void mask_stretch(group_side *self, const row_view *view, const lane_array *first,
                              size_t word_count)
{
    UNROLLED
    for (size_t lane = 0; lane < WIDE_LANES; lane++) {
        const int8_t *coarse_y = view->coarse_y + first->lanes[lane];
        const int32_t shift = self->shift.lanes[lane], bar = self->bar.lanes[lane];
        UNROLLED
        for (size_t word = 0; word < word_count; word++)
            self->outside[word].lanes[lane] = outside_bits(coarse_y + word * WORD_PLACES, shift, bar);
    }
}

/* Adds the slots of a masked stretch. False if they become too many. */
TPCD_INLINE bool list_stretch(group_side *self, ints first, size_t word_count)
{
    const ints length = vector_of(&self->end) - first;
    ints low = ~vector_of(&self->outside[0]) & lowest_bits(length), high = {0};
    if (word_count > 1)
        high = ~vector_of(&self->outside[1]) & lowest_bits(length - WORD_PLACES);
    /* The position of a single bit is its exponent as a float. */
    const ints low_first = first - FLOAT_BIAS, high_first = low_first + WORD_PLACES;
    const size_t together = word_count > 1 ? LISTED_TOGETHER : LISTED_TOGETHER - 1;
    size_t count = self->slot_count;
    do {
        lane_array *slots = self->slots + count;
        UNROLLED
        for (size_t i = 0; i < together; i++) {
            const ints is_high = low == 0, low_rest = low & (low - 1), high_rest = high & (high + is_high);
            const ints bit = (low ^ low_rest) | (high ^ high_rest);
            const ints is_none = word_count > 1 ? bit == 0 : is_high;
            const ints start = word_count > 1 ? blend(is_high, high_first, low_first) : low_first;
            store_lanes(&slots[i], (start + ((ints)to_floats(bit) >> 23)) | is_none);
            count += lanes_where(is_none) < ALL_WIDE_LANES;
            low = low_rest;
            high = high_rest;
        }
    } while (lanes_where((low | high) > 0) != 0 && count <= MOST_SLOTS);
    self->slot_count = count;
    return count <= MOST_SLOTS;
}

/* The first stretch must be masked. */
TPCD_INLINE void list_stretches(group_side *self, const row_view *view)
{
    const ints end = vector_of(&self->end);
    ints first = vector_of(&self->first);
    for (size_t stretches = 1; list_stretch(self, first, STRETCH_WORDS); stretches++) {
        first = lesser_ints(first + STRETCH_PLACES, end);
        if (lanes_where(first < end) == 0)
            return;
        if (stretches == MOST_STRETCHES)
            break;
        lane_array next;
        store_lanes(&next, first);
        mask_stretch(self, view, &next, STRETCH_WORDS);
    }
    self->slot_count = MOST_SLOTS + 1;
}

/* Fills the sides of a batch's groups. Those whose runs all fit into one word take half the work, and come
 * first so that nothing branches on it. */
static void list_slots(group_side *restrict sides, row_view *restrict view, const point_lanes *own,
                       size_t count)
{
    group_side *short_runs[BATCH_GROUPS], *long_runs[BATCH_GROUPS];
    size_t short_count = 0, long_count = 0;
    for (size_t i = 0; i < count; i++) {
        group_side *side = short_runs[short_count] = long_runs[long_count] = &sides[i];
        aim_side(side, view, own[i]);
        side->slot_count = 0;
        bool is_long = lanes_where(vector_of(&side->end) - vector_of(&side->first) > WORD_PLACES) != 0;
        long_count += is_long;
        short_count += !is_long;
    }
    for (size_t i = 0; i < short_count; i++)
        mask_stretch(short_runs[i], view, &short_runs[i]->first, 1);
    for (size_t i = 0; i < long_count; i++)
        mask_stretch(long_runs[i], view, &long_runs[i]->first, STRETCH_WORDS);
    for (size_t i = 0; i < short_count; i++)
        list_stretch(short_runs[i], vector_of(&short_runs[i]->first), 1);
    for (size_t i = 0; i < long_count; i++)
        list_stretches(long_runs[i], view);
}
