#include "simulation/electronics.h"

#include "base/bytes.h"
#include "simulation/distributions.h"
#include "simulation/pad_conditions.h"

#include <stdlib.h>

enum {
    WINDOW = 8,  /* the pads and the bins that a cloud covers */
    LEAD = 3,    /* of those, the ones before its centre */
    PHASES = 32, /* positions of a centre within its cell */
    WIDTH_STEPS = 16,
    WIDTHS = 3 * WIDTH_STEPS / 2,
    ADC = 16, /* a cell's value for one ADC count */
    QUARTER = ADC / 4,
    FULL_SCALE = 1024 * ADC - QUARTER,
    THRESHOLD = 3 * ADC,
    GAP = WINDOW / 2, /* cells around each row, where clouds spill */
    CHUNK = 64,
    LINE_CELLS = TPCD_ROUND_UP(TPCD_PADS + GAP * (TPCD_ROWS + 1), CHUNK),
    NOISE_OFFSETS = 1 << 13,
};

/* What a hot or a noisy pad adds to a time bin. */
enum {
    LEAST_FIRING = 10 * ADC,
    FIRING_RANGE = 20 * ADC,
    HOT_PERIOD_BINS = 10,
    /* Even the largest correction leaves this below the default of clustering.noisy_saturation. */
    NOISY_FULL_SCALE = 340 * ADC,
};

static const double noise_adc = 0.8;

/* A cloud as it waits for its first time bin. */
typedef struct {
    uint16_t first_cell;
    uint16_t charge; /* in ADC counts */
    uint16_t pad_shape, time_shape;
} pending_cloud;

typedef TPCD_ARRAY(pending_cloud) pending_clouds;

typedef struct {
    tpcd_random random;
    uint16_t cell;
    bool is_noisy; /* else hot */
} firing_pad;

struct tpcd_electronics {
    const tpcd_geometry *geometry;
    tpcd_digits *digits;
    tpcd_random random;
    int32_t next_bin, bins;

    pending_clouds pending[TPCD_CLOUD_HORIZON_BINS]; /* by first bin */
    int16_t lines[WINDOW][LINE_CELLS];               /* by bin: all rows side by side */

    uint16_t shapes[WIDTHS * PHASES][WINDOW]; /* each cell's share of a cloud, in 1/65536 */
    int16_t half_noise[NOISE_OFFSETS + LINE_CELLS];
    uint64_t is_pad[LINE_CELLS / CHUNK];
    struct {
        uint16_t cru;
        uint8_t row, pad;
    } pads[LINE_CELLS];

    bool has_gains;
    float gains[LINE_CELLS];
    uint32_t firing_count;
    firing_pad firing[TPCD_PADS];
};

/* exp(-x * x / 2), as the 1024th power of a short series. */
static double bell(double x)
{
    double step = x * x / 2048, value = 1 / (1 + step + step * step / 2);
    for (int squaring = 0; squaring < 10; squaring++)
        value *= value;
    return value;
}

static void build_shapes(tpcd_electronics *electronics)
{
    for (uint32_t width = 0; width < WIDTHS; width++) {
        for (uint32_t phase = 0; phase < PHASES; phase++) {
            double centre = LEAD + (phase + 0.5) / PHASES, weights[WINDOW], sum = 0;
            for (uint32_t cell = 0; cell < WINDOW; cell++)
                sum += weights[cell] = bell((cell - centre) * WIDTH_STEPS / (width + 0.5));
            for (uint32_t cell = 0; cell < WINDOW; cell++)
                electronics->shapes[width * PHASES + phase][cell] =
                    (uint16_t)(weights[cell] / sum * UINT16_MAX);
        }
    }
}

static uint32_t first_cell_of_row(const tpcd_geometry *geometry, uint32_t row)
{
    return geometry->row_first_pad[row] + GAP * (row + 1);
}

static void build_pads(tpcd_electronics *electronics, uint32_t sector)
{
    const tpcd_geometry *geometry = electronics->geometry;
    for (uint32_t row = 0; row < TPCD_ROWS; row++) {
        for (uint32_t pad = 0; pad < geometry->row_pads[row]; pad++) {
            uint32_t cell = first_cell_of_row(geometry, row) + pad;
            electronics->is_pad[cell / CHUNK] |= 1ull << cell % CHUNK;
            electronics->pads[cell].cru = (uint16_t)(TPCD_REGIONS * sector + geometry->row_region[row]);
            electronics->pads[cell].row = (uint8_t)row;
            electronics->pads[cell].pad = (uint8_t)pad;
        }
    }
}

