/* Derives which pad each channel reads. Every FEC owns a wedge of its region, which is a run of neighbouring
 * pads in each row. Even pins take the left part of a run and odd pins the right part. The right half of a
 * region mirrors the left. */
#include "geometry/pad_map.h"

enum { WEDGE_APEX_UM = 70000, INNER_PINS_OF_A_SIDE = 20, LEFT = 0, RIGHT = 1 };

/* Pairs of pads that lie in each other's wedge. */
static const tpcd_pad swaps[][2] = {
    {{5, 22}, {15, 24}},    {{82, 9}, {86, 9}},   {{97, 37}, {112, 42}},
    {{114, 38}, {123, 40}}, {{120, 5}, {126, 5}},
};

/* The pads in the left part of each run, which follow the board layout: a word for each FEC of the region's
 * left half, a digit for each row. A FEC in the middle has no word, and its runs are cut in half. */
static const char *const left_parts[TPCD_REGIONS][TPCD_MAX_FECS / 2] = {
    {"32222232223232323", "22223322233223232", "22232223232232323", "32222333213232322", "22323222223232332",
     "22222323223232323", "23232323332222222"},
    {"232332323332333", "322332342223333", "323233223333233", "323233332233323", "232323233323333",
     "232323233233333", "333333223232323"},
    {"3232323232323232", "3222323232332323", "2232323322323332", "2323222223333323", "3232232322333232",
     "2322332233233232", "2223323332322332", "2323232233232323", "2323232323232323"},
    {"232332323333332", "232332342233323", "323233223323243", "323233422333223", "232323233332333",
     "333232332333232", "322333223323333", "232334333223232", "232323233233333"},
    {"222232223223223222", "232223222222232232", "222222322223222323", "222222222332232322",
     "222232222223322223", "222222232322222323", "222222222223323232", "222323223322222222",
     "222222222232323232"},
    {"3223223233232323", "3232322232323233", "2232232233332323", "2323232323232323", "3232232233233232",
     "2322323233233232", "2223222233332333", "3232323232323232", "3232323232323232"},
    {"2232322223333323", "2323223332332232", "3223223233322332", "2232323233332232", "2323222233332323",
     "3232232233232323", "2322323233233232", "2223232223332333", "3232323232323232", "3232323232323232"},
    {"32333333333332", "23333323333333", "33233233333333", "23332333333333", "33233332333333",
     "33333233333233", "33322334332333", "32333333233333", "33332323333333", "23233324333333"},
    {"3333332433343", "3333334333333", "3333332433433", "3333332443333", "3333332434333", "3333332433433",
     "3333335233333", "3333332443333", "3333332334433", "3333332333344"},
    {"333443334343", "434333343343", "343334333443", "334333443343", "433343433433", "334333343434",
     "433333443334", "334343343343", "434333333434", "333333443434"},
};

/* Gives each FEC the next 80 pads by their direction from the apex. Within a row the direction rises with the
 * pad, so this merges the rows. */
static void cut_wedges(const tpcd_geometry *geometry, const tpcd_region *region, uint8_t *pad_fec)
{
    uint32_t next_pad[TPCD_MAX_REGION_ROWS] = {0};
    for (uint32_t rank = 0; rank < region->fecs * TPCD_FEC_CHANNELS; rank++) {
        uint32_t best = 0;
        int64_t best_across = 1, best_along = 0; /* further right than any pad */
        for (uint32_t i = 0; i < region->rows; i++) {
            uint32_t pads = geometry->row_pads[region->first_row + i];
            int64_t across = 2 * (int64_t)next_pad[i] + 1 - pads;
            int64_t along = region->first_x_um + region->pad_length_um * i - WEDGE_APEX_UM;
            if (next_pad[i] < pads && across * best_along < best_across * along) {
                best = i;
                best_across = across;
                best_along = along;
            }
        }
        uint32_t number = geometry->row_first_pad[region->first_row + best] + next_pad[best]++;
        pad_fec[number] = (uint8_t)(rank / TPCD_FEC_CHANNELS);
    }
}

