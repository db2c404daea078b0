/* Numbers with units, such as "4 GiB" and "500ms". */
#pragma once

#include "report/text.h"

/* The largest come first, and the last entry has no name. */
typedef struct {
    const char *name;
    double factor;
} unit;

extern const unit byte_units[], time_units[];

/* `units` may be NULL. A number without a unit is in bytes or seconds. */
bool quantity_parse(const char *words, const unit *units, double *value);

/* In the largest unit that leaves a whole number. */
void quantity_format(double value, const unit *units, text *out);