tpcd_electronics *tpcd_electronics_new(uint32_t sector, uint32_t bins, tpcd_random noise, tpcd_digits *digits)
{
    tpcd_electronics *electronics = calloc(1, sizeof *electronics);
    if (!electronics)
        return NULL;
    electronics->geometry = tpcd_geometry_get();
    electronics->digits = digits;
    electronics->next_bin = 1 - WINDOW;
    electronics->bins = (int32_t)bins;
    build_shapes(electronics);
    build_pads(electronics, sector);
    for (size_t index = 0; index < TPCD_LENGTH(electronics->half_noise); index++)
        electronics->half_noise[index] = (int16_t)(tpcd_draw_normal(&noise) * (noise_adc * ADC * M_SQRT1_2));
    electronics->random = noise;
    return electronics;
}

void tpcd_electronics_set_conditions(tpcd_electronics *electronics, const float gains[TPCD_PADS],
                                     const uint8_t noise[TPCD_PADS], tpcd_random firing)
{
    const tpcd_geometry *geometry = electronics->geometry;
    for (uint32_t row = 0; row < TPCD_ROWS; row++) {
        for (uint32_t pad = 0; pad < geometry->row_pads[row]; pad++) {
            uint32_t number = geometry->row_first_pad[row] + pad,
                     cell = first_cell_of_row(geometry, row) + pad;
            assert(gains[number] >= 0 && gains[number] <= TPCD_MAX_SIMULATED_GAIN);
            electronics->gains[cell] = gains[number];
            electronics->has_gains |= gains[number] != 0 && gains[number] != 1;
            if (gains[number] == 0)
                electronics->is_pad[cell / CHUNK] &= ~(1ull << cell % CHUNK);
            if (noise[number] != TPCD_PAD_QUIET)
                electronics->firing[electronics->firing_count++] = (firing_pad){
                    tpcd_random_branch(firing, number), (uint16_t)cell, noise[number] == TPCD_PAD_NOISY};
        }
    }
}

void tpcd_electronics_destroy(tpcd_electronics **electronics)
{
    if (!*electronics)
        return;
    for (uint32_t bin = 0; bin < TPCD_CLOUD_HORIZON_BINS; bin++)
        free((*electronics)->pending[bin].at);
    free(*electronics);
    *electronics = NULL;
}

/* Takes a position that is not negative. */
static uint16_t shape_of(double position, double width)
{
    uint32_t steps = (uint32_t)TPCD_MIN(width * WIDTH_STEPS, WIDTHS - 1);
    return (uint16_t)(steps * PHASES + (uint32_t)(position * PHASES) % PHASES);
}

bool tpcd_electronics_add(tpcd_electronics *electronics, const tpcd_cloud *cloud)
{
    /* Both are shifted so that a conversion to an integer rounds them down. */
    double pad = cloud->pad + 1, time = cloud->time + (WINDOW - 1 - LEAD);
    if (pad < 0 || pad >= electronics->geometry->row_pads[cloud->row] + 1 || time < 0 ||
        cloud->time >= electronics->bins + LEAD)
        return true;
    int32_t first_bin = (int32_t)time - (WINDOW - 1);
    assert((uint32_t)(first_bin - electronics->next_bin) < TPCD_CLOUD_HORIZON_BINS);
    pending_cloud pending = {
        .first_cell =
            (uint16_t)(first_cell_of_row(electronics->geometry, cloud->row) + (uint32_t)pad - 1 - LEAD),
        .charge = (uint16_t)TPCD_MIN(cloud->charge, UINT16_MAX),
        .pad_shape = shape_of(pad, cloud->pad_width),
        .time_shape = shape_of(time, cloud->time_width),
    };
    return TPCD_APPEND(&electronics->pending[(uint32_t)first_bin % TPCD_CLOUD_HORIZON_BINS], pending);
}

/* This loop and those of amplify and add_noise are written so that compilers turn them into vector
 * instructions. */
static void add_to_cells(int16_t *restrict cells, const uint16_t *restrict shares, uint16_t charge)
{
    for (uint32_t index = 0; index < WINDOW; index++) {
        int16_t part = (int16_t)((uint32_t)shares[index] * charge >> 16);
        int16_t room = (int16_t)(FULL_SCALE - cells[index]);
        cells[index] = (int16_t)(cells[index] + TPCD_MIN(part, room));
    }
}