/* Gives the next pins of one side to a part of `size` pads that begins at `first`, next to the cut. */
static void wire_part(tpcd_pad *pin_pad, const uint32_t used[2], uint32_t side, tpcd_pad first, uint32_t size)
{
    /* Once the other side has filled the inner connector, this side's last inner pins take its far pads. */
    bool finishes_inner = used[!side] >= INNER_PINS_OF_A_SIDE && used[side] < INNER_PINS_OF_A_SIDE;
    uint32_t far_pads = finishes_inner ? TPCD_MIN(INNER_PINS_OF_A_SIDE - used[side], size) : 0;
    for (uint32_t i = 0; i < size; i++) {
        uint32_t distance = i < far_pads ? size - far_pads + i : i - far_pads;
        uint32_t pad = side == LEFT ? first.pad - distance : first.pad + distance;
        pin_pad[2 * (used[side] + i) + side] = (tpcd_pad){first.row, (uint8_t)pad};
    }
}

static void wire_fec(const tpcd_geometry *geometry, uint32_t region_index, uint32_t fec,
                     const uint8_t *pad_fec, tpcd_pad *pin_pad)
{
    const tpcd_region *region = &geometry->regions[region_index];
    const char *word = left_parts[region_index][fec];
    uint32_t used[2] = {0, 0};
    for (uint32_t i = 0; i < region->rows; i++) {
        uint8_t row = (uint8_t)(region->first_row + i);
        const uint8_t *fecs = pad_fec + geometry->row_first_pad[row];
        uint32_t start = 0, length = 0;
        while (fecs[start] != fec)
            start++;
        while (fecs[start + length] == fec)
            length++;

        uint32_t left = word ? (uint32_t)(word[i] - '0') : length / 2;
        wire_part(pin_pad, used, LEFT, (tpcd_pad){row, (uint8_t)(start + left - 1)}, left);
        wire_part(pin_pad, used, RIGHT, (tpcd_pad){row, (uint8_t)(start + left)}, length - left);
        used[LEFT] += left;
        used[RIGHT] += length - left;
    }
}

/* A link interleaves five streams of 16 pins, two channels at a time. */
static uint32_t channel_pin(uint32_t region, uint32_t channel)
{
    uint32_t group = (channel % 10 / 2 + region % 2) % 5;
    return 16 * group + 2 * (channel / 10) + channel % 2;
}

static void connect(tpcd_geometry *geometry, uint32_t region, uint32_t fec, uint32_t channel, tpcd_pad pad)
{
    geometry->channel_pad[region][fec][channel] = pad;
    geometry->pad_channel[geometry->row_first_pad[pad.row] + pad.pad] =
        (tpcd_channel){(uint8_t)fec, (uint8_t)channel};
}

void tpcd_build_pad_map(tpcd_geometry *geometry)
{
    uint8_t pad_fec[TPCD_PADS] = {0};
    for (uint32_t region = 0; region < TPCD_REGIONS; region++)
        cut_wedges(geometry, &geometry->regions[region], pad_fec);
    for (size_t i = 0; i < TPCD_LENGTH(swaps); i++) {
        uint8_t *a = &pad_fec[geometry->row_first_pad[swaps[i][0].row] + swaps[i][0].pad];
        uint8_t *b = &pad_fec[geometry->row_first_pad[swaps[i][1].row] + swaps[i][1].pad];
        uint8_t fec = *a;
        *a = *b;
        *b = fec;
    }

    for (uint32_t region = 0; region < TPCD_REGIONS; region++) {
        uint32_t fecs = geometry->regions[region].fecs;
        for (uint32_t fec = 0; fec <= (fecs - 1) / 2; fec++) {
            tpcd_pad pin_pad[TPCD_FEC_CHANNELS] = {0};
            wire_fec(geometry, region, fec, pad_fec, pin_pad);
            for (uint32_t channel = 0; channel < TPCD_FEC_CHANNELS; channel++) {
                uint32_t pin = channel_pin(region, channel);
                tpcd_pad mirrored = pin_pad[pin ^ 1];
                mirrored.pad = (uint8_t)(geometry->row_pads[mirrored.row] - 1 - mirrored.pad);
                connect(geometry, region, fecs - 1 - fec, channel, mirrored);
                connect(geometry, region, fec, channel, pin_pad[pin]);
            }
        }
    }
}
