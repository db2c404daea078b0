#include "files/input/input_file.h"

#include "base/array.h"
#include "files/formats/file_kind.h"
#include "files/input/file_stamp.h"
#include "files/input/scratch_file.h"
#include "wire/readout.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    READ_BYTES = 1 << 20,
    /* A fault also maps the neighbours of a page, as far as the bounds of its page table. */
    FAULT_REACH_BYTES = 2 << 20,
};

static bool fail_with_errno(tpcd_error *error)
{
    return TPCD_FAIL(error, "%s", strerror(errno));
}

static void replace_content(input_file *self, tpcd_span content, size_t mapped_bytes)
{
    if (self->mapped_bytes > 0)
        munmap((void *)self->content.bytes, self->mapped_bytes);
    else if (!self->is_borrowed)
        free((void *)self->content.bytes);
    self->is_borrowed = false;
    self->content = content;
    self->mapped_bytes = mapped_bytes;
    if (self->watch)
        input_watch_move(self->watch, content);
}

/* Appends until there are `enough` bytes, or the pipe has ended. */
static bool read_pipe(int descriptor, size_t enough, tpcd_bytes *bytes, const tpcd_listener *listener,
                      tpcd_error *error)
{
    for (ssize_t size = 1; size > 0 && bytes->count < enough; bytes->count += (size_t)size) {
        if (!TPCD_RESERVE(bytes, READ_BYTES))
            return TPCD_FAIL(error, "out of memory");
        size = read(descriptor, bytes->at + bytes->count, READ_BYTES);
        if (size < 0)
            return fail_with_errno(error);
        listener_advance(listener, (double)size);
    }
    return true;
}

/* `bytes` has the pipe's first bytes, and then serves as a buffer. */
static bool spool_pipe(input_file *self, int descriptor, tpcd_bytes *bytes, const tpcd_listener *listener,
                       tpcd_error *error)
{
    scratch_file copy;
    bool done = scratch_file_open(&copy, error);
    while (done && bytes->count > 0) {
        done = scratch_file_write(&copy, (tpcd_span){bytes->at, bytes->count}, error);
        bytes->count = 0;
        done = done && read_pipe(descriptor, READ_BYTES, bytes, listener, error);
    }
    done = done && scratch_file_map(&copy, &self->content, error);
    self->mapped_bytes = self->content.size;
    scratch_file_close(&copy);
    return done;
}

static bool load_pipe(input_file *self, int descriptor, const tpcd_listener *listener, tpcd_error *error)
{
    tpcd_bytes bytes = {0};
    listener_begin(listener, "reading", PROGRESS_IN_BYTES);
    bool done = read_pipe(descriptor, READ_BYTES, &bytes, listener, error);
    if (done && tpcd_packs_one_file(tpcd_packer_of((tpcd_span){bytes.at, bytes.count}))) {
        done = spool_pipe(self, descriptor, &bytes, listener, error);
        free(bytes.at);
    } else {
        done = done && read_pipe(descriptor, SIZE_MAX, &bytes, listener, error);
        self->content = (tpcd_span){bytes.at, bytes.count};
    }
    listener_end(listener);
    return done;
}