static void spread_clouds(tpcd_electronics *electronics, uint32_t first_bin)
{
    pending_clouds *clouds = &electronics->pending[first_bin % TPCD_CLOUD_HORIZON_BINS];
    for (size_t index = 0; index < clouds->count; index++) {
        pending_cloud cloud = clouds->at[index];
        for (uint32_t bin = 0; bin < WINDOW; bin++) {
            uint32_t charge =
                (uint32_t)cloud.charge * electronics->shapes[cloud.time_shape][bin] / (65536 / ADC);
            add_to_cells(&electronics->lines[(first_bin + bin) % WINDOW][cloud.first_cell],
                         electronics->shapes[cloud.pad_shape], (uint16_t)TPCD_MIN(charge, INT16_MAX));
        }
    }
    clouds->count = 0;
}

static void amplify(int16_t *restrict line, const float *restrict gains)
{
    for (uint32_t cell = 0; cell < LINE_CELLS; cell++) {
        int32_t charge = (int32_t)((float)line[cell] * gains[cell] + 0.5f);
        line[cell] = (int16_t)TPCD_MIN(charge, FULL_SCALE);
    }
}

static void fire(firing_pad *pad, int16_t *line)
{
    if (!pad->is_noisy && tpcd_random_below(&pad->random, HOT_PERIOD_BINS) != 0)
        return;
    int32_t charge = line[pad->cell] + LEAST_FIRING + (int32_t)tpcd_random_below(&pad->random, FIRING_RANGE);
    int32_t full_scale = pad->is_noisy ? NOISY_FULL_SCALE : FULL_SCALE;
    line[pad->cell] = (int16_t)TPCD_MIN(charge, full_scale);
}

/* Returns a bit for each cell of the chunk that reaches the threshold. */
static uint64_t add_noise(int16_t *restrict cells, const int16_t *restrict one, const int16_t *restrict other)
{
    uint8_t reached[CHUNK];
    for (uint32_t index = 0; index < CHUNK; index++) {
        cells[index] = (int16_t)(cells[index] + one[index] + other[index]);
        reached[index] = cells[index] >= THRESHOLD;
    }
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (uint32_t index = 0; index < CHUNK; index += 8)
        bits |= tpcd_load64(reached + index) * 0x0102040810204080u >> 56 << index; /* eight bytes to bits */
    return bits;
}

static bool digitise(tpcd_electronics *electronics, int16_t *line, int32_t bin)
{
    tpcd_digits *digits = electronics->digits;
    if (!TPCD_RESERVE(digits, TPCD_PADS))
        return false;
    if (electronics->has_gains)
        amplify(line, electronics->gains);
    for (uint32_t index = 0; index < electronics->firing_count; index++)
        fire(&electronics->firing[index], line);

    /* Drawing each cell's noise would cost more than all the rest; two stretches of a table seldom recur. */
    const int16_t *one = electronics->half_noise + tpcd_random_below(&electronics->random, NOISE_OFFSETS / 2);
    const int16_t *other = one + 1 + tpcd_random_below(&electronics->random, NOISE_OFFSETS / 2);

    tpcd_digit *digit = digits->at + digits->count;
    for (uint32_t first = 0; first < LINE_CELLS; first += CHUNK) {
        uint64_t reached = add_noise(line + first, one + first, other + first);
        for (reached &= electronics->is_pad[first / CHUNK]; reached; reached &= reached - 1) {
            uint32_t cell = first + __builtin_ctzll(reached);
            uint32_t quarters = (uint32_t)TPCD_MIN(line[cell], FULL_SCALE) / QUARTER;
            *digit++ = (tpcd_digit){bin, 0.25f * (float)quarters, electronics->pads[cell].cru,
                                    electronics->pads[cell].row, electronics->pads[cell].pad};
        }
    }
    digits->count = (size_t)(digit - digits->at);
    return true;
}

bool tpcd_electronics_read_out(tpcd_electronics *electronics, double time)
{
    for (; electronics->next_bin < electronics->bins && electronics->next_bin + WINDOW < time;
         electronics->next_bin++) {
        int32_t bin = electronics->next_bin;
        int16_t *line = electronics->lines[(uint32_t)bin % WINDOW];
        spread_clouds(electronics, (uint32_t)bin);
        if (bin >= 0 && !digitise(electronics, line, bin))
            return false;
        memset(line, 0, sizeof electronics->lines[0]);
    }
    return true;
}
