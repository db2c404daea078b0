/* Candidates and peaks are worked on one to a lane. The cells around each are copied out of the ring, eight
 * words for each time bin, and then turned so that a vector holds the same cell of all of them. */
#pragma once

#include "cpu/kernels/steps.h"

/* Each 16 bytes of a vector are turned by themselves, so eight lanes share those bytes of eight vectors. */
TPCD_INLINE void put_window(tpcd_window_line *line, size_t lane, eight_words cells)
{
    store_eight(line->words + lane % 8 * LANES + lane / 8 * 8, cells);
}

/* Turns the windows of a vector of cells, which lie as put_window puts them, into columns. */
TPCD_INLINE void transpose_windows(words columns[8])
{
    words mixed[8];
    UNROLLED
    for (int round = 0; round < 3; round++) {
        UNROLLED
        for (int i = 0; i < 4; i++) {
            mixed[2 * i] = interleave_low(columns[i], columns[i + 4]);
            mixed[2 * i + 1] = interleave_high(columns[i], columns[i + 4]);
        }
        UNROLLED
        for (int i = 0; i < 8; i++)
            columns[i] = mixed[i];
    }
}
