#include "lane.cuh"

#include "kernels/tile.cuh"

enum {
    ALIGNMENT = 256,
    CLUSTER_BYTES = sizeof(found_cluster) + sizeof(uint32_t) + sizeof(tpcd_cluster),
    HEADROOM_DIVISOR = 4, /* sectors differ, and growing stops every stream */
    /* Pb-Pb has a cluster for every 23 bytes of pages, and for every 10 digits. */
    PAGE_BYTES_A_CLUSTER = 16,
    DIGITS_A_CLUSTER = 6,
    FEWEST_CLUSTERS = 256,
};

static const struct {
    const char *name;
    kernel_launcher *launch;
} steps[LANE_STEPS] = {
    {"copy in", NULL},
    {"clear", NULL},
    {"check_pages", tpcd_launch_check_pages},
    {"index_digits", tpcd_launch_index_digits},
    {"measure_activity", tpcd_launch_measure_activity},
    {"judge_pads", tpcd_launch_judge_pads},
    {"find_clusters", tpcd_launch_find_clusters},
    {"scan_buckets", tpcd_launch_scan_buckets},
    {"gather_clusters", tpcd_launch_gather_clusters},
    {"copy counts", NULL},
    {"copy out", NULL},
};

const char *tpcd_lane_step_name(uint32_t step)
{
    return steps[step].name;
}

bool tpcd_lane_open(cuda_lane *lane, const cuda_device *device, tpcd_error *error)
{
    lane->device = device;
    return tpcd_cuda_ok(cudaStreamCreateWithFlags(&lane->stream, cudaStreamNonBlocking), "create a stream",
                        error);
}

static void free_memory(lane_memory *memory, cudaError_t (*release)(void *))
{
    if (memory->bytes)
        release(memory->bytes);
    memory->bytes = NULL;
    memory->size = 0;
}

void tpcd_lane_free_memory(cuda_lane *lane)
{
    free_memory(&lane->pinned, cudaFreeHost);
    free_memory(&lane->on_device, cudaFree);
}

void tpcd_lane_close(cuda_lane *lane)
{
    tpcd_lane_free_memory(lane);
    if (lane->stream)
        cudaStreamDestroy(lane->stream);
    lane->stream = NULL;
}

/* Hands out pieces of a lane's device memory. Without a base it only adds up their sizes. */
typedef struct {
    uint8_t *base;
    size_t used;
} carver;

static uint8_t *carve(carver *memory, size_t bytes)
{
    uint8_t *piece = memory->base ? memory->base + memory->used : NULL;
    memory->used += TPCD_ROUND_UP(bytes, ALIGNMENT);
    return piece;
}

#define CARVE(memory, type, count) ((type *)carve(memory, (size_t)(count) * sizeof(type)))

/* Points the batch into device memory, and returns the bytes that this takes. */
static size_t lay_out(cuda_lane *lane, uint8_t *base)
{
    device_batch *batch = &lane->batch;
    carver memory = {base, 0};
    batch->input = carve(&memory, lane->packing.bytes);
    batch->blocks = CARVE(&memory, tpcd_block, lane->packing.blocks);
    batch->next_block = CARVE(&memory, uint32_t, lane->packing.blocks);
    batch->joined = carve(&memory, lane->packing.joined_bytes);
    size_t noise_tiles = batch->noise_tiles.parts > 1 ? count_tiles(batch, &batch->noise_tiles) : 0;
    batch->activities = CARVE(&memory, tpcd_pad_activity, noise_tiles * TPCD_LINE_CELLS);

    size_t zeroed_start = memory.used;
    lane->zeroed = carve(&memory, lane->summary_bytes);
    batch->first_block = CARVE(&memory, uint32_t, TPCD_ENDPOINTS * batch->bins);
    batch->bin_cost = CARVE(&memory, uint32_t, TPCD_ENDPOINTS * batch->bins);
    batch->noisy_windows = CARVE(&memory, uint32_t, TPCD_PADS);
    batch->bucket_first = CARVE(&memory, uint32_t, TPCD_ROWS * batch->row_buckets);
    batch->bucket_size = CARVE(&memory, uint32_t, TPCD_ROWS * batch->row_buckets);
    lane->zeroed_bytes = memory.used - zeroed_start;

    /* The clusters get whatever is left, so a lane that has grown once seldom runs a batch twice. */
    if (base) {
        size_t room = (lane->on_device.size - memory.used) / CLUSTER_BYTES / ALIGNMENT * ALIGNMENT;
        batch->capacity = (uint32_t)TPCD_MIN(room, (size_t)1 << 31);
        batch->summary = (batch_summary *)lane->zeroed;
        batch->verdicts = (tpcd_page_verdict *)(batch->summary + 1);
        batch->gains =
            lane->packing.gains ? (const float *)(batch->input + lane->packing.gains_offset) : NULL;
        batch->digits = (const tpcd_digit *)(batch->input + lane->packing.data_offset);
    }
    batch->found = CARVE(&memory, found_cluster, batch->capacity);
    batch->found_bucket = CARVE(&memory, uint32_t, batch->capacity);
    batch->sorted = CARVE(&memory, tpcd_cluster, batch->capacity);
    return memory.used;
}

