/* Tells from a file's status whether its bytes have changed. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* As fstat, but any write after it changes the stamp, however recent the last one was. */
bool file_stamp_take(int descriptor, struct stat *stamp);

/* Both are of one file. Safe in a signal handler. */
bool file_stamp_is_outdated(const struct stat *stamp, const struct stat *now);
