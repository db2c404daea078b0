#include "engine/assembly.h"

#include <inttypes.h>

static size_t record_bytes(const tpcd_job *job)
{
    size_t clusters = 0;
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        clusters += job->findings.row_clusters[row];
    return clusters * sizeof(tpcd_cluster);
}

static size_t table_bytes_before(const tpcd_assembly *assembly, uint32_t sector)
{
    return sector == 0 || assembly->request->per_sector ? TPCD_COUNT_TABLE_BYTES : 0;
}

/* Room for the sectors from `first` on. Pb-Pb gives about 0.53 bytes of clusters for a byte of pages, and 0.1
 * for a byte of digits. A wrong guess costs a copy. */
static size_t guess_bytes(const tpcd_assembly *assembly, uint32_t first)
{
    size_t bytes = 0;
    for (uint32_t sector = first; sector < TPCD_SECTORS; sector++) {
        const tpcd_batch *batch = &assembly->index->batches[sector];
        bytes += table_bytes_before(assembly, sector) +
                 (batch->digit_count ? batch->bytes / 8 : batch->bytes / 5 * 3);
    }
    return bytes;
}

static void fail(tpcd_assembly *assembly, tpcd_outcome outcome, const tpcd_error *error)
{
    /* A failed engine matters more than whatever went wrong before. */
    if (assembly->outcome == TPCD_DONE || outcome == TPCD_ENGINE_FAILED) {
        assembly->outcome = outcome;
        assembly->error = *error;
    }
}

/* Moves to a buffer of this size. No sector may be on its way out. */
static void resize(tpcd_assembly *assembly, size_t size)
{
    uint64_t limit = assembly->request->max_output_bytes;
    tpcd_buffer *buffer;
    tpcd_error error;
    tpcd_outcome outcome =
        tpcd_buffer_take(assembly->cache, limit ? TPCD_MIN(size, limit) : size, &buffer, &error);
    if (outcome != TPCD_DONE) {
        fail(assembly, outcome, &error);
        return;
    }
    if (assembly->buffer)
        memcpy(buffer->bytes, assembly->buffer->bytes, assembly->used_bytes);
    tpcd_buffer_give_back(&assembly->buffer);
    assembly->buffer = buffer;
}

/* Gives the next sector its place, unless the frame has failed. False if that must wait for sectors that are
 * being written. */
static bool make_room(tpcd_assembly *assembly)
{
    uint32_t sector = assembly->placed;
    size_t start = assembly->used_bytes + table_bytes_before(assembly, sector);
    size_t end = start + record_bytes(&assembly->jobs[sector]);
    uint64_t limit = assembly->request->max_output_bytes;
    if (limit && end > limit) {
        tpcd_error error;
        tpcd_error_set(&error, "the clusters take more than the limit of %" PRIu64 " bytes", limit);
        fail(assembly, TPCD_OUTPUT_TOO_LARGE, &error);
    }
    if (assembly->outcome == TPCD_DONE && end > assembly->buffer->capacity) {
        if (assembly->emitting > 0)
            return false;
        resize(assembly, end + 2 * guess_bytes(assembly, sector + 1));
    }
    assembly->record_offsets[sector] = start;
    assembly->used_bytes = end;
    return true;
}

/* Sends out the sectors that are ready, in order, and releases the lock. */
static void advance_and_unlock(tpcd_assembly *assembly)
{
    tpcd_engine *engine = assembly->cache->engine;
    while (assembly->placed < TPCD_SECTORS && assembly->stages[assembly->placed] != TPCD_SECTOR_COMPUTING &&
           make_room(assembly)) {
        uint32_t sector = assembly->placed++;
        if (assembly->stages[sector] != TPCD_SECTOR_COUNTED)
            continue;
        assembly->stages[sector] = TPCD_SECTOR_EMITTING;
        assembly->emitting++;
        uint8_t *records = assembly->outcome == TPCD_DONE
                               ? assembly->buffer->bytes + assembly->record_offsets[sector]
                               : NULL;
        engine->emit(engine, &assembly->jobs[sector], (tpcd_cluster *)records);
    }
    bool is_over = assembly->placed == TPCD_SECTORS && assembly->emitting == 0;
    pthread_mutex_unlock(&assembly->lock);
    if (!is_over)
        return;

    if (assembly->outcome == TPCD_ENGINE_FAILED)
        tpcd_buffer_discard(&assembly->buffer);
    else if (assembly->outcome != TPCD_DONE)
        tpcd_buffer_give_back(&assembly->buffer);
    assembly->done(assembly->context);
}

