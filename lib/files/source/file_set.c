#include "files/source/file_set.h"

#include "files/formats/ctf_tree.h"
#include "files/formats/packed_file.h"
#include "files/tables/input_table.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_NAMES_NOTED = 4, UNWANTED_RANK = 100, NO_RANK };

typedef struct {
    uint32_t holds; /* 0 if only reading tells */
    /* Of a folder's files only those of the lowest rank are read, as the rest may be made of them. */
    uint32_t rank;
} file_traits;

static file_traits traits_of(tpcd_file_kind kind, tpcd_span content)
{
    if (kind == TPCD_FILE_NPY || kind == TPCD_FILE_CSV) {
        tpcd_data_kind rows = input_table_kind(content);
        return (file_traits){1u << rows, TPCD_SOURCE_KINDS + 2 * rows + (kind == TPCD_FILE_CSV)};
    }
    static const file_traits others[TPCD_FILE_KINDS] = {
        [TPCD_FILE_TF] = {0, 0},
        [TPCD_FILE_CAPTURE] = {0, 0},
        [TPCD_FILE_RAW] = {TPCD_HOLDS_PAGES, 0},
        [TPCD_FILE_ROOT] = {TPCD_HOLDS_CTF, 0},
        [TPCD_FILE_STARTS] = {TPCD_HOLDS_STARTS, 3 * TPCD_SOURCE_KINDS},
    };
    tpcd_data_kind product = tpcd_file_product(kind);
    return product < TPCD_SOURCE_KINDS ? (file_traits){1u << product, product} : others[kind];
}

typedef enum {
    FILE_TAKEN,
    FILE_EMPTY,      /* as that of an idle link is */
    FILE_FOREIGN,    /* nothing that the command takes */
    FILE_UNREADABLE, /* though it seems to hold data */
    FILE_FAILED,
} file_verdict;

static tpcd_file_kind kind_of_name(const char *path)
{
    char room[PATH_MAX];
    return tpcd_file_kind_of_name(tpcd_unpacked_name(path, room));
}

/* Start hits that are cut short have only their name, and their count can pass for the start of a page. */
static tpcd_file_kind kind_of(const input_file *file, tpcd_error *error)
{
    bool is_starts = kind_of_name(file->path) == TPCD_FILE_STARTS && file->content.size > 0 &&
                     !tpcd_packer_of(file->content);
    char room[PATH_MAX];
    return is_starts ? TPCD_FILE_STARTS
                     : tpcd_file_kind_of(tpcd_unpacked_name(file->path, room), file->content, error);
}

/* The content has ROOT's magic. */
static bool is_cut_root_file(tpcd_span content)
{
    return !tpcd_is_root_file(content) || tpcd_root_walk_of(content).stated_size > content.size;
}

static file_verdict judge_unknown(const input_file *file, tpcd_error *error)
{
    const tpcd_packer *packer = tpcd_packer_of(file->content);
    if (tpcd_has_ctf_tree(file->content, TPCD_TREE_OF_DICTIONARY)) {
        tpcd_error_set(error, "%s is a dictionary and has no frames; name it in decompression.dictionary",
                       file->path);
        return FILE_FOREIGN;
    }
    if (packer && packer->packing == TPCD_PACKED_OBJECTS && is_cut_root_file(file->content)) {
        tpcd_error_set(error,
                       "%s is a ROOT file that is cut short after %zu bytes, before any basket of a tree ctf",
                       file->path, file->content.size);
        return FILE_UNREADABLE;
    }
    if (packer && packer->packing == TPCD_PACKED_OBJECTS) {
        tpcd_error_set(error,
                       "%s is a ROOT file without the tree ctf, and only O2's classes read its objects; "
                       "give the raw data, or digits exported as .npy or .csv to `tpcd convert`",
                       file->path);
        return FILE_FOREIGN;
    }
    if (packer && packer->packing == TPCD_PACKED_ARCHIVE) {
        tpcd_error_set(error, "%s is a %s archive; unpack it, and give its folder", file->path, packer->tool);
        return FILE_UNREADABLE;
    }
    if (file->damage || packer) {
        tpcd_error_set(error, "%s: %s", file->path,
                       file->damage ? file->damage : "it is compressed twice; unpack it once");
        return FILE_UNREADABLE;
    }
    tpcd_error_set(error, "%s: %s", file->path, error->message);
    if (file->content.size == 0)
        return FILE_EMPTY;
    return kind_of_name(file->path) == TPCD_FILE_UNKNOWN ? FILE_FOREIGN : FILE_UNREADABLE;
}

