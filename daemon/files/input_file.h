/* A file's bytes in memory: mapped if it can be, and read if it is a pipe. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#include <sys/types.h>

/* As a path. */
#define STANDARD_INPUT "-"

typedef struct {
    const char *path; /* borrowed */
    tpcd_span content;
    bool is_mapped;
    bool is_named; /* its path opens it again, unlike that of a pipe or of standard input */
    dev_t device;
    ino_t inode;
} input_file;

bool input_file_open(input_file *self, const char *path, tpcd_error *error);

/* Also takes one that failed to open. */
void input_file_close(input_file *self);

/* Moves the content to memory of its own, which may be changed. NULL if memory ran out. */
uint8_t *input_file_edit(input_file *self);

/* Gives back the memory of these bytes, if they are this file's. They stay readable. */
void input_file_forget(const input_file *self, tpcd_span bytes);

bool input_file_holds(const input_file *self, const uint8_t *byte);
bool input_file_is_at(const input_file *self, const char *path);
