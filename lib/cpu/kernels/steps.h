/* What the kernel files call in each other. Every name gets its instruction set as a suffix. */
#pragma once

#include "cpu/kernels.h"
#include "cpu/kernels/vector.h"

#define JOIN_NAME(name, isa) tpcd_##name##_##isa
#define EXPAND_NAME(name, isa) JOIN_NAME(name, isa)
#define FOR_ISA(name) EXPAND_NAME(name, TPCD_KERNEL_ISA)

/* A pass over a tile's lines, in order of time. */
typedef struct {
    tpcd_workspace *workspace;
    const tpcd_tile *tile;
    const tpcd_geometry *geometry;
    const tpcd_line_layout *layout;
    const tpcd_mask_tables *tables;
    const tpcd_block *next_block[2], *end_block[2]; /* by endpoint */
} tile_pass;

TPCD_INLINE int16_t *line_at(tpcd_workspace *workspace, int32_t time)
{
    return workspace->lines[(uint32_t)time % TPCD_RING_LINES];
}

TPCD_INLINE uint64_t *touched_at(tpcd_workspace *workspace, int32_t time)
{
    static_assert(TPCD_LINE_CELLS <= 64 * TPCD_STRETCH_CELLS, "a line's stretches fit one word");
    return &workspace->touched[(uint32_t)time % TPCD_RING_LINES];
}

/* The first cell of the lowest stretch. */
TPCD_INLINE size_t lowest_stretch(uint64_t stretches)
{
    return TPCD_STRETCH_CELLS * (size_t)__builtin_ctzll(stretches);
}

TPCD_INLINE uint8_t *claims_at(tpcd_workspace *workspace, int32_t time)
{
    return workspace->claims[(uint32_t)time % TPCD_RING_LINES];
}

TPCD_INLINE tpcd_cell_list *list_at(tpcd_cell_list lists[TPCD_CANDIDATE_LINES], int32_t time)
{
    return &lists[(uint32_t)time % TPCD_CANDIDATE_LINES];
}

/* decode.c. A pass decodes every line from `start`, which may be negative, to before `end`. */
#define begin_pass FOR_ISA(begin_pass)
#define decode_line FOR_ISA(decode_line)
tile_pass begin_pass(tpcd_workspace *workspace, const tpcd_tile *tile, int32_t start, int32_t end);
void decode_line(tile_pass *pass, int32_t time);

/* activity.c */
#define measure_tile FOR_ISA(measure_tile)
void measure_tile(tpcd_workspace *workspace, const tpcd_tile *tile);

/* survey.c */
#define survey_tile FOR_ISA(survey_tile)
void survey_tile(tpcd_workspace *workspace, const tpcd_tile *tile, tpcd_survey *survey);

/* peaks.c */
#define cluster_tile FOR_ISA(cluster_tile)
void cluster_tile(tpcd_workspace *workspace, const tpcd_tile *tile);

/* moments.c. A line's peaks are queued once all claims on their cells are in. */
#define queue_peaks FOR_ISA(queue_peaks)
#define flush_peaks FOR_ISA(flush_peaks)
void queue_peaks(const tile_pass *pass, int32_t time);
void flush_peaks(const tile_pass *pass);
