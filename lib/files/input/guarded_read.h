/* Reads memory that may be the mapping of a file. If the file has shrunk or its disk has failed, a plain read
 * raises SIGBUS; this one fails. */
#pragma once

#include "base/bytes.h"

/* Safe in a signal handler. */
bool guarded_read(void *to, tpcd_span from);
