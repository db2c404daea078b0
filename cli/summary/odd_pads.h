/* The hot and the dead pads of an input, as `inspect` and `report` list them. */
#pragma once

#include "base/array.h"
#include "files/tables/pad_sums.h"

#include <jansson.h>

typedef struct {
    uint32_t sector, row, pad, cru, fec, channel;
    bool is_by_samples;    /* else by clusters */
    uint64_t count, usual; /* its own, and the median of its row */
} odd_pad;

/* Neighbouring FECs of one CRU that have no hit. */
typedef struct {
    uint32_t cru, first_fec, last_fec;
    bool is_whole_cru;
} dead_links;

typedef TPCD_ARRAY(odd_pad) odd_pad_list;

typedef struct {
    odd_pad_list hot;  /* the hottest first */
    odd_pad_list dead; /* without those of the links */
    TPCD_ARRAY(dead_links) links;
} odd_pads;

/* `self` must be all zero, and is to be cleared whatever the outcome. False if memory ran out. */
bool odd_pads_find(odd_pads *self, const pad_sums *sums, const pad_scope *scope);
void odd_pads_clear(odd_pads *self);

/* Those of the links too. */
uint64_t odd_pads_count_dead(const odd_pads *self);

/* The counts hot_pads and dead_pads, and the first `most` entries of hot_pad_list, dead_pad_list and
 * dead_link_list. */
json_t *odd_pads_to_json(const odd_pads *self, size_t most);
