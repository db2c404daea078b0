/* Stacks of their own for a block's threads, and the switch between them. */
#pragma once

#include "emulator/access.h"

#ifndef __x86_64__
#include <ucontext.h>
#endif

namespace cuda_emulator
{

struct Fibre {
    Range stack;
#ifdef __x86_64__
    void *stack_pointer;
#else
    ucontext_t context;
#endif
};

/* The next switch to the fibre will call `body`, which must not return. Fibres have distinct numbers. */
void prepare_fibre(Fibre &fibre, unsigned number, void (*body)());

/* `from` needs no preparing if it is the calling thread itself. */
void switch_fibre(Fibre &from, Fibre &to) noexcept;

} // namespace cuda_emulator
