#include "compression/hit_map.h"

#include "compression/huge_pages.h"

#include <stdlib.h>

enum { CLUSTERS_PER_SPAN = 2 };

static size_t spans_for(size_t clusters)
{
    return clusters / CLUSTERS_PER_SPAN + 1;
}

static void place_clusters(tpcd_hit_row *row, tpcd_hit_place *places, uint32_t number,
                           const tpcd_cluster *records, uint32_t count, int32_t last_time_bin)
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
        places[i].y = pad < pad_end && time < time_end ? y : TPCD_FAR_AWAY;
        places[i].time = (float)(int32_t)time / TPCD_POSITION_SCALE;
    }
    for (uint32_t i = count; i < count + TPCD_HIT_GROUP; i++)
        places[i].y = places[i].time = TPCD_FAR_AWAY;
}

static void index_spans(tpcd_hit_map *map, tpcd_hit_row *row, uint32_t count, int32_t last_time_bin)
{
    const tpcd_hit_place *places = map->places + row->first_place;
    /* A stray cluster long after the frame must not stretch the spans. */
    while (count > 0 && places[count - 1].time >= (float)(last_time_bin + 1))
        count--;
    uint32_t spans = (uint32_t)TPCD_MIN(spans_for(count), 1u << 24);
    row->first_time = count ? places[0].time : 0;
    row->spans_per_bin = count ? (float)spans / (places[count - 1].time - row->first_time + 1) : 0;
    row->last_span = (float)(spans - 1);

    const tpcd_hit_row own = *row; /* no store to a span can change a copy */
    uint32_t *first = map->span_first + own.first_span, least = own.first_place + count;
    for (uint32_t span = 0; span < spans; span++)
        first[span] = least;
    for (uint32_t i = count; i-- > 0;)
        map->span_first[tpcd_hit_span(&own, places[i].time)] = own.first_place + i;
    for (uint32_t span = spans; span-- > 0;)
        first[span] = least = TPCD_MIN(first[span], least);
}

bool tpcd_hit_map_build(tpcd_hit_map *map, const tpcd_sector_plan *plan, int32_t last_time_bin)
{
    size_t clusters = tpcd_planned_clusters(plan), places = clusters + TPCD_ROWS * TPCD_HIT_GROUP;
    size_t size = places * sizeof(tpcd_hit_place) + (spans_for(clusters) + TPCD_ROWS) * sizeof(uint32_t);
    map->places = malloc(size);
    if (!map->places)
        return false;
    tpcd_prefer_huge_pages(map->places, size);
    map->span_first = (uint32_t *)(map->places + places);
    map->row_first = plan->row_first;

    for (uint32_t number = 0, next_span = 0; number < TPCD_ROWS; number++) {
        uint32_t first = plan->row_first[number], count = plan->row_first[number + 1] - first;
        tpcd_hit_row *row = &map->rows[number];
        *row = (tpcd_hit_row){.first_span = next_span,
                              .first_place = first + number * TPCD_HIT_GROUP,
                              .room = TPCD_MAX_ROW_ATTACHED};
        next_span += (uint32_t)spans_for(count);
        place_clusters(row, map->places + row->first_place, number, plan->records + first, count,
                       last_time_bin);
        index_spans(map, row, count, last_time_bin);
    }
    return true;
}

void tpcd_hit_map_close_row(tpcd_hit_map *map, uint32_t row)
{
    for (uint32_t index = 0; index < map->row_first[row + 1] - map->row_first[row]; index++)
        tpcd_place_of(map, (tpcd_hit){row, index})->y = TPCD_FAR_AWAY;
}
