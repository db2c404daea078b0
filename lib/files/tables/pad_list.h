/* The lists that make simulated pads hot, noisy or dead. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "simulation/pad_conditions.h"

typedef enum { LIST_OF_HOT_PADS, LIST_OF_NOISY_PADS, LIST_OF_DEAD_LINKS } pad_list_kind;

/* Applies a table of pads, or of CRUs and FECs. After a failure it may be applied in part. */
bool pad_list_parse(tpcd_span content, pad_list_kind kind, tpcd_pad_conditions *conditions,
                    tpcd_error *error);

/* `list` is a table's path, unless it has only digits, colons, commas and blanks. Its items are then
 * SECTOR:ROW:PAD or ROW:PAD for pads, and CRU:FEC or CRU for links. */
bool pad_list_load(const char *list, pad_list_kind kind, tpcd_pad_conditions *conditions, tpcd_error *error);
