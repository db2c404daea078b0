/* A stage is the part of a frame's way that an engine does: finding its clusters, decompressing them, or
 * seeding them. If the engine fails, another can do the stage again. This file has what the three stages
 * share.
 */
#pragma once

#include "engine/engine.h"
#include "engine/request.h"

/* What the caller gives a stage. */
typedef struct {
    tpcd_engine *engine;
    const tpcd_request *request;
    uint32_t orbits;
    bool seeds;                  /* the engine is to seed the clusters as it writes them out */
    uint64_t rank;               /* of the first sector */
    void (*done)(void *context); /* called once, from any thread; it should be brief */
    void *context;
} tpcd_stage_order;

typedef struct {
    tpcd_stage_order order;

    /* For the caller, once done. Without TPCD_DONE there are no buffers and no start hits. */
    tpcd_outcome outcome;
    tpcd_error error;
    tpcd_buffer *clusters, *links;
    tpcd_seeding seedings[TPCD_SECTORS];
} tpcd_stage;

/* Notes a failure. The first is kept, unless the engine itself fails later. */
void tpcd_stage_fail(tpcd_stage *stage, tpcd_outcome outcome, const tpcd_error *error);
void tpcd_stage_lack_memory(tpcd_stage *stage, const char *purpose);

/* If cluster_bytes is past the request's limit, fails the stage and returns false. */
bool tpcd_stage_admits(tpcd_stage *stage, size_t cluster_bytes);

/* A buffer of the engine's outputs. NULL if the stage has failed, now or before. */
tpcd_buffer *tpcd_stage_take_buffer(tpcd_stage *stage, size_t size);

/* Prepares a sector's seeding, with its links from `first_link` on in the stage's buffer, if it has one. */
tpcd_seeding *tpcd_stage_plan_seeding(tpcd_stage *stage, uint32_t sector,
                                      const tpcd_sector_clusters *clusters, size_t first_link);

/* Takes the buffer for the links if it is needed, and prepares all sectors. False if the stage has failed. */
bool tpcd_stage_plan_seedings(tpcd_stage *stage, const tpcd_sector_clusters sectors[TPCD_SECTORS]);

/* Calls `done`, after which the stage may be gone. */
void tpcd_stage_end(tpcd_stage *stage);

void tpcd_stage_free_starts(tpcd_stage *stage);

/* A buffer for clusters or links: of the request's `preferred_outputs` if that can be, or else the engine's.
 */
tpcd_outcome tpcd_take_output_buffer(tpcd_engine *engine, const tpcd_request *request, size_t size,
                                     tpcd_buffer **buffer, tpcd_error *error);
