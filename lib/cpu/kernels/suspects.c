/* The test for noisy pads without decoding. A bin in which a pad is busy has its channel's bit set, so the
 * masks of dense blocks alone clear nearly all pads. Only the samples of the suspects that remain are read.
 */
#include "cpu/kernels/steps.h"

#include "clustering/rules.h"

enum {
    MAX_FECS = TPCD_MAX_REGION_CHANNELS / TPCD_FEC_CHANNELS,
    BAND_DIGITS = 4,   /* binary digits that a band's lines fill */
    COUNT_DIGITS = 17, /* enough for the bins of any frame */
};

static_assert(TPCD_BAND_LINES == 1 << BAND_DIGITS, "a band's sum carries once");
static_assert(TPCD_MAX_ORBITS * TPCD_ORBIT_CROSSINGS / TPCD_BIN_CROSSINGS < 1 << COUNT_DIGITS, "no overflow");

/* A bit for each channel of a region. */
typedef union {
    eight_words of_fec[MAX_FECS];
    words vectors[MAX_FECS * sizeof(eight_words) / VECTOR_BYTES];
} channel_bits;

/* What the channels' bits have shown so far. */
typedef struct {
    channel_bits lines[TPCD_BAND_LINES];
    /* Each channel's count of bins, by binary digit. It starts so high that it overflows at the limit. */
    channel_bits digits[COUNT_DIGITS];
    uint32_t digit_count;  /* 0 without a limit */
    channel_bits unbroken; /* set in every line of the current piece */
    channel_bits suspects;
    uint32_t fecs[2]; /* a bit for each that an endpoint has named */
} bit_census;

TPCD_INLINE eight_words channels_of(const tile_pass *pass, const uint8_t *header, tpcd_dense_link link)
{
    return expand_bytes(header + link.masks_offset, link.groups, pass->tables);
}

/* False at a block that is not dense. */
static bool note_band(tile_pass *pass, bit_census *census, uint32_t endpoint, int32_t start)
{
    const tile_pass own = *pass; /* no store to the census can change a copy */
    const tpcd_block *block = own.next_block[endpoint], *end = own.end_block[endpoint];
    uint32_t fecs = 0;
    for (; block != end && (int32_t)block->time < start + TPCD_BAND_LINES; block++) {
        if (block->kind != TPCD_BLOCK_DENSE_12 && block->kind != TPCD_BLOCK_DENSE_10)
            return false;
        prefetch_after(block, end);
        channel_bits *line = &census->lines[(int32_t)block->time - start];
        const uint8_t *header = block->bytes + 2;
        for (uint32_t links = block->bytes[0] & TPCD_DENSE_MAX_LINKS; links > 0; links--) {
            tpcd_dense_link link = tpcd_read_dense_link(header);
            line->of_fec[link.fec] |= channels_of(&own, header, link);
            fecs |= 1u << link.fec;
            header += link.size;
        }
    }
    pass->next_block[endpoint] = block;
    census->fecs[endpoint] |= fecs;
    return true;
}

/* Adds two bits to a binary digit in every position, and returns the carries. */
TPCD_INLINE words add_bits(words *digit, words a, words b)
{
    words odd = a ^ b, carries = (a & b) | (odd & *digit);
    *digit ^= odd;
    return carries;
}

/* Counts the band's lines, and clears them. */
static void count_band(bit_census *census)
{
    for (size_t at = 0; at < TPCD_LENGTH(census->suspects.vectors); at++) {
        words bits[TPCD_BAND_LINES], unbroken = census->unbroken.vectors[at];
        UNROLLED
        for (int line = 0; line < TPCD_BAND_LINES; line++) {
            unbroken &= bits[line] = census->lines[line].vectors[at];
            census->lines[line].vectors[at] = (words){0};
        }
        census->unbroken.vectors[at] = unbroken;
        if (census->digit_count == 0)
            continue;
        UNROLLED
        for (int digit = 0, pairs = TPCD_BAND_LINES / 2; digit < BAND_DIGITS; digit++, pairs /= 2) {
            UNROLLED
            for (int pair = 0; pair < pairs; pair++)
                bits[pair] = add_bits(&census->digits[digit].vectors[at], bits[2 * pair], bits[2 * pair + 1]);
        }
        for (uint32_t digit = BAND_DIGITS; digit < census->digit_count; digit++)
            bits[0] = add_bits(&census->digits[digit].vectors[at], bits[0], (words){0});
        census->suspects.vectors[at] |= bits[0];
    }
}

static void begin_count(bit_census *census, uint32_t limit)
{
    census->digit_count = BAND_DIGITS;
    while (1u << census->digit_count < limit)
        census->digit_count++;
    for (uint32_t digit = 0; digit < census->digit_count; digit++)
        memset(&census->digits[digit], (0 - limit) >> digit & 1 ? 0xFF : 0, sizeof(channel_bits));
}

