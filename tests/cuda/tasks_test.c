/* Decompression and seeding on the emulator: their share of the device's memory, and their failures. */
#include "fixture.h"

#include "pages/rdh.h"
#include "processor/probe.h"

#include <stdlib.h>

static struct {
    subject seeded_pages, given, compressed;
    tpcd_result *source; /* has the bytes of the last two */
} subjects;

static subject subject_of(tpcd_span payload, bool is_compressed, uint32_t products)
{
    subject made = {.frame.identity.orbits = 1, .request = tpcd_default_request(products)};
    assert_true(TPCD_APPEND(is_compressed ? &made.frame.payloads[TPCD_DATA_COMPRESSED]
                                          : &made.frame.payloads[TPCD_DATA_CLUSTERS],
                            payload));
    return made;
}

static int make_subjects(void **state)
{
    open_fixture(state);
    tpcd_request request = fixture.of_pages.request;
    request.products = TPCD_WANT_CLUSTERS | TPCD_WANT_COMPRESSED;
    subjects.source = tpcd_processor_run(fixture.cpu, &fixture.of_pages.frame, &request);
    subjects.given =
        subject_of(tpcd_result_payload(subjects.source, TPCD_DATA_CLUSTERS), false, TPCD_WANT_STARTS);
    subjects.compressed = subject_of(tpcd_result_payload(subjects.source, TPCD_DATA_COMPRESSED), true,
                                     TPCD_WANT_CLUSTERS | TPCD_WANT_STARTS);
    subjects.seeded_pages = fixture.of_pages;
    subjects.seeded_pages.request.products |= TPCD_WANT_STARTS;
    settle_subject(&subjects.seeded_pages);
    settle_subject(&subjects.given);
    settle_subject(&subjects.compressed);
    assert_true(subjects.compressed.expected->tally.starts > 0);
    return 0;
}

static int free_subjects(void **state)
{
    tpcd_result_release(&subjects.seeded_pages.expected);
    clear_subject(&subjects.given);
    clear_subject(&subjects.compressed);
    tpcd_result_release(&subjects.source);
    return close_fixture(state);
}

static void fly(const subject *a, const subject *b, const subject *c, const subject *d)
{
    memcpy(fixture.in_flight, (const subject *[FRAMES]){a, b, c, d}, sizeof fixture.in_flight);
}

static void a_failure_in_any_task_retires_the_device(void **state)
{
    (void)state;
    fly(&subjects.compressed, &subjects.given, &subjects.seeded_pages, &subjects.compressed);
    check_lasting_failure("fail=launch:write_records", "at write_records");
    check_lasting_failure("fail=launch:fill_cells@2", "at fill_cells");
    check_lasting_failure("fail=kernel:propose@5", "cudaErrorLaunchFailure");

    /* The first copy back must be one of counts: nothing could tell a wrong link. */
    fly(&subjects.compressed, &subjects.compressed, &subjects.compressed, &subjects.compressed);
    check_lasting_failure("fail=corrupt@1-1", "contradict");
}

static uint64_t bytes_sent_for(const subject *source)
{
    uint64_t before = cuda_emulator_get_counts().bytes_to_device;
    flight one;
    take_off(&one, source, TPCD_DONE);
    assert_false(await_flight(&one));
    return cuda_emulator_get_counts().bytes_to_device - before;
}

static void seeding_takes_the_clusters_where_they_lie(void **state)
{
    (void)state;
    assert_true(open_tested("", options_for(TPCD_BACKEND_CUDA)));
    subject unseeded =
        subject_of(tpcd_result_payload(subjects.source, TPCD_DATA_COMPRESSED), true, TPCD_WANT_CLUSTERS);
    settle_subject(&unseeded);
    fly(&subjects.seeded_pages, &subjects.compressed, &subjects.given, &unseeded);
    assert_int_equal(count_drops(TPCD_DONE), 0); /* after which no stream lacks room */

    assert_int_equal(bytes_sent_for(&subjects.seeded_pages), bytes_sent_for(&fixture.of_pages));
    assert_int_equal(bytes_sent_for(&subjects.compressed), bytes_sent_for(&unseeded));
    assert_int_equal(bytes_sent_for(&subjects.given),
                     subjects.given.expected->tally.clusters * sizeof(tpcd_cluster));
    clear_subject(&unseeded);
}

/* So many clusters in each of three rows of sector 0, two rows apart, and the n-th at n times `step`. */
static tpcd_bytes clusters_in_three_rows(uint32_t below, uint32_t middle, uint32_t above, uint32_t step)
{
    uint32_t counts[TPCD_SECTORS * TPCD_ROWS] = {[10] = below, [12] = middle, [14] = above};
    tpcd_bytes bytes = {0};
    assert_true(tpcd_bytes_append(&bytes, counts, sizeof counts));
    for (uint32_t row = 0; row < TPCD_ROWS; row++)
        for (uint32_t i = 0; i < counts[row]; i++)
            assert_true(tpcd_bytes_append(&bytes, &(tpcd_cluster){.time_and_flags = i * step, .pad = 2000},
                                          sizeof(tpcd_cluster)));
    return bytes;
}

