/* What becomes of frames when the device fails, with the failures injected into the emulator. */
#include "cuda_engine.h"
#include "engine/builders.h"
#include "pages/rdh.h"

#include <cuda_emulator.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 4, SECTORS_WITH_DATA = 3, CLUSTERS_A_SECTOR = 1500 };

/* One small frame, its right result, and what the processor under test has said. */
static struct {
    tpcd_bytes pages;
    tpcd_frame frame;
    tpcd_request request;
    tpcd_processor *cpu, *tested;
    tpcd_result *expected;
    pthread_mutex_t lock;
    char log[4096];
    uint32_t warnings;
    tpcd_error error;
} fixture = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void keep_notice(void *context, bool is_warning, const char *message)
{
    (void)context;
    pthread_mutex_lock(&fixture.lock);
    size_t length = strlen(fixture.log);
    snprintf(fixture.log + length, sizeof fixture.log - length, "%s\n", message);
    fixture.warnings += is_warning;
    pthread_mutex_unlock(&fixture.lock);
}

static void assert_says(const char *text, const char *words)
{
    if (!strstr(text, words))
        fail_msg("'%s' is not in: %s", words, text);
}

static tpcd_processor_options options_for(tpcd_backend backend)
{
    return (tpcd_processor_options){.backend = backend,
                                    .threads = 2,
                                    .new_cuda_engine = tpcd_cuda_engine_new,
                                    .streams = 2,
                                    .device_memory = 1u << 30,
                                    .device_timeout = 2,
                                    .notify = keep_notice};
}

static void close_tested(void)
{
    cuda_emulator_recover();
    tpcd_processor_destroy(&fixture.tested);
}

static bool open_tested(const char *device, tpcd_processor_options options)
{
    close_tested();
    cuda_emulator_reset(device);
    fixture.log[0] = '\0';
    fixture.warnings = 0;
    fixture.tested = tpcd_processor_new(&options, &fixture.error);
    return fixture.tested != NULL;
}

/* Every sample is a cluster, so the device's first guess at their number is far too low. */
static int make_frame(void **state)
{
    (void)state;
    tpcd_digits digits = {0};
    for (uint32_t sector = 0; sector < SECTORS_WITH_DATA; sector++)
        for (uint32_t i = 0; i < CLUSTERS_A_SECTOR; i++)
            add_digit(&digits, 7 * sector, i % 15, 2 * (i / 15 % 25), (int32_t)(2 * (i / 375)),
                      (float)(10 + sector + i % 15));
    fixture.pages = encode(&digits, 4, 1);
    fixture.frame.identity = (tpcd_frame_identity){.first_orbit = FIRST_ORBIT, .orbits = 1};
    assert_true(
        tpcd_frame_add_pages(&fixture.frame, (tpcd_span){fixture.pages.at, fixture.pages.count}, false));
    fixture.request = default_request();
    fixture.request.clustering.noisy_run = fixture.request.clustering.noisy_per_mille = 0; /* saves time */
    fixture.cpu = tpcd_processor_new(&(tpcd_processor_options){.backend = TPCD_BACKEND_CPU, .threads = 1},
                                     &fixture.error);
    fixture.expected = tpcd_processor_run(fixture.cpu, &fixture.frame, &fixture.request);
    assert_int_equal(fixture.expected->tally.clusters, SECTORS_WITH_DATA * CLUSTERS_A_SECTOR);
    return 0;
}

static int free_frame(void **state)
{
    (void)state;
    close_tested();
    tpcd_result_release(&fixture.expected);
    tpcd_processor_destroy(&fixture.cpu);
    tpcd_frame_clear(&fixture.frame);
    free(fixture.pages.at);
    return 0;
}

typedef struct {
    sem_t ended;
    atomic_uint whole, dropped, wrong;
    tpcd_outcome drop_reason;
} outcomes;

static void classify(void *context, tpcd_result *result)
{
    outcomes *seen = context;
    tpcd_error difference;
    if (tpcd_results_agree(fixture.expected, result, &difference))
        seen->whole++;
    else if (result->outcome == seen->drop_reason && result->payload_bytes == 0 && result->error.message[0] &&
             result->tally.pages == fixture.expected->tally.pages)
        seen->dropped++;
    else
        seen->wrong++;
    tpcd_result_release(&result);
    sem_post(&seen->ended);
}