/* Time is cut into pieces so short that any run which is too long covers one. */
static bool take_census(tile_pass pass, uint64_t too_many, bit_census *census)
{
    const tpcd_tile *tile = pass.tile;
    uint32_t run = tile->settings->noisy_run, piece_bands = (run + 1) / (2 * TPCD_BAND_LINES);
    if (run && !piece_bands)
        return false;
    if (too_many && too_many <= (uint64_t)(tile->end - tile->start))
        begin_count(census, (uint32_t)too_many);
    for (int32_t start = tile->start, band = 0; start < tile->end && has_blocks_left(&pass);
         start += TPCD_BAND_LINES, band++) {
        if (run && band % piece_bands == 0)
            memset(&census->unbroken, 0xFF, sizeof census->unbroken);
        if (!note_band(&pass, census, 0, start) || !note_band(&pass, census, 1, start))
            return false;
        count_band(census);
        for (size_t at = 0;
             run && (band + 1) % piece_bands == 0 && at < TPCD_LENGTH(census->suspects.vectors); at++)
            census->suspects.vectors[at] |= census->unbroken.vectors[at];
    }
    return true;
}

/* The suspects, in the order of their channels. */
typedef struct {
    uint32_t count;
    uint16_t channel[MAX_SUSPECTS];
    uint32_t first_of_fec[MAX_FECS + 1];
    uint32_t fecs;
} suspect_list;

static bool list_suspects(const channel_bits *bits, suspect_list *list)
{
    for (uint32_t fec = 0; fec < MAX_FECS; fec++) {
        for (uint32_t word = 0; word < TPCD_FEC_CHANNELS / 16; word++) {
            for (uint32_t left = (uint16_t)bits->of_fec[fec][word]; left; left &= left - 1) {
                if (list->count == MAX_SUSPECTS)
                    return false;
                list->channel[list->count++] =
                    (uint16_t)(fec * TPCD_FEC_CHANNELS + 16 * word + tpcd_lowest_bit(left));
                list->fecs |= 1u << fec;
            }
        }
        list->first_of_fec[fec + 1] = list->count;
    }
    return true;
}

/* Overwrites the charge of each suspect that has a sample in the block. */
static void read_suspects(const tile_pass *pass, const tpcd_block *block, const suspect_list *suspects,
                          uint32_t charges[MAX_SUSPECTS])
{
    struct {
        const uint8_t *header;
        uint32_t first_sample;
    } wanted[TPCD_DENSE_MAX_LINKS];
    uint32_t count = 0, samples = 0;
    const uint8_t *header = block->bytes + 2;
    for (uint32_t links = block->bytes[0] & TPCD_DENSE_MAX_LINKS; links > 0; links--) {
        tpcd_dense_link link = tpcd_read_dense_link(header);
        wanted[count].header = header;
        wanted[count].first_sample = samples;
        count += suspects->fecs >> link.fec & 1;
        samples += tpcd_count_channels(header + link.masks_offset, link.size - link.masks_offset);
        header += link.size;
    }
    for (uint32_t i = 0; i < count; i++) {
        tpcd_dense_link link = tpcd_read_dense_link(wanted[i].header);
        eight_words masks = channels_of(pass, wanted[i].header, link);
        uint64_t low = tpcd_load64((const uint8_t *)&masks), high = (uint16_t)masks[4];
        for (uint32_t at = suspects->first_of_fec[link.fec]; at < suspects->first_of_fec[link.fec + 1];
             at++) {
            uint32_t channel = suspects->channel[at] - link.fec * TPCD_FEC_CHANNELS;
            uint64_t up_to = (channel < 64 ? low : high) << (63 - channel % 64);
            if (!(up_to >> 63))
                continue;
            uint32_t index = wanted[i].first_sample + tpcd_count_bits64(up_to) - 1 +
                             (channel < 64 ? 0 : tpcd_count_bits64(low));
            uint32_t stored = tpcd_packed_sample(header, index, tpcd_block_sample_bits(block->kind));
            float gain = pass->tile->gains
                             ? pass->workspace->gains[pass->layout->channel_cell[suspects->channel[at]]]
                             : 1;
            charges[at] = tpcd_corrected_charge(tpcd_block_charge(block->kind, stored), gain);
        }
    }
}

bool measure_suspects(tile_pass pass, uint64_t too_many, suspect_activities *found)
{
    bit_census census = {0};
    suspect_list suspects = {0};
    if (!take_census(pass, too_many, &census) || !list_suspects(&census.suspects, &suspects))
        return false;
    found->count = suspects.count;
    for (uint32_t i = 0; i < suspects.count; i++) {
        found->cell[i] = pass.layout->channel_cell[suspects.channel[i]];
        found->activity[i] = (tpcd_pad_activity){0};
    }
    for (uint32_t endpoint = 0; endpoint < 2; endpoint++)
        if (!(census.fecs[endpoint] & suspects.fecs))
            pass.next_block[endpoint] = pass.end_block[endpoint];

    uint32_t charges[MAX_SUSPECTS] = {0};
    for (int32_t time = pass.tile->start; has_blocks_left(&pass); time++) {
        for (uint32_t endpoint = 0; endpoint < 2; endpoint++) {
            const tpcd_block **next = &pass.next_block[endpoint], *end = pass.end_block[endpoint];
            for (; *next != end && (int32_t)(*next)->time == time; ++*next) {
                prefetch_after(*next, end);
                read_suspects(&pass, *next, &suspects, charges);
            }
        }
        for (uint32_t i = 0; i < suspects.count; i++) {
            uint32_t busy = charges[i] > 0;
            tpcd_extend_activity(&found->activity[i],
                                 &(tpcd_pad_activity){1, busy, busy, busy, busy, charges[i]});
            charges[i] = 0;
        }
    }
    return true;
}
