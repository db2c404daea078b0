/* What the emulator's own tests share. */
#pragma once

#include "cuda_emulator.h"

#include <cuda_runtime.h>

extern "C" {
#include "support/testing.h"
}

#define assert_cuda(call) assert_int_equal(call, cudaSuccess)

static inline unsigned *new_device_words(size_t count)
{
    unsigned *words;
    assert_cuda(cudaMalloc(&words, count * sizeof *words));
    return words;
}

static inline unsigned *new_pinned_words(size_t count)
{
    unsigned *words;
    assert_cuda(cudaHostAlloc(&words, count * sizeof *words, cudaHostAllocDefault));
    return words;
}

static inline cudaStream_t new_stream()
{
    cudaStream_t stream;
    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static inline void download(unsigned *to, const unsigned *from, size_t count)
{
    assert_cuda(cudaGetLastError());
    assert_cuda(cudaMemcpy(to, from, count * sizeof *to, cudaMemcpyDeviceToHost));
}

static inline int reset_device(void **settings)
{
    cuda_emulator_reset(static_cast<const char *>(*settings));
    return 0;
}

/* A test on a fresh device with these settings. */
#define TEST_WITH(test, settings)                                                       \
    {                                                                                   \
#test " " settings, test, reset_device, nullptr, const_cast < char *>(settings) \
    }

#define TEST_IN_ALL_ORDERS(test) \
    TEST_WITH(test, "order=forward"), TEST_WITH(test, "order=reverse"), TEST_WITH(test, "order=random")