/* Runs FRAMES frames at once. Each must end once: whole, or dropped for this reason. Returns the dropped. */
static uint32_t count_drops(tpcd_outcome drop_reason)
{
    outcomes seen = {.drop_reason = drop_reason};
    sem_init(&seen.ended, 0, 0);
    for (uint32_t i = 0; i < FRAMES; i++)
        assert_true(tpcd_processor_submit(fixture.tested, &fixture.frame, &fixture.request, classify, &seen));
    for (uint32_t i = 0; i < FRAMES; i++)
        sem_wait(&seen.ended);
    assert_int_equal(seen.wrong, 0);
    assert_int_equal(seen.whole + seen.dropped, FRAMES);
    return seen.dropped;
}

static void without_a_good_device_auto_says_why_and_cuda_refuses(void **state)
{
    (void)state;
    static const struct {
        const char *device, *reason;
    } cases[] = {
        {"device=no-driver", "no NVIDIA driver"},
        {"device=none", "cudaErrorNoDevice"},
        {"fail=cudaMalloc", "cannot allocate device memory"},
        {"fail=cudaMalloc@2", "start-up test: cannot allocate device memory"},
        {"fail=cudaHostAlloc", "cannot pin host memory"},
        {"fail=cudaStreamCreateWithFlags@2", "cannot create a stream"},
        {"fail=launch:check_pages", "at check_pages"},
        {"fail=corrupt:8192", "start-up test: the clusters differ"},
    };
    for (size_t i = 0; i < TPCD_LENGTH(cases); i++) {
        assert_false(open_tested(cases[i].device, options_for(TPCD_BACKEND_CUDA)));
        assert_says(fixture.error.message, cases[i].reason);
        cuda_emulator_counts left = cuda_emulator_get_counts();
        assert_int_equal(left.device_bytes + left.pinned_bytes + left.streams, 0);

        assert_true(open_tested(cases[i].device, options_for(TPCD_BACKEND_AUTO)));
        assert_says(fixture.log, "using the cpu engine");
        assert_says(fixture.log, cases[i].reason);
        assert_int_equal(count_drops(TPCD_DONE), 0);
    }
}

/* The failure begins after the start-up test, among several frames in flight. */
static void check_lasting_failure(const char *failure, const char *reason)
{
    for (int falls_back = 0; falls_back < 2; falls_back++) {
        tpcd_processor_options options = options_for(falls_back ? TPCD_BACKEND_AUTO : TPCD_BACKEND_CUDA);
        assert_true(open_tested("", options));
        assert_string_equal(tpcd_processor_get_status(fixture.tested).engine, "cuda");
        cuda_emulator_configure(failure);
        uint32_t drops = count_drops(TPCD_ENGINE_FAILED);
        assert_true(falls_back ? drops == 0 : drops > 0);

        /* Even a device that recovers takes no more data. */
        cuda_emulator_recover();
        assert_int_equal(count_drops(TPCD_ENGINE_FAILED), falls_back ? 0 : FRAMES);
        tpcd_processor_status status = tpcd_processor_get_status(fixture.tested);
        assert_string_equal(status.engine, falls_back ? "cpu" : "cuda");
        assert_int_equal(status.engine_failures, 1);
        assert_in_range(status.frames_rerun, falls_back, falls_back * FRAMES);
        assert_int_equal(fixture.warnings, 1);
        assert_says(fixture.log, reason);
    }
}

static void a_refused_launch_retires_the_device(void **state)
{
    (void)state;
    check_lasting_failure("fail=launch:find_clusters@5", "at find_clusters");
    while (cuda_emulator_get_counts().pinned_bytes > 0) /* it is given back without anyone asking */
        sched_yield();
}

static void a_kernel_that_fails_retires_the_device(void **state)
{
    (void)state;
    check_lasting_failure("fail=kernel:gather_clusters@4", "cudaErrorLaunchFailure");
}

