/* Lines to candidates: the cells that stand above their eight neighbours and their pad's floor. A candidate
 * may equal the cells that come before it, by pad and then by time, but not those after it. A dense
 * band is searched cell by cell, and any other only at its listed samples. */
#include "cpu/kernels/maxima.h"

TPCD_INLINE uint32_t lowest_bit_or_any(uint64_t bits)
{
#ifdef __BMI__
    return (uint32_t)_tzcnt_u64(bits);
#else
    return (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
#endif
}

/* For each bit, appends `first` plus its position. Writes up to 64 places beyond the last. */
TPCD_INLINE tpcd_place *append_places(tpcd_place *list, uint32_t first, uint64_t bits)
{
    tpcd_place *end = list + tpcd_count_bits64(bits);
#ifdef TPCD_KERNEL_AVX512
    const __m512i all =
        _mm512_set_epi64(0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
                         0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
    __m512i positions = _mm512_mask_compress_epi8(all, bits, all);
    unsigned_words low = (unsigned_words)_mm512_cvtepu8_epi16(_mm512_castsi512_si256(positions));
    store_words(list, (words)(low + (uint16_t)first));
    if (end - list > LANES) {
        unsigned_words high = (unsigned_words)_mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(positions, 1));
        store_words(list + LANES, (words)(high + (uint16_t)first));
    }
#else
    do { /* There are seldom more than three, so three are taken without asking. */
        UNROLLED
        for (int turn = 0; turn < 3; turn++, bits &= bits - 1)
            *list++ = (tpcd_place)(first + lowest_bit_or_any(bits));
    } while (bits);
#endif
    return end;
}

/* A line, and the same pads one time bin before and after. */
typedef struct {
    const int16_t *before, *now, *after, *floor;
} three_lines;

TPCD_INLINE three_lines lines_around(tpcd_workspace *workspace, int32_t time)
{
    return (three_lines){line_at(workspace, time - 1), line_at(workspace, time), line_at(workspace, time + 1),
                         workspace->candidate_floor};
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

/* Along a whole line each vector is loaded once, and lends its ends to its neighbours. */
static tpcd_place *search_line(const tile_pass *pass, int32_t time, tpcd_place *list)
{
    const three_lines lines = lines_around(pass->workspace, time);
    const ptrdiff_t end = pass->layout->end;
    uint32_t found[TPCD_LINE_STRIDE / TPCD_STRETCH_CELLS], *last = found;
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
        list = append_places(list, first, tpcd_load64((const uint8_t *)pair));
    return list;
}

/* A mark raises a cell whose neighbours have lost to it anyway, so it changes no later comparison. */
TPCD_INLINE void mark_where(bool is_candidate, int16_t *cell)
{
    *cell |= (int16_t)(is_candidate * CANDIDATE_MARK);
}

static tpcd_place *search_samples(const tile_pass *pass, const tpcd_place *places, size_t count,
                                  tpcd_place *list)
{
    tpcd_workspace *workspace = pass->workspace;
    const tpcd_mask_tables *tables = pass->tables;
    tpcd_place *last = list;
    for (size_t i = 0; i < count; i += 8) {
        uint32_t maxima = maxima_of_eight(workspace, places + i) & ((1u << TPCD_MIN(count - i, 8)) - 1);
        store_eight(last, pick_words(places + i, maxima, tables));
        last += tpcd_count_bits(maxima);
    }
    for (const tpcd_place *next = list; next < last; next++) {
        tpcd_place place = *list = *next;
        bool is_above_floor = *cell_at(workspace, place) > workspace->candidate_floor[cell_of(place)];
        mark_where(is_above_floor, cell_at(workspace, place));
        list += is_above_floor;
    }
    return list;
}

static tpcd_place *search_lines(const tile_pass *pass, int32_t start, int32_t end, tpcd_place *list)
{
    tpcd_workspace *workspace = pass->workspace;
    tpcd_place *last = list;
    for (int32_t time = start; time < end; time++)
        last = search_line(pass, time, last);
    for (; list < last; list++)
        mark_where(true, cell_at(workspace, *list));
    return last;
}

static tpcd_place *search_band(const tile_pass *pass, const tpcd_band *band, int32_t start, int32_t end,
                               tpcd_place *list)
{
    if (start >= end)
        return list;
    if (band->is_dense)
        return search_lines(pass, start, end, list);
    uint32_t first = band->line_start[start - band->start], last = band->line_start[end - band->start];
    return search_samples(pass, band->places + first, last - first, list);
}

void find_candidates(const tile_pass *pass, int32_t start, int32_t end)
{
    tpcd_place_list *candidates = &pass->workspace->candidates;
    int32_t border = TPCD_MAX(start, pass->band->start);
    tpcd_place *last =
        search_band(pass, pass->previous_band, start, border, candidates->at + candidates->count);
    candidates->count = (uint32_t)(search_band(pass, pass->band, border, end, last) - candidates->at);
}
