/* Checked blocks to lines. The blocks that an endpoint has in a band are spread into one list of samples,
 * which one loop then writes to their cells. */
#include "cpu/kernels/spread.h"
#include "cpu/kernels/stretches.h"

enum {
    WRITTEN_AT_ONCE = 8,
    ENOUGH_SAMPLES = 1024, /* to be written without waiting for the band's end */
    LIST_ROOM = ENOUGH_SAMPLES + TPCD_MAX_BLOCK_SAMPLES + 2 * TPCD_MAX_LANES,
    /* From so many in a line of one endpoint, finding the empty stretches costs more than it saves. */
    DENSE_LINE_SAMPLES = 32,
};

/* NOLINTBEGIN(clang-analyzer-core.*): the page check has counted what fills these */
typedef struct {
    alignas(64) tpcd_place places[LIST_ROOM];
    alignas(64) int16_t values[LIST_ROOM];
    uint32_t count;
} sample_lists;

typedef struct {
    int32_t start, end;
    sources seen[TPCD_RING_LINES];
    bool may_repeat; /* a cell, in any of its lines */
    bool is_dense;
} open_band;

static void apply_gains(const tpcd_workspace *workspace, sample_lists *lists)
{
    store_words(lists->places + lists->count, (words){0});
    for (size_t i = 0, count = lists->count; i < count; i += WIDE_LANES) {
        half_words values;
        memcpy(&values, lists->values + i, sizeof values);
        floats adc = to_floats(__builtin_convertvector(values, ints) >> 1) * (1.0f / TPCD_CHARGE_SCALE);
        store_charges(lists->values + i, adc * gains_at(workspace, lists->places + i));
    }
}

/* The list is filled up with writes of 0 to a line's margin. */
static void write_samples(tpcd_workspace *workspace, sample_lists *lists)
{
    store_eight(lists->places + lists->count, (eight_words){0});
    store_eight(lists->values + lists->count, (eight_words){0});
    for (size_t i = 0, count = lists->count; i < count; i += WRITTEN_AT_ONCE) {
        UNROLLED
        for (size_t j = i; j < i + WRITTEN_AT_ONCE; j++)
            *cell_at(workspace, lists->places[j]) = lists->values[j];
    }
}

/* Returns the number of samples that it overwrote in the tile. Those in the overlap count in another. */
static uint32_t overwrite_samples(const tile_pass *pass, const open_band *band, const sample_lists *lists)
{
    uint32_t duplicates = 0;
    for (uint32_t i = 0; i < lists->count; i++) {
        int16_t *cell = cell_at(pass->workspace, lists->places[i]);
        if (*cell != 0) {
            int32_t time = time_of(lists->places[i], band->start);
            duplicates += time >= pass->tile->start && time < pass->tile->end;
        }
        *cell = lists->values[i];
    }
    return duplicates;
}

static void flag_stretches(tpcd_workspace *workspace, const sample_lists *lists)
{
    for (size_t i = 0, count = lists->count; i < count; i++)
        workspace->has_sample[lists->places[i] / TPCD_STRETCH_CELLS] = 1;
}

static void write_list(const tile_pass *pass, open_band *band, const tpcd_block *last, sample_lists *lists)
{
    tpcd_workspace *workspace = pass->workspace;
    if (pass->tile->gains && last->kind != TPCD_BLOCK_DIGITS)
        apply_gains(workspace, lists);
    band->is_dense |= lists->count >= DENSE_LINE_SAMPLES * TPCD_BAND_LINES;
    if (!band->is_dense)
        flag_stretches(workspace, lists);
    if (band->may_repeat)
        workspace->duplicates[last->endpoint] += overwrite_samples(pass, band, lists);
    else
        write_samples(workspace, lists);
    lists->count = 0;
}

/* The blocks lie in pages that were checked long ago, and that the hardware's prefetcher does not follow. */
TPCD_INLINE void prefetch_after(const tpcd_block *block, const tpcd_block *end)
{
    enum { BLOCKS_AHEAD = 8, USUAL_BLOCK_BYTES = 256, RUNS_AHEAD = 4, TO_SECOND_CACHE = 2 };
    if (end - block <= BLOCKS_AHEAD)
        return;
    if (block->kind == TPCD_BLOCK_DIGITS)
        for (size_t at = 0; at < block[RUNS_AHEAD].samples * sizeof(tpcd_digit); at += 64)
            __builtin_prefetch(block[RUNS_AHEAD].bytes + at, 0, TO_SECOND_CACHE);
    UNROLLED
    for (size_t at = 0; at < USUAL_BLOCK_BYTES; at += 64)
        __builtin_prefetch(block[BLOCKS_AHEAD].bytes + at);
}

