#include "files/input/unpacking.h"

#include "files/formats/packed_frame.h"

#ifndef TPCD_WITHOUT_LIBARCHIVE
#include <archive.h>
#endif
#define ZLIB_CONST
#include <zlib.h>

enum { PIECE_BYTES = 1 << 18, GZIP_WINDOW_BITS = MAX_WBITS + 16 };

/* How far a damaged frame can lead the reader into the frames after it. */
enum { OVERSHOOT_BYTES = 2 * PIECE_BYTES };

typedef struct {
    tpcd_span packed;
    const tpcd_packer *packer;
    const tpcd_sink *sink;
    unpacking *state;
} unpacker;

/* The last `doubtful` bytes that were written may be wrong. */
static void note_damage(const unpacker *self, const char *reason, size_t doubtful)
{
    unpacking *state = self->state;
    if (!state->damage.message[0])
        tpcd_error_set(&state->damage, "its %s data are cut short or damaged (%s)", self->packer->tool,
                       reason ? reason : "no reason is known");
    if (state->gaps.count == 0 || state->gaps.at[state->gaps.count - 1].end < state->written)
        state->lacks_memory |=
            !TPCD_APPEND(&state->gaps, (unpacked_gap){state->written - doubtful, state->written});
}

static bool pass_on(const unpacker *self, const void *bytes, size_t size, tpcd_error *error)
{
    self->state->written += size;
    return size == 0 || tpcd_sink_write(self->sink, bytes, size, error);
}

/* libarchive does not compare gzip's checksum, and so would hand on damaged data as sound. zlib does. */
static bool unpack_gzip_frame(const unpacker *self, tpcd_error *error)
{
    z_stream stream = {0};
    if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
        return TPCD_FAIL(error, "out of memory");
    size_t *read = &self->state->read;
    const size_t written_before = self->state->written;
    uint8_t piece[PIECE_BYTES];
    int status = Z_OK;
    bool passed = true;
    while (passed && status == Z_OK) {
        stream.next_in = self->packed.bytes + *read;
        stream.avail_in = (uInt)TPCD_MIN(self->packed.size - *read, PIECE_BYTES);
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        status = inflate(&stream, Z_NO_FLUSH);
        *read = (size_t)(stream.next_in - self->packed.bytes);
        passed = pass_on(self, piece, sizeof piece - stream.avail_out, error);
    }
    self->state->is_cut = status == Z_BUF_ERROR;
    if (self->state->is_cut)
        note_damage(self, "the file ends inside them", 0);
    else if (status != Z_STREAM_END) /* deflate shows damage late, often only by its checksum */
        note_damage(self, stream.msg, self->state->written - written_before);
    inflateEnd(&stream);
    return passed;
}

#ifdef TPCD_WITHOUT_LIBARCHIVE

static bool unpack_other_frames(const unpacker *self, tpcd_error *error)
{
    return TPCD_FAIL(error, "it is a %s file, and without libarchive this library unpacks only gzip",
                     self->packer->tool);
}

#else

/* libarchive answers with a warning where it would start another program. */
static bool choose_filter(const unpacker *self, struct archive *reader, tpcd_error *error)
{
    static int (*const filters[])(struct archive *) = {
        [TPCD_PACKED_ZSTD] = archive_read_support_filter_zstd,
        [TPCD_PACKED_XZ] = archive_read_support_filter_xz,
        [TPCD_PACKED_BZIP2] = archive_read_support_filter_bzip2,
        [TPCD_PACKED_LZ4] = archive_read_support_filter_lz4,
    };
    return (filters[self->packer->packing](reader) == ARCHIVE_OK &&
            archive_read_support_format_raw(reader) == ARCHIVE_OK &&
            archive_read_support_format_empty(reader) == ARCHIVE_OK) ||
           TPCD_FAIL(error, "this machine's libarchive was built without %s", self->packer->tool);
}

static void note_failure(const unpacker *self, const char *reason, size_t start)
{
    unpacking *state = self->state;
    note_damage(self, reason, 0);
    state->is_cut = reason && (strcasestr(reason, "truncated") || strcasestr(reason, "no progress"));
    if (self->packer->packing != TPCD_PACKED_LZ4) /* with lz4, sound frames may lie between */
        state->read -= TPCD_MIN(state->read - start, OVERSHOOT_BYTES);
}

/* At damage libarchive drops what it has buffered, so it is given one frame at a time. With lz4 it buffers
 * only a block, and reads on until it stops in silence at bytes that begin no frame. */
static bool read_frames(const unpacker *self, struct archive *reader, tpcd_error *error)
{
    const size_t start = self->state->read;
    const tpcd_span rest = tpcd_span_from(self->packed, start);
    int status = archive_read_open_memory2(reader, rest.bytes, tpcd_packed_frame_size(self->packer, rest),
                                           PIECE_BYTES);
    if (status == ARCHIVE_OK && archive_filter_code(reader, 0) == ARCHIVE_FILTER_NONE) {
        note_damage(self, "a frame's header is not valid", 0);
        return true;
    }
    struct archive_entry *entry;
    if (status == ARCHIVE_OK)
        status = archive_read_next_header(reader, &entry);
    do {
        const void *bytes = NULL;
        size_t size = 0;
        la_int64_t offset;
        if (status == ARCHIVE_OK)
            status = archive_read_data_block(reader, &bytes, &size, &offset);
        la_int64_t consumed = archive_filter_bytes(reader, -1);
        self->state->read = start + (size_t)TPCD_MAX(consumed, 0);
        if (status == ARCHIVE_OK && !pass_on(self, bytes, size, error))
            return false;
    } while (status == ARCHIVE_OK);
    if (status != ARCHIVE_EOF)
        note_failure(self, archive_error_string(reader), start);
    return true;
}

static bool unpack_other_frames(const unpacker *self, tpcd_error *error)
{
    struct archive *reader = archive_read_new();
    if (!reader)
        return TPCD_FAIL(error, "out of memory");
    bool done = choose_filter(self, reader, error) && read_frames(self, reader, error);
    archive_read_free(reader);
    return done;
}

#endif

/* Moves to the first magic at or after `from`. Zeros before it are padding, as tapes and `dd` add it. */
static void find_next_frame(const unpacker *self, size_t from)
{
    const uint8_t *at = self->packed.bytes + from, *end = self->packed.bytes + self->packed.size;
    const tpcd_packer *here =
        tpcd_packer_of(tpcd_span_from(self->packed, from)); /* a packing can have two magics */
    const uint8_t *next = at;
    if (!here || here->packing != self->packer->packing) {
        const uint8_t *found = memmem(at, (size_t)(end - at), self->packer->magic, self->packer->magic_size);
        next = found ? found : end;
    }
    while (at < next && *at == 0)
        at++;
    if (at < next)
        note_damage(self, "some bytes belong to no frame", 0);
    self->state->read = (size_t)(next - self->packed.bytes);
}

bool unpack(tpcd_span packed, const tpcd_sink *sink, unpacking *state, tpcd_error *error)
{
    const unpacker self = {packed, tpcd_packer_of(packed), sink, state};
    assert(tpcd_packs_one_file(self.packer));
    *state = (unpacking){0};
    while (state->read < packed.size) {
        size_t start = state->read;
        state->is_cut = false;
        if (!(self.packer->packing == TPCD_PACKED_GZIP ? unpack_gzip_frame : unpack_other_frames)(&self,
                                                                                                  error))
            return false;
        find_next_frame(&self, TPCD_MAX(state->read, start + 1));
    }
    return !state->lacks_memory || TPCD_FAIL(error, "out of memory");
}
