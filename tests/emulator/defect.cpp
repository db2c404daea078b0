#include "emulator/defect.h"

#include "emulator/device/block.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace cuda_emulator
{

/* Leaves the file names and lines to addr2line, where it is installed. */
static void print_callers()
{
    enum { MAX_CALLERS = 10, OPTIONS = 3 };
    void *callers[MAX_CALLERS];
    int count = backtrace(callers, MAX_CALLERS);

    char tool[] = "addr2line", options[] = "-Cfipse", program[32], offsets[MAX_CALLERS][20];
    snprintf(program, sizeof program, "/proc/%d/exe", getpid());
    char *arguments[OPTIONS + MAX_CALLERS + 1] = {tool, options, program}, **next = arguments + OPTIONS;
    for (int index = 0; index < count; index++) {
        Dl_info symbol;
        link_map *object;
        if (dladdr1(callers[index], &symbol, (void **)&object, RTLD_DL_LINKMAP) && !object->l_name[0]) {
            snprintf(offsets[index], sizeof offsets[0], "%zx",
                     (uintptr_t)callers[index] - object->l_addr - 1);
            *next++ = offsets[index];
        }
    }

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child;
    if (next > arguments + OPTIONS && posix_spawnp(&child, tool, &actions, nullptr, arguments, environ) == 0)
        waitpid(child, nullptr, 0);
    posix_spawn_file_actions_destroy(&actions);
}

/* NOLINTNEXTLINE(cert-dcl50-cpp): the compiler checks the arguments as it does those of printf */
void defect(const char *name, const char *format, ...) noexcept
{
    char detail[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    fprintf(stderr, "CUDA emulator: %s: %s\n", name, detail);
    if (in_kernel)
        fprintf(stderr, "in kernel %s, block %u, thread %u\n", block.grid->shape.name, block.index,
                block.running);
    print_callers();
    abort();
}

} // namespace cuda_emulator