static void a_stream_that_never_finishes_retires_the_device(void **state)
{
    (void)state;
    check_lasting_failure("fail=stall:scan_buckets@4-4", "engine.device_timeout");
}

static void a_refused_copy_retires_the_device(void **state)
{
    (void)state;
    check_lasting_failure("fail=cudaMemcpyAsync@5", "cudaErrorUnknown");
    check_lasting_failure("fail=cudaLaunchHostFunc@3", "cudaErrorUnknown");
}

/* Freeing memory waits for every stream. It would never return, and the stall never be reported. */
static void a_stall_is_noticed_while_memory_is_due_to_be_freed(void **state)
{
    (void)state;
    assert_true(open_tested("", options_for(TPCD_BACKEND_CUDA)));
    assert_int_equal(count_drops(TPCD_DONE), 0);
    cuda_emulator_configure("fail=stall:check_pages@1-1");
    uint64_t launches = cuda_emulator_get_counts().launches;
    outcomes seen = {.drop_reason = TPCD_ENGINE_FAILED};
    sem_init(&seen.ended, 0, 0);
    assert_true(tpcd_processor_submit(fixture.tested, &fixture.frame, &fixture.request, classify, &seen));
    while (cuda_emulator_get_counts().launches == launches)
        sched_yield();
    tpcd_processor_trim(fixture.tested);
    sem_wait(&seen.ended);
    assert_int_equal(seen.dropped, 1);
}

static void counts_that_contradict_each_other_retire_the_device(void **state)
{
    (void)state;
    check_lasting_failure("fail=corrupt@1-1", "contradict");
}

static void without_device_memory_only_the_frames_that_need_it_are_lost(void **state)
{
    (void)state;
    static const char *const failures[] = {"fail=cudaMalloc", "fail=cudaHostAlloc"};
    for (size_t i = 0; i < 2 * TPCD_LENGTH(failures); i++) {
        bool falls_back = i % 2;
        assert_true(open_tested("", options_for(falls_back ? TPCD_BACKEND_AUTO : TPCD_BACKEND_CUDA)));
        cuda_emulator_configure(failures[i / 2]);
        uint32_t drops = count_drops(TPCD_OUT_OF_MEMORY);
        tpcd_processor_status status = tpcd_processor_get_status(fixture.tested);
        assert_true(falls_back ? drops == 0 && status.frames_rerun > 0
                               : drops > 0 && status.frames_rerun == 0);
        assert_int_equal(fixture.warnings, falls_back);

        cuda_emulator_recover();
        assert_int_equal(count_drops(TPCD_DONE), 0);
        assert_int_equal(tpcd_processor_get_status(fixture.tested).frames_rerun, status.frames_rerun);
        assert_string_equal(status.engine, "cuda");
        assert_int_equal(status.engine_failures, 0);
    }
}

static void the_limit_on_device_memory_holds(void **state)
{
    (void)state;
    tpcd_processor_options options = options_for(TPCD_BACKEND_CUDA);
    options.device_memory = 12u << 20;
    assert_true(open_tested("", options));
    fixture.frame.identity.orbits = TPCD_MAX_ORBITS;
    tpcd_result *result = tpcd_processor_run(fixture.tested, &fixture.frame, &fixture.request);
    fixture.frame.identity.orbits = 1;
    assert_int_equal(result->outcome, TPCD_OUT_OF_MEMORY);
    assert_says(result->error.message, "engine.device_memory");
    tpcd_result_release(&result);

    assert_int_equal(count_drops(TPCD_DONE), 0);
    assert_in_range(cuda_emulator_get_counts().device_bytes, 1, options.device_memory);
    assert_int_equal(cuda_emulator_get_counts().device_bytes,
                     tpcd_processor_get_status(fixture.tested).device_bytes);
}

