#include "files/input/input_watch.h"

#include "files/input/file_stamp.h"
#include "files/input/guarded_read.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct input_watch {
    const char *name;
    struct stat stamp;
    tpcd_span content;
    input_watches *list;
    input_watch *previous, *next;
    char path[]; /* absolute, as the library's host may change its working folder */
};

input_watch *input_watch_new(input_watches *list, const char *path, const char *name,
                             const struct stat *stamp, tpcd_span content)
{
    char room[PATH_MAX];
    const char *folder = path[0] != '/' && getcwd(room, sizeof room) ? room : "";
    size_t path_size = strlen(folder) + strlen(path) + sizeof "/";
    input_watch *self = malloc(sizeof *self + path_size);
    if (!self)
        return NULL;
    *self = (input_watch){name, *stamp, content, .list = list, .next = list->first};
    snprintf(self->path, path_size, "%s%s%s", folder, *folder ? "/" : "", path);
    if (list->first)
        list->first->previous = self;
    list->first = self;
    return self;
}

void input_watch_move(input_watch *self, tpcd_span content)
{
    self->content = content;
}

static bool has_changed(const input_watch *self)
{
    if (self->list->is_concluded)
        return false;
    struct stat now;
    if (stat(self->path, &now) == 0 && now.st_dev == self->stamp.st_dev && now.st_ino == self->stamp.st_ino)
        return file_stamp_is_outdated(&self->stamp, &now);
    /* The file was renamed or removed, so only its mapping can show that it has shrunk. */
    uint8_t last;
    return self->content.size > 0 &&
           !guarded_read(&last, tpcd_span_from(self->content, self->content.size - sizeof last));
}

void input_watch_end(input_watch **self, bool were_used)
{
    input_watch *ended = *self;
    if (!ended)
        return;
    input_watches *list = ended->list;
    if (were_used && !list->changed_earlier[0] && has_changed(ended))
        snprintf(list->changed_earlier, sizeof list->changed_earlier, "%s", ended->name);
    *(ended->previous ? &ended->previous->next : &list->first) = ended->next;
    if (ended->next)
        ended->next->previous = ended->previous;
    free(ended);
    *self = NULL;
}

static bool fail_for(const char *name, tpcd_error *error)
{
    return TPCD_FAIL(error, "%s" INPUT_CHANGED_WORDS, name);
}

static bool holds(const input_watch *self, const void *byte)
{
    return (uintptr_t)byte - (uintptr_t)self->content.bytes < self->content.size;
}

/* `last` is the file that was checked last, which most often holds the next payload too. */
static bool check_file_of(const input_watches *list, const void *byte, const input_watch **last,
                          tpcd_error *error)
{
    if (*last && holds(*last, byte))
        return true;
    for (*last = list->first; *last; *last = (*last)->next)
        if (holds(*last, byte))
            return !has_changed(*last) || fail_for((*last)->name, error);
    return true;
}

bool input_watches_check_frame(const input_watches *list, const tpcd_frame *frame, tpcd_error *error)
{
    if (list->changed_earlier[0])
        return fail_for(list->changed_earlier, error);
    const input_watch *last = NULL;
    for (tpcd_data_kind kind = 0; kind < TPCD_INPUT_KINDS; kind++)
        for (size_t i = 0; i < tpcd_frame_count(frame, kind); i++)
            if (!check_file_of(list, tpcd_frame_payload(frame, kind, i).bytes, &last, error))
                return false;
    return (!frame->copy.bytes || check_file_of(list, frame->copy.origin, &last, error)) &&
           (!frame->labels || check_file_of(list, frame->labels->starts, &last, error));
}

const char *input_watches_find_change(const input_watches *list)
{
    if (list->changed_earlier[0])
        return list->changed_earlier;
    for (const input_watch *watch = list->first; watch; watch = watch->next)
        if (has_changed(watch))
            return watch->name;
    return NULL;
}

bool input_watches_check(const input_watches *list, tpcd_error *error)
{
    const char *name = input_watches_find_change(list);
    return !name || fail_for(name, error);
}

bool input_watches_conclude(input_watches *list, tpcd_error *error)
{
    list->is_concluded = input_watches_check(list, error);
    return list->is_concluded;
}
