/* A file's bytes in memory: mapped if it can be, and read if it is a pipe. A packed file is unpacked into
 * a temporary file, which is mapped. An open file holds no descriptor. */
#pragma once

#include "files/input/input_watch.h"
#include "files/input/unpacking.h"
#include "files/listener.h"

#include <sys/types.h>

/* The path that names standard input. */
#define STANDARD_INPUT "-"

typedef struct {
    const char *path; /* borrowed */
    tpcd_span content;
    /* What is wrong with a packed file, or NULL. If nothing could be unpacked, the content is the file as
     * it is, as other data can begin like a packed file by chance. */
    char *damage;
    unpacked_gaps gaps; /* that the damage left in the content */
    bool is_cut;        /* the last gap is where the packed file ends */
    bool is_unpacked;
    bool lacks_room;     /* it failed to open for want of temporary space, and may itself be sound */
    size_t mapped_bytes; /* 0 if the content is on the heap */
    bool is_borrowed;    /* the content is the caller's memory */
    input_watch *watch;
    dev_t device;
    ino_t inode;
} input_file;

/* Adds a watch to the list, which must outlive the file. The listener hears how far a pipe is read or a file
 * unpacked. */
bool input_file_open(input_file *self, const char *path, input_watches *watches,
                     const tpcd_listener *listener, tpcd_error *error);

/* As input_file_open, for a file's content that is in memory. It is borrowed, as is the name. */
bool input_file_borrow(input_file *self, const char *name, tpcd_span content, const tpcd_listener *listener,
                       tpcd_error *error);

/* Safe on a file that failed to open. If the file has changed, input_watches_check fails from now on. */
void input_file_close(input_file *self);

/* Closes a file of which nothing was used, and which may therefore have changed. */
void input_file_discard(input_file *self);

/* Moves the content to memory of its own, which may be changed. NULL if memory ran out. */
uint8_t *input_file_edit(input_file *self);

/* Gives back the memory of these bytes, if they are this file's. They stay readable. */
void input_file_forget(const input_file *self, tpcd_span bytes);

/* As input_file_forget, and also for the pages after the bytes that reading them may have mapped. */
void input_file_forget_around(const input_file *self, tpcd_span bytes);

/* Whether reading a byte also brings the following ones from the disk, as it does at first. */
void input_file_read_ahead(const input_file *self, bool reads_ahead);

/* Whether bytes of the content may be wrong, for damage to the packed file. With `counts_borders`, also
 * whether something is missing in or beside them. */
bool input_file_has_gap_at(const input_file *self, tpcd_span bytes, bool counts_borders);

bool input_file_holds(const input_file *self, const uint8_t *byte);
bool input_file_is_at(const input_file *self, const char *path);
