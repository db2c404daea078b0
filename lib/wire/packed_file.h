/* Files that another program must unpack first. */
#pragma once

#include "base/bytes.h"

typedef enum {
    TPCD_PACKED_STREAM, /* `tool -dc` turns standard input into the file */
    TPCD_PACKED_TAR,
    TPCD_PACKED_ZIP,
    TPCD_PACKED_OBJECTS, /* that only their own classes can read */
} tpcd_packing;

typedef struct {
    const char *tool, *extension;
    tpcd_packing packing;
    const char *magic;
    size_t magic_size, magic_offset;
} tpcd_packer;

/* By its magic, which other data can have by chance. NULL if there is none. */
const tpcd_packer *tpcd_packer_of(tpcd_span content);
