/* Read before every emulated source. It points the calls that the compiler's instrumentation makes at the
 * emulator, under names that do not clash with a real sanitizer in the same program. */
#pragma once

#define CUDA_EMULATOR_REDIRECT(from, to) ".set " from ", cuda_emulator_" to "\n"
#define CUDA_EMULATOR_HOOK(name) CUDA_EMULATOR_REDIRECT("__tsan_" name, name)

#define CUDA_EMULATOR_ACCESS_HOOKS(size)                                      \
    asm(CUDA_EMULATOR_HOOK("read" size) CUDA_EMULATOR_HOOK("write" size)      \
            CUDA_EMULATOR_REDIRECT("__tsan_unaligned_read" size, "read" size) \
                CUDA_EMULATOR_REDIRECT("__tsan_unaligned_write" size, "write" size))

#define CUDA_EMULATOR_ATOMIC_HOOK(operation)                                               \
    asm(CUDA_EMULATOR_HOOK("atomic8_" operation) CUDA_EMULATOR_HOOK("atomic16_" operation) \
            CUDA_EMULATOR_HOOK("atomic32_" operation) CUDA_EMULATOR_HOOK("atomic64_" operation))

CUDA_EMULATOR_ACCESS_HOOKS("1");
CUDA_EMULATOR_ACCESS_HOOKS("2");
CUDA_EMULATOR_ACCESS_HOOKS("4");
CUDA_EMULATOR_ACCESS_HOOKS("8");
CUDA_EMULATOR_ACCESS_HOOKS("16");
asm(CUDA_EMULATOR_HOOK("read_range"));
asm(CUDA_EMULATOR_HOOK("write_range"));

CUDA_EMULATOR_ATOMIC_HOOK("load");
CUDA_EMULATOR_ATOMIC_HOOK("store");
CUDA_EMULATOR_ATOMIC_HOOK("exchange");
CUDA_EMULATOR_ATOMIC_HOOK("fetch_add");
CUDA_EMULATOR_ATOMIC_HOOK("fetch_sub");
CUDA_EMULATOR_ATOMIC_HOOK("fetch_and");
CUDA_EMULATOR_ATOMIC_HOOK("fetch_or");
CUDA_EMULATOR_ATOMIC_HOOK("compare_exchange_strong");
CUDA_EMULATOR_ATOMIC_HOOK("compare_exchange_weak");

asm(CUDA_EMULATOR_REDIRECT("__tsan_init", "ignore"));
asm(CUDA_EMULATOR_REDIRECT("__tsan_func_entry", "ignore"));
asm(CUDA_EMULATOR_REDIRECT("__tsan_func_exit", "ignore"));
asm(CUDA_EMULATOR_REDIRECT("__ubsan_handle_type_mismatch_v1_abort", "bad_pointer"));
asm(CUDA_EMULATOR_REDIRECT("memcpy", "memmove"));
asm(CUDA_EMULATOR_REDIRECT("memmove", "memmove"));
asm(CUDA_EMULATOR_REDIRECT("memset", "memset"));
asm(CUDA_EMULATOR_REDIRECT("memcmp", "memcmp"));

/* nvcc includes it unasked, too. */
#include "cuda_runtime.h"
