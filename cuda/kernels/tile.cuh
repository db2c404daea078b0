/* A tile is a thread block's share of a batch: one region, during a span of time. */
#pragma once

#include "kernels/kernels.cuh"

typedef struct {
    uint32_t region, window;
    int32_t start, end; /* a short last window can leave a tile without any bin */
    const tpcd_line_layout *layout;
} tile;

/* Cuts the first `window_count` windows, up to `last_end`, into tiles of at most `length` bins. */
TPCD_INLINE tile_plan plan_tiles(const tpcd_windows *windows, uint32_t window_count, uint32_t last_end,
                                 uint32_t length)
{
    tile_plan plan = {*windows, window_count, 0, length, last_end};
    if (window_count > 0) {
        uint32_t last = last_end - tpcd_window_start(windows, window_count - 1);
        uint32_t longest = window_count > 1 ? TPCD_MAX(last, tpcd_window_start(windows, 1)) : last;
        plan.parts = TPCD_DIVIDE_UP(longest, length);
    }
    return plan;
}

TPCD_INLINE uint32_t count_tiles(const device_batch *batch, const tile_plan *plan)
{
    return batch->region_count * plan->window_count * plan->parts;
}

/* Tiles are numbered by region, then by window, then by part. */
TPCD_DEVICE tile tile_at(const device_batch *batch, const tile_plan *plan, uint32_t index)
{
    tile self;
    self.region = batch->regions[index / plan->parts / plan->window_count];
    self.window = index / plan->parts % plan->window_count;
    self.layout = &batch->layouts[self.region];
    bool is_last = self.window + 1 == plan->window_count;
    uint32_t window_end = is_last ? plan->last_end : tpcd_window_start(&plan->windows, self.window + 1);
    uint32_t start =
        min(tpcd_window_start(&plan->windows, self.window) + index % plan->parts * plan->length, window_end);
    self.start = (int32_t)start;
    self.end = (int32_t)min(start + plan->length, window_end);
    return self;
}

/* Whether any of the tile's own bins has a block. A barrier for the whole thread block. */
TPCD_DEVICE bool tile_has_samples(const device_batch *batch, const tile *self)
{
    const uint32_t *first_block = batch->first_block + 2 * self->region * batch->bins;
    uint32_t any = 0;
    for (uint32_t time = self->start + threadIdx.x; time < (uint32_t)self->end; time += blockDim.x)
        any |= first_block[time] | first_block[batch->bins + time];
    return __syncthreads_or(any != 0);
}
