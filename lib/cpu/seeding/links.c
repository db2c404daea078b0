/* From proposals to links and start hits. Whether a cluster has a link is a toss-up, so nothing branches on
 * it: one without looks at the last of the other row instead, to no effect. */
#include "cpu/seeding/row.h"

static_assert(TPCD_NO_LINK == UINT32_MAX, "a link is dropped by setting all its bits");

void tpcd_seed_row_link(const tpcd_seed_row *lower)
{
    const tpcd_seed_row *upper = lower + TPCD_LINK_ROWS;
    tpcd_link *below = lower->links, *above = upper->links;
    uint32_t count_below = lower->count, count_above = upper->count;
    if (count_below == 0 || count_above == 0)
        return;
    for (uint32_t index = 0; index < count_below; index++)
        below[index].up |= -(uint32_t)(above[TPCD_MIN(below[index].up, count_above - 1)].down != index);
    for (uint32_t index = 0; index < count_above; index++)
        above[index].down |= -(uint32_t)(below[TPCD_MIN(above[index].down, count_below - 1)].up != index);
}

uint32_t tpcd_seed_row_find_starts(const tpcd_seed_row *row)
{
    const tpcd_link *links = row->links, *above = row[TPCD_LINK_ROWS].links;
    uint32_t *found = row->indices, count = row->count, heads = 0, starts = 0;
    for (uint32_t index = 0; index < count; index++) {
        found[heads] = index;
        heads += (links[index].down == TPCD_NO_LINK) & (links[index].up != TPCD_NO_LINK);
    }
    for (uint32_t head = 0; head < heads; head++) {
        uint32_t index = found[starts] = found[head];
        starts += tpcd_is_start(links[index], above);
    }
    return starts;
}
