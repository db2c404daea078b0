#include "seeding/chains.h"

static uint32_t length_from(const size_t *row_firsts, const tpcd_link *links, uint32_t row, size_t cluster)
{
    uint32_t length = 1;
    for (; links[cluster].up != TPCD_NO_LINK; length++) {
        row += TPCD_LINK_ROWS;
        assert(row < TPCD_ROWS);
        cluster = row_firsts[row] + links[cluster].up;
    }
    return length;
}

void tpcd_find_chains(const uint32_t row_clusters[TPCD_ROWS], const tpcd_link *links, uint32_t *next_number,
                      tpcd_chain *chains)
{
    size_t row_firsts[TPCD_ROWS + 1] = {0};
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        row_firsts[row + 1] = row_firsts[row] + row_clusters[row];
    for (uint32_t row = 0; row < TPCD_ROWS; row++) {
        for (size_t cluster = row_firsts[row]; cluster < row_firsts[row + 1]; cluster++) {
            if (row >= TPCD_LINK_ROWS && links[cluster].down != TPCD_NO_LINK)
                chains[cluster] = chains[row_firsts[row - TPCD_LINK_ROWS] + links[cluster].down];
            else if (links[cluster].up != TPCD_NO_LINK)
                chains[cluster] =
                    (tpcd_chain){(*next_number)++, length_from(row_firsts, links, row, cluster)};
            else
                chains[cluster] = (tpcd_chain){0};
        }
    }
}
