#include "invocation/settings_text.h"

#include "config/settings_json.h"

#include <stdlib.h>
#include <string.h>

static const char manual_introduction[] =
    "# Settings\n"
    "\n"
    "<!-- Made by `tpcd config --manual` from lib/settings/table.c. -->\n"
    "\n"
    "Every command takes `-c FILE` and any number of `--set KEY=VALUE`, which win over the file.\n"
    "`tpcd config` checks them and prints the result. There are examples in `config/`.\n"
    "What it prints reads back as the same settings, from any folder. `--configKeyValues` takes [O2's "
    "keys](o2.md#o2s-keys).\n"
    "\n"
    "```yaml\n"
    "input:\n"
    "  address: [tcp://127.0.0.1:5550, ipc:///run/tpcd/readout]\n"
    "frame.orbits: 128               # a dotted key is the same as a nested one\n"
    "GPU_rec_tpc.cfQMaxCutoff: 4     # O2's names work too, also without their prefix\n"
    "```\n"
    "\n"
    "- Letter case does not matter in keys, choices and units. A switch also takes `yes`, `no`, `on`, `off`, "
    "1 "
    "and 0.\n"
    "- Sizes take `kB`, `MB`, `GB`, `TB` (powers of 1000) or `KiB`, `MiB`, `GiB`, `TiB`, and times `ms`, "
    "`s`, "
    "`min`\n"
    "  or `h`. A bare number is in bytes or seconds.\n"
    "- A decimal comma is read as a point. `1,500`, and `400.000` for a whole number, could be either and "
    "are refused.\n"
    "- A file is UTF-8 or UTF-16, with any line ends. In UTF-8, a no-break space is a space, and tabs may "
    "indent\n"
    "  if no line is indented with spaces.\n"
    "- After `--set`, the items of a list are separated by commas.\n"
    "- A relative path in a file starts from that file's folder.\n"
    "- A setting given twice in a file is an error, as are YAML aliases and a second document.\n"
    "- A file has at most 1 MiB, 4 levels of keys and 1024 characters of `%TAG` directives.\n";

static int heading_length(const field *entry)
{
    return (int)strcspn(entry->name, ".");
}

static bool opens_heading(const field *entry)
{
    return entry == settings_table || strncmp(entry->name, entry[-1].name, heading_length(entry) + 1) != 0;
}

/* Of the character that begins here, in valid UTF-8. Returns its length. */
static size_t read_code_point(const uint8_t *bytes, uint32_t *code)
{
    size_t length = *bytes < 0x80 ? 1 : *bytes < 0xE0 ? 2 : *bytes < 0xF0 ? 3 : 4;
    *code = length == 1 ? *bytes : *bytes & (0x7Fu >> length);
    for (size_t i = 1; i < length; i++)
        *code = *code << 6 | (bytes[i] & 0x3F);
    return length;
}

/* JSON is also YAML, but for the characters that only YAML forbids or takes as the end of a line, and the
 * no-break space, which would be read back as a plain one. */
static void print_json_as_yaml(const json_t *value, FILE *out)
{
    char *json = json_dumps(value, JSON_ENCODE_ANY);
    for (const char *at = json; at && *at;) {
        uint32_t code;
        size_t length = read_code_point((const uint8_t *)at, &code);
        if ((code >= 0x7F && code <= 0xA0) || code == 0x2028 || code == 0x2029 || code == 0xFFFE ||
            code == 0xFFFF)
            fprintf(out, "\\u%04X", code);
        else
            fwrite(at, 1, length, out);
        at += length;
    }
    free(json);
}

static bool holds_any_text(const field *entry)
{
    return entry->type == FIELD_PATH || entry->type == FIELD_ADDRESSES || entry->type == FIELD_HOST_PORT ||
           entry->type == FIELD_IPC_ADDRESS || entry->type == FIELD_NAME;
}

static void print_yaml_value(const field *entry, const settings *self, FILE *out)
{
    if (holds_any_text(entry)) {
        json_t *value = field_to_json(entry, self);
        print_json_as_yaml(value, out);
        json_decref(value);
        return;
    }
    text value = {0};
    field_format(entry, self, &value);
    bool bracketed = field_is_list(entry) && !(entry->unset && strcmp(value.chars, entry->unset) == 0);
    fprintf(out, bracketed ? "[%s]" : "%s", value.chars);
}

void settings_print_yaml(const settings *self, FILE *out)
{
    for (const field *entry = settings_table; entry->name; entry++) {
        if (opens_heading(entry))
            fprintf(out, "%.*s:\n", heading_length(entry), entry->name);
        fprintf(out, "  %s: ", entry->name + heading_length(entry) + 1);
        print_yaml_value(entry, self, out);
        fputc('\n', out);
    }
}

void settings_print_manual(FILE *out)
{
    settings defaults;
    settings_initialise(&defaults);
    fputs(manual_introduction, out);
    for (const field *entry = settings_table; entry->name; entry++) {
        if (opens_heading(entry))
            fprintf(out, "\n## %.*s\n\n| Key | Default | Takes | Meaning |\n|---|---|---|---|\n",
                    heading_length(entry), entry->name);
        text initial = {0}, accepted = {0};
        field_format(entry, &defaults, &initial);
        field_describe(entry, &accepted);
        fprintf(out, "| `%s` | `%s` | %s | %s", entry->name, initial.chars, accepted.chars, entry->help);
        if (entry->o2_alias)
            fprintf(out, " In O2: `%s` or `%s`.", entry->o2_name, entry->o2_alias);
        else if (entry->o2_name)
            fprintf(out, " In O2: `%s`.", entry->o2_name);
        fputs(" |\n", out);
    }
}
