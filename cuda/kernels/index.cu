/* Checks the input, and files each block under its endpoint and time bin.
 *
 * A page's headers can only be walked one after the other, so a page gets one thread, which runs the same
 * check as the CPU. The threads of a warp wait for each other's branches and cache misses, and a sector has
 * few pages. So only one lane in PAGE_LANES takes a page, which spreads them over more warps. */
#include "kernels/clustering.cuh"

#include "pages/page_check.h"

enum { PAGE_LANES = 8, PAGE_THREADS = 64, DIGIT_THREADS = 256 };

TPCD_DEVICE void file_block(const device_batch *batch, uint32_t endpoint, uint32_t index, tpcd_block block)
{
    uint32_t bin = endpoint * batch->bins + block.time, cost = 1 + block.samples / HALF_WARP_LANES;
    if (atomicAdd(&batch->bin_cost[bin], cost) + cost > MOST_BIN_COST)
        atomicAdd(&batch->summary->crowded_blocks, 1u);
    else
        batch->next_block[index] = atomicExch(&batch->first_block[bin], index + 1);
}

static __global__ void __launch_bounds__(PAGE_THREADS) check_pages(const __grid_constant__ device_batch batch)
{
    uint32_t index = blockIdx.x * (PAGE_THREADS / PAGE_LANES) + threadIdx.x / PAGE_LANES;
    if (threadIdx.x % PAGE_LANES != 0 || index >= batch.page_count)
        return;
    const tpcd_packed_page *table = (const tpcd_packed_page *)batch.input;
    tpcd_packed_page entry = table[index];

    tpcd_page_check check;
    check.page = batch.input + entry.offset;
    check.next = entry.next == TPCD_NO_NEXT_PAGE ? NULL : batch.input + table[entry.next].offset;
    check.first_orbit = batch.first_orbit;
    check.orbits = batch.orbits;
    check.geometry = batch.geometry;
    check.blocks = batch.blocks + entry.first_block;
    check.joined = batch.joined + entry.joined;
    tpcd_page_verdict verdict = tpcd_check_page(&check);
    batch.verdicts[index] = verdict;

    uint32_t endpoint = tpcd_rdh_stream(check.page) % TPCD_ENDPOINTS;
    for (uint32_t i = 0; i < verdict.blocks; i++)
        file_block(&batch, endpoint, entry.first_block + i, check.blocks[i]);
}

/* A digit that does not continue its predecessor's run begins one, and measures it. */
static __global__ void __launch_bounds__(DIGIT_THREADS)
    index_digits(const __grid_constant__ device_batch batch)
{
    uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= batch.digit_count)
        return;
    const tpcd_digit *digit = &batch.digits[index];
    tpcd_fault fault = tpcd_digit_check(digit, batch.geometry, batch.bins);
    if (fault != TPCD_NO_FAULT) {
        atomicAdd(&batch.summary->findings.digit_faults[fault], 1u);
        return;
    }
    if (index % TPCD_MAX_DIGIT_RUN != 0 && tpcd_digit_continues(digit, digit - 1, batch.geometry, batch.bins))
        return;

    uint32_t length = 1,
             longest = min(batch.digit_count - index, TPCD_MAX_DIGIT_RUN - index % TPCD_MAX_DIGIT_RUN);
    while (length < longest && tpcd_digit_continues(digit, digit + length, batch.geometry, batch.bins))
        length++;
    tpcd_block run = {(const uint8_t *)digit, (uint32_t)digit->time, (uint16_t)length, TPCD_BLOCK_DIGITS, 0};
    batch.blocks[index] = run;
    file_block(&batch, 2 * batch.geometry->row_region[digit->row], index, run);
}

void tpcd_launch_check_pages(const device_batch *batch, const launch_shapes *, cudaStream_t stream)
{
    if (batch->page_count > 0)
        TPCD_LAUNCH(check_pages, TPCD_DIVIDE_UP(batch->page_count, PAGE_THREADS / PAGE_LANES), PAGE_THREADS,
                    0, stream, *batch);
}

void tpcd_launch_index_digits(const device_batch *batch, const launch_shapes *, cudaStream_t stream)
{
    if (batch->digit_count > 0)
        TPCD_LAUNCH(index_digits, TPCD_DIVIDE_UP(batch->digit_count, DIGIT_THREADS), DIGIT_THREADS, 0, stream,
                    *batch);
}
