/* Ends the process when the emulated program, or a test's use of the emulator, is wrong. */
#pragma once

namespace cuda_emulator
{

/* Prints "CUDA emulator: NAME: DETAIL", the running kernel and thread if there is one, and the callers. */
[[noreturn]] void defect(const char *name, const char *format, ...) noexcept
    __attribute__((format(printf, 2, 3)));

} // namespace cuda_emulator
