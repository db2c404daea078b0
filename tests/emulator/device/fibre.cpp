#include "emulator/device/fibre.h"

#include "emulator/defect.h"

#include <sys/mman.h>

namespace cuda_emulator
{

static Range map_stack(unsigned number)
{
    enum { GUARD_BYTES = 64 << 10, STACK_BYTES = 128 << 10, CACHE_LINE = 64, STAGGERS = 256 };
    void *area = mmap(nullptr, GUARD_BYTES + STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *stack = static_cast<char *>(area) + GUARD_BYTES;
    if (area == MAP_FAILED || mprotect(stack, STACK_BYTES, PROT_READ | PROT_WRITE) != 0)
        defect("out of memory", "no room for a thread's stack");
    /* Tops at one offset in their pages would all compete for the same few cache lines. */
    return Range::of(stack, STACK_BYTES - number * 5 % STAGGERS * CACHE_LINE);
}

/* NOLINTBEGIN(performance-no-int-to-ptr) */
#ifdef __x86_64__

/* swapcontext makes a system call for the signal mask, which would take most of the emulator's time. */
extern "C" void cuda_emulator_switch_stack(void **saved, void *next) noexcept;
asm(R"(
    .pushsection .text
    .type cuda_emulator_switch_stack, @function
cuda_emulator_switch_stack:
    .irp register, rbp, rbx, r12, r13, r14, r15
    push %\register
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp register, r15, r14, r13, r12, rbx, rbp
    pop %\register
    .endr
    ret
    .size cuda_emulator_switch_stack, . - cuda_emulator_switch_stack
    .popsection
)");

static void set_entry(Fibre &fibre, void (*body)())
{
    struct FirstFrame {
        uint64_t registers[6];
        void (*body)();
        void *no_caller;
    };
    auto *frame = reinterpret_cast<FirstFrame *>(fibre.stack.end) - 1;
    *frame = {{}, body, nullptr};
    fibre.stack_pointer = frame;
}

void switch_fibre(Fibre &from, Fibre &to) noexcept
{
    cuda_emulator_switch_stack(&from.stack_pointer, to.stack_pointer);
}

#else

static void set_entry(Fibre &fibre, void (*body)())
{
    getcontext(&fibre.context);
    fibre.context.uc_stack = {reinterpret_cast<void *>(fibre.stack.begin), 0, fibre.stack.size()};
    fibre.context.uc_link = nullptr;
    makecontext(&fibre.context, body, 0);
}

void switch_fibre(Fibre &from, Fibre &to) noexcept
{
    swapcontext(&from.context, &to.context);
}

#endif
/* NOLINTEND(performance-no-int-to-ptr) */

void prepare_fibre(Fibre &fibre, unsigned number, void (*body)())
{
    if (fibre.stack.size() == 0)
        fibre.stack = map_stack(number);
    set_entry(fibre, body);
}

} // namespace cuda_emulator
