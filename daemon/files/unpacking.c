#include "files/unpacking.h"

#include "report/text.h"

#include <strings.h>
#include <sys/stat.h>

static text shell_word(const char *path)
{
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._/+-";
    const char *quote = path[strspn(path, harmless)] ? "'" : "";
    text word = {0};
    text_add(&word, "%s%s", quote, *path == '-' ? "./" : "");
    for (; *path; path++)
        text_add(&word, *path == '\'' ? "'\\'%c" : "%c", *path);
    text_add(&word, "%s", quote);
    return word;
}

static bool cut_ending(text *name, const char *ending)
{
    size_t length = strlen(ending);
    if (name->length <= length || strcasecmp(name->chars + name->length - length, ending) != 0)
        return false;
    name->length -= length;
    name->chars[name->length] = '\0';
    return true;
}

static text unused_name(const char *wanted)
{
    text name = {0};
    text_add(&name, "%s", wanted);
    struct stat status;
    for (unsigned number = 1; lstat(name.chars, &status) == 0; number++) {
        name = (text){0};
        text_add(&name, "unpacked%u-%s", number, wanted);
    }
    return name;
}

static void add_command(const input_file *file, const tpcd_packer *packer, text *out)
{
    text stem = {0};
    text_add(&stem, "%s", basename(file->path));
    cut_ending(&stem, packer->extension);
    bool holds_tar = cut_ending(&stem, ".tar") || cut_ending(&stem, ".tgz");
    const text from = shell_word(file->path), to = shell_word(unused_name(stem.chars).chars);
    if (packer->packing == TPCD_PACKED_ZIP)
        text_add(out, "unzip %s -d %s", from.chars, to.chars);
    else if (packer->packing == TPCD_PACKED_TAR)
        text_add(out, "mkdir %s && tar -xC %s < %s", to.chars, to.chars, from.chars);
    else if (holds_tar)
        text_add(out, "mkdir %s && %s -dc < %s | tar -xC %s", to.chars, packer->tool, from.chars, to.chars);
    else
        text_add(out, "%s -dc < %s > %s", packer->tool, from.chars, to.chars);
}

void advise_unpacking(const input_file *file, const tpcd_packer *packer, tpcd_error *advice)
{
    bool is_stream = packer->packing == TPCD_PACKED_STREAM;
    text line = {0};
    if (packer->packing == TPCD_PACKED_OBJECTS) {
        text_add(&line,
                 "%s is a ROOT file, which no command unpacks: only O2's classes read its objects; "
                 "give the raw data, or digits exported as .npy or .csv to `tpcd convert`",
                 file->path);
    } else if (!file->is_named && is_stream) {
        text_add(&line, "%s is compressed; pipe it through: %s -dc", file->path, packer->tool);
    } else if (!file->is_named) {
        text_add(&line, "%s is a %s archive; unpack it, and give its folder", file->path, packer->tool);
    } else {
        text command = {0};
        add_command(file, packer, &command);
        /* A long path is said once, so that the command is not cut off. */
        bool has_room = strlen(file->path) + command.length + 64 < sizeof advice->message;
        text_add(&line, "%s is %s; unpack it with: %s", has_room ? file->path : "an input",
                 is_stream ? "compressed" : "an archive", command.chars);
    }
    tpcd_error_set(advice, "%s", line.chars);
}
