/* Numbers the chains that links form. */
#pragma once

#include "seeding/seeding.h"

TPCD_BEGIN_C

typedef struct {
    uint32_t number;
    uint32_t length; /* in clusters; 0 for a cluster without a link, which is in no chain */
} tpcd_chain;

/* Gives each cluster of a sector its chain. Chains are numbered from `*next_number` on, in the order of their
 * innermost clusters. The links must be mutual, as an engine's are. */
void tpcd_find_chains(const uint32_t row_clusters[TPCD_ROWS], const tpcd_link *links, uint32_t *next_number,
                      tpcd_chain *chains);

TPCD_END_C
