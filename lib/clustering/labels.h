/* Monte Carlo labels in O2's flat MCTruthContainer: a list of labels for each digit or cluster. */
#pragma once

#include "base/array.h"
#include "base/bytes.h"
#include "base/error.h"

TPCD_BEGIN_C

/* A checked view of a container. */
typedef struct {
    uint32_t entries, count;
    const uint8_t *starts, *labels;
} tpcd_labels;

/* Checks the container and points `labels` into its bytes. */
bool tpcd_labels_parse(tpcd_span container, tpcd_labels *labels, tpcd_error *error);

/* Lists of labels while they are being collected. All zero is empty. */
typedef struct {
    TPCD_ARRAY(uint32_t) starts;
    TPCD_ARRAY(uint64_t) labels;
} tpcd_label_lists;

/* Begins the next list. False if memory ran out, here and below. */
bool tpcd_label_lists_begin(tpcd_label_lists *lists);

/* Adds to the last list those labels of an entry that it does not have yet. */
bool tpcd_label_lists_merge(tpcd_label_lists *lists, const tpcd_labels *source, uint32_t entry);

/* Adds a copy of one of the lists in `source`. */
bool tpcd_label_lists_copy(tpcd_label_lists *lists, const tpcd_label_lists *source, size_t list);

/* Appends one container that holds all lists of `count` collections, in order. */
bool tpcd_label_lists_write(const tpcd_label_lists *collections, size_t count, tpcd_bytes *container);

void tpcd_label_lists_clear(tpcd_label_lists *lists);

TPCD_END_C
