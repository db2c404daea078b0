/* The inner loops of the cpu engine: one table of functions for each instruction set. */
#pragma once

#include "clustering/cluster.h"
#include "clustering/line_layout.h"
#include "clustering/noisy_pads.h"
#include "clustering/survey.h"
#include "frame/block_index.h"

#include <stdalign.h>

enum {
    TPCD_RING_LINES = 32,      /* a band, and the 10 lines by which the last step trails the decoder */
    TPCD_BAND_LINES = 16,      /* that the steps which work on lists take at once */
    TPCD_LINE_STRIDE = 2048,   /* makes the ring 2^16 cells long */
    TPCD_MAX_TILE_BINS = 1024, /* the overlap of two tiles then costs 1.6 % */
    TPCD_STRETCH_CELLS = 32,   /* a line of the cache */
    TPCD_MAX_LANES = 32,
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

/* A cell of the ring: TPCD_LINE_STRIDE * line + cell. Steps in time wrap around as the ring does. */
typedef uint16_t tpcd_place;

/* No two maxima are side by side, and a list spans a band and up to eight more lines. */
enum { TPCD_MAX_PLACES = (TPCD_BAND_LINES + 8) * TPCD_LINE_CELLS / 2 + 2 * TPCD_MAX_LANES };

/* Line by line. */
typedef struct {
    uint32_t count;
    tpcd_place at[TPCD_MAX_PLACES];
} tpcd_place_list;

enum {
    TPCD_MAX_LISTED_SAMPLES = 160 * TPCD_BAND_LINES, /* for more in a band, searching every cell is quicker */
    TPCD_WRITTEN_TOGETHER = 512,                     /* samples that do not wait for the band's end */
};

/* Lines that were decoded together. Unless they are dense, only their listed cells are searched and cleared.
 */
typedef struct {
    int32_t start, end;
    uint16_t cells; /* of a line */
    bool is_dense;
    uint32_t line_start[TPCD_BAND_LINES + 1]; /* in the list, which has each cell with a sample once */
    alignas(64) tpcd_place
        places[TPCD_MAX_LISTED_SAMPLES + TPCD_WRITTEN_TOGETHER + TPCD_MAX_BLOCK_SAMPLES + 2 * TPCD_MAX_LANES];
} tpcd_band;

/* One time bin around each of a vector of cells, eight words for each. */
typedef struct {
    alignas(64) int16_t words[8 * TPCD_MAX_LANES];
} tpcd_window_line;

/* Peaks that wait to become clusters, a vector of them at a time. */
typedef struct {
    tpcd_window_line windows[TPCD_CLUSTER_SPAN]; /* five cells, and then their five bytes of claims */
    uint16_t time[TPCD_MAX_LANES];               /* from the tile's start */
    tpcd_pad pad[TPCD_MAX_LANES];
    uint16_t row_pads[TPCD_MAX_LANES];
    uint32_t count;
} tpcd_waiting_peaks;

typedef TPCD_ARRAY(tpcd_cluster) tpcd_clusters;

/* A thread's scratch memory. The part in use fits the second-level cache. Start with all zero. */
typedef struct {
    alignas(64) int16_t cells[TPCD_RING_LINES * TPCD_LINE_STRIDE + 2 * TPCD_STRETCH_CELLS]; /* with margins */
    uint8_t claims[TPCD_RING_LINES * TPCD_LINE_STRIDE];
    int16_t candidate_floor[TPCD_LINE_CELLS];   /* a candidate's value is above this */
    uint16_t possible_bridges[TPCD_LINE_CELLS]; /* of the nine cells around, those on usable pads */
    float gains[TPCD_LINE_CELLS];
    tpcd_band bands[2];                    /* the last two that were decoded */
    uint16_t stale_cells[TPCD_RING_LINES]; /* at the start of each other line; any other cell is 0 */
    tpcd_waiting_peaks waiting;
    tpcd_place_list candidates, peaks;
    uint32_t queued_peaks; /* the first of the peaks, which stay listed until their claims are cleared */
    uint16_t bridges[TPCD_MAX_PLACES]; /* of the latest peaks */

    /* The results. */
    uint16_t noisy_cells[TPCD_LINE_CELLS];
    uint32_t noisy_count;
    tpcd_clusters rows[TPCD_MAX_REGION_ROWS]; /* each by the time of the peak */
    uint32_t duplicates[2];                   /* by endpoint */
    bool out_of_memory;
} tpcd_workspace;

typedef struct {
    const char *name;
    tpcd_page_checker *check_page;
    /* Fills the workspace's noisy cells. The tile is all that is looked at for its window, however long. */
    void (*find_noisy_pads)(tpcd_workspace *workspace, const tpcd_tile *tile, const tpcd_windows *windows);
    /* Fills its rows with the clusters whose peaks lie in the tile, and counts the tile's duplicates. */
    void (*find_clusters)(tpcd_workspace *workspace, const tpcd_tile *tile);
    /* Adds the tile's samples and maxima, given its peaks_by_cuts. Tiles may do so side by side. */
    void (*survey)(tpcd_workspace *workspace, const tpcd_tile *tile, tpcd_survey *survey);
} tpcd_cpu_kernels;

extern const tpcd_cpu_kernels tpcd_kernels_portable, tpcd_kernels_avx2, tpcd_kernels_avx512;
