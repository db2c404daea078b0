#include "emulator/checks/plain_c.h"

/* Included to show that a C compiler can read it. */
#include <cuda_runtime.h>

unsigned read_in_plain_c(const unsigned *word)
{
    return *word;
}
