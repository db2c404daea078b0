#include "wire/packed_file.h"

#define MAGIC(bytes, offset) bytes, sizeof(bytes) - 1, offset

static const tpcd_packer packers[] = {
    {"gzip", ".gz", TPCD_PACKED_STREAM, MAGIC("\x1F\x8B\x08", 0)},
    {"zstd", ".zst", TPCD_PACKED_STREAM, MAGIC("\x28\xB5\x2F\xFD", 0)},
    {"zstd", ".zst", TPCD_PACKED_STREAM, MAGIC("\x50\x2A\x4D\x18", 0)}, /* as pzstd writes it */
    {"xz", ".xz", TPCD_PACKED_STREAM, MAGIC("\xFD\x37\x7A\x58\x5A", 0)},
    {"bzip2", ".bz2", TPCD_PACKED_STREAM, MAGIC("BZh", 0)},
    {"lz4", ".lz4", TPCD_PACKED_STREAM, MAGIC("\x04\x22\x4D\x18", 0)},
    {"lz4", ".lz4", TPCD_PACKED_STREAM, MAGIC("\x02\x21\x4C\x18", 0)}, /* its legacy format */
    {"tar", ".tar", TPCD_PACKED_TAR, MAGIC("ustar", 257)},
    {"zip", ".zip", TPCD_PACKED_ZIP, MAGIC("PK\x03\x04", 0)},
    {"ROOT", ".root", TPCD_PACKED_OBJECTS, MAGIC("root\0", 0)},
};

const tpcd_packer *tpcd_packer_of(tpcd_span content)
{
    for (const tpcd_packer *packer = packers; packer < packers + TPCD_LENGTH(packers); packer++)
        if (content.size >= packer->magic_offset + packer->magic_size &&
            memcmp(content.bytes + packer->magic_offset, packer->magic, packer->magic_size) == 0)
            return packer;
    return NULL;
}
