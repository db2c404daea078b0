#include "pages/faults.h"

#define DESCRIPTION(identifier, name, drops, meaning) {name, drops, meaning},
const tpcd_fault_description tpcd_fault_descriptions[TPCD_FAULTS] = {TPCD_FAULT_TABLE(DESCRIPTION)};