static tpcd_result *compress_one_sector(uint32_t row_clusters)
{
    tpcd_bytes clusters = clusters_in_three_rows(row_clusters, row_clusters, row_clusters, 600);
    subject given = subject_of((tpcd_span){clusters.at, clusters.count}, false, TPCD_WANT_COMPRESSED);
    given.request.compression.uses_tracks = false;
    settle_subject(&given);
    tpcd_frame_clear(&given.frame);
    free(clusters.at);
    return given.expected;
}

/* A frame to decompress. It borrows its flat buffer from `source`, which the caller releases. */
static subject large_subject(tpcd_result **source)
{
    *source = compress_one_sector(16000);
    subject large = subject_of(tpcd_result_payload(*source, TPCD_DATA_COMPRESSED), true, TPCD_WANT_CLUSTERS);
    settle_subject(&large);
    return large;
}

/* The large frame needs about 2.2 MB, which is more than a share, and the others need less. */
static void a_frame_may_take_all_the_memory_and_no_more(void **state)
{
    (void)state;
    tpcd_result *source;
    subject large = large_subject(&source);
    tpcd_processor_options options = options_for(TPCD_BACKEND_CUDA);
    options.device_memory = 4u << 20;
    assert_true(open_tested("memory=4194304", options)); /* the device would refuse more */

    fly(&subjects.given, &large, &large, &subjects.compressed);
    assert_int_equal(count_drops(TPCD_DONE), 0);
    fly(&large, &subjects.given, &subjects.compressed, &large);
    assert_int_equal(count_drops(TPCD_DONE), 0);
    /* Frames on both sides of a stream's share take turns in the memory that there is. */
    uint64_t allocations = 0;
    for (uint32_t round = 0; round < 2; round++) {
        allocations = cuda_emulator_get_counts().allocations;
        bytes_sent_for(&large);
        bytes_sent_for(&subjects.given);
        bytes_sent_for(&subjects.compressed);
    }
    assert_int_equal(cuda_emulator_get_counts().allocations, allocations);
    uint64_t held = tpcd_processor_get_status(fixture.tested).device_bytes;
    assert_in_range(held, options.device_memory / options.streams, options.device_memory);
    assert_int_equal(held, cuda_emulator_get_counts().device_bytes);

    tpcd_result_release(&source);
    source = compress_one_sector(32000);
    large.frame.payloads[TPCD_DATA_COMPRESSED].at[0] = tpcd_result_payload(source, TPCD_DATA_COMPRESSED);
    tpcd_result *result = tpcd_processor_run(fixture.tested, &large.frame, &large.request);
    assert_int_equal(result->outcome, TPCD_OUT_OF_MEMORY);
    assert_says(result->error.message, "engine.device_memory");
    tpcd_result_release(&result);
    clear_subject(&large);
    tpcd_result_release(&source);
}

/* Each frame needs more than a stream's share. */
static void large_frames_that_fit_together_are_decompressed_side_by_side(void **state)
{
    (void)state;
    tpcd_result *source;
    subject large = large_subject(&source);
    tpcd_processor_options options = options_for(TPCD_BACKEND_CUDA);
    options.threads = 1;
    options.streams = 4;
    options.device_memory = 8u << 20;
    options.device_timeout = 20;
    assert_true(open_tested("", options));
    for (int is_warm = 0; is_warm < 2; is_warm++) {
        flight stalled, passing;
        take_off_and_stall(&stalled, &large, TPCD_DONE);
        take_off(&passing, &large, TPCD_DONE);
        await_submissions();
        if (!is_warm) /* allocation waits for every stream */
            cuda_emulator_recover();
        assert_false(await_flight(&passing));
        cuda_emulator_recover();
        assert_false(await_flight(&stalled));
    }
    clear_subject(&large);
    tpcd_result_release(&source);
}

/* The card has room for either frame, but not for both. */
static void by_default_a_frame_waits_for_memory_that_the_card_lacks(void **state)
{
    (void)state;
    tpcd_result *source;
    subject large = large_subject(&source);
    tpcd_processor_options options = options_for(TPCD_BACKEND_CUDA);
    options.threads = 1;
    options.device_memory = 0;
    options.device_timeout = 100;
    assert_true(open_tested("memory=4194304", options));
    flight first, second;
    take_off_and_stall(&first, &large, TPCD_OUT_OF_MEMORY);
    take_off(&second, &large, TPCD_OUT_OF_MEMORY);
    await_submissions();
    cuda_emulator_recover();
    uint32_t drops = await_flight(&first);
    drops += await_flight(&second);
    assert_int_equal(drops, 0);
    clear_subject(&large);
    tpcd_result_release(&source);
}

static void clusters_that_are_not_crowded_need_no_merge_sort(void **state)
{
    (void)state;
    assert_true(open_tested("", options_for(TPCD_BACKEND_CUDA)));
    cuda_emulator_configure("fail=skip:sort_tiles,fail=skip:merge_runs");
    bytes_sent_for(&subjects.compressed);
    assert_in_range(cuda_emulator_get_counts().injected_failures, 2, UINT32_MAX);
}

