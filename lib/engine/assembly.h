/* Takes a frame's sectors through one engine, and assembles their clusters into payloads. A sector is written
 * out as soon as all before it are counted, so the engine holds only a few at a time. */
#pragma once

#include "engine/buffer_cache.h"
#include "frame/frame_index.h"

typedef enum {
    TPCD_SECTOR_COMPUTING,
    TPCD_SECTOR_COUNTED,
    TPCD_SECTOR_EMITTING,
    TPCD_SECTOR_ENDED
} tpcd_sector_stage;

typedef struct {
    /* Set by the caller, with the rest zero. */
    tpcd_buffer_cache *cache; /* and with it, the engine */
    const tpcd_frame_index *index;
    const tpcd_request *request;
    uint64_t rank;               /* of the first sector */
    void (*done)(void *context); /* called once, from any thread; it should be brief */
    void *context;

    /* For the caller, once done. Without TPCD_DONE there is no buffer. */
    tpcd_outcome outcome;
    tpcd_error error;
    tpcd_buffer *buffer;
    tpcd_job jobs[TPCD_SECTORS];

    pthread_mutex_t lock;
    tpcd_sector_stage stages[TPCD_SECTORS];
    size_t record_offsets[TPCD_SECTORS];
    size_t used_bytes;
    uint32_t placed, emitting; /* sectors */
} tpcd_assembly;

void tpcd_assembly_start(tpcd_assembly *assembly);

/* Cuts rows that pass the request's limit, writes the count tables, and points the result's spans of clusters
 * into the buffer. The result's tally must have the sectors already. */
void tpcd_assembly_finish(tpcd_assembly *assembly, tpcd_result *result);
