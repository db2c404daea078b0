/* Lines to peaks. Each step trails the one before it by as many lines as it looks ahead, so a ring of lines
 * is all that exists of the frame. */
#include "cpu/kernels/steps.h"

#include "clustering/rules.h"

/* How far each step lies behind the decoder. */
enum { CANDIDATE_LAG = 1, PEAK_LAG = 4, CLUSTER_LAG = TPCD_TIME_REACH };

/* The vectors of a line that have a cell which is a maximum in time: few, even in Pb-Pb. */
typedef struct {
    uint32_t count;
    uint32_t cells[TPCD_LINE_CELLS / LANES + 1], lanes[TPCD_LINE_CELLS / LANES + 1];
} vector_list;

static void find_maxima_in_time(const tile_pass *pass, int32_t time, vector_list *vectors)
{
    tpcd_workspace *workspace = pass->workspace;
    const int16_t *before = line_at(workspace, time - 1), *line = line_at(workspace, time),
                  *after = line_at(workspace, time + 1);
    size_t count = 0;
    for (uint64_t left = *touched_at(workspace, time); left; left &= left - 1) {
        UNROLLED
        for (size_t i = 0; i < TPCD_STRETCH_CELLS; i += LANES) {
            size_t cell = lowest_stretch(left) + i;
            words value = load_words(line + cell);
            words to_exceed = larger(load_words(after + cell), load_words(workspace->candidate_floor + cell));
            uint32_t lanes = lane_bits((value > to_exceed) & ~(load_words(before + cell) > value));
            vectors->cells[count] = (uint32_t)cell;
            vectors->lanes[count] = lanes;
            count += lanes != 0;
        }
    }
    vectors->count = (uint32_t)count;
}

TPCD_INLINE words largest_of_three(const int16_t *const lines[3], uint32_t cell)
{
    return larger(larger(load_words(lines[0] + cell), load_words(lines[1] + cell)),
                  load_words(lines[2] + cell));
}

static void find_candidates(const tile_pass *pass, int32_t time)
{
    tpcd_workspace *workspace = pass->workspace;
    tpcd_cell_list *list = list_at(workspace->candidates, time);
    uint8_t own_bit = (uint8_t)(1u << (uint32_t)time % TPCD_CANDIDATE_LINES);
    for (uint32_t i = 0, count = list->count; i < count; i++) /* those of eight lines ago */
        workspace->candidate_history[list->cells[i]] ^= own_bit;
    vector_list vectors;
    find_maxima_in_time(pass, time, &vectors);
    const int16_t *const lines[3] = {line_at(workspace, time - 1), line_at(workspace, time),
                                     line_at(workspace, time + 1)};
    uint32_t count = 0;
    for (uint32_t i = 0; i < vectors.count; i++) {
        uint32_t cell = vectors.cells[i];
        words value = load_words(lines[1] + cell);
        uint32_t lanes = vectors.lanes[i] & lane_bits((value > largest_of_three(lines, cell + 1)) &
                                                      ~(largest_of_three(lines, cell - 1) > value));
        /* A vector seldom has more than two, so two are taken without asking. */
        do {
            UNROLLED
            for (int turn = 0; turn < 2; turn++) {
                list->cells[count] = (uint16_t)(cell + tpcd_lowest_bit(lanes | 1u << 31) / 2);
                count += lanes != 0;
                lanes &= lanes - 1;
            }
        } while (lanes);
    }
    list->count = count;
    for (uint32_t i = 0; i < count; i++)
        workspace->candidate_history[list->cells[i]] |= own_bit;
}

/* `others` has a byte of history for each of the five pads around the candidate. */
static bool is_noise(const tile_pass *pass, int32_t time, int32_t cell, uint64_t others)
{
    tpcd_workspace *workspace = pass->workspace;
    int32_t value = line_at(workspace, time)[cell], charge = (int32_t)tpcd_cell_charge(value);
    for (; others; others &= others - 1) {
        int32_t bit = __builtin_ctzll(others);
        int32_t dp = bit / 8 - 2, dt = ((bit - time + 4) & 7) - 4;
        int32_t between = cell + tpcd_sign(dp), step = tpcd_sign(dt);
        /* If any cell is a dip, the lowest is. */
        int32_t first = line_at(workspace, time + step)[between];
        int32_t second = line_at(workspace, time + step + dt / 3)[between];
        bool is_larger = line_at(workspace, time + dt)[cell + dp] > value;
        if (is_larger &&
            !tpcd_is_dip(charge, (int32_t)tpcd_cell_charge(TPCD_MIN(first, second)), pass->tile->settings))
            return true;
    }
    return false;
}

