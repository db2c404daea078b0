/* The inner loops of the cpu engine: one table of functions for each instruction set. */
#pragma once

#include "clustering/cluster.h"
#include "clustering/line_layout.h"
#include "clustering/survey.h"
#include "frame/block_index.h"

#include <stdalign.h>

enum {
    TPCD_RING_LINES = 16,      /* the steps trail the decoder by up to 10 lines */
    TPCD_CANDIDATE_LINES = 8,  /* a bit for each in a byte */
    TPCD_MAX_TILE_BINS = 1024, /* the overlap of two tiles then costs 1.6 % */
    TPCD_STRETCH_CELLS = 32,   /* a line of the cache */
    TPCD_MAX_LANES = 16,
    TPCD_CLUSTER_SPAN = 5,                             /* pads, and time bins */
    TPCD_CUT_SETS = 1 << (TPCD_FATES - TPCD_CUT_QTOT), /* with a bit for each cut from that one on */
};

/* Some time bins of one region: a thread's share of the work. */
typedef struct {
    uint32_t region;
    int32_t start, end;
    const tpcd_block_list *lists; /* of the region's two endpoints */
    const tpcd_cluster_settings *settings;
    const float *gains;         /* by pad number, or NULL */
    const uint16_t *noisy_from; /* by pad number: the first window in which it is noisy */
    uint32_t window;
    uint32_t *peaks_by_cuts; /* NULL, or TPCD_CUT_SETS counters for find_clusters to add to */
} tpcd_tile;

/* tpcd_pad_activity for every cell of a line. The largest is a cell's value. */
typedef struct {
    alignas(64) int16_t busy_bins[TPCD_LINE_CELLS];
    int16_t first_run[TPCD_LINE_CELLS], longest_run[TPCD_LINE_CELLS], last_run[TPCD_LINE_CELLS];
    int16_t largest[TPCD_LINE_CELLS];
} tpcd_line_activity;

typedef struct {
    uint32_t count;
    uint16_t cells[TPCD_LINE_CELLS / 2 + 2]; /* no two are neighbours */
} tpcd_cell_list;

/* Peaks that wait to become clusters, a vector of them at a time. */
typedef struct {
    /* For each line of a peak, five cells and then their five bytes of claims. Peak i lies at [i % 8][i / 8].
     */
    alignas(64) int16_t windows[TPCD_CLUSTER_SPAN][8 * TPCD_MAX_LANES];
    int16_t time[TPCD_MAX_LANES]; /* from the tile's start */
    int16_t pad[TPCD_MAX_LANES], row_pads[TPCD_MAX_LANES];
    uint8_t row[TPCD_MAX_LANES]; /* in the region */
    uint32_t count;
} tpcd_waiting_peaks;

typedef TPCD_ARRAY(tpcd_cluster) tpcd_clusters;

/* A thread's scratch memory, which fits its second-level cache. Start with all zero. */
typedef struct {
    alignas(64) int16_t lines[TPCD_RING_LINES][TPCD_LINE_CELLS];
    uint8_t claims[TPCD_RING_LINES][TPCD_LINE_CELLS];
    int16_t candidate_floor[TPCD_LINE_CELLS];   /* a candidate's value is above this */
    uint16_t least_bridge[TPCD_LINE_CELLS];     /* and a bridge's at least this */
    uint8_t candidate_history[TPCD_LINE_CELLS]; /* bit t % 8: the cell is a candidate at time t */
    float gains[TPCD_LINE_CELLS];
    tpcd_waiting_peaks waiting;
    tpcd_cell_list candidates[TPCD_CANDIDATE_LINES], peaks[TPCD_CANDIDATE_LINES];
    uint64_t touched[TPCD_RING_LINES]; /* a bit for each stretch of a line that may have samples */

    /* The results. */
    tpcd_line_activity activity;
    tpcd_clusters rows[TPCD_MAX_REGION_ROWS]; /* each sorted */
    uint32_t duplicates[2];                   /* by endpoint */
    bool out_of_memory;
} tpcd_workspace;

typedef struct {
    const char *name;
    tpcd_page_checker *check_page;
    /* Fills the workspace's activity. */
    void (*measure_activity)(tpcd_workspace *workspace, const tpcd_tile *tile);
    /* Fills its rows with the clusters whose peaks lie in the tile, and counts the tile's duplicates. */
    void (*find_clusters)(tpcd_workspace *workspace, const tpcd_tile *tile);
    /* Adds the tile's samples and maxima, given its peaks_by_cuts. Tiles may do so side by side. */
    void (*survey)(tpcd_workspace *workspace, const tpcd_tile *tile, tpcd_survey *survey);
} tpcd_cpu_kernels;

extern const tpcd_cpu_kernels tpcd_kernels_portable, tpcd_kernels_avx2;

/* Moves the last of `count` clusters back to its place among the others, which are sorted. False if it was
 * there already. Clusters are found almost in order, so the way is short. */
static inline bool tpcd_settle_last(tpcd_cluster *clusters, size_t count)
{
    size_t place = count - 1;
    if (place == 0 || tpcd_cluster_time(&clusters[place - 1]) < tpcd_cluster_time(&clusters[place]))
        return false;
    tpcd_cluster last = clusters[place];
    for (; place > 0 && tpcd_cluster_before(&last, &clusters[place - 1]); place--)
        clusters[place] = clusters[place - 1];
    clusters[place] = last;
    return place != count - 1;
}
