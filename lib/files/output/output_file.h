/* A file that appears whole or not at all: it is written under another name and renamed at the end. A device
 * or a pipe is written to directly. */
#pragma once

#include "base/sink.h"
#include "files/output/output_path.h"
#include "files/output/output_rule.h"

typedef struct output_file output_file;

/* Removes the temporary files of all open outputs. Safe in a signal handler. */
void output_files_remove_unfinished(void);

/* Borrows the rule, which it applies now and again at the commit. At most 64 outputs can be open at once. */
output_file *output_file_open(const char *path, content_kind kind, output_rule *rule, tpcd_error *error);

const tpcd_sink *output_file_sink(const output_file *self);

/* Replaces the first bytes that were written. It fails for a pipe. */
bool output_file_overwrite_start(output_file *self, tpcd_span bytes, tpcd_error *error);

/* Brings all bytes to the disk, so that a commit has little left that can fail. */
bool output_file_flush(output_file *self, tpcd_error *error);

/* A commit gives the file its name, and a discard removes it. Both take NULL and leave NULL. A commit that
 * fails discards. */
bool output_file_commit(output_file **file, tpcd_error *error);
void output_file_discard(output_file **file);
