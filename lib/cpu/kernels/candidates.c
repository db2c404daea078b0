/* Lines to candidates: the cells that stand above their eight neighbours and their pad's floor. A candidate
 * may equal the cells that come before it, by pad and then by time, but not those after it. */
#include "cpu/kernels/stretches.h"

/* A stretch, and the same pads one time bin before and after. */
typedef struct {
    const int16_t *before, *now, *after, *floor;
} three_lines;

TPCD_INLINE three_lines lines_around(tpcd_workspace *workspace, tpcd_place place)
{
    return (three_lines){cell_at(workspace, lines_after(place, -1)), cell_at(workspace, place),
                         cell_at(workspace, lines_after(place, 1)),
                         workspace->candidate_floor + cell_of(place)};
}

TPCD_INLINE words largest_in_time(three_lines lines, ptrdiff_t cell)
{
    return larger(larger(load_words(lines.before + cell), load_words(lines.after + cell)),
                  load_words(lines.now + cell));
}

/* What a candidate is above. `left` and `right` are largest_in_time of the pads beside it. */
TPCD_INLINE words limit_at(three_lines lines, ptrdiff_t cell, words left, words right)
{
    words to_reach = larger(left, load_words(lines.before + cell));
    words to_exceed = larger(right, load_words(lines.after + cell));
    return larger(larger(to_reach - 1, load_words(lines.floor + cell)), to_exceed);
}

static tpcd_place *search_stretches(tpcd_workspace *workspace, int32_t start, int32_t end, tpcd_place *list)
{
    stretch_list stretches;
    list_touched(workspace, start, end, &stretches);
    for (size_t next = 0, count = stretches.count; next < count; next++) {
        const three_lines lines = lines_around(workspace, stretches.at[next]);
        words values[STRETCH_VECTORS], limits[STRETCH_VECTORS];
        UNROLLED
        for (ptrdiff_t i = 0, cell = 0; i < STRETCH_VECTORS; i++, cell += LANES) {
            values[i] = load_words(lines.now + cell);
            limits[i] =
                limit_at(lines, cell, largest_in_time(lines, cell - 1), largest_in_time(lines, cell + 1));
        }
        list = append_places(list, stretches.at[next], 1, bits_where_above(values, limits));
    }
    return list;
}

/* Along a whole line each vector is loaded once, and lends its ends to its neighbours. */
static tpcd_place *search_line(const tile_pass *pass, int32_t time, tpcd_place *list)
{
    const three_lines lines = lines_around(pass->workspace, place_of_line(time));
    const ptrdiff_t end = pass->layout->end;
    uint32_t found[LINE_STRETCHES], *last = found;
    words previous = {0}, current = largest_in_time(lines, 0);
#pragma GCC unroll 2
    for (ptrdiff_t cell = 0; cell < end;) {
        words values[STRETCH_VECTORS], limits[STRETCH_VECTORS];
        UNROLLED
        for (int i = 0; i < STRETCH_VECTORS; i++, cell += LANES) {
            words next = largest_in_time(lines, cell + LANES);
            values[i] = load_words(lines.now + cell);
            limits[i] =
                limit_at(lines, cell, left_neighbours(previous, current), right_neighbours(current, next));
            previous = current;
            current = next;
        }
        *last++ = bits_where_above(values, limits);
    }
    *last = 0;
    uint32_t first = place_of_line(time);
    for (const uint32_t *pair = found; pair < last; pair += 2, first += 2 * TPCD_STRETCH_CELLS)
        list = append_places(list, first, 1, tpcd_load64((const uint8_t *)pair));
    return list;
}

void find_candidates(const tile_pass *pass, int32_t start, int32_t end)
{
    tpcd_workspace *workspace = pass->workspace;
    tpcd_place_list *candidates = &workspace->candidates;
    tpcd_place *first = candidates->at + candidates->count, *last = first;
    if (is_dense(pass, end - 1)) {
        for (int32_t time = start; time < end; time++)
            last = search_line(pass, time, last);
    } else {
        last = search_stretches(workspace, start, end, last);
    }
    candidates->count = (uint32_t)(last - candidates->at);

    /* A mark raises a cell whose neighbours have lost to it anyway, so it changes no later comparison. */
    for (; first < last; first++)
        *cell_at(workspace, *first) |= CANDIDATE_MARK;
}
