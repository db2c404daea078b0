#include "files/output/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_OPEN = 64, BUFFER_BYTES = 1 << 16 };

/* Static, because a signal handler reads it at any time and on any thread. */
typedef struct {
    atomic_bool is_claimed; /* by an output */
    atomic_bool in_use;     /* the file exists */
    char path[PATH_MAX];
} unfinished_name;

static unfinished_name unfinished[MAX_OPEN];

struct output_file {
    tpcd_sink sink;
    content_kind kind;
    output_rule *rule;
    int descriptor;
    unfinished_name *temporary; /* NULL for a stream */
    char name[PATH_MAX];        /* as the user gave it */
    char target[PATH_MAX];      /* behind any symbolic link */
    size_t buffered;
    uint8_t buffer[BUFFER_BYTES];
};

void output_files_remove_unfinished(void)
{
    for (size_t i = 0; i < MAX_OPEN; i++)
        if (unfinished[i].in_use)
            unlink(unfinished[i].path);
}

static bool fail(const output_file *self, tpcd_error *error)
{
    return TPCD_FAIL(error, "cannot write %s: %s", self->name, strerror(errno));
}

static bool write_through(output_file *self, tpcd_span rest, tpcd_error *error)
{
    while (rest.size > 0) {
        ssize_t written = write(self->descriptor, rest.bytes, rest.size);
        if (written < 0 && errno == EAGAIN) /* an inherited stream may be non-blocking */
            (void)poll(&(struct pollfd){.fd = self->descriptor, .events = POLLOUT}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return fail(self, error);
        if (written > 0)
            rest = (tpcd_span){rest.bytes + written, rest.size - (size_t)written};
    }
    return true;
}

static bool empty_buffer(output_file *self, tpcd_error *error)
{
    tpcd_span bytes = {self->buffer, self->buffered};
    self->buffered = 0;
    return write_through(self, bytes, error);
}

static bool write_buffered(void *context, tpcd_span bytes, tpcd_error *error)
{
    output_file *self = context;
    if (bytes.size > BUFFER_BYTES - self->buffered && !empty_buffer(self, error))
        return false;
    if (bytes.size == 0 || bytes.size >= BUFFER_BYTES / 2)
        return bytes.size == 0 || (empty_buffer(self, error) && write_through(self, bytes, error));
    memcpy(self->buffer + self->buffered, bytes.bytes, bytes.size);
    self->buffered += bytes.size;
    return true;
}

static int open_temporary(output_file *self)
{
    struct stat existing;
    bool exists = stat(self->name, &existing) == 0;
    if (exists && S_ISDIR(existing.st_mode)) {
        errno = EISDIR;
        return -1;
    }
    if (exists && (access(self->name, W_OK) != 0 || !realpath(self->name, self->target)))
        return -1;
    if (!exists)
        memcpy(self->target, self->name, sizeof self->target);

    size_t slot = 0;
    while (slot < MAX_OPEN && atomic_exchange(&unfinished[slot].is_claimed, true))
        slot++;
    if (slot == MAX_OPEN) {
        errno = EMFILE;
        return -1;
    }
    self->temporary = &unfinished[slot];
    const char *slash = strrchr(self->target, '/');
    int folder_length = slash ? (int)(slash + 1 - self->target) : 0;
    for (unsigned attempt = 0;; attempt++) {
        if (snprintf(unfinished[slot].path, PATH_MAX, "%.*s.tpcd-%d-%u.part", folder_length, self->target,
                     getpid(), attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        sigset_t all, before; /* no signal may come between making the file and noting it */
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before);
        int descriptor = open(unfinished[slot].path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                              exists ? existing.st_mode & 0777 : 0666);
        unfinished[slot].in_use = descriptor >= 0;
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

output_file *output_file_open(const char *path, content_kind kind, output_rule *rule, tpcd_error *error)
{
    if (!output_rule_allows(rule, path, kind, error))
        return NULL;
    output_file *self = calloc(1, sizeof *self);
    if (!self) {
        tpcd_error_set(error, "out of memory");
        return NULL;
    }
    self->sink = (tpcd_sink){write_buffered, self};
    self->kind = kind;
    self->rule = rule;
    self->descriptor = -1;
    errno = ENAMETOOLONG;
    if (snprintf(self->name, PATH_MAX, "%s", path) < PATH_MAX)
        self->descriptor = output_is_stream(path) ? output_open_stream(path) : open_temporary(self);
    if (self->descriptor < 0) {
        (void)fail(self, error);
        output_file_discard(&self);
    }
    return self;
}

const tpcd_sink *output_file_sink(const output_file *self)
{
    return &self->sink;
}

bool output_file_overwrite_start(output_file *self, tpcd_span bytes, tpcd_error *error)
{
    return empty_buffer(self, error) && (lseek(self->descriptor, 0, SEEK_SET) == 0 || fail(self, error)) &&
           write_through(self, bytes, error) &&
           (lseek(self->descriptor, 0, SEEK_END) >= 0 || fail(self, error));
}

bool output_file_flush(output_file *self, tpcd_error *error)
{
    /* Some file systems report a full disk only here. */
    return empty_buffer(self, error) &&
           (!self->temporary || fsync(self->descriptor) == 0 || fail(self, error));
}

/* The first attempt fails if a file is there, which may have come since the output was opened, and on file
 * systems that cannot promise to replace nothing. */
static bool move_into_place(output_file *self, tpcd_error *error)
{
    const char *from = self->temporary->path;
    if (!output_rule_note_written(self->rule, from))
        return TPCD_FAIL(error, "out of memory");
    if (renameat2(AT_FDCWD, from, AT_FDCWD, self->target, RENAME_NOREPLACE) == 0)
        return true;
    return output_rule_allows(self->rule, self->target, self->kind, error) &&
           (rename(from, self->target) == 0 || fail(self, error));
}

bool output_file_commit(output_file **file, tpcd_error *error)
{
    output_file *self = *file;
    if (!self)
        return true;
    bool done = output_file_flush(self, error);
    if (done && self->temporary)
        done = move_into_place(self, error);
    if (done && self->temporary)
        self->temporary->in_use = false;
    output_file_discard(file);
    return done;
}

void output_file_discard(output_file **file)
{
    output_file *self = *file;
    if (!self)
        return;
    if (self->descriptor >= 0)
        close(self->descriptor);
    if (self->temporary) {
        if (self->temporary->in_use)
            unlink(self->temporary->path);
        self->temporary->in_use = false;
        self->temporary->is_claimed = false;
    }
    free(self);
    *file = NULL;
}
