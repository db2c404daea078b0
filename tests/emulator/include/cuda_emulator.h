/* Controls the CUDA emulator from a test. tests/emulator/README.md lists the settings. */
#pragma once

#include "base/portable.h"

TPCD_BEGIN_C

/* Gives a fresh device: drops queued work, frees all memory, streams and events, and forgets errors. Then
 * applies the environment variable TPCD_EMULATOR, and after it `settings`, such as
 * "order=reverse,fail=cudaMalloc@3". A call that was blocked returns an error. */
void cuda_emulator_reset(const char *settings);

/* Applies further settings to the device as it is. Their failures count occurrences from now. */
void cuda_emulator_configure(const char *settings);

/* Lets stalled streams go on, and withdraws all failures that were asked for. */
void cuda_emulator_recover(void);

/* Since the last reset. */
typedef struct {
    uint64_t launches, bytes_to_device /* by cudaMemcpyAsync */, injected_failures;
    uint64_t device_bytes, pinned_bytes, streams, events; /* not yet freed */
    uint64_t allocations;                                 /* of device or pinned memory */
    uint64_t most_pending;                                /* operations on one stream */
    uint64_t openings_with_signals; /* calls that may start the driver's threads, made with SIGTERM open */
} cuda_emulator_counts;

cuda_emulator_counts cuda_emulator_get_counts(void);

/* The names of the kernels launched since the last reset, one by one and then NULL. They last until the next.
 */
const char *cuda_emulator_launched_kernel(size_t index);

/* Whether the processor has protection keys, which keep all host code out of device memory. Without them
 * only the host code of emulated sources is kept out. */
bool cuda_emulator_has_protection_keys(void);

TPCD_END_C
