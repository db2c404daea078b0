/* The device's limits, and the failures that a test can ask for. */
#include "emulator/checks/checks.cuh"

#include <stdlib.h>

static __global__ void idle()
{
}

static __global__ void store(unsigned *word, unsigned value)
{
    *word = value;
}

static void count_call(void *calls)
{
    __atomic_fetch_add(static_cast<unsigned *>(calls), 1, __ATOMIC_RELAXED);
}

static cudaError_t try_launch(unsigned blocks, unsigned threads, size_t shared_bytes)
{
    TPCD_LAUNCH(idle, blocks, threads, shared_bytes, nullptr);
    return cudaGetLastError();
}

static void launches_have_the_limits_of_the_model(void **)
{
    static const struct {
        const char *settings;
        int shared_kilobytes;
    } models[] = {{"device=h100", 227}, {"device=a100", 163}, {"device=a10", 99}};
    for (const auto &model : models) {
        cuda_emulator_reset(model.settings);
        cudaDeviceProp properties;
        assert_cuda(cudaGetDeviceProperties(&properties, 0));
        int most = model.shared_kilobytes << 10;
        assert_int_equal(properties.sharedMemPerBlockOptin, most);
        assert_int_equal(try_launch(0, 1, 0), cudaErrorInvalidConfiguration);
        assert_int_equal(try_launch(1, 1025, 0), cudaErrorInvalidConfiguration);
        assert_int_equal(try_launch(1, 1, (48 << 10) + 1), cudaErrorInvalidValue);
        assert_int_equal(cudaFuncSetAttribute(idle, cudaFuncAttributeMaxDynamicSharedMemorySize, most + 1),
                         cudaErrorInvalidValue);
        assert_int_equal(cudaGetLastError(), cudaErrorInvalidValue);
        assert_cuda(cudaFuncSetAttribute(idle, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
        assert_cuda(try_launch(1, 1024, most));
        assert_cuda(cudaDeviceSynchronize());
    }
}

static void there_may_be_no_device_or_no_driver(void **)
{
    int count = 1, version = 1;
    assert_int_equal(setenv("TPCD_EMULATOR", "device=none", 1), 0);
    cuda_emulator_reset("");
    unsetenv("TPCD_EMULATOR");
    assert_int_equal(cudaGetDeviceCount(&count), cudaErrorNoDevice);
    assert_int_equal(count, 0);
    cuda_emulator_reset("device=no-driver");
    assert_string_equal(cudaGetErrorName(cudaSetDevice(0)), "cudaErrorInsufficientDriver");
    assert_cuda(cudaDriverGetVersion(&version));
    assert_int_equal(version, 0);
}

static void calls_fail_at_the_occurrences_asked_for(void **)
{
    void *memory;
    for (unsigned call = 1; call <= 5; call++) {
        assert_int_equal(cudaMalloc(&memory, 8),
                         call == 2 || call == 3 ? cudaErrorMemoryAllocation : cudaSuccess);
        assert_int_equal(cudaHostAlloc(&memory, 8, 0), call >= 4 ? cudaErrorMemoryAllocation : cudaSuccess);
    }
    assert_int_equal(cudaGetLastError(), cudaErrorMemoryAllocation);
    assert_cuda(cudaGetLastError());
    assert_int_equal(cuda_emulator_get_counts().injected_failures, 4);
    assert_int_equal(cuda_emulator_get_counts().device_bytes, 24);
    cuda_emulator_configure("fail=launch@1-1");
    assert_int_equal(try_launch(1, 1, 0), cudaErrorLaunchOutOfResources);
    assert_cuda(try_launch(1, 1, 0));
}

static void device_memory_runs_out(void **)
{
    void *first, *second;
    assert_cuda(cudaMalloc(&first, 3000000));
    assert_int_equal(cudaMalloc(&second, 3000000), cudaErrorMemoryAllocation);
    assert_cuda(cudaFree(first));
    assert_cuda(cudaMalloc(&second, 3000000));
}

static void a_failed_kernel_breaks_the_device_until_a_reset(void **)
{
    unsigned calls = 0, *word = new_device_words(1);
    cudaStream_t stream = new_stream();
    TPCD_LAUNCH(idle, 1, 1, 0, stream);
    assert_cuda(cudaLaunchHostFunc(stream, count_call, &calls));
    TPCD_LAUNCH(store, 1, 1, 0, stream, word, 1);
    assert_cuda(cudaLaunchHostFunc(stream, count_call, &calls));
    assert_int_equal(cudaStreamSynchronize(stream), cudaErrorLaunchFailure);
    assert_int_equal(calls, 1);
    assert_int_equal(cudaGetLastError(), cudaErrorLaunchFailure);
    assert_int_equal(cudaGetLastError(), cudaErrorLaunchFailure);
    assert_int_equal(cudaStreamQuery(nullptr), cudaErrorLaunchFailure);
    cuda_emulator_reset("");
    assert_cuda(try_launch(1, 1, 0));
    assert_cuda(cudaDeviceSynchronize());
}

static void a_copy_to_the_host_can_deliver_a_wrong_byte(void **)
{
    unsigned *device = new_device_words(4), words[4];
    assert_cuda(cudaMemsetAsync(device, 0, sizeof words, nullptr));
    for (unsigned copy = 1; copy <= 3; copy++) {
        download(words, device, 1);
        assert_int_equal(words[0], 0);
        download(words, device, 4);
        assert_int_equal(words[0] + words[1] + words[2] + words[3], copy == 2);
    }
}

/* It ends with a stream stalled, to show that the process can exit all the same. */
static void a_stalled_stream_holds_up_only_itself(void **)
{
    unsigned *words = new_pinned_words(2);
    cudaStream_t stalled = new_stream(), other = new_stream();
    TPCD_LAUNCH(store, 1, 1, 0, stalled, words, 1);
    TPCD_LAUNCH(store, 1, 1, 0, other, words + 1, 2);
    assert_cuda(cudaStreamSynchronize(other));
    assert_int_equal(words[1], 2);
    assert_int_equal(cudaStreamQuery(stalled), cudaErrorNotReady);
    cuda_emulator_recover();
    assert_cuda(cudaStreamSynchronize(stalled));
    assert_int_equal(words[0], 1);

    cuda_emulator_configure("fail=stall");
    TPCD_LAUNCH(idle, 1, 1, 0, stalled);
    assert_int_equal(cudaStreamQuery(stalled), cudaErrorNotReady);
}

int main()
{
    const CMUnitTest tests[] = {
        TEST_WITH(launches_have_the_limits_of_the_model, ""),
        TEST_WITH(there_may_be_no_device_or_no_driver, ""),
        TEST_WITH(calls_fail_at_the_occurrences_asked_for, "fail=cudaMalloc@2-3,fail=cudaHostAlloc@4"),
        TEST_WITH(device_memory_runs_out, "memory=5000000"),
        TEST_WITH(a_failed_kernel_breaks_the_device_until_a_reset, "fail=kernel:store,lag=1000000000"),
        TEST_WITH(a_copy_to_the_host_can_deliver_a_wrong_byte, "fail=corrupt:16@2-2"),
        TEST_WITH(a_stalled_stream_holds_up_only_itself, "fail=stall@1-1,order=forward"),
        TEST_WITH(a_stalled_stream_holds_up_only_itself, "fail=stall@1-1,order=reverse"),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