static file_verdict judge(file_set *self, const input_file *file, tpcd_error *error)
{
    tpcd_file_kind kind = kind_of(file, error);
    if (kind == TPCD_FILE_UNKNOWN)
        return judge_unknown(file, error);
    if (kind == TPCD_FILE_LINKS) {
        tpcd_error_set(error,
                       "%s holds links, which no command reads; numpy.fromfile(NAME, '<i4').reshape(-1, 2) "
                       "gives each cluster's up and down",
                       file->path);
        return FILE_FOREIGN;
    }
    uint32_t holds = traits_of(kind, file->content).holds;
    if (holds && !(holds & self->accepted)) {
        fail_for_held_data(file->path, holds, self->accepted, error);
        return FILE_FOREIGN;
    }
    if (self->kind && kind != self->kind) {
        tpcd_error_set(error, "%s is a %s file and %s a %s file; give files of one kind", self->at[0].path,
                       tpcd_file_extension(self->kind), file->path, tpcd_file_extension(kind));
        return FILE_FAILED;
    }
    if (self->kind && holds != self->holds) {
        tpcd_error_set(error, "%s holds %s and %s %s; give files of one kind", self->at[0].path,
                       source_words(self->holds), file->path, source_words(holds));
        return FILE_FAILED;
    }
    self->kind = kind;
    self->holds = holds;
    return FILE_TAKEN;
}

/* Moves the file into the source, or else closes it and sets `error`. */
static file_verdict add_open_file(file_set *self, input_file *file, tpcd_error *error)
{
    file_verdict verdict = judge(self, file, error);
    if (verdict == FILE_TAKEN && self->count == self->capacity &&
        !tpcd_array_grow(&self->at, &self->capacity, self->count, 1, sizeof *self->at)) {
        tpcd_error_set(error, "out of memory");
        verdict = FILE_FAILED;
    }
    if (verdict != FILE_TAKEN) {
        input_file_discard(file);
        return verdict;
    }
    if (file->is_unpacked && file->damage)
        damage_log_report_packing(self->damage, file);
    self->at[self->count++] = *file;
    *file = (input_file){0};
    return FILE_TAKEN;
}

/* Sets `error` unless the file is taken. */
static file_verdict add_file(file_set *self, const char *path, tpcd_error *error)
{
    input_file file;
    if (input_file_open(&file, path, self->watches, self->damage->listener, error))
        return add_open_file(self, &file, error);
    return file.lacks_room ? FILE_FAILED : FILE_UNREADABLE;
}

