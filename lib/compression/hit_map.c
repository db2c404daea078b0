#include "compression/hit_map.h"

#include "compression/huge_pages.h"

#include <stdlib.h>

enum { CLUSTERS_PER_SPAN = 2 };

static size_t spans_for(size_t clusters)
{
    return clusters / CLUSTERS_PER_SPAN + 1;
}

static void place_clusters(tpcd_hit_row *row, uint32_t number, const tpcd_cluster *records, uint32_t count,
                           int32_t last_time_bin)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    uint32_t pads = geometry->row_pads[number];
    uint32_t pad_end = TPCD_POSITION_SCALE * pads, time_end = TPCD_POSITION_SCALE * (last_time_bin + 1);
    float width = (float)geometry->regions[geometry->row_region[number]].pad_width_um * 1e-4f;
    float middle = 0.5f * (float)(pads - 1);
    row->x = tpcd_row_x(geometry, number);
    row->half_width = 0.5f * (float)pads * width;

    for (uint32_t i = 0; i < count; i++) {
        uint32_t pad = records[i].pad, time = tpcd_cluster_time(&records[i]);
        float y = ((float)pad / TPCD_POSITION_SCALE - middle) * width;
        row->y[i] = pad < pad_end && time < time_end ? y : TPCD_FAR_AWAY;
        row->time[i] = (float)(int32_t)time / TPCD_POSITION_SCALE;
    }
    for (uint32_t i = count; i < count + TPCD_HIT_GROUP; i++)
        row->y[i] = row->time[i] = TPCD_FAR_AWAY;
}

static void index_spans(tpcd_hit_row *row, uint32_t count, int32_t last_time_bin)
{
    /* A stray cluster long after the frame must not stretch the spans. */
    while (count > 0 && row->time[count - 1] >= (float)(last_time_bin + 1))
        count--;
    uint32_t spans = (uint32_t)TPCD_MIN(spans_for(count), 1u << 24);
    row->first_time = count ? row->time[0] : 0;
    row->spans_per_bin = count ? (float)spans / (row->time[count - 1] - row->first_time + 1) : 0;
    row->last_span = (float)(spans - 1);

    uint32_t *first = row->span_first;
    for (uint32_t span = 0; span < spans; span++)
        first[span] = count;
    for (uint32_t i = count; i-- > 0;)
        first[tpcd_hit_span(row, row->time[i])] = i;
    for (uint32_t span = spans - 1; span-- > 0;)
        first[span] = TPCD_MIN(first[span], first[span + 1]);
}

bool tpcd_hit_map_build(tpcd_hit_map *map, const tpcd_sector_plan *plan, int32_t last_time_bin)
{
    size_t clusters = tpcd_planned_clusters(plan), floats = 2 * (clusters + TPCD_ROWS * TPCD_HIT_GROUP);
    size_t size = floats * sizeof(float) + (spans_for(clusters) + TPCD_ROWS) * sizeof(uint32_t);
    map->memory = malloc(size);
    if (!map->memory)
        return false;
    tpcd_prefer_huge_pages(map->memory, size);

    float *next_float = map->memory;
    uint32_t *next_span = (uint32_t *)map->memory + floats;
    for (uint32_t number = 0; number < TPCD_ROWS; number++) {
        uint32_t count = plan->row_first[number + 1] - plan->row_first[number];
        size_t padded = (size_t)count + TPCD_HIT_GROUP;
        tpcd_hit_row *row = &map->rows[number];
        *row = (tpcd_hit_row){.y = next_float,
                              .time = next_float + padded,
                              .span_first = next_span,
                              .room = TPCD_MAX_ROW_ATTACHED};
        next_float += 2 * padded;
        next_span += spans_for(count);
        place_clusters(row, number, plan->records + plan->row_first[number], count, last_time_bin);
        index_spans(row, count, last_time_bin);
    }
    return true;
}
