/* Masks of channels to the places of their samples. The functions write up to a vector beyond the last. */
#pragma once

#include "cpu/kernels/steps.h"

/* Where the channels of a block go. */
typedef struct {
    const uint16_t *channel_cell;
    const tpcd_mask_tables *tables;
    int16_t line; /* the place of its first cell */
} channel_map;

#ifdef TPCD_KERNEL_AVX512

/* `masks` begins with a bit for each channel of the FEC. Returns the end of the list. */
TPCD_INLINE tpcd_place *pick_channels(channel_map map, uint32_t fec, __m128i masks, tpcd_place *places)
{
    const uint16_t *cells = map.channel_cell + fec * TPCD_FEC_CHANNELS;
    uint64_t first_64 = (uint64_t)_mm_cvtsi128_si64(masks);
    uint16_t last_16 = (uint16_t)_mm_extract_epi16(masks, 4);
    store_words(places, pack_lanes(load_words(cells) | map.line, (uint32_t)first_64));
    store_words(places + tpcd_count_bits((uint32_t)first_64),
                pack_lanes(load_words(cells + LANES) | map.line, (uint32_t)(first_64 >> LANES)));
    places += tpcd_count_bits64(first_64);
    __m256i last = (__m256i)((half_words)_mm256_loadu_epi16(cells + 2 * LANES) | map.line);
    _mm256_storeu_epi16(places, _mm256_mask_compress_epi16(last, last_16, last));
    return places + tpcd_count_bits(last_16);
}

TPCD_INLINE tpcd_place *list_link(channel_map map, const uint8_t *header, tpcd_place *places)
{
    return pick_channels(map, header[TPCD_LINK_FEC], (__m128i)load_eight(header), places);
}

/* Sets a bit for each FEC. Returns the end of the links' headers. */
TPCD_INLINE const uint8_t *list_dense_links(channel_map map, const uint8_t *block, tpcd_place *places,
                                            uint32_t *fecs)
{
    const uint8_t *header = block + 2;
    for (uint32_t links = block[0] & TPCD_DENSE_MAX_LINKS; links > 0; links--) {
        tpcd_dense_link link = tpcd_read_dense_link(header);
        __m128i present = (__m128i)load_eight(header + link.masks_offset);
        places = pick_channels(map, link.fec, _mm_maskz_expand_epi8((__mmask16)link.groups, present), places);
        *fecs |= 1u << link.fec;
        header += link.size;
    }
    return header;
}

#else

/* Groups are numbered through all FECs. Returns the end of the list. */
TPCD_INLINE tpcd_place *pick_channels(channel_map map, size_t group, uint64_t mask, tpcd_place *places)
{
    store_eight(places, pick_words(map.channel_cell + 8 * group, mask, map.tables) | map.line);
    return places + tpcd_count_bits64(mask * sizeof(eight_words)); /* the offset in the table is at hand */
}

TPCD_INLINE tpcd_place *list_link(channel_map map, const uint8_t *header, tpcd_place *places)
{
    size_t first_group = header[TPCD_LINK_FEC] * TPCD_GROUPS;
    UNROLLED
    for (size_t group = 0; group < TPCD_GROUPS; group++)
        places = pick_channels(map, first_group + group, header[group], places);
    return places;
}

/* Sets a bit for each FEC. Returns the end of the links' headers. The groups of all links are listed first,
 * so that one loop serves them. */
TPCD_INLINE const uint8_t *list_dense_links(channel_map map, const uint8_t *block, tpcd_place *places,
                                            uint32_t *fecs)
{
    typedef uint8_t sixteen_bytes __attribute__((vector_size(16)));
    uint8_t groups[TPCD_DENSE_MAX_LINKS * TPCD_GROUPS + 16], masks[sizeof groups];
    size_t count = 0;
    const uint8_t *header = block + 2;
    for (uint32_t links = block[0] & TPCD_DENSE_MAX_LINKS; links > 0; links--) {
        tpcd_dense_link link = tpcd_read_dense_link(header);
        *fecs |= 1u << link.fec;
        sixteen_bytes positions = (sixteen_bytes)load_eight(map.tables->positions[link.groups]);
        store_eight(groups + count, (eight_words)(positions + (uint8_t)(link.fec * TPCD_GROUPS)));
        memcpy(masks + count, header + link.masks_offset, 16);
        count += link.size - link.masks_offset;
        header += link.size;
    }

    tpcd_store32(groups + count, 0); /* fills the last four with groups that have no channel */
    tpcd_store32(masks + count, 0);
    for (size_t i = 0; i < count; i += 4) {
        UNROLLED
        for (size_t j = i; j < i + 4; j++)
            places = pick_channels(map, groups[j], masks[j], places);
    }
    return header;
}

#endif
