/* Checked blocks to digits, a band of time bins after the other. Pages list samples by channel, so each
 * region's samples are written to their cells and read back in the order of the cells. */
#include "cpu/digits/decoder.h"
#include "cpu/kernels/spread.h"

typedef int32_t four_ints __attribute__((vector_size(16)));
typedef float four_floats __attribute__((vector_size(16)));

enum {
    LINE_GROUPS = TPCD_LINE_STRIDE / TPCD_GROUP_CELLS,
    SECTION_GROUPS = TPCD_SECTION_CELLS / TPCD_GROUP_CELLS,
    ENOUGH_SAMPLES = 1024, /* to be written without waiting for the band's end */
    LIST_ROOM = ENOUGH_SAMPLES + TPCD_MAX_BLOCK_SAMPLES + 2 * TPCD_MAX_LANES,
};

#define NO_TIME UINT32_MAX

/* An endpoint's blocks that are still to be read. */
typedef struct {
    const tpcd_block *next, *end;
} block_queue;

TPCD_INLINE uint32_t next_time(const block_queue *queue)
{
    return queue->next == queue->end ? NO_TIME : queue->next->time;
}

/* Twenty endpoints are read in turn, which the hardware's prefetcher does not follow. */
TPCD_INLINE void prefetch_later_block(const block_queue *queue)
{
    enum { BLOCKS_AHEAD = TPCD_DIGIT_LINES, USUAL_BLOCK_BYTES = 192, TO_SECOND_CACHE = 2 };
    if (queue->end - queue->next <= BLOCKS_AHEAD)
        return;
    __builtin_prefetch(queue->next + 3 * BLOCKS_AHEAD, 0, TO_SECOND_CACHE);
    UNROLLED
    for (size_t at = 0; at < USUAL_BLOCK_BYTES; at += 64)
        __builtin_prefetch(queue->next[BLOCKS_AHEAD].bytes + at, 0, TO_SECOND_CACHE);
}

/* Writes an endpoint's samples in the band from `start` to their cells. Returns how many they overwrote. */
static uint32_t write_cells(const tile_pass *pass, block_queue *queue, uint32_t start, tpcd_digit_band *band)
{
    tpcd_place places[LIST_ROOM];
    int16_t values[LIST_ROOM];
    uint32_t duplicates = 0, end = start + TPCD_DIGIT_LINES;
    while (next_time(queue) < end) {
        size_t count = 0;
        for (; next_time(queue) < end && count < ENOUGH_SAMPLES; queue->next++) {
            prefetch_later_block(queue);
            tpcd_block block = *queue->next;
            block.time -= start;
            spread_block(pass, &block, places + count, values + count, &(sources){0});
            count += block.samples;
        }
        /* NOLINTBEGIN(clang-analyzer-core.*): the page check has counted what fills the lists */
        for (size_t i = 0; i < count; i++) {
            size_t place = places[i];
            duplicates += band->cells[place] != 0;
            band->cells[place] = values[i];
            band->has_sample[place / TPCD_SECTION_CELLS] = 1;
        }
        /* NOLINTEND(clang-analyzer-core.*) */
    }
    return duplicates;
}

/* A bit for each byte that is not zero. */
TPCD_INLINE uint32_t nonzero_bytes(uint64_t bytes)
{
    const uint64_t low_bits = 0x7F7F7F7F7F7F7F7F, to_top_byte = 0x0002040810204081;
    return (uint32_t)(((((bytes & low_bits) + low_bits) | bytes) & ~low_bits) * to_top_byte >> 56);
}

/* Appends the positions of a byte's set bits, plus `first`. Returns the end of the list. */
TPCD_INLINE uint16_t *list_bits(size_t bits, size_t first, const tpcd_mask_tables *tables, uint16_t *list)
{
    store_eight(list, (load_eight(tables->set_words[bits]) >> 9) + (int16_t)first); /* 2 * bit + 1, halved */
    return list + tpcd_count_bits64(bits);
}

/* Lists the sections that have a sample, and clears their flags. Returns the end of the list. */
static uint16_t *list_sections(tpcd_digit_band *band, const tpcd_mask_tables *tables)
{
    uint16_t *sections = band->sections;
    for (size_t first = 0; first < sizeof band->has_sample; first += 8) {
        sections = list_bits(nonzero_bytes(tpcd_load64(band->has_sample + first)), first, tables, sections);
        tpcd_store64(band->has_sample + first, 0);
    }
    return sections;
}

/* Lists the listed sections' groups that have a sample. Returns the end of that list. */
static uint16_t *list_groups(tpcd_digit_band *band, const uint16_t *end, const tpcd_mask_tables *tables)
{
    const words zeros[STRETCH_VECTORS] = {0};
    uint16_t *groups = band->groups;
    for (const uint16_t *next = band->sections; next < end; next++) {
        size_t first = *next * (size_t)SECTION_GROUPS;
        const words *cells = (const words *)(band->cells + first * TPCD_GROUP_CELLS);
        uint64_t masks =
            bits_where_above(cells, zeros) | (uint64_t)bits_where_above(cells + STRETCH_VECTORS, zeros) << 32;
        tpcd_store64(band->masks + first, masks);
        groups = list_bits(nonzero_bytes(masks), first, tables, groups);
    }
    return groups;
}

