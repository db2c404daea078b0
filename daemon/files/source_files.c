/* From a command's operands, which may be folders, to open files of one kind. */
#include "files/source_readers.h"

#include "files/unpacking.h"
#include "report/log.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_NAMES_NOTED = 4, UNWANTED_RANK = 100, NO_RANK };

static const struct {
    const source_reader *reader;
    uint32_t holds; /* 0 if only reading tells */
    uint32_t
        rank; /* of a folder's files only those of the lowest are read, as the rest may be made of them */
} file_kinds[] = {
    [TPCD_FILE_TF] = {&tf_reader, 0, 0},
    [TPCD_FILE_CAPTURE] = {&capture_reader, 0, 0},
    [TPCD_FILE_RAW] = {&raw_reader, TPCD_HOLDS_PAGES, 0},
    [TPCD_FILE_DIGITS] = {&payload_reader, TPCD_HOLDS_DIGITS, 1},
    [TPCD_FILE_CLUSTERS] = {&payload_reader, TPCD_HOLDS_CLUSTERS, 2},
    [TPCD_FILE_COMPRESSED] = {&payload_reader, TPCD_HOLDS_COMPRESSED, 3},
    [TPCD_FILE_NPY] = {&table_file_reader, TPCD_HOLDS_DIGITS, 4},
    [TPCD_FILE_CSV] = {&table_file_reader, TPCD_HOLDS_DIGITS, 5},
    [TPCD_FILE_STARTS] = {&starts_reader, SOURCE_HOLDS_STARTS, 6},
};

typedef enum {
    FILE_TAKEN,
    FILE_EMPTY,      /* as that of an idle link is */
    FILE_FOREIGN,    /* nothing that the command takes */
    FILE_UNREADABLE, /* though it seems to hold data */
    FILE_FAILED,
} file_verdict;

/* Start hits that are cut short have only their name, and their count can pass for the start of a page. */
static tpcd_file_kind kind_of(const input_file *file, tpcd_error *error)
{
    bool is_starts = tpcd_file_kind_of_name(file->path) == TPCD_FILE_STARTS && file->content.size > 0 &&
                     !tpcd_packer_of(file->content);
    return is_starts ? TPCD_FILE_STARTS : tpcd_file_kind_of(file->path, file->content, error);
}

static file_verdict judge_unknown(const input_file *file, tpcd_error *error)
{
    const tpcd_packer *packer = tpcd_packer_of(file->content);
    if (packer) {
        advise_unpacking(file, packer, error);
        return packer->packing == TPCD_PACKED_OBJECTS ? FILE_FOREIGN : FILE_UNREADABLE;
    }
    tpcd_error_set(error, "%s: %s", file->path, error->message);
    if (file->content.size == 0)
        return FILE_EMPTY;
    return tpcd_file_kind_of_name(file->path) == TPCD_FILE_UNKNOWN ? FILE_FOREIGN : FILE_UNREADABLE;
}

static file_verdict judge(source *self, const input_file *file, tpcd_error *error)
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
    uint32_t holds = file_kinds[kind].holds;
    if (holds && !(holds & self->accepted)) {
        source_fail_for_kind(self, file->path, holds, error);
        return FILE_FOREIGN;
    }
    if (self->kind && kind != self->kind) {
        tpcd_error_set(error, "%s is a %s file and %s a %s file; give files of one kind", self->files[0].path,
                       tpcd_file_extension(self->kind), file->path, tpcd_file_extension(kind));
        return FILE_FAILED;
    }
    self->kind = kind;
    self->reader = file_kinds[kind].reader;
    self->holds = holds;
    return FILE_TAKEN;
}

