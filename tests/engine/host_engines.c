#include "engine/harness.h"

engine_choice choose_engines(void)
{
    return (engine_choice){.options = {{.backend = TPCD_BACKEND_CPU, .isa = TPCD_ISA_PORTABLE, .threads = 2},
                                       {.backend = TPCD_BACKEND_CPU, .isa = TPCD_ISA_AUTO, .threads = 1},
                                       {.backend = TPCD_BACKEND_CPU, .isa = TPCD_ISA_AUTO, .threads = 7}},
                           .count = 3,
                           .rounds = 150};
}
