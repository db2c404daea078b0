/* Checked blocks to lines. A block is first spread into two lists, of cells and of stored values, by loops
 * that have no branch for each sample; one more loop then writes the values to their cells. */
#include "cpu/kernels/steps.h"

#include "clustering/rules.h"

enum { SPARE = 2 * LANES }; /* vector stores pass the end of a list */

/* NOLINTBEGIN(clang-analyzer-core.*): the page check has counted what fills these */
typedef struct {
    alignas(64) uint16_t cells[TPCD_MAX_BLOCK_SAMPLES + SPARE];
    alignas(64) int16_t values[TPCD_MAX_BLOCK_SAMPLES + SPARE];
} sample_lists;

TPCD_INLINE void unpack_samples(const uint8_t *packed, uint32_t count, uint32_t bits, int16_t *values)
{
    for (uint32_t i = 0; i < count; i += 8, packed += bits)
        store_eight(values + i, unpack_eight(packed, bits));
}

/* A line that is being filled. Two samples can meet in a cell only if they are of the same FEC. */
typedef struct {
    int16_t *cells;
    uint64_t touched;
    uint32_t fecs;       /* a bit for each that has come */
    uint32_t fecs_again; /* and for each that has come twice */
} open_line;

TPCD_INLINE void note_fecs(open_line *line, uint32_t fecs)
{
    line->fecs_again |= line->fecs & fecs;
    line->fecs |= fecs;
}

/* The last loads pass the block's end, by less than TPCD_DENSE_SPARE_BYTES. */
TPCD_INLINE void spread_dense(const tile_pass *pass, const tpcd_block *block, sample_lists *lists,
                              open_line *line)
{
    const uint64_t each_byte = 0x0101010101010101;
    const tpcd_mask_tables *tables = pass->tables;
    uint8_t groups[TPCD_DENSE_MAX_LINKS * TPCD_GROUPS + 16], masks[sizeof groups];
    uint32_t count = 0;
    const uint8_t *header = block->bytes + 2;
    for (uint32_t links = block->bytes[0] & TPCD_DENSE_MAX_LINKS; links > 0; links--) {
        tpcd_dense_link link = tpcd_read_dense_link(header);
        note_fecs(line, 1u << link.fec);
        uint64_t first_group = link.fec * TPCD_GROUPS * each_byte;
        tpcd_store64(groups + count, first_group + tables->set_bits[link.groups & 0xFF]);
        tpcd_store64(groups + count + tpcd_count_bits(link.groups & 0xFF),
                     first_group + 8 * each_byte + tables->set_bits[link.groups >> 8]);
        memcpy(masks + count, header + link.masks_offset, 16);
        count += link.size - link.masks_offset;
        header += link.size;
    }

    const uint16_t *channel_cell = pass->layout->channel_cell;
    uint16_t *cells = lists->cells;
    tpcd_store32(groups + count, 0); /* fills the last four with groups that have no channel */
    tpcd_store32(masks + count, 0);
    for (size_t i = 0; i < count; i += 4) {
        UNROLLED
        for (size_t j = i; j < i + 4; j++) {
            uint64_t mask = masks[j];
            pick_words(cells, channel_cell + 8 * (size_t)groups[j], (uint32_t)mask, tables);
            cells += tpcd_count_bits64(mask);
        }
    }
    if (block->kind == TPCD_BLOCK_DENSE_12)
        unpack_samples(header, block->samples, 12, lists->values);
    else
        unpack_samples(header, block->samples, 10, lists->values);
}