static void decode_endpoint(tile_pass *pass, open_band *band, uint32_t endpoint)
{
    sample_lists lists;
    lists.count = 0;
    const tpcd_block *block = pass->next_block[endpoint], *end = pass->end_block[endpoint];
    for (; block != end && (int32_t)block->time < band->end; block++) {
        prefetch_after(block, end);
        band->may_repeat |= spread_block(pass, block, lists.places + lists.count, lists.values + lists.count,
                                         &band->seen[block->time % TPCD_RING_LINES]);
        lists.count += block->samples;
        if (lists.count >= ENOUGH_SAMPLES)
            write_list(pass, band, block, &lists);
    }
    if (lists.count > 0)
        write_list(pass, band, block - 1, &lists);
    pass->next_block[endpoint] = block;
}
/* NOLINTEND(clang-analyzer-core.*) */

static void clear_lines(const tile_pass *pass, int32_t start, int32_t end)
{
    tpcd_workspace *workspace = pass->workspace;
    if (is_dense(pass, start)) {
        for (int32_t time = start; time < end; time++)
            clear_vectors(line_at(workspace, time), TPCD_LINE_CELLS * sizeof(int16_t));
        return;
    }
    stretch_list stretches;
    list_touched(workspace, start, end, &stretches);
    for (size_t i = 0, count = stretches.count; i < count; i++)
        memset(cell_at(workspace, stretches.at[i]), 0, TPCD_STRETCH_CELLS * sizeof(int16_t));
}

/* Returns a bit for each of a line's flags, and clears them. */
TPCD_INLINE uint64_t take_flags(int16_t *flags)
{
    const words zeros[STRETCH_VECTORS] = {0};
    words halves[2][STRETCH_VECTORS];
    memcpy(halves, flags, sizeof halves);
    memset(flags, 0, sizeof halves);
    return bits_where_above(halves[0], zeros) | (uint64_t)bits_where_above(halves[1], zeros) << 32;
}

void decode_lines(tile_pass *pass, int32_t start, int32_t end)
{
    assert(end - start <= TPCD_BAND_LINES);
    tpcd_workspace *workspace = pass->workspace;
    clear_lines(pass, start, end);
    open_band band = {.start = start, .end = end};
    for (uint32_t endpoint = 0; endpoint < 2; endpoint++)
        decode_endpoint(pass, &band, endpoint);

    for (int32_t time = start; time < end; time++)
        *touched_at(workspace, time) =
            take_flags(workspace->has_sample + place_of_line(time) / TPCD_STRETCH_CELLS) |
            (band.is_dense ? all_stretches(pass) : 0);
}

tile_pass begin_pass(tpcd_workspace *workspace, const tpcd_tile *tile, int32_t start, int32_t end)
{
    tile_pass pass = {.workspace = workspace,
                      .tile = tile,
                      .geometry = tpcd_geometry_get(),
                      .layout = &tpcd_line_layouts()[tile->region],
                      .tables = tpcd_mask_tables_get()};
    for (uint32_t endpoint = 0; endpoint < 2; endpoint++) {
        const tpcd_block_list *list = &tile->lists[endpoint];
        workspace->duplicates[endpoint] = 0;
        if (list->blocks.count == 0)
            continue;
        pass.next_block[endpoint] = list->blocks.at + tpcd_block_list_find(list, TPCD_MAX(start, 0));
        pass.end_block[endpoint] = list->blocks.at + tpcd_block_list_find(list, end);
    }
    for (uint32_t cell = 0; tile->gains && cell < TPCD_LINE_CELLS; cell++)
        if (pass.layout->cell_pad_number[cell] != TPCD_NO_PAD)
            workspace->gains[cell] = tile->gains[pass.layout->cell_pad_number[cell]];
    return pass;
}