/* Moves a region's samples from their cells to the sorted lists, from `count` on. Returns the new count. */
static size_t sort_samples(const tile_pass *pass, tpcd_digit_band *band, size_t count)
{
    const tpcd_mask_tables *tables = pass->tables;
    const uint16_t *cell_pad = (const uint16_t *)pass->layout->cell_pad;
    uint32_t *line_start = band->line_start[pass->tile->region];
    memset(line_start, 0, sizeof band->line_start[0]);
    line_start[0] = (uint32_t)count;
    const uint16_t *end = list_groups(band, list_sections(band, tables), tables);
    for (const uint16_t *next = band->groups; next < end; next++) {
        size_t group = *next, mask = band->masks[group], place = group * TPCD_GROUP_CELLS;
        eight_words values = pick_words((uint16_t *)band->cells + place, mask, tables),
                    pads = pick_words(cell_pad + place % TPCD_LINE_STRIDE, mask, tables);
        store_eight(band->values + count, values);
        store_eight(band->pads + count, pads);
        store_eight(band->cells + place, (eight_words){0});
        count += tpcd_count_bits64(mask);
        line_start[group / LINE_GROUPS + 1] = (uint32_t)count;
    }
    for (size_t line = 0; line < TPCD_DIGIT_LINES; line++)
        line_start[line + 1] = TPCD_MAX(line_start[line + 1], line_start[line]);
    return count;
}

/* `values` holds cells' values in the low halves of its lanes. `places` holds the digits' last four bytes. */
TPCD_INLINE void store_four_digits(tpcd_digit *to, four_ints time, four_ints values, four_ints places)
{
    four_ints charges =
        (four_ints)(__builtin_convertvector(values >> 1, four_floats) * (1.0f / TPCD_CHARGE_SCALE));
    four_ints low = SHUFFLE(charges, places, 0, 4, 1, 5), high = SHUFFLE(charges, places, 2, 6, 3, 7);
    four_ints middle = SHUFFLE(low, high, 2, 3, 4, 4);
    store_eight(to, (eight_words)SHUFFLE(SHUFFLE(low, low, 0, 0, 1, 1), time, 4, 1, 2, 7));
    store_eight((eight_words *)to + 1, (eight_words)SHUFFLE(middle, time, 0, 1, 6, 3));
    store_eight((eight_words *)to + 2,
                (eight_words)SHUFFLE(SHUFFLE(high, high, 1, 1, 2, 3), time, 0, 5, 2, 3));
}

#define LOW_PAIRS(a, b) ((four_ints)SHUFFLE(a, b, 0, 8, 1, 9, 2, 10, 3, 11))
#define HIGH_PAIRS(a, b) ((four_ints)SHUFFLE(a, b, 4, 12, 5, 13, 6, 14, 7, 15))

/* Stores the sorted samples from `first` to before `end`. Returns the end of the digits. */
TPCD_INLINE tpcd_digit *store_digits(const tpcd_digit_band *band, size_t first, size_t end, uint32_t cru,
                                     uint32_t time, tpcd_digit *digits)
{
    enum { BYTES_AHEAD = 2048 };
    const eight_words zeros = {0}, crus = zeros + (int16_t)cru;
    const four_ints times = (four_ints){0} + (int32_t)time;
    for (size_t i = 0; i < end - first; i += 8) {
        eight_words values = load_eight(band->values + first + i), pads = load_eight(band->pads + first + i);
        __builtin_prefetch((uint8_t *)(digits + i) + BYTES_AHEAD, 1);
        __builtin_prefetch((uint8_t *)(digits + i) + BYTES_AHEAD + 64, 1);
        store_four_digits(digits + i, times, LOW_PAIRS(values, zeros), LOW_PAIRS(crus, pads));
        store_four_digits(digits + i + 4, times, HIGH_PAIRS(values, zeros), HIGH_PAIRS(crus, pads));
    }
    return digits + (end - first);
}

static void sort_band(block_queue *queues, uint32_t start, tpcd_digit_band *band, tpcd_findings *findings)
{
    tpcd_tile tile = {0};
    tile_pass pass = {.tile = &tile, .geometry = tpcd_geometry_get(), .tables = tpcd_mask_tables_get()};
    for (size_t count = 0; tile.region < TPCD_REGIONS; tile.region++) {
        pass.layout = &tpcd_line_layouts()[tile.region];
        for (uint32_t endpoint = 2 * tile.region; endpoint < 2 * tile.region + 2; endpoint++)
            findings->duplicates[endpoint] += write_cells(&pass, &queues[endpoint], start, band);
        count = sort_samples(&pass, band, count);
    }
}

static uint32_t earliest_time(const block_queue *queues)
{
    uint32_t time = NO_TIME;
    for (uint32_t endpoint = 0; endpoint < TPCD_SECTOR_ENDPOINTS; endpoint++)
        time = TPCD_MIN(time, next_time(&queues[endpoint]));
    return time;
}

size_t FOR_ISA(write_digits)(const tpcd_block_list lists[TPCD_SECTOR_ENDPOINTS], uint32_t sector,
                             tpcd_digit_band *band, tpcd_digit *digits, tpcd_findings *findings)
{
    block_queue queues[TPCD_SECTOR_ENDPOINTS] = {0};
    for (uint32_t endpoint = 0; endpoint < TPCD_SECTOR_ENDPOINTS; endpoint++)
        if (lists[endpoint].blocks.count > 0)
            queues[endpoint] = (block_queue){lists[endpoint].blocks.at,
                                             lists[endpoint].blocks.at + lists[endpoint].blocks.count};

    tpcd_digit *next = digits;
    for (uint32_t start = earliest_time(queues); start != NO_TIME; start = earliest_time(queues)) {
        sort_band(queues, start, band, findings);
        for (uint32_t line = 0; line < TPCD_DIGIT_LINES; line++)
            for (uint32_t region = 0; region < TPCD_REGIONS; region++)
                next = store_digits(band, band->line_start[region][line], band->line_start[region][line + 1],
                                    sector * TPCD_REGIONS + region, start + line, next);
    }
    return (size_t)(next - digits);
}
