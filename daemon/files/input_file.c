#include "files/input_file.h"

#include "base/array.h"
#include "report/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_BYTES = 1 << 20,
    /* A fault also maps the neighbours of a page, as far as the bounds of its page table. */
    FAULT_REACH_BYTES = 2 << 20,
};

static bool read_all(int descriptor, tpcd_span *content)
{
    tpcd_bytes bytes = {0};
    ssize_t size = -1;
    progress_begin("reading", PROGRESS_IN_BYTES);
    while (TPCD_RESERVE(&bytes, READ_BYTES) &&
           (size = read(descriptor, bytes.at + bytes.count, READ_BYTES)) > 0) {
        bytes.count += (size_t)size;
        progress_advance((double)size);
    }
    progress_end();
    *content = (tpcd_span){bytes.at, bytes.count};
    return size == 0;
}

static bool map_all(int descriptor, size_t size, input_file *self)
{
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    self->is_mapped = bytes != MAP_FAILED;
    if (self->is_mapped)
        self->content = (tpcd_span){bytes, size};
    return self->is_mapped;
}

static bool load(input_file *self, int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    self->device = status.st_dev;
    self->inode = status.st_ino;
    self->is_named &= S_ISREG(status.st_mode);
    if (S_ISREG(status.st_mode) && status.st_size > 0 && lseek(descriptor, 0, SEEK_CUR) == 0)
        return map_all(descriptor, (size_t)status.st_size, self);
    if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) {
        errno = ENODEV; /* it may never end */
        return false;
    }
    return read_all(descriptor, &self->content);
}

bool input_file_open(input_file *self, const char *path, tpcd_error *error)
{
    bool is_named = strcmp(path, STANDARD_INPUT) != 0;
    *self = (input_file){.path = is_named ? path : "standard input", .is_named = is_named};
    int descriptor = is_named ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    bool loaded = descriptor >= 0 && load(self, descriptor);
    if (!loaded) {
        tpcd_error_set(error, "cannot read %s: %s", self->path,
                       errno == ENODEV ? "it is neither a file nor a pipe" : strerror(errno));
        input_file_close(self);
    }
    if (descriptor >= 0)
        close(descriptor);
    return loaded;
}

void input_file_close(input_file *self)
{
    if (self->is_mapped)
        munmap((void *)self->content.bytes, self->content.size);
    else
        free((void *)self->content.bytes);
    *self = (input_file){0};
}

uint8_t *input_file_edit(input_file *self)
{
    if (self->is_mapped) {
        uint8_t *copy = malloc(self->content.size);
        if (!copy)
            return NULL;
        memcpy(copy, self->content.bytes, self->content.size);
        munmap((void *)self->content.bytes, self->content.size);
        self->content.bytes = copy;
        self->is_mapped = false;
    }
    return (uint8_t *)self->content.bytes;
}

bool input_file_holds(const input_file *self, const uint8_t *byte)
{
    return (uintptr_t)byte - (uintptr_t)self->content.bytes < self->content.size;
}

void input_file_forget(const input_file *self, tpcd_span bytes)
{
    if (!self->is_mapped || !input_file_holds(self, bytes.bytes))
        return;
    size_t first = (size_t)(bytes.bytes - self->content.bytes), end = first + bytes.size;
    first -= TPCD_MIN(first, (uintptr_t)bytes.bytes % FAULT_REACH_BYTES);
    madvise((void *)(self->content.bytes + first), end - first, MADV_DONTNEED);
}

bool input_file_is_at(const input_file *self, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_dev == self->device &&
           status.st_ino == self->inode;
}