static void spread_link(const tile_pass *pass, const tpcd_block *block, sample_lists *lists)
{
    const uint16_t *channel_cell =
        pass->layout->channel_cell + block->bytes[TPCD_LINK_FEC] * TPCD_FEC_CHANNELS;
    uint16_t *cells = lists->cells;
    UNROLLED
    for (uint32_t group = 0; group < TPCD_GROUPS; group++) {
        uint32_t mask = block->bytes[group];
        pick_words(cells, channel_cell + 8 * group, mask, pass->tables);
        cells += tpcd_count_bits(mask);
    }
    const uint8_t *packed = block->bytes + TPCD_LINK_HEADER_BYTES;
    for (uint32_t i = 0; i < block->samples; i += TPCD_LINK_WORD_SAMPLES, packed += TPCD_LINK_WORD_BYTES)
        UNROLLED
    for (uint32_t j = 0; j < TPCD_LINK_WORD_SAMPLES; j++)
        lists->values[i + j] = (int16_t)tpcd_link_sample(packed, j);
}

/* Nothing may be read after a block of rows, so its last samples are unpacked one by one. */
TPCD_INLINE void spread_rows(const tile_pass *pass, const tpcd_block *block, uint32_t bits,
                             sample_lists *lists)
{
    const eight_words steps = {0, 1, 2, 3, 4, 5, 6, 7};
    const uint16_t *row_cell =
        pass->layout->row_cell +
        tpcd_endpoint_first_row(&pass->geometry->regions[pass->tile->region], block->endpoint);
    const uint8_t *record = tpcd_first_record(block->bytes);
    uint32_t before = 0;
    for (uint32_t rows = tpcd_load16(block->bytes) & TPCD_ROW_MASK; rows; rows &= rows - 1) {
        uint32_t count = 0, first_cell = row_cell[tpcd_lowest_bit(rows)];
        for (uint32_t run = 0; run < record[0]; run++) {
            uint32_t end = tpcd_record_run_end(record, run),
                     cell = first_cell + tpcd_record_run_pad(record, run);
            for (; count < end; count += 8, cell += 8)
                store_eight(lists->cells + before + count, steps + (int16_t)cell);
            count = end;
        }
        const uint8_t *packed = tpcd_record_samples(record);
        uint32_t left = block->samples - before, safe = left > 16 ? TPCD_MIN(count, (left - 16) / 8 * 8) : 0;
        unpack_samples(packed, safe, bits, lists->values + before);
        for (uint32_t i = safe; i < count; i++)
            lists->values[before + i] = (int16_t)tpcd_packed_sample(packed, i, bits);
        record = packed + tpcd_packed_bytes(count, bits);
        before += count;
    }
}

/* Stored values to the values of cells. */
static void scale_samples(const tile_pass *pass, const tpcd_block *block, sample_lists *lists)
{
    if (!pass->tile->gains) {
        uint32_t shift = tpcd_block_charge_shift(block->kind) + 1;
        for (uint32_t i = 0, count = block->samples; i < count; i += 8)
            store_eight(lists->values + i, load_eight(lists->values + i) << shift | 1);
        return;
    }
    float unit = tpcd_block_charge(block->kind, 1);
    for (uint32_t i = 0; i < block->samples; i++) {
        float gain = pass->workspace->gains[lists->cells[i]];
        lists->values[i] =
            (int16_t)tpcd_cell_value(tpcd_corrected_charge((float)lists->values[i] * unit, gain));
    }
}

static void spread_digits(const tile_pass *pass, const tpcd_block *block, sample_lists *lists)
{
    const tpcd_digit *digits = (const tpcd_digit *)block->bytes;
    for (uint32_t i = 0; i < block->samples; i++) {
        uint16_t cell = (uint16_t)(pass->layout->row_cell[digits[i].row] + digits[i].pad);
        float gain = pass->tile->gains ? pass->workspace->gains[cell] : 1;
        lists->cells[i] = cell;
        lists->values[i] = (int16_t)tpcd_cell_value(tpcd_corrected_charge(digits[i].charge, gain));
    }
}