/* Sets `error` unless the file is taken. */
static file_verdict add_file(source *self, const char *path, tpcd_error *error)
{
    if (self->file_count == self->file_capacity &&
        !tpcd_array_grow(&self->files, &self->file_capacity, self->file_count, 1, sizeof *self->files)) {
        tpcd_error_set(error, "out of memory");
        return FILE_FAILED;
    }
    input_file *file = &self->files[self->file_count];
    file_verdict verdict = input_file_open(file, path, error) ? judge(self, file, error) : FILE_UNREADABLE;
    if (verdict == FILE_TAKEN)
        self->file_count++;
    else
        input_file_close(file);
    return verdict;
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

static uint32_t rank_of(const source *self, const char *path)
{
    input_file file;
    tpcd_error unused;
    if (!may_hold_data(path) || !input_file_open(&file, path, &unused))
        return NO_RANK;
    tpcd_file_kind kind = kind_of(&file, &unused);
    input_file_close(&file);
    if (kind == TPCD_FILE_UNKNOWN || kind == TPCD_FILE_LINKS)
        return NO_RANK;
    bool is_mere_text = kind == TPCD_FILE_CSV && tpcd_file_kind_of_name(path) != kind;
    bool is_refused = file_kinds[kind].holds && !(file_kinds[kind].holds & self->accepted);
    return is_mere_text || is_refused ? UNWANTED_RANK : file_kinds[kind].rank;
}

/* Files of no rank are opened to learn whether they deserve a warning. */
static file_verdict add_entry(source *self, const char *path, uint32_t best_rank, tpcd_error *error)
{
    uint32_t rank = rank_of(self, path);
    bool is_wanted = rank == NO_RANK ? may_hold_data(path) : rank == best_rank && rank != UNWANTED_RANK;
    return is_wanted ? add_file(self, path, error) : FILE_FOREIGN;
}

static bool add_entries(source *self, const char *folder, char *const *paths, size_t count, tpcd_error *error)
{
    uint32_t best_rank = NO_RANK;
    for (size_t i = 0; i < count && best_rank > 0; i++) {
        uint32_t rank = rank_of(self, paths[i]);
        best_rank = TPCD_MIN(best_rank, rank);
    }
    size_t files_before = self->file_count, others = 0;
    text names = {0};
    for (size_t i = 0; i < count; i++) {
        file_verdict verdict = add_entry(self, paths[i], best_rank, error);
        if (verdict == FILE_FAILED)
            return false;
        if (verdict == FILE_UNREADABLE) {
            self->losses.records++;
            source_note_damage(self, SKIPPED_RECORD, (source_place){paths[i], SOURCE_NO_OFFSET},
                               error->message, "the file is skipped");
            log_warning("skipped: %s", error->message);
        } else if (verdict != FILE_TAKEN && ++others <= MAX_NAMES_NOTED) {
            text_separate(&names, ", ");
            text_add(&names, "%s", basename(paths[i]));
        }
    }
    if (others > MAX_NAMES_NOTED)
        text_add(&names, " and %zu more", others - MAX_NAMES_NOTED);
    if (others > 0)
        log_info("%s: not taken as input: %s", folder, names.chars);
    return self->file_count > files_before ||
           TPCD_FAIL(error,
                     "the folder %s has no file that this command reads; folders in it are not searched",
                     folder);
}

static bool keep_path(source *self, const char *folder, const char *name)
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

static bool add_folder(source *self, const char *folder, tpcd_error *error)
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
    return fits ? add_entries(self, folder, self->own_paths.at + first, (size_t)count, error)
                : TPCD_FAIL(error, "out of memory");
}

static bool add_operand(source *self, const char *path, bool has_company, tpcd_error *error)
{
    if (strcmp(path, STANDARD_INPUT) != 0 && is_of_type(path, S_IFDIR))
        return add_folder(self, path, error);
    file_verdict verdict = add_file(self, path, error);
    if (verdict != FILE_EMPTY || !has_company)
        return verdict == FILE_TAKEN;
    log_warning("%s; it is skipped", error->message);
    return true;
}

bool source_open_files(source *self, char *const *paths, size_t count, tpcd_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!add_operand(self, paths[i], self->file_count > 0 || i + 1 < count, error))
            return false;
    if (count == 1 && self->own_paths.count > 0 && self->file_count > 1)
        text_add(&self->name, "%s", paths[0]);
    else
        text_add(&self->name, "%s", self->files[0].path);
    if (count > 1 && self->file_count > 1)
        text_add(&self->name, " and the other files");
    return true;
}
