/* Joins the positions of attached clusters with their other fields, and writes the records to their rows. */
#include "cpu/decompression/kernels.h"
#include "simd/unsigned_lanes.h"

enum { BLOCK = 16, READS_AHEAD = 256, CACHE_LINE = 64 };

/* Each record as its first two words and its last. */
typedef struct {
    uint64_t heads[BLOCK];
    uint32_t tails[BLOCK];
} record_block;

TPCD_INLINE void build_records(const tpcd_flat *flat, const tpcd_position *positions, size_t first,
                               record_block *block)
{
    const unsigned_ints without_row = UINT32_MAX >> ((unsigned_ints)wide_lane_numbers() & 1) * 16;
    UNROLLED
    for (size_t i = 0; i < BLOCK; i += WIDE_LANES) {
        size_t at = first + i;
        unsigned_ints flags = load_bytes_wide(flat->attached_flags + at) << TPCD_FLAGS_SHIFT, rest[2];
        zip_lanes(flags,
                  load_bytes_wide(flat->attached_sigma_time + at) << 16 |
                      load_bytes_wide(flat->attached_sigma_pad + at) << 24,
                  rest);
        UNROLLED
        for (size_t half = 0; half < 2; half++)
            store_unsigned(block->heads + i + half * WIDE_LANES / 2,
                           (load_unsigned(positions + at + half * WIDE_LANES / 2) & without_row) |
                               rest[half]);
        store_unsigned(block->tails + i, load_words_wide(flat->attached_qmax + at) |
                                             load_words_wide(flat->attached_qtot + at) << 16);
    }
}

TPCD_INLINE void prefetch_block(const tpcd_flat *flat, const tpcd_position *positions, size_t first)
{
    UNROLLED
    for (size_t i = 0; i < BLOCK; i += CACHE_LINE / sizeof *positions)
        __builtin_prefetch(positions + first + i);
    __builtin_prefetch(flat->attached_flags + first);
    __builtin_prefetch(flat->attached_sigma_time + first);
    __builtin_prefetch(flat->attached_sigma_pad + first);
    __builtin_prefetch(flat->attached_qmax + first);
    __builtin_prefetch(flat->attached_qtot + first);
}

/* All places are found before the first record is written, since a load of `next` waits for the address of
 * every earlier store. */
TPCD_INLINE void write_block(const record_block *block, const tpcd_position *positions, tpcd_cluster **next)
{
    tpcd_cluster *places[BLOCK], nowhere;
    UNROLLED
    for (size_t i = 0; i < BLOCK; i++) {
        size_t row = positions[i].row;
        places[i] = __builtin_expect(row < TPCD_ALL_ROWS, 1) ? next[row]++ : &nowhere;
        /* The processor's own prefetcher cannot follow so many rows. */
        __builtin_prefetch((uint8_t *)places[i] + CACHE_LINE, 1);
    }
    UNROLLED
    for (size_t i = 0; i < BLOCK; i++) {
        uint8_t *place = (uint8_t *)places[i];
        tpcd_store64(place, block->heads[i]);
        tpcd_store32(place + sizeof(uint64_t), block->tails[i]);
    }
}

void FOR_ISA(write_attached)(const tpcd_flat *source, const tpcd_position *positions, size_t first,
                             size_t end, tpcd_cluster *next[TPCD_ALL_ROWS])
{
    const tpcd_flat flat = *source; /* or each byte that is written might have changed its pointers */
    for (; first + BLOCK <= end; first += BLOCK) {
        record_block block;
        build_records(&flat, positions, first, &block);
        prefetch_block(&flat, positions, TPCD_MIN(first + READS_AHEAD, end - BLOCK));
        write_block(&block, positions + first, next);
    }
    for (; first < end; first++) {
        tpcd_position position = positions[first];
        if (position.row < TPCD_ALL_ROWS)
            *next[position.row]++ = tpcd_attached_record(&flat, first, position.pad, position.time);
    }
}