static bool is_of_type(const char *path, mode_t type)
{
    struct stat status;
    return stat(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

static bool may_hold_data(const char *path)
{
    return basename(path)[0] != '.' && is_of_type(path, S_IFREG);
}

static uint32_t rank_of(const file_set *self, const input_file *file)
{
    tpcd_error unused;
    tpcd_file_kind kind = kind_of(file, &unused);
    if (kind == TPCD_FILE_UNKNOWN || kind == TPCD_FILE_LINKS)
        return NO_RANK;
    bool is_mere_text = kind == TPCD_FILE_CSV && kind_of_name(file->path) != kind;
    const file_traits traits = traits_of(kind, file->content);
    bool is_refused = traits.holds && !(traits.holds & self->accepted);
    return is_mere_text || is_refused ? UNWANTED_RANK : traits.rank;
}

/* As `gzip -k` leaves one. The paths are sorted, so the original comes before its copies. */
static bool is_packed_copy(char *const *paths, size_t number)
{
    char rooms[2][PATH_MAX];
    const char *name = tpcd_unpacked_name(paths[number], rooms[0]);
    if (name == paths[number])
        return false;
    while (number-- > 0 && strncmp(paths[number], name, strlen(name)) == 0)
        if (strcmp(tpcd_unpacked_name(paths[number], rooms[1]), name) == 0 && may_hold_data(paths[number]))
            return true;
    return false;
}

typedef struct {
    input_file file; /* stays open if it may be taken, so that it is unpacked only once */
    uint32_t rank;
} folder_entry;

/* Returns the best rank. */
static uint32_t rank_entries(const file_set *self, char *const *paths, folder_entry *entries, size_t count)
{
    uint32_t best_rank = NO_RANK;
    for (size_t i = 0; i < count; i++) {
        folder_entry *entry = &entries[i];
        tpcd_error unused;
        if (!may_hold_data(paths[i]) || is_packed_copy(paths, i))
            entry->rank = UNWANTED_RANK;
        else
            entry->rank =
                input_file_open(&entry->file, paths[i], self->watches, self->damage->listener, &unused)
                    ? rank_of(self, &entry->file)
                    : NO_RANK;
        best_rank = TPCD_MIN(best_rank, entry->rank);
        if (entry->rank > best_rank || entry->rank >= UNWANTED_RANK)
            input_file_discard(&entry->file);
    }
    return best_rank;
}

/* Files of no rank are opened again to learn whether they deserve a warning. */
static file_verdict add_entry(file_set *self, const char *path, folder_entry *entry, uint32_t best_rank,
                              tpcd_error *error)
{
    if (entry->rank == NO_RANK)
        return add_file(self, path, error);
    return entry->rank == best_rank && entry->rank != UNWANTED_RANK ? add_open_file(self, &entry->file, error)
                                                                    : FILE_FOREIGN;
}

static bool add_entries(file_set *self, const char *folder, char *const *paths, folder_entry *entries,
                        size_t count, tpcd_error *error)
{
    uint32_t best_rank = rank_entries(self, paths, entries, count);
    size_t files_before = self->count, others = 0;
    text names = {0};
    for (size_t i = 0; i < count; i++) {
        file_verdict verdict = add_entry(self, paths[i], &entries[i], best_rank, error);
        if (verdict == FILE_FAILED)
            return false;
        if (verdict == FILE_UNREADABLE) {
            self->damage->losses.records++;
            damage_log_add(self->damage, SKIPPED_RECORD, (source_place){paths[i], SOURCE_NO_OFFSET},
                           error->message, "the file is skipped");
            listener_warn(self->damage->listener, "skipped: %s", error->message);
        } else if (verdict != FILE_TAKEN && ++others <= MAX_NAMES_NOTED) {
            text_separate(&names, ", ");
            text_add(&names, "%s", basename(paths[i]));
        }
    }
    if (others > MAX_NAMES_NOTED)
        text_add(&names, " and %zu more", others - MAX_NAMES_NOTED);
    if (others > 0)
        listener_note(self->damage->listener, "%s: not taken as input: %s", folder, names.chars);
    return self->count > files_before ||
           TPCD_FAIL(error,
                     "the folder %s has no file that this command reads; folders in it are not searched",
                     folder);
}

static bool add_paths(file_set *self, const char *folder, char *const *paths, size_t count, tpcd_error *error)
{
    folder_entry *entries = calloc(count, sizeof *entries);
    if (!entries)
        return TPCD_FAIL(error, "out of memory");
    bool added = add_entries(self, folder, paths, entries, count, error);
    for (size_t i = 0; i < count; i++)
        input_file_discard(&entries[i].file);
    free(entries);
    return added;
}

static bool keep_path(file_set *self, const char *folder, const char *name)
{
    char *path;
    if (!TPCD_RESERVE(&self->own_paths, 1) ||
        asprintf(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name) < 0)
        return false;
    return TPCD_APPEND(&self->own_paths, path);
}

static int is_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static bool add_folder(file_set *self, const char *folder, tpcd_error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_entry, versionsort);
    if (count <= 0) {
        tpcd_error_set(error, "cannot read %s: %s", folder,
                       count < 0 ? strerror(errno) : "the folder is empty");
        free(count < 0 ? NULL : entries);
        return false;
    }
    size_t first = self->own_paths.count;
    bool fits = true;
    for (int i = 0; i < count; i++) {
        fits = fits && keep_path(self, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return fits ? add_paths(self, folder, self->own_paths.at + first, (size_t)count, error)
                : TPCD_FAIL(error, "out of memory");
}

static bool add_operand(file_set *self, const char *path, bool has_company, tpcd_error *error)
{
    if (strcmp(path, STANDARD_INPUT) != 0 && is_of_type(path, S_IFDIR))
        return add_folder(self, path, error);
    file_verdict verdict = add_file(self, path, error);
    if (verdict != FILE_EMPTY || !has_company)
        return verdict == FILE_TAKEN;
    listener_warn(self->damage->listener, "%s; it is skipped", error->message);
    return true;
}

void file_set_init(file_set *self, uint32_t accepted, input_watches *watches, damage_log *damage)
{
    *self = (file_set){.accepted = accepted, .watches = watches, .damage = damage};
}

bool file_set_open(file_set *self, char *const *paths, size_t count, tpcd_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!add_operand(self, paths[i], self->count > 0 || i + 1 < count, error))
            return false;
    if (count == 1 && self->own_paths.count > 0 && self->count > 1)
        text_add(&self->name, "%s", paths[0]);
    else
        text_add(&self->name, "%s", self->at[0].path);
    if (count > 1 && self->count > 1)
        text_add(&self->name, " and the other files");
    return true;
}

bool file_set_borrow(file_set *self, const char *name, tpcd_span content, tpcd_error *error)
{
    input_file file;
    text_add(&self->name, "%s", name);
    return input_file_borrow(&file, name, content, self->damage->listener, error) &&
           add_open_file(self, &file, error) == FILE_TAKEN;
}

void file_set_close(file_set *self)
{
    for (size_t i = 0; i < self->count; i++)
        input_file_close(&self->at[i]);
    for (size_t i = 0; i < self->own_paths.count; i++)
        free(self->own_paths.at[i]);
    free(self->own_paths.at);
    free(self->at);
    *self = (file_set){0};
}

const input_file *file_set_find(const file_set *self, const uint8_t *byte)
{
    const input_file *file = self->at;
    while (file + 1 < self->at + self->count && !input_file_holds(file, byte))
        file++;
    return file;
}
