/* What the cpu engine allocates to seed, and what it does when that fails. */
#include "engine/buffer_cache.h"
#include "random_clusters.h"
#include "support/failing_allocations.h"

enum { SECTOR = 5, TRACKS = 50 };

static tpcd_processor *processor;
static tpcd_bytes payload;

/* The rows are not sorted, so both searches take their turn. */
static int set_up(void **state)
{
    (void)state;
    loose_clusters clusters = {0};
    for (uint32_t row = 20; row < 40; row++)
        for (uint32_t track = TRACKS; track > 0; track--)
            add_cluster(&clusters, SECTOR, row, 2000, 500 * track);
    payload = pack_clusters(&clusters);
    processor = tpcd_processor_new(&(tpcd_processor_options){.backend = TPCD_BACKEND_CPU, .threads = 1},
                                   &(tpcd_error){0});
    return !processor;
}

static int tear_down(void **state)
{
    (void)state;
    tpcd_processor_destroy(&processor);
    free(payload.at);
    return 0;
}

static tpcd_result *seed(const tpcd_request *request)
{
    tpcd_span span = {payload.at, payload.count};
    const tpcd_frame frame = {.identity.orbits = 1, .payloads[TPCD_DATA_CLUSTERS] = {&span, 1, 1}};
    return tpcd_processor_run(processor, &frame, request);
}

static void every_failed_allocation_is_reported(void **state)
{
    (void)state;
    for (int omits_links = 0; omits_links < 2; omits_links++) {
        tpcd_request request = tpcd_default_request(TPCD_WANT_STARTS);
        request.omits_links = omits_links;
        bool has_failed = true;
        for (int allocations = 0; has_failed; allocations++) {
            tpcd_processor_trim(processor);
            allocations_left = allocations;
            tpcd_result *result = seed(&request);
            has_failed = atomic_exchange(&allocations_left, -1) < 0;
            if (has_failed) {
                assert_true(!result || result->outcome == TPCD_OUT_OF_MEMORY);
            } else {
                assert_true(allocations > 20);
                assert_int_equal(result->tally.starts, 2 * TRACKS);
            }
            if (result)
                tpcd_result_release(&result);
        }
    }
}

static void omitted_links_take_no_buffer_for_the_frame(void **state)
{
    (void)state;
    for (int omits_links = 0; omits_links < 2; omits_links++) {
        tpcd_buffer_cache outputs = tpcd_buffer_cache_of(tpcd_host_allocator);
        tpcd_request request = tpcd_default_request(TPCD_WANT_CLUSTERS | TPCD_WANT_STARTS);
        request.omits_links = omits_links;
        request.preferred_outputs = &outputs;
        tpcd_result *result = seed(&request);
        assert_int_equal(result->outcome, TPCD_DONE);
        tpcd_result_release(&result);
        size_t buffers = 0;
        for (const tpcd_buffer *buffer = outputs.spare; buffer; buffer = buffer->next)
            buffers++;
        assert_int_equal(buffers, omits_links ? 1 : 2); /* the clusters have one */
        tpcd_buffer_cache_trim(&outputs);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_failed_allocation_is_reported),
                                       cmocka_unit_test(omitted_links_take_no_buffer_for_the_frame)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
