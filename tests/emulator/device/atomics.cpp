/* A kernel's atomics. No other thread can run in the middle of one, so plain arithmetic does. */
#include "emulator/defect.h"
#include "emulator/device/access.h"
#include "emulator/device/block.h"

#include <type_traits>

namespace cuda_emulator
{

template <typename Word> static Word updated(Atomic operation, Word old, Word operand, Word expected)
{
    switch (operation) {
    case Atomic::ADD:
        return (Word)((std::make_unsigned_t<Word>)old + operand);
    case Atomic::AND:
        return old & operand;
    case Atomic::OR:
        return old | operand;
    case Atomic::XOR:
        return old ^ operand;
    case Atomic::MIN:
        return min(old, operand);
    case Atomic::MAX:
        return max(old, operand);
    case Atomic::COMPARE_AND_SWAP:
        return old == expected ? operand : old;
    default:
        return operand;
    }
}

template <typename Word> Word atomic(Atomic operation, Word *address, Word operand, Word expected) noexcept
{
    if (!in_kernel)
        defect("device function on the host", "an atomic update of %p", (void *)address);
    if ((uintptr_t)address % sizeof(Word) != 0)
        defect("misaligned access", "atomic update of %zu bytes at %p", sizeof(Word), (void *)address);
    check_atomic_access(address, sizeof(Word));
    Word old = *address;
    *address = updated(operation, old, operand, expected);
    return old;
}

template int atomic(Atomic, int *, int, int) noexcept;
template unsigned atomic(Atomic, unsigned *, unsigned, unsigned) noexcept;
template long long atomic(Atomic, long long *, long long, long long) noexcept;
template unsigned long long atomic(Atomic, unsigned long long *, unsigned long long,
                                   unsigned long long) noexcept;

} // namespace cuda_emulator
