/* The part of the CUDA runtime's C interface that the emulator provides. */
#pragma once

#include "base/portable.h"

TPCD_BEGIN_C

#define CUDART_VERSION 12000
#define CUDART_CB

/* X(name, value, description) */
#define CUDA_EMULATOR_ERRORS(X)                                               \
    X(cudaSuccess, 0, "no error")                                             \
    X(cudaErrorInvalidValue, 1, "invalid argument")                           \
    X(cudaErrorMemoryAllocation, 2, "out of memory")                          \
    X(cudaErrorInvalidConfiguration, 9, "invalid launch configuration")       \
    X(cudaErrorInsufficientDriver, 35, "no suitable driver")                  \
    X(cudaErrorNoDevice, 100, "no device")                                    \
    X(cudaErrorInvalidDevice, 101, "no such device")                          \
    X(cudaErrorNoKernelImageForDevice, 209, "no kernel for this device")      \
    X(cudaErrorInvalidResourceHandle, 400, "invalid stream or event")         \
    X(cudaErrorNotReady, 600, "not ready")                                    \
    X(cudaErrorLaunchOutOfResources, 701, "too few resources for the launch") \
    X(cudaErrorContextIsDestroyed, 709, "the device was reset")               \
    X(cudaErrorLaunchFailure, 719, "a kernel failed")                         \
    X(cudaErrorUnknown, 999, "unknown error")

#define CUDA_EMULATOR_ENUMERATOR(name, value, description) name = (value),
typedef enum cudaError { CUDA_EMULATOR_ERRORS(CUDA_EMULATOR_ENUMERATOR) } cudaError_t;

enum cudaMemcpyKind {
    cudaMemcpyHostToHost,
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault,
};

enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
    cudaFuncAttributePreferredSharedMemoryCarveout = 9,
};

enum { cudaSharedmemCarveoutMaxShared = 100 };
enum { cudaStreamDefault, cudaStreamNonBlocking };
enum { cudaEventDefault, cudaEventBlockingSync, cudaEventDisableTiming };
enum { cudaHostAllocDefault, cudaHostAllocPortable, cudaHostAllocMapped, cudaHostAllocWriteCombined = 4 };

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef void (*cudaHostFn_t)(void *argument);

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
    int major, minor, multiProcessorCount, warpSize, maxThreadsPerBlock;
};

/* What only nvcc can know, such as registers and static shared memory, is given as 0. */
struct cudaFuncAttributes {
    size_t sharedSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, numRegs, maxDynamicSharedSizeBytes, binaryVersion;
};

cudaError_t cudaGetLastError(void);
cudaError_t cudaPeekAtLastError(void);
const char *cudaGetErrorName(cudaError_t error);
const char *cudaGetErrorString(cudaError_t error);

cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaRuntimeGetVersion(int *version);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaSetDevice(int index);
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int index);
cudaError_t cudaDeviceGetPCIBusId(char *address, int size, int index);
cudaError_t cudaDeviceSynchronize(void);

cudaError_t cudaMalloc(void **address, size_t size);
cudaError_t cudaFree(void *address);
cudaError_t cudaHostAlloc(void **address, size_t size, unsigned flags);
cudaError_t cudaFreeHost(void *address);
cudaError_t cudaMemGetInfo(size_t *available, size_t *total);
cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t handle);
cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t handle);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *handle, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t handle);
cudaError_t cudaStreamQuery(cudaStream_t handle);
cudaError_t cudaStreamSynchronize(cudaStream_t handle);
cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags);
cudaError_t cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void *argument);

cudaError_t cudaEventCreate(cudaEvent_t *event);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle);
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end);

cudaError_t cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int value);
cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel);

TPCD_END_C
