/* Standard input, output and error, which a supervisor may have left closed. */
#pragma once

#include <stdbool.h>

/* Fills the closed ones, or the next files to be opened would take their descriptors, and get the log's
 * lines. Writes to a standard output that was closed still fail. False if a descriptor could not be filled.
 */
bool standard_streams_reserve(void);

bool standard_output_is_closed(void);
