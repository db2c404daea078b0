#include "processor/stage.h"

#include <inttypes.h>
#include <stdlib.h>

void tpcd_stage_fail(tpcd_stage *stage, tpcd_outcome outcome, const tpcd_error *error)
{
    if (outcome != TPCD_DONE && (stage->outcome == TPCD_DONE || outcome == TPCD_ENGINE_FAILED)) {
        stage->outcome = outcome;
        stage->error = *error;
    }
}

void tpcd_stage_lack_memory(tpcd_stage *stage, const char *purpose)
{
    tpcd_error error;
    tpcd_error_set(&error, "out of memory for %s", purpose);
    tpcd_stage_fail(stage, TPCD_OUT_OF_MEMORY, &error);
}

bool tpcd_stage_admits(tpcd_stage *stage, size_t cluster_bytes)
{
    uint64_t limit = stage->order.request->max_output_bytes;
    if (limit == 0 || cluster_bytes <= limit)
        return true;
    tpcd_error error;
    tpcd_error_set(&error, "the clusters take more than the limit of %" PRIu64 " bytes", limit);
    tpcd_stage_fail(stage, TPCD_OUTPUT_TOO_LARGE, &error);
    return false;
}

tpcd_outcome tpcd_take_output_buffer(tpcd_engine *engine, const tpcd_request *request, size_t size,
                                     tpcd_buffer **buffer, tpcd_error *error)
{
    bool writes_anywhere = engine->outputs.allocator.allocate == tpcd_host_allocate;
    if (request->preferred_outputs && writes_anywhere && request->products & TPCD_WANT_CLUSTERS &&
        !request->per_sector &&
        tpcd_buffer_take(request->preferred_outputs, size, buffer, &(tpcd_error){0}) == TPCD_DONE)
        return TPCD_DONE;
    return tpcd_buffer_take(&engine->outputs, size, buffer, error);
}

tpcd_buffer *tpcd_stage_take_buffer(tpcd_stage *stage, size_t size)
{
    tpcd_buffer *buffer = NULL;
    tpcd_error error;
    if (stage->outcome == TPCD_DONE)
        tpcd_stage_fail(stage,
                        tpcd_take_output_buffer(stage->order.engine, stage->order.request, TPCD_MAX(size, 1),
                                                &buffer, &error),
                        &error);
    return buffer;
}

tpcd_seeding *tpcd_stage_plan_seeding(tpcd_stage *stage, uint32_t sector,
                                      const tpcd_sector_clusters *clusters, size_t first_link)
{
    tpcd_link *links = stage->links ? (tpcd_link *)stage->links->bytes + first_link : NULL;
    stage->seedings[sector] = (tpcd_seeding){.settings = &stage->order.request->seeding,
                                             .sector = sector,
                                             .orbits = stage->order.orbits,
                                             .clusters = *clusters,
                                             .links = links};
    return &stage->seedings[sector];
}

bool tpcd_stage_plan_seedings(tpcd_stage *stage, const tpcd_sector_clusters sectors[TPCD_SECTORS])
{
    if (tpcd_request_keeps_links(stage->order.request) || !stage->order.engine->has_scratch_for_links)
        stage->links = tpcd_stage_take_buffer(stage, tpcd_clusters_in_sectors(sectors) * sizeof(tpcd_link));
    size_t before = 0;
    for (uint32_t sector = 0; stage->outcome == TPCD_DONE && sector < TPCD_SECTORS; sector++) {
        tpcd_stage_plan_seeding(stage, sector, &sectors[sector], before);
        before += tpcd_clusters_in_rows(sectors[sector].row_clusters);
    }
    return stage->outcome == TPCD_DONE;
}

void tpcd_stage_free_starts(tpcd_stage *stage)
{
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        free(stage->seedings[sector].starts.at);
        stage->seedings[sector].starts = (tpcd_starts){0};
    }
}

void tpcd_stage_end(tpcd_stage *stage)
{
    if (stage->outcome != TPCD_DONE) {
        void (*let_go)(tpcd_buffer **) =
            stage->outcome == TPCD_ENGINE_FAILED ? tpcd_buffer_discard : tpcd_buffer_give_back;
        let_go(&stage->clusters);
        let_go(&stage->links);
        tpcd_stage_free_starts(stage);
    }
    stage->order.done(stage->order.context);
}
