/* Look-up tables that turn a short mask into the positions of its set bits, without a branch. */
#pragma once

#include <stdalign.h>
#include <stdint.h>

typedef struct {
    alignas(64) uint8_t set_words[256][16]; /* the byte indexes of the 16-bit words whose bits are set */
    uint64_t set_bits[256];                 /* the positions of the set bits, a byte for each */
    /* For masks of ten bits. */
    uint8_t positions[1024][16]; /* of the set bits */
    uint8_t ranks[1024][16];     /* of each set bit among them; 0x80 for any other bit */
} tpcd_mask_tables;

/* Built on the first call; safe from any thread. */
const tpcd_mask_tables *tpcd_mask_tables_get(void);