/* Writes four samples at a time. The list is filled up with writes of 0 to the line's margin. */
TPCD_INLINE void write_samples(sample_lists *lists, uint32_t count, int16_t *line)
{
    store_eight(lists->cells + count, (eight_words){0});
    store_eight(lists->values + count, (eight_words){0});
    for (size_t i = 0; i < count; i += 4) {
        UNROLLED
        for (size_t j = i; j < i + 4; j++)
            line[lists->cells[j]] = lists->values[j];
    }
}

/* Returns the number of samples that it overwrote. */
static uint32_t overwrite_samples(const sample_lists *lists, uint32_t count, int16_t *line)
{
    uint32_t duplicates = 0;
    for (uint32_t i = 0; i < count; i++) {
        duplicates += line[lists->cells[i]] != 0;
        line[lists->cells[i]] = lists->values[i];
    }
    return duplicates;
}

/* In pp most of a line stays empty, and is then neither searched nor cleared. After a long block, finding out
 * which part would cost more than it saves. */
TPCD_INLINE uint64_t stretches_of(const tile_pass *pass, const sample_lists *lists, uint32_t count)
{
    enum { LONG_BLOCK_SAMPLES = 48 };
    if (count > LONG_BLOCK_SAMPLES)
        return ((uint64_t)1 << TPCD_DIVIDE_UP(pass->layout->end, TPCD_STRETCH_CELLS)) - 1;
    uint64_t stretches = 0;
    for (uint32_t i = 0; i < count; i++)
        stretches |= (uint64_t)1 << lists->cells[i] / TPCD_STRETCH_CELLS;
    return stretches;
}

/* Returns the number of duplicates. */
TPCD_INLINE uint32_t decode_block(const tile_pass *pass, const tpcd_block *block, open_line *line)
{
    sample_lists lists;
    if (block->kind == TPCD_BLOCK_DENSE_12 || block->kind == TPCD_BLOCK_DENSE_10) {
        spread_dense(pass, block, &lists, line);
    } else if (block->kind == TPCD_BLOCK_LINK) {
        note_fecs(line, 1u << block->bytes[TPCD_LINK_FEC]);
        spread_link(pass, block, &lists);
    } else {
        line->fecs_again = UINT32_MAX; /* rows and digits do not say which FECs they are of */
        if (block->kind == TPCD_BLOCK_ROWS_12)
            spread_rows(pass, block, 12, &lists);
        else if (block->kind == TPCD_BLOCK_ROWS_10)
            spread_rows(pass, block, 10, &lists);
        else
            spread_digits(pass, block, &lists);
    }
    if (block->kind != TPCD_BLOCK_DIGITS)
        scale_samples(pass, block, &lists);

    line->touched |= stretches_of(pass, &lists, block->samples);
    if (line->fecs_again)
        return overwrite_samples(&lists, block->samples, line->cells);
    write_samples(&lists, block->samples, line->cells);
    return 0;
}

/* NOLINTEND(clang-analyzer-core.*) */

void decode_line(tile_pass *pass, int32_t time)
{
    tpcd_workspace *workspace = pass->workspace;
    open_line line = {.cells = line_at(workspace, time)};
    for (uint64_t left = *touched_at(workspace, time); left; left &= left - 1)
        memset(line.cells + lowest_stretch(left), 0, TPCD_STRETCH_CELLS * sizeof *line.cells);

    bool is_own = time >= pass->tile->start && time < pass->tile->end; /* else another tile counts it */
    for (uint32_t endpoint = 0; endpoint < 2; endpoint++) {
        const tpcd_block *block = pass->next_block[endpoint], *end = pass->end_block[endpoint];
        for (; block != end && (int32_t)block->time == time; block++) {
            if (end - block > 2)
                for (uint32_t at = 0; at < 256; at += 64)
                    __builtin_prefetch(block[2].bytes + at);
            uint32_t duplicates = decode_block(pass, block, &line);
            workspace->duplicates[endpoint] += is_own ? duplicates : 0;
        }
        pass->next_block[endpoint] = block;
    }
    *touched_at(workspace, time) = line.touched;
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