static void select_peaks(const tile_pass *pass, int32_t time)
{
    const uint64_t five_pads = 0x0101010101;
    tpcd_workspace *workspace = pass->workspace;
    const tpcd_cell_list *candidates = list_at(workspace->candidates, time);
    uint64_t out_of_reach = five_pads << ((uint32_t)time + 4) % 8,
             itself = (uint64_t)1 << (16 + (uint32_t)time % 8);
    uint64_t in_reach = 0xFF * five_pads & ~out_of_reach & ~itself;

    /* Most candidates have no other in reach. Those that have are listed first, which spares a branch. */
    uint16_t crowded[TPCD_LENGTH(candidates->cells)];
    tpcd_cell_list *peaks = list_at(workspace->peaks, time);
    uint32_t count = 0, crowded_count = 0;
    for (uint32_t i = 0; i < candidates->count; i++) {
        uint16_t cell = candidates->cells[i];
        bool is_alone = !(tpcd_load64(workspace->candidate_history + cell - 2) & in_reach);
        peaks->cells[count] = crowded[crowded_count] = cell;
        count += is_alone;
        crowded_count += !is_alone;
    }
    for (uint32_t i = 0; i < crowded_count; i++) {
        uint16_t cell = crowded[i];
        peaks->cells[count] = cell;
        count += !is_noise(pass, time, cell, tpcd_load64(workspace->candidate_history + cell - 2) & in_reach);
    }
    peaks->count = count;
}

/* A bit for each of three cells that is at least its limit, by one subtraction of four words. */
TPCD_INLINE uint32_t bridge_bits(const int16_t *cells, uint64_t limits)
{
    const uint64_t tops = 0x8000800080008000, first_three = tops >> 16,
                   gather = 1ull << 46 | 1ull << 31 | 1ull << 16;
    uint64_t at_least = ((tpcd_load64((const uint8_t *)cells) | tops) - limits) & first_three;
    return (uint32_t)(at_least * gather >> 61);
}

TPCD_INLINE void add_claims(uint8_t *claims, uint64_t more)
{
    tpcd_store64(claims, tpcd_load64(claims) + more);
}

/* tpcd_claims for every three bits of bridges. */
typedef struct {
    uint64_t inner[8], outer[8];
} claim_tables;

/* Each peak claims a share of the cells around it. */
static void claim_cells(const tile_pass *pass, int32_t time, const claim_tables *tables)
{
    tpcd_workspace *workspace = pass->workspace;
    const tpcd_cell_list *peaks = list_at(workspace->peaks, time);
    clear_vectors(claims_at(workspace, time + 2), sizeof workspace->claims[0]);
    for (uint32_t i = 0, count = peaks->count; i < count; i++) {
        size_t cell = peaks->cells[i];
        uint64_t limits = tpcd_load64((const uint8_t *)(workspace->least_bridge + cell - 1));
        UNROLLED
        for (int32_t dt = -1; dt <= 1; dt++) {
            uint32_t bridges = bridge_bits(line_at(workspace, time + dt) + cell - 1, limits);
            add_claims(claims_at(workspace, time + dt) + cell - 2, tables->inner[bridges]);
            if (dt != 0)
                add_claims(claims_at(workspace, time + 2 * dt) + cell - 2, tables->outer[bridges]);
        }
    }
}

/* Noisy pads get limits that no cell reaches. */
static void set_limits(const tile_pass *pass)
{
    tpcd_workspace *workspace = pass->workspace;
    const tpcd_tile *tile = pass->tile;
    uint32_t floor = tpcd_cell_value(TPCD_CHARGE_SCALE * tile->settings->qmax_cutoff);
    uint32_t least = tpcd_cell_value(TPCD_CHARGE_SCALE * tile->settings->inner_threshold) + 1;
    for (uint32_t cell = 0; cell < TPCD_LINE_CELLS; cell++) {
        uint32_t number = pass->layout->cell_pad_number[cell];
        bool is_usable = number != TPCD_NO_PAD && tile->noisy_from[number] > tile->window;
        workspace->candidate_floor[cell] = (int16_t)(is_usable ? floor : INT16_MAX);
        workspace->least_bridge[cell] = (uint16_t)(is_usable ? least : INT16_MAX + 1);
    }
}

void cluster_tile(tpcd_workspace *workspace, const tpcd_tile *tile)
{
    int32_t first = tile->start - TPCD_TIME_REACH, end = tile->end + TPCD_TIME_REACH;
    tile_pass pass = begin_pass(workspace, tile, first, end);
    for (uint32_t row = 0; row < TPCD_MAX_REGION_ROWS; row++)
        workspace->rows[row].count = 0;
    workspace->out_of_memory = false;
    if (pass.next_block[0] == pass.end_block[0] && pass.next_block[1] == pass.end_block[1])
        return;

    set_limits(&pass);
    claim_tables tables;
    for (uint32_t bridges = 0; bridges < 8; bridges++) {
        tables.inner[bridges] = tpcd_claims(bridges, false);
        tables.outer[bridges] = tpcd_claims(bridges, true);
    }
    memset(workspace->claims, 0, sizeof workspace->claims);
    /* A step starts once all lines that it reads are this tile's. */
    for (int32_t time = first; time < end; time++) {
        decode_line(&pass, time);
        if (time >= first + 2 * CANDIDATE_LAG)
            find_candidates(&pass, time - CANDIDATE_LAG);
        if (time >= first + 2 * PEAK_LAG) {
            select_peaks(&pass, time - PEAK_LAG);
            claim_cells(&pass, time - PEAK_LAG, &tables);
        }
        if (time >= first + 2 * CLUSTER_LAG)
            queue_peaks(&pass, time - CLUSTER_LAG);
    }
    flush_peaks(&pass);
    for (uint32_t row = 0; row < TPCD_MAX_REGION_ROWS; row++)
        for (size_t count = 2; count <= workspace->rows[row].count; count++)
            tpcd_settle_last(workspace->rows[row].at, count);
}
