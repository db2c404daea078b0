/* Finds out whether an input has changed. A mapping shows what others write to the file, so bytes that were
 * checked once may be wrong when they are used. A watch holds no descriptor. */
#pragma once

#include "frame/frame.h"

#include <limits.h>
#include <sys/stat.h>

#define INPUT_CHANGED_WORDS " changed while it was read; run the command again once the file is at rest"

typedef struct input_watch input_watch;

/* The watches on the inputs of one piece of work, such as a command. All zero is empty. One thread adds and
 * ends watches, while no frame is in flight; a signal handler may read the list. */
typedef struct {
    input_watch *first;
    char changed_earlier[PATH_MAX]; /* the name of a changed file whose watch has ended */
    bool is_concluded;
} input_watches;

/* `path` leads to the file. Borrows the list, and `name`, which is for messages. NULL if memory ran out. */
input_watch *input_watch_new(input_watches *list, const char *path, const char *name,
                             const struct stat *stamp, tpcd_span content);

/* Frames now borrow the file's data from `content`. */
void input_watch_move(input_watch *self, tpcd_span content);

/* If the bytes `were_used`, the list remembers a change of the file. Takes NULL and leaves NULL. */
void input_watch_end(input_watch **self, bool were_used);

/* Fails if a file has changed that the frame borrows from. */
bool input_watches_check_frame(const input_watches *list, const tpcd_frame *frame, tpcd_error *error);

/* Fails if any watched file has changed. */
bool input_watches_check(const input_watches *list, tpcd_error *error);

/* The last check, for when the last byte has been read. If it passes, later changes do not count. */
bool input_watches_conclude(input_watches *list, tpcd_error *error);

/* The name of an input that has changed, or NULL. Safe in a signal handler. */
const char *input_watches_find_change(const input_watches *list);
