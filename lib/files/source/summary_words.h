/* The faults of a summary, in words. */
#pragma once

#include "files/source/summary.h"

/* A file that is cut counts as the fault of this name, whatever it holds. */
extern const tpcd_fault_description cut_file_description;

/* Such as "2 'magic' faults at CRU 31 endpoint 0: the ZS header or a block lacks its magic byte". */
void summary_describe_fault(const summary *self, tpcd_fault fault, text *out);

/* Warns the listener of what was wrong, and returns whether anything was. */
bool summary_tell(const summary *self, const tpcd_listener *listener);
