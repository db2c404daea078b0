/* Correct uses of streams, events and host functions. */
#include "emulator/checks/checks.cuh"

#include <pthread.h>
#include <semaphore.h>

enum { WORDS = 64, BYTES = WORDS * sizeof(unsigned) };

static __global__ void scale(unsigned *words, unsigned factor)
{
    words[threadIdx.x] *= factor;
}

static void wake(void *semaphore)
{
    sem_post(static_cast<sem_t *>(semaphore));
}

static void events_chain_three_streams(void **)
{
    unsigned *pinned = new_pinned_words(WORDS), *device = new_device_words(WORDS);
    cudaStream_t in = new_stream(), compute = new_stream(), out = new_stream();
    cudaEvent_t uploaded, computed;
    assert_cuda(cudaEventCreate(&uploaded));
    assert_cuda(cudaEventCreate(&computed));
    for (unsigned round = 1; round <= 5; round++) {
        for (unsigned index = 0; index < WORDS; index++)
            pinned[index] = index;
        assert_cuda(cudaMemcpyAsync(device, pinned, BYTES, cudaMemcpyHostToDevice, in));
        assert_cuda(cudaEventRecord(uploaded, in));
        assert_cuda(cudaStreamWaitEvent(compute, uploaded));
        TPCD_LAUNCH(scale, 1, WORDS, 0, compute, device, round);
        assert_cuda(cudaEventRecord(computed, compute));
        assert_cuda(cudaStreamWaitEvent(out, computed));
        assert_cuda(cudaMemcpyAsync(pinned, device, BYTES, cudaMemcpyDeviceToHost, out));
        assert_cuda(cudaStreamSynchronize(out));
        for (unsigned index = 0; index < WORDS; index++)
            assert_int_equal(pinned[index], round * index);
    }
    float milliseconds = -1;
    assert_cuda(cudaEventElapsedTime(&milliseconds, uploaded, computed));
    assert_true(milliseconds >= 0);
}

/* Returns its argument if all results were right. */
static void *sleep_until_each_result(void *argument)
{
    unsigned *pinned = new_pinned_words(WORDS), *device = new_device_words(WORDS), wrong = 0;
    cudaStream_t stream = new_stream();
    sem_t done;
    sem_init(&done, 0, 0);
    for (unsigned round = 0; round < 20; round++) {
        cudaMemsetAsync(device, 1, BYTES, stream);
        TPCD_LAUNCH(scale, 1, WORDS, 0, stream, device, round);
        cudaMemcpyAsync(pinned, device, BYTES, cudaMemcpyDeviceToHost, stream);
        cudaLaunchHostFunc(stream, wake, &done);
        sem_wait(&done);
        wrong += pinned[WORDS - 1] != 0x01010101 * round;
    }
    cudaFree(device);
    cudaFreeHost(pinned);
    cudaStreamDestroy(stream);
    return wrong || cudaGetLastError() ? nullptr : argument;
}

static void streams_progress_while_host_threads_sleep(void **)
{
    pthread_t threads[4];
    for (pthread_t &thread : threads)
        assert_int_equal(pthread_create(&thread, nullptr, sleep_until_each_result, threads), 0);
    for (pthread_t thread : threads) {
        void *result;
        pthread_join(thread, &result);
        assert_non_null(result);
    }
    cuda_emulator_counts counts = cuda_emulator_get_counts();
    assert_int_equal(counts.launches, 80);
    assert_int_equal(counts.device_bytes + counts.pinned_bytes + counts.streams, 0);
}

static void work_is_late_until_the_host_waits(void **)
{
    unsigned *pinned = new_pinned_words(WORDS);
    cudaStream_t stream = new_stream();
    cudaEvent_t event;
    assert_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    pinned[0] = 1;
    assert_cuda(cudaMemsetAsync(pinned, 0, BYTES, stream));
    assert_cuda(cudaEventRecord(event, stream));
    assert_int_equal(cudaStreamQuery(stream), cudaErrorNotReady);
    assert_int_equal(cudaEventQuery(event), cudaErrorNotReady);
    assert_cuda(cudaGetLastError());
    assert_int_equal(pinned[0], 1);
    assert_cuda(cudaEventSynchronize(event));
    assert_int_equal(pinned[0], 0);
    float milliseconds;
    assert_int_equal(cudaEventElapsedTime(&milliseconds, event, event), cudaErrorInvalidResourceHandle);
}

static void a_later_stream_can_overtake(void **)
{
    unsigned *pinned = new_pinned_words(1);
    assert_cuda(cudaMemsetAsync(pinned, 1, 1, new_stream()));
    assert_cuda(cudaMemsetAsync(pinned, 2, 1, new_stream()));
    assert_cuda(cudaDeviceSynchronize());
    assert_int_equal(pinned[0] & 0xFF, 1);
}

static void a_pageable_source_is_read_at_once(void **)
{
    unsigned *device = new_device_words(1), word = 5;
    cudaStream_t stream = new_stream();
    assert_cuda(cudaMemcpyAsync(device, &word, sizeof word, cudaMemcpyHostToDevice, stream));
    word = 6;
    assert_cuda(cudaMemcpyAsync(&word, device, sizeof word, cudaMemcpyDeviceToHost, stream));
    assert_int_equal(word, 5);
}

static void freeing_waits_for_all_streams(void **)
{
    cudaStream_t stream = new_stream();
    assert_cuda(cudaMemsetAsync(new_device_words(WORDS), 0, BYTES, stream));
    assert_cuda(cudaFreeHost(new_pinned_words(1)));
    assert_cuda(cudaStreamQuery(stream));
    assert_cuda(cudaStreamDestroy(stream));
    assert_int_equal(cudaStreamQuery(stream), cudaErrorInvalidResourceHandle);
}

int main()
{
    const CMUnitTest tests[] = {
        TEST_IN_ALL_ORDERS(events_chain_three_streams),
        TEST_IN_ALL_ORDERS(streams_progress_while_host_threads_sleep),
        TEST_WITH(work_is_late_until_the_host_waits, "lag=1000000000,allow=stream-races"),
        TEST_WITH(a_later_stream_can_overtake, "lag=1000000000,order=reverse,allow=stream-races"),
        TEST_WITH(a_pageable_source_is_read_at_once, "lag=1000000000"),
        TEST_WITH(freeing_waits_for_all_streams, "lag=1000000000"),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
