#pragma once

#include "base/portable.h"

TPCD_BEGIN_C

/* Host code that the emulator has not instrumented. */
unsigned read_in_plain_c(const unsigned *word);

TPCD_END_C
