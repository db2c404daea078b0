/* The best pair of partners for each cluster of a group. */
#pragma once

#include "cpu/seeding/slots.h"

enum { DOWNS_TOGETHER = 2 };

typedef struct {
    ints is_found, is_tied; /* whether a pair is admissible, and whether another is as good as the best */
    ints up, down;          /* the places of a sole best pair */
} best_pairs;

/* tpcd_lever of each slot. A lane without a candidate gets NaN, and so wins no comparison. */
TPCD_INLINE void find_levers(point_lanes *restrict levers, const group_side *side, const row_view *view,
                             point_lanes own, float opposite_dx)
{
    for (size_t i = 0; i < side->slot_count; i++) {
        const word_pairs found = gather_pairs(view->points, &side->slots[i]);
        const floats y = (floats)found.first, z = (floats)found.second;
        const ints is_outside = (y < side->low_y) | (y > side->high_y);
        levers[i].y = (floats)((ints)(opposite_dx * (y - own.y)) | is_outside);
        levers[i].z = opposite_dx * (z - own.z);
    }
}

/* tpcd_score. */
TPCD_INLINE floats scores_of(point_lanes up_lever, point_lanes down_lever)
{
    floats y = down_lever.y - up_lever.y, z = down_lever.z - up_lever.z;
    return y * y + z * z;
}

/* First finds the best down candidate, by the lowest score that each can reach, and then its partner. A score
 * is never negative, so its bits order as it does. */
TPCD_INLINE best_pairs try_pairs(point_lanes own, const group_side *above, const group_side *below,
                                 const row_view *up, const row_view *down, float limit)
{
    const size_t up_count = above->slot_count, down_count = below->slot_count;
    point_lanes ups[MOST_SLOTS], downs[MOST_SLOTS + DOWNS_TOGETHER];
    find_levers(ups, above, up, own, down->reach.dx);
    find_levers(downs, below, down, own, up->reach.dx);
    for (size_t i = 0; i + 1 < DOWNS_TOGETHER; i++)
        downs[down_count + i].y = downs[down_count + i].z = all_floats(NAN);

    const ints none = (ints)all_floats(limit);
    ints best = none, second = none, down_places = {0};
    point_lanes chosen = {0};
    for (size_t b = 0; b < down_count; b += DOWNS_TOGETHER) {
        floats lowest[DOWNS_TOGETHER];
        UNROLLED
        for (size_t i = 0; i < DOWNS_TOGETHER; i++)
            lowest[i] = (floats)none;
        for (size_t a = 0; a < up_count; a++) {
            UNROLLED
            for (size_t i = 0; i < DOWNS_TOGETHER; i++)
                lowest[i] = lesser_floats(scores_of(ups[a], downs[b + i]), lowest[i]);
        }
        UNROLLED
        for (size_t i = 0; i < DOWNS_TOGETHER; i++) {
            const ints is_better = (ints)lowest[i] < best;
            chosen.y = (floats)blend(is_better, (ints)downs[b + i].y, (ints)chosen.y);
            chosen.z = (floats)blend(is_better, (ints)downs[b + i].z, (ints)chosen.z);
            down_places = blend(is_better, vector_of(&below->slots[b + i]), down_places);
            second = lesser_ints(second, greater_ints((ints)lowest[i], best));
            best = lesser_ints((ints)lowest[i], best);
        }
    }

    ints up_places = {0}, partners = {0};
    for (size_t a = 0; a < up_count; a++) {
        const ints is_best = (ints)scores_of(ups[a], chosen) == best;
        up_places |= is_best & vector_of(&above->slots[a]);
        partners -= is_best;
    }
    return (best_pairs){best < none, (second == best) | (partners > 1), up_places, down_places};
}
