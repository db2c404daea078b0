/* Checked blocks to lines. A band's blocks are spread, line by line, into one list of samples, which one loop
 * then writes to their cells. */
#include "cpu/kernels/spread.h"

enum {
    WRITTEN_AT_ONCE = 8,
    /* Wider vectors search a whole line sooner. */
    MOST_LISTED = LANES > 16 ? TPCD_MAX_LISTED_SAMPLES / 3 : TPCD_MAX_LISTED_SAMPLES,
    MOST_CLEARED_SINGLY = 48 * TPCD_BAND_LINES, /* for more, clearing whole lines is quicker */
};

/* NOLINTBEGIN(clang-analyzer-core.*): the page check has counted what fills these */

/* Samples that have yet to be written. Their places follow the band's listed ones. */
typedef struct {
    alignas(64) int16_t values[TPCD_WRITTEN_TOGETHER + TPCD_MAX_BLOCK_SAMPLES + 2 * TPCD_MAX_LANES];
    uint32_t count;
    tpcd_place *places;
} new_samples;

static void apply_gains(const tpcd_workspace *workspace, new_samples *samples)
{
    const size_t count = samples->count;
    uint16_t cells[TPCD_LENGTH(samples->values)];
    for (size_t i = 0; i < count; i += LANES)
        store_words(cells + i, load_words(samples->places + i) & (TPCD_LINE_STRIDE - 1));
    store_words(cells + count, (words){0});
    store_words(samples->values + count, (words){0});
    for (size_t i = 0; i < count; i += LANES)
        store_words(samples->values + i, with_gains(workspace, load_words(samples->values + i), cells + i));
}

/* The list is filled up with writes of 0 to a line's margin. */
static void write_samples(tpcd_workspace *workspace, new_samples *samples)
{
    tpcd_place *places = samples->places;
    store_eight(places + samples->count, (eight_words){0});
    store_eight(samples->values + samples->count, (eight_words){0});
    for (size_t i = 0, count = samples->count; i < count; i += WRITTEN_AT_ONCE) {
        UNROLLED
        for (size_t j = i; j < i + WRITTEN_AT_ONCE; j++)
            *cell_at(workspace, places[j]) = samples->values[j];
    }
}

/* Returns the number of samples that it overwrote, and takes their places out of the list. */
static uint32_t overwrite_samples(tpcd_workspace *workspace, new_samples *samples)
{
    uint32_t count = samples->count, kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        tpcd_place place = samples->places[kept] = samples->places[i];
        kept += *cell_at(workspace, place) == 0;
        *cell_at(workspace, place) = samples->values[i];
    }
    samples->count = kept;
    return count - kept;
}

/* Of the blocks whose samples these are, only the last may repeat a cell. */
static void write_list(const tile_pass *pass, new_samples *samples, const tpcd_block *last, bool may_repeat)
{
    tpcd_workspace *workspace = pass->workspace;
    const tpcd_tile *tile = pass->tile;
    if (tile->gains && last->kind != TPCD_BLOCK_DIGITS)
        apply_gains(workspace, samples);
    if (may_repeat) {
        uint32_t duplicates = overwrite_samples(workspace, samples);
        if ((int32_t)last->time >= tile->start &&
            (int32_t)last->time < tile->end) /* or another tile counts them */
            workspace->duplicates[last->endpoint] += duplicates;
    } else {
        write_samples(workspace, samples);
    }
    tpcd_band *band = pass->band;
    band->is_dense |= samples->places + samples->count - band->places > MOST_LISTED;
    samples->places = band->is_dense ? band->places : samples->places + samples->count;
    samples->count = 0;
}

TPCD_INLINE uint16_t *stale_cells(tpcd_workspace *workspace, int32_t time)
{
    return &workspace->stale_cells[(uint32_t)time % TPCD_RING_LINES];
}

/* A whole line is cleared only when it is needed again, which brings it into the cache for its samples. */
TPCD_INLINE void clear_line(tpcd_workspace *workspace, int32_t time)
{
    uint16_t *stale = stale_cells(workspace, time);
    if (*stale > 0)
        clear_vectors(line_at(workspace, time), *stale * sizeof(int16_t));
    *stale = 0;
}

static void decode_band(tile_pass *pass, tpcd_band *band)
{
    new_samples samples;
    samples.places = band->places;
    samples.count = 0;
    const tpcd_block *last = NULL;
    for (int32_t time = band->start; time < band->end; time++) {
        clear_line(pass->workspace, time);
        sources seen = {0};
        bool may_repeat = false;
        for (uint32_t endpoint = 0; endpoint < 2; endpoint++) {
            const tpcd_block *block = pass->next_block[endpoint], *end = pass->end_block[endpoint];
            for (; block != end && (int32_t)block->time == time; last = block++) {
                prefetch_after(block, end);
                may_repeat |= spread_block(pass, block, samples.places + samples.count,
                                           samples.values + samples.count, &seen);
                samples.count += block->samples;
                if (may_repeat || samples.count >= TPCD_WRITTEN_TOGETHER)
                    write_list(pass, &samples, block, may_repeat);
            }
            pass->next_block[endpoint] = block;
        }
        band->line_start[time + 1 - band->start] = (uint32_t)(samples.places - band->places) + samples.count;
    }
    if (samples.count > 0)
        write_list(pass, &samples, last, false);
}
/* NOLINTEND(clang-analyzer-core.*) */

/* Takes back the samples of a band that no step needs any more. */
static void clear_band(tpcd_workspace *workspace, tpcd_band *band)
{
    if (band->is_dense || listed_samples(band) > MOST_CLEARED_SINGLY) {
        for (int32_t time = band->start; time < band->end; time++)
            *stale_cells(workspace, time) = band->cells;
    } else {
#pragma GCC unroll 4
        for (size_t i = 0, count = listed_samples(band); i < count; i++)
            *cell_at(workspace, band->places[i]) = 0;
    }
    band->start = band->end = 0;
    band->is_dense = false;
}

void decode_lines(tile_pass *pass, int32_t start, int32_t end)
{
    assert(end - start <= TPCD_BAND_LINES);
    tpcd_band *band = pass->previous_band;
    pass->previous_band = pass->band;
    pass->band = band;
    clear_band(pass->workspace, band);
    band->start = start;
    band->end = end;
    band->cells = (uint16_t)pass->layout->end;
    decode_band(pass, band);
}

tile_pass begin_pass(tpcd_workspace *workspace, const tpcd_tile *tile, int32_t start, int32_t end)
{
    tile_pass pass = {.workspace = workspace,
                      .tile = tile,
                      .geometry = tpcd_geometry_get(),
                      .layout = &tpcd_line_layouts()[tile->region],
                      .tables = tpcd_mask_tables_get(),
                      .band = &workspace->bands[0],
                      .previous_band = &workspace->bands[1]};
    clear_band(workspace, pass.band);
    clear_band(workspace, pass.previous_band);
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
