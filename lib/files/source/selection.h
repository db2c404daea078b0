/* Which frames, sectors, rows and time bins of its inputs a command works on. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "compression/flat.h"
#include "files/tables/pad_sums.h"

enum { MAX_RANGES = 128 };

typedef struct {
    uint64_t first, last;
} number_range;

/* Sorted, and no two touch. All zero is empty. */
typedef struct {
    size_t count;
    number_range at[MAX_RANGES];
} range_list;

/* False, and without a change, if the list would need too many ranges. */
bool ranges_add(range_list *self, number_range range);
bool ranges_have(const range_list *self, uint64_t number);

/* Such as "0-3,18". */
void ranges_format(const range_list *self, text *out);

/* X(axis, the option's name, the largest number, the option's help) */
#define SELECTION_AXIS_TABLE(X)                                                    \
    X(BY_FRAME, "frame", UINT32_MAX,                                               \
      "Only the frames with these ids, such as 7 or 2-4,9 or 100- (from 100 on).") \
    X(BY_SECTOR, "sectors", TPCD_SECTORS - 1,                                      \
      "Only these sectors, such as 0-3,18 or A4,C0-C5, or a side: A or C.")        \
    X(BY_ROW, "rows", TPCD_ROWS - 1, "Only these pad rows, such as 0-62.")         \
    X(BY_TIME, "time-bins", TPCD_CODED_BINS - 1, "Only these time bins of each frame, such as 1000-1999.")

#define SELECTION_AXIS_IDENTIFIER(axis, name, most, help) axis,
typedef enum { SELECTION_AXIS_TABLE(SELECTION_AXIS_IDENTIFIER) SELECTION_AXES } selection_axis;

/* An empty list takes everything, so a selection that is all zero takes all data. */
typedef struct {
    range_list by[SELECTION_AXES];
} input_selection;

/* Adds ranges, such as "2-4,9", to one axis. The message does not name the option. */
bool selection_add(input_selection *self, selection_axis axis, const char *value, tpcd_error *error);

static inline bool selection_limits(const input_selection *self, selection_axis axis)
{
    return self->by[axis].count > 0;
}

static inline bool selection_takes(const input_selection *self, selection_axis axis, uint64_t number)
{
    return !selection_limits(self, axis) || ranges_have(&self->by[axis], number);
}

/* Whether the selection takes only a part of a sector, which pages cannot be cut to. */
static inline bool selection_splits_sectors(const input_selection *self)
{
    return selection_limits(self, BY_ROW) || selection_limits(self, BY_TIME);
}

static inline bool selection_splits_frames(const input_selection *self)
{
    return selection_limits(self, BY_SECTOR) || selection_splits_sectors(self);
}

/* The selected rows, in the expected CRUs. If `crus` names none, all are expected. */
pad_scope selection_pad_scope(const input_selection *self, const bool crus[TPCD_CRUS]);

/* The options as one would type them, such as "--sectors 3 --rows 0-62". */
void selection_format(const input_selection *self, text *out);