static void a_bin_that_is_repeated_without_end_costs_its_frame_and_not_the_device(void **state)
{
    (void)state;
    tpcd_digit digits[5000];
    for (uint32_t i = 0; i < TPCD_LENGTH(digits);
         i++) /* two regions in turn, so that each digit is a block */
        digits[i] = (tpcd_digit){.time = 5, .charge = 30, .row = i % 2 ? 100 : 0};
    for (int falls_back = 0; falls_back < 2; falls_back++) {
        assert_true(open_tested("", options_for(falls_back ? TPCD_BACKEND_AUTO : TPCD_BACKEND_CUDA)));
        tpcd_frame frame = {.identity.orbits = 1, .digits = digits, .digit_count = TPCD_LENGTH(digits)};
        tpcd_result *result = tpcd_processor_run(fixture.tested, &frame, &fixture.request);
        assert_int_equal(result->outcome, falls_back ? TPCD_DONE : TPCD_OUT_OF_MEMORY);
        assert_int_equal(result->tally.clusters, falls_back ? 2 : 0);
        assert_says(falls_back ? fixture.log : result->error.message, "repeats one time bin");
        tpcd_result_release(&result);
        assert_int_equal(count_drops(TPCD_DONE), 0);
        assert_string_equal(tpcd_processor_get_status(fixture.tested).engine, "cuda");
    }
}

/* The second lane has not grown for the start-up test, so it has room for its guess and little more. */
static void a_full_output_buffer_means_another_run_and_no_loss(void **state)
{
    (void)state;
    assert_true(open_tested("", options_for(TPCD_BACKEND_CUDA)));
    uint64_t before = tpcd_processor_get_status(fixture.tested).batches_rerun;
    tpcd_digits digits = {0};
    for (uint32_t i = 0; i < 2 * 20000; i++)
        add_digit(&digits, i % 2, i / 2 % 16, 2 * (i / 32 % 25), (int32_t)(2 * (i / 800)), 30);
    tpcd_bytes pages = encode(&digits, 4, 1);
    tpcd_frame frame = {.identity = fixture.frame.identity};
    assert_true(tpcd_frame_add_pages(&frame, (tpcd_span){pages.at, pages.count}, false));

    tpcd_result *expected = tpcd_processor_run(fixture.cpu, &frame, &fixture.request);
    tpcd_result *found = tpcd_processor_run(fixture.tested, &frame, &fixture.request);
    assert_true(tpcd_results_agree(expected, found, &fixture.error));
    assert_int_equal(found->tally.clusters, 2 * 20000);
    assert_true(tpcd_processor_get_status(fixture.tested).batches_rerun > before);
    tpcd_result_release(&expected);
    tpcd_result_release(&found);
    tpcd_frame_clear(&frame);
    free(pages.at);

    close_tested();
    cuda_emulator_counts left = cuda_emulator_get_counts();
    assert_int_equal(left.device_bytes + left.pinned_bytes + left.streams, 0);
}

/* Devices with less shared memory get blocks of other sizes. */
static void every_device_and_order_gives_the_same_bytes(void **state)
{
    (void)state;
    static const char *const devices[] = {"device=h100,order=forward", "device=a100,order=reverse",
                                          "device=a10,seed=7"};
    for (size_t i = 0; i < TPCD_LENGTH(devices); i++) {
        assert_true(open_tested(devices[i], options_for(TPCD_BACKEND_CUDA)));
        assert_int_equal(count_drops(TPCD_DONE), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_good_device_auto_says_why_and_cuda_refuses),
        cmocka_unit_test(a_refused_launch_retires_the_device),
        cmocka_unit_test(a_kernel_that_fails_retires_the_device),
        cmocka_unit_test(a_stream_that_never_finishes_retires_the_device),
        cmocka_unit_test(a_stall_is_noticed_while_memory_is_due_to_be_freed),
        cmocka_unit_test(a_refused_copy_retires_the_device),
        cmocka_unit_test(counts_that_contradict_each_other_retire_the_device),
        cmocka_unit_test(without_device_memory_only_the_frames_that_need_it_are_lost),
        cmocka_unit_test(the_limit_on_device_memory_holds),
        cmocka_unit_test(a_bin_that_is_repeated_without_end_costs_its_frame_and_not_the_device),
        cmocka_unit_test(a_full_output_buffer_means_another_run_and_no_loss),
        cmocka_unit_test(every_device_and_order_gives_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, make_frame, free_frame);
}
