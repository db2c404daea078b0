/* The instrumentation turns the atomics of an emulated source's host code into calls of these. */
#include <cstdint>

/* NOLINTBEGIN(bugprone-macro-parentheses): Word is a type */
#define DEFINE_UPDATE(bits, Word, operation, builtin)                                     \
    Word cuda_emulator_atomic##bits##_##operation(Word *address, Word operand, int order) \
    {                                                                                     \
        return builtin(address, operand, order);                                          \
    }

#define DEFINE_COMPARE_EXCHANGE(bits, Word, strength)                                                       \
    int cuda_emulator_atomic##bits##_compare_exchange_##strength(Word *address, Word *expected, Word value, \
                                                                 int order, int failure_order)              \
    {                                                                                                       \
        return __atomic_compare_exchange_n(address, expected, value, false, order, failure_order);          \
    }

#define DEFINE_ATOMIC_HOOKS(bits, Word)                                           \
    Word cuda_emulator_atomic##bits##_load(const Word *address, int order)        \
    {                                                                             \
        return __atomic_load_n(address, order);                                   \
    }                                                                             \
    void cuda_emulator_atomic##bits##_store(Word *address, Word value, int order) \
    {                                                                             \
        __atomic_store_n(address, value, order);                                  \
    }                                                                             \
    DEFINE_UPDATE(bits, Word, exchange, __atomic_exchange_n)                      \
    DEFINE_UPDATE(bits, Word, fetch_add, __atomic_fetch_add)                      \
    DEFINE_UPDATE(bits, Word, fetch_sub, __atomic_fetch_sub)                      \
    DEFINE_UPDATE(bits, Word, fetch_and, __atomic_fetch_and)                      \
    DEFINE_UPDATE(bits, Word, fetch_or, __atomic_fetch_or)                        \
    DEFINE_COMPARE_EXCHANGE(bits, Word, strong)                                   \
    DEFINE_COMPARE_EXCHANGE(bits, Word, weak)
/* NOLINTEND(bugprone-macro-parentheses) */

extern "C" {
DEFINE_ATOMIC_HOOKS(8, uint8_t)
DEFINE_ATOMIC_HOOKS(16, uint16_t)
DEFINE_ATOMIC_HOOKS(32, uint32_t)
DEFINE_ATOMIC_HOOKS(64, uint64_t)
}
