/* A pad row while the cpu engine seeds it, and the steps that it goes through. A step that takes a
 * neighbouring row finds it in the same array.
 *
 * There are two searches. In a row that is sorted by time, a window in z is a *run* of indices, and the
 * search by runs needs no memory. It *defers* the clusters that it would be slow for. The search by cells
 * takes those, once their rows are binned. */
#pragma once

#include "seeding/neighbours.h"

enum {
    TPCD_SEED_BATCH = 32, /* clusters whose arithmetic is done together */
    /* So many floats after a binned row's `y` and `z` must be readable. */
    TPCD_SEED_OVERREAD = 8,
};

/* The up link of a cluster that is deferred. */
#define TPCD_DEFERRED (TPCD_NO_LINK - 1)

typedef struct {
    const tpcd_cluster *records;
    tpcd_link *links; /* by index; proposals at first */
    uint32_t count;
    tpcd_row_scale scale;
    tpcd_grid grid;
    bool is_sorted; /* by time */
    bool is_ranked; /* or else the places are in order of cell only */

    /* Only a binned row has these. */
    uint32_t *cell_starts;
    float *y, *z; /* stored positions, by place */
    uint32_t *indices;
} tpcd_seed_row;

/* Some clusters of a row that proposes: indices for the search by runs, and places for the search by cells.
 */
typedef struct {
    const tpcd_seed_settings *settings;
    const tpcd_seed_row *row;
    tpcd_places places;
} tpcd_seed_slice;

typedef struct {
    uint32_t settled, deferred; /* clusters; see tpcd_seed_settle */
    uint64_t most_pairs;        /* a bound on the slice's pairs, if none of its clusters is deferred */
} tpcd_run_report;

typedef struct {
    /* Sets `grid` and `is_sorted` of a row that has clusters and its scale. */
    void (*measure)(tpcd_seed_row *row);
    /* Makes each cluster's proposal or defers it, in linear time. */
    tpcd_run_report (*search_runs)(const tpcd_seed_slice *slice);

    /* Puts a row's places and cell_starts into `room`, in linear time. `turns` is scratch, one for each
     * cluster. */
    void (*bin)(tpcd_seed_row *row, uint32_t *room, uint32_t *turns);
    /* The row, and those two above and two below, must be binned. */
    uint64_t (*count_pairs)(const tpcd_seed_slice *slice);
    /* Makes the proposals of the deferred clusters. The rows two above and two below must be ranked. */
    void (*search_cells)(const tpcd_seed_slice *slice);

    /* Drops those of a row's proposals that are not mutual. It reads the rows two above and two below, which
     * may have been linked already. The row must be one that proposes. */
    void (*link)(const tpcd_seed_row *row);
    /* Appends the row's start hits, which are `start` with their index. False if memory ran out. */
    bool (*find_starts)(const tpcd_seed_row *row, tpcd_start start, tpcd_starts *starts);
} tpcd_seed_kernels;

extern const tpcd_seed_kernels tpcd_seed_kernels_portable, tpcd_seed_kernels_avx2;

/* The size of the room that `bin` needs. */
static inline size_t tpcd_seed_bin_words(const tpcd_seed_row *row)
{
    return 3 * (size_t)row->count + tpcd_grid_cells(&row->grid) + 1 + TPCD_SEED_OVERREAD;
}

/* Sorts the cells that `bin` left unsorted. False if memory ran out. */
bool tpcd_seed_row_rank(tpcd_seed_row *row);

/* One cluster's proposal, by the letter of the rules. The runs must hold all its candidates, and each window
 * at most TPCD_MAX_UP_CANDIDATES. */
tpcd_link tpcd_seed_settle(const tpcd_seed_slice *slice, uint32_t index, tpcd_places above,
                           tpcd_places below);