static void a_frame_of_one_sector_runs_again_with_room_to_seed_it(void **state)
{
    (void)state;
    tpcd_result *source = compress_one_sector(16000);
    subject lopsided = subject_of(tpcd_result_payload(source, TPCD_DATA_COMPRESSED), true, TPCD_WANT_STARTS);
    lopsided.frame.identity.orbits = TPCD_MAX_ORBITS;
    settle_subject(&lopsided);
    tpcd_processor_options options = options_for(TPCD_BACKEND_CUDA);
    options.device_memory = 4u << 20;
    assert_true(open_tested("", options));
    uint64_t before = tpcd_processor_get_status(fixture.tested).batches_rerun;
    bytes_sent_for(&lopsided);
    assert_int_equal(tpcd_processor_get_status(fixture.tested).batches_rerun, before + 1);
    clear_subject(&lopsided);
    tpcd_result_release(&source);
}

static void a_cluster_with_neighbours_without_end_costs_its_frame_and_not_the_device(void **state)
{
    (void)state;
    tpcd_bytes clusters = clusters_in_three_rows(103000, 1, 40, 0);
    subject crowded = subject_of((tpcd_span){clusters.at, clusters.count}, false, TPCD_WANT_STARTS);
    assert_true(open_tested("", options_for(TPCD_BACKEND_CUDA)));
    tpcd_result *result = tpcd_processor_run(fixture.tested, &crowded.frame, &crowded.request);
    assert_int_equal(result->outcome, TPCD_OUT_OF_MEMORY);
    assert_says(result->error.message, "more neighbours");
    tpcd_result_release(&result);
    bytes_sent_for(&subjects.given);
    clear_subject(&crowded);
    free(clusters.at);
}

/* The emulator would abort at more than 256. */
static void seeding_a_whole_frame_queues_a_few_sectors_at_a_time(void **state)
{
    (void)state;
    enum { SECTORS = 20 };
    uint32_t counts[TPCD_SECTORS * TPCD_ROWS] = {0};
    for (size_t sector = 0; sector < SECTORS; sector++)
        counts[sector * TPCD_ROWS + sector] = 1;
    const tpcd_cluster records[SECTORS] = {0};
    tpcd_bytes bytes = {0};
    assert_true(tpcd_bytes_append(&bytes, counts, sizeof counts) &&
                tpcd_bytes_append(&bytes, records, sizeof records));
    subject given = subject_of((tpcd_span){bytes.at, bytes.count}, false, TPCD_WANT_COMPRESSED);
    settle_subject(&given);
    subject wide =
        subject_of(tpcd_result_payload(given.expected, TPCD_DATA_COMPRESSED), true, TPCD_WANT_STARTS);
    settle_subject(&wide);

    assert_true(open_tested("", options_for(TPCD_BACKEND_CUDA)));
    uint64_t launches = cuda_emulator_get_counts().launches;
    bytes_sent_for(&wide);
    assert_in_range(cuda_emulator_get_counts().launches - launches, 257, UINT32_MAX);
    assert_in_range(cuda_emulator_get_counts().most_pending, 1, 128);
    clear_subject(&wide);
    clear_subject(&given);
    free(bytes.at);
}

/* Or a device could pass it without following a track or making a link. */
static void the_start_up_test_reaches_tracks_and_start_hits(void **state)
{
    (void)state;
    tpcd_probe probe;
    tpcd_tally tallies[TPCD_PROBES];
    assert_true(tpcd_probe_make(&probe, &fixture.error));
    for (uint32_t i = 0; i < TPCD_PROBES; i++) {
        tpcd_result *result = tpcd_processor_run(fixture.cpu, &probe.frames[i], &probe.requests[i]);
        tallies[i] = result->tally;
        tpcd_result_release(&result);
    }
    tpcd_probe_clear(&probe);
    assert_in_range(tallies[TPCD_PROBE_OF_TRACKS].starts, 10, UINT32_MAX);
    assert_in_range(tallies[TPCD_PROBE_OF_TRACKS].clusters_stopped, 1,
                    tallies[TPCD_PROBE_OF_TRACKS].clusters);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_start_up_test_reaches_tracks_and_start_hits),
        cmocka_unit_test(a_failure_in_any_task_retires_the_device),
        cmocka_unit_test(seeding_a_whole_frame_queues_a_few_sectors_at_a_time),
        cmocka_unit_test(seeding_takes_the_clusters_where_they_lie),
        cmocka_unit_test(a_frame_may_take_all_the_memory_and_no_more),
        cmocka_unit_test(large_frames_that_fit_together_are_decompressed_side_by_side),
        cmocka_unit_test(by_default_a_frame_waits_for_memory_that_the_card_lacks),
        cmocka_unit_test(clusters_that_are_not_crowded_need_no_merge_sort),
        cmocka_unit_test(a_frame_of_one_sector_runs_again_with_room_to_seed_it),
        cmocka_unit_test(a_cluster_with_neighbours_without_end_costs_its_frame_and_not_the_device),
    };
    return cmocka_run_group_tests(tests, make_subjects, free_subjects);
}