static bool load(input_file *self, int descriptor, const char *path, input_watches *watches,
                 const tpcd_listener *listener, tpcd_error *error)
{
    struct stat stamp;
    if (!file_stamp_take(descriptor, &stamp))
        return fail_with_errno(error);
    self->device = stamp.st_dev;
    self->inode = stamp.st_ino;
    if (S_ISCHR(stamp.st_mode) || S_ISBLK(stamp.st_mode)) /* it may never end */
        return TPCD_FAIL(error, "it is neither a file nor a pipe");
    if (S_ISREG(stamp.st_mode) && stamp.st_size > 0 && lseek(descriptor, 0, SEEK_CUR) == 0) {
        void *bytes = mmap(NULL, (size_t)stamp.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (bytes == MAP_FAILED)
            return fail_with_errno(error);
        self->mapped_bytes = (size_t)stamp.st_size;
        self->content = (tpcd_span){bytes, self->mapped_bytes};
    } else if (!load_pipe(self, descriptor, listener, error)) {
        return false;
    }
    self->watch = input_watch_new(watches, path, self->path, &stamp, self->content);
    return self->watch || TPCD_FAIL(error, "out of memory");
}

typedef struct {
    const input_file *packed;
    const tpcd_listener *listener;
    size_t forgotten; /* of its bytes */
    unpacking state;
    scratch_file copy;
} unpacking_run;

static bool keep_unpacked(void *context, tpcd_span bytes, tpcd_error *error)
{
    unpacking_run *run = context;
    size_t fresh = run->state.read - TPCD_MIN(run->forgotten, run->state.read);
    if (fresh >= READ_BYTES) {
        input_file_forget(run->packed, (tpcd_span){run->packed->content.bytes + run->forgotten, fresh});
        listener_advance(run->listener, (double)fresh);
        run->forgotten += fresh;
    }
    return scratch_file_write(&run->copy, bytes, error);
}

/* Pages, blocks and messages are found again after a gap. Other data would be misread there. */
static void end_at_gap(input_file *self, size_t gap)
{
    tpcd_error unused;
    tpcd_file_kind kind = tpcd_file_kind_of("", self->content, &unused);
    if (kind != TPCD_FILE_RAW && kind != TPCD_FILE_TF && kind != TPCD_FILE_CAPTURE)
        self->content.size = gap;
}

static bool unpack_content(input_file *self, const tpcd_listener *listener, tpcd_error *error)
{
    unpacking_run run = {.packed = self, .listener = listener};
    tpcd_span unpacked;
    listener_begin(listener, "unpacking", (double)self->content.size);
    bool done = scratch_file_open(&run.copy, error) &&
                unpack(self->content, &(tpcd_sink){keep_unpacked, &run}, &run.state, error) &&
                scratch_file_map(&run.copy, &unpacked, error);
    listener_end(listener);
    scratch_file_close(&run.copy);
    self->gaps = run.state.gaps;
    self->is_cut = run.state.is_cut;
    if (!done)
        return false;
    bool is_damaged = run.state.damage.message[0];
    self->is_unpacked = unpacked.size > 0 || !is_damaged;
    if (self->is_unpacked)
        replace_content(self, unpacked, unpacked.size);
    if (!is_damaged)
        return true;
    if (self->is_unpacked)
        end_at_gap(self, self->gaps.at[0].end);
    else
        self->gaps.count = 0;
    self->damage = strdup(run.state.damage.message);
    return self->damage || TPCD_FAIL(error, "out of memory");
}

/* Unpacks the content if it is compressed. The name tells that too, if a byte of the first magic is damaged.
 */
static bool unpack_if_packed(input_file *self, const tpcd_listener *listener, tpcd_error *error)
{
    const tpcd_packer *named = tpcd_packer_of_damaged(self->path, self->content);
    if (!named)
        return !tpcd_packs_one_file(tpcd_packer_of(self->content)) || unpack_content(self, listener, error);
    uint8_t *bytes = input_file_edit(self);
    if (!bytes)
        return TPCD_FAIL(error, "out of memory");
    memcpy(bytes, named->magic, named->magic_size);
    if (!unpack_content(self, listener, error))
        return false;
    tpcd_error damage;
    tpcd_error_set(&damage, "its %s data are damaged (the first magic has a wrong byte)", named->tool);
    if (!self->damage)
        self->damage = strdup(damage.message);
    return self->damage || TPCD_FAIL(error, "out of memory");
}

bool input_file_open(input_file *self, const char *path, input_watches *watches,
                     const tpcd_listener *listener, tpcd_error *error)
{
    bool is_named = strcmp(path, STANDARD_INPUT) != 0;
    *self = (input_file){.path = is_named ? path : "standard input"};
    int descriptor = is_named ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    bool loaded = descriptor >= 0
                      ? load(self, descriptor, is_named ? path : "/dev/stdin", watches, listener, error)
                      : fail_with_errno(error);
    if (descriptor >= 0)
        close(descriptor);
    if (loaded && unpack_if_packed(self, listener, error))
        return true;
    tpcd_error_set(error, "cannot %s %s: %s", loaded ? "unpack" : "read", self->path, error->message);
    input_file_discard(self);
    self->lacks_room = loaded;
    return false;
}

bool input_file_borrow(input_file *self, const char *name, tpcd_span content, const tpcd_listener *listener,
                       tpcd_error *error)
{
    *self = (input_file){.path = name, .content = content, .is_borrowed = true};
    if (unpack_if_packed(self, listener, error))
        return true;
    input_file_discard(self);
    return TPCD_FAIL(error, "cannot unpack %s: %s", name, error->message);
}

void input_file_close(input_file *self)
{
    input_watch_end(&self->watch, true);
    input_file_discard(self);
}

void input_file_discard(input_file *self)
{
    input_watch_end(&self->watch, false);
    replace_content(self, (tpcd_span){0}, 0);
    free(self->damage);
    free(self->gaps.at);
    *self = (input_file){0};
}

uint8_t *input_file_edit(input_file *self)
{
    size_t size = self->content.size;
    if (size > 0 && (self->mapped_bytes > 0 || self->is_borrowed)) {
        uint8_t *copy = malloc(size);
        if (!copy)
            return NULL;
        memcpy(copy, self->content.bytes, size);
        replace_content(self, (tpcd_span){copy, size}, 0);
    }
    return (uint8_t *)self->content.bytes;
}

/* A page is beside a gap even if readout's block header lies between. */
static size_t reach_of(const input_file *self, const unpacked_gap *gap)
{
    size_t end = TPCD_MIN(gap->end, self->content.size);
    return end + tpcd_readout_block_header_size(tpcd_span_from(self->content, end));
}

bool input_file_has_gap_at(const input_file *self, tpcd_span bytes, bool counts_borders)
{
    if (!input_file_holds(self, bytes.bytes))
        return false;
    size_t start = (size_t)(bytes.bytes - self->content.bytes), end = start + bytes.size, first = 0;
    for (size_t after = self->gaps.count; first < after;) {
        size_t middle = first + (after - first) / 2;
        if (reach_of(self, &self->gaps.at[middle]) < start)
            first = middle + 1;
        else
            after = middle;
    }
    for (size_t i = first; i < self->gaps.count && self->gaps.at[i].start <= end; i++) {
        const unpacked_gap *gap = &self->gaps.at[i];
        if (counts_borders || TPCD_MAX(gap->start, start) < TPCD_MIN(gap->end, end))
            return true;
    }
    return false;
}

bool input_file_holds(const input_file *self, const uint8_t *byte)
{
    return (uintptr_t)byte - (uintptr_t)self->content.bytes < self->content.size;
}

void input_file_forget(const input_file *self, tpcd_span bytes)
{
    if (self->mapped_bytes == 0 || !input_file_holds(self, bytes.bytes))
        return;
    size_t first = (size_t)(bytes.bytes - self->content.bytes), end = first + bytes.size;
    first -= TPCD_MIN(first, (uintptr_t)bytes.bytes % FAULT_REACH_BYTES);
    madvise((void *)(self->content.bytes + first), end - first, MADV_DONTNEED);
}

void input_file_forget_around(const input_file *self, tpcd_span bytes)
{
    size_t rest = (size_t)(self->content.bytes + self->content.size - bytes.bytes);
    bytes.size += -(uintptr_t)(bytes.bytes + bytes.size) % FAULT_REACH_BYTES;
    input_file_forget(self, (tpcd_span){bytes.bytes, TPCD_MIN(bytes.size, rest)});
}

void input_file_read_ahead(const input_file *self, bool reads_ahead)
{
    if (self->mapped_bytes > 0)
        madvise((void *)self->content.bytes, self->mapped_bytes, reads_ahead ? MADV_NORMAL : MADV_RANDOM);
}

bool input_file_is_at(const input_file *self, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_dev == self->device &&
           status.st_ino == self->inode;
}