static void on_step_ended(tpcd_job *job)
{
    tpcd_assembly *assembly = job->owner;
    pthread_mutex_lock(&assembly->lock);
    tpcd_sector_stage *stage = &assembly->stages[job->batch->sector];
    assembly->emitting -= *stage == TPCD_SECTOR_EMITTING;
    *stage = *stage == TPCD_SECTOR_COMPUTING && job->outcome == TPCD_DONE ? TPCD_SECTOR_COUNTED
                                                                          : TPCD_SECTOR_ENDED;
    if (job->outcome != TPCD_DONE)
        fail(assembly, job->outcome, &job->error);
    advance_and_unlock(assembly);
}

void tpcd_assembly_start(tpcd_assembly *assembly)
{
    tpcd_engine *engine = assembly->cache->engine;
    assembly->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    resize(assembly, guess_bytes(assembly, 0));

    pthread_mutex_lock(&assembly->lock);
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        tpcd_job *job = &assembly->jobs[sector];
        job->batch = &assembly->index->batches[sector];
        job->settings = &assembly->request->clustering;
        job->rank = assembly->rank + sector;
        job->step_ended = on_step_ended;
        job->owner = assembly;
        job->verdicts = assembly->index->verdicts[sector];
        assembly->stages[sector] = TPCD_SECTOR_ENDED;
        if (job->batch->bytes == 0 || assembly->outcome != TPCD_DONE)
            continue;
        if (engine->find_clusters(engine, job)) {
            assembly->stages[sector] = TPCD_SECTOR_COMPUTING;
        } else {
            tpcd_error_set(&job->error, "out of memory for sector %u", sector);
            fail(assembly, TPCD_OUT_OF_MEMORY, &job->error);
        }
    }
    advance_and_unlock(assembly);
}

/* Moves a sector's records down to `to`, without those past a row's limit. Returns the offset after them. */
static size_t close_up_sector(tpcd_assembly *assembly, uint32_t sector, size_t to, tpcd_tally *tally)
{
    const tpcd_request *request = assembly->request;
    uint32_t limit = request->max_row_clusters && !(request->products & TPCD_WANT_LABELS)
                         ? request->max_row_clusters
                         : UINT32_MAX;
    size_t from = assembly->record_offsets[sector];
    for (uint32_t row = 0; row < TPCD_ROWS; row++) {
        uint32_t *count = &assembly->jobs[sector].findings.row_clusters[row];
        uint32_t kept = TPCD_MIN(*count, limit);
        if (to != from)
            memmove(assembly->buffer->bytes + to, assembly->buffer->bytes + from,
                    kept * sizeof(tpcd_cluster));
        to += kept * sizeof(tpcd_cluster);
        from += *count * sizeof(tpcd_cluster);
        tally->clusters -= *count - kept;
        tally->clusters_lost += *count - kept;
        *count = kept;
    }
    return to;
}

void tpcd_assembly_finish(tpcd_assembly *assembly, tpcd_result *result)
{
    uint8_t *bytes = assembly->buffer->bytes;
    size_t table = 0, end = 0;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        size_t table_bytes = table_bytes_before(assembly, sector);
        if (table_bytes) {
            table = end;
            memset(bytes + table, 0, table_bytes);
        }
        end = close_up_sector(assembly, sector, end + table_bytes, &result->tally);
        const tpcd_findings *findings = &assembly->jobs[sector].findings;
        memcpy(bytes + table + sector * sizeof findings->row_clusters, findings->row_clusters,
               sizeof findings->row_clusters);
        tpcd_span *payload =
            assembly->request->per_sector ? &result->sector_clusters[sector] : &result->clusters;
        *payload = (tpcd_span){bytes + table, end - table};
    }
    result->payload_bytes += end;
}