static void describe_batch(device_batch *batch, const tpcd_job *job, const cuda_device *device)
{
    const tpcd_batch *source = job->batch;
    memset(batch, 0, sizeof *batch);
    batch->geometry = &device->tables->geometry;
    batch->layouts = device->tables->layouts;
    batch->settings = *job->settings;
    batch->settings.gain = NULL;
    batch->first_orbit = source->first_orbit;
    batch->orbits = source->orbits;
    batch->bins = tpcd_valid_bins(source->orbits);
    batch->page_count = tpcd_batch_pages(source);
    batch->digit_count = source->digit_count;
    for (uint32_t region = 0; region < TPCD_REGIONS; region++)
        if (source->digit_count > 0 ||
            source->endpoint_start[2 * region + 2] > source->endpoint_start[2 * region])
            batch->regions[batch->region_count++] = region;
    tpcd_plan_noise_tiles(batch);
    tpcd_plan_cluster_tiles(batch, &device->shapes);
}

bool tpcd_lane_plan(cuda_lane *lane, const tpcd_job *job, uint32_t clusters, tpcd_error *error)
{
    const tpcd_batch *source = job->batch;
    const tpcd_gain_map *gain = job->settings->gain;
    if (!tpcd_plan_packing(&lane->packing, source,
                           gain ? tpcd_gain_map_sector(gain, source->sector) : NULL) ||
        clusters > 1u << 31)
        return TPCD_FAIL(error, "sector %u, of %zu bytes, is too large for the cuda engine", source->sector,
                         source->bytes);
    describe_batch(&lane->batch, job, lane->device);
    lane->summary_offset = TPCD_ROUND_UP(lane->packing.bytes, ALIGNMENT);
    lane->summary_bytes = sizeof(batch_summary) + lane->batch.page_count * sizeof(tpcd_page_verdict);

    size_t guess =
        source->digit_count ? source->digit_count / DIGITS_A_CLUSTER : source->bytes / PAGE_BYTES_A_CLUSTER;
    lane->batch.capacity = (uint32_t)TPCD_ROUND_UP(clusters ? clusters : guess + FEWEST_CLUSTERS, ALIGNMENT);
    lane->device_bytes = lay_out(lane, NULL);
    return true;
}

bool tpcd_lane_has_room(const cuda_lane *lane)
{
    return lane->pinned.size >= lane->summary_offset + lane->summary_bytes &&
           lane->on_device.size >= lane->device_bytes;
}

static tpcd_outcome grow(lane_memory *memory, size_t needed, size_t limit, bool is_pinned, tpcd_error *error)
{
    if (memory->size >= needed)
        return TPCD_DONE;
    free_memory(memory, is_pinned ? cudaFreeHost : cudaFree);
    size_t size = TPCD_MIN(needed + needed / HEADROOM_DIVISOR, limit);
    void *bytes = NULL;
    tpcd_outcome outcome = tpcd_cuda_allocate(size, is_pinned, &bytes, error);
    if (outcome != TPCD_DONE)
        return outcome;
    memory->bytes = (uint8_t *)bytes;
    memory->size = size;
    return TPCD_DONE;
}

tpcd_outcome tpcd_lane_make_room(cuda_lane *lane, size_t device_limit, tpcd_error *error)
{
    if (lane->device_bytes > device_limit) {
        tpcd_error_set(
            error,
            "sector %u needs %zu bytes of device memory, but engine.device_memory leaves each stream %zu",
            lane->packing.batch->sector, lane->device_bytes, device_limit);
        return TPCD_OUT_OF_MEMORY;
    }
    tpcd_outcome outcome =
        grow(&lane->pinned, lane->summary_offset + lane->summary_bytes, SIZE_MAX, true, error);
    return outcome == TPCD_DONE ? grow(&lane->on_device, lane->device_bytes, device_limit, false, error)
                                : outcome;
}

static cudaError_t queue_step(cuda_lane *lane, uint32_t step, const uint8_t *packed)
{
    const device_batch *batch = &lane->batch;
    switch (step) {
    case STEP_COPY_IN:
        return cudaMemcpyAsync((void *)batch->input, packed, lane->packing.bytes, cudaMemcpyHostToDevice,
                               lane->stream);
    case STEP_CLEAR:
        return cudaMemsetAsync(lane->zeroed, 0, lane->zeroed_bytes, lane->stream);
    case STEP_COPY_COUNTS:
        return cudaMemcpyAsync(lane->pinned.bytes + lane->summary_offset, batch->summary, lane->summary_bytes,
                               cudaMemcpyDeviceToHost, lane->stream);
    default:
        steps[step].launch(batch, &lane->device->shapes, lane->stream);
        return cudaGetLastError();
    }
}

bool tpcd_lane_queue_compute(cuda_lane *lane, const uint8_t *packed, const cudaEvent_t *marks,
                             tpcd_error *error)
{
    lay_out(lane, lane->on_device.bytes);
    for (uint32_t step = 0; step <= STEP_COPY_OUT; step++) {
        cudaError_t status = marks ? cudaEventRecord(marks[step], lane->stream) : cudaSuccess;
        if (status == cudaSuccess && step < STEP_COPY_OUT)
            status = queue_step(lane, step, packed);
        if (!tpcd_cuda_ok(status, "queue work on the GPU", error))
            return TPCD_FAIL(error, "%s, at %s", error->message, steps[step].name);
    }
    return true;
}

const batch_summary *tpcd_lane_summary(const cuda_lane *lane)
{
    return (const batch_summary *)(lane->pinned.bytes + lane->summary_offset);
}

bool tpcd_lane_queue_emit(cuda_lane *lane, tpcd_cluster *pinned_records, tpcd_error *error)
{
    size_t bytes = tpcd_lane_summary(lane)->clusters * sizeof(tpcd_cluster);
    return tpcd_cuda_ok(
        cudaMemcpyAsync(pinned_records, lane->batch.sorted, bytes, cudaMemcpyDeviceToHost, lane->stream),
        "copy clusters from the GPU", error);
}
