/* From a command's operands, which may be folders, to open files of one kind. */
#pragma once

#include "base/text.h"
#include "files/formats/file_kind.h"
#include "files/source/damage_log.h"
#include "files/source/held_data.h"

typedef struct {
    tpcd_file_kind kind;
    uint32_t accepted;
    uint32_t holds; /* as the kind of file implies; for files of records, their reader finds it */
    text name;      /* of all the files together, for messages */
    input_file *at;
    size_t count, capacity;
    TPCD_ARRAY(char *) own_paths; /* of the files in folders */
    input_watches *watches;
    damage_log *damage;
} file_set;

/* An empty set, which will take files with the `accepted` kinds of data. It borrows the watches and the log.
 */
void file_set_init(file_set *self, uint32_t accepted, input_watches *watches, damage_log *damage);

/* Borrows the paths. On success the set has at least one file. Close the set whatever the outcome. */
bool file_set_open(file_set *self, char *const *paths, size_t count, tpcd_error *error);

/* As file_set_open, for one file whose content is in memory and is borrowed. */
bool file_set_borrow(file_set *self, const char *name, tpcd_span content, tpcd_error *error);
void file_set_close(file_set *self);

/* The file that holds the byte, or the last file if none does. */
const input_file *file_set_find(const file_set *self, const uint8_t *byte);
