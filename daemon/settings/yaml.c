/* Settings from a YAML file. It is read as events, so no alias can be expanded and no tree is built. */
#include "settings/settings.h"

#include "report/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

enum { MAX_FILE_BYTES = 1 << 20, MAX_DEPTH = 4, MAX_TAG_CHARS = 1024, MAX_SETTINGS = 256, KEY_CHARS = 256 };

typedef struct {
    settings *target;
    const char *path;
    tpcd_span content;
    yaml_parser_t parser;
    yaml_event_t event;
    size_t line;                      /* to blame for a failure */
    size_t set_on_line[MAX_SETTINGS]; /* by place in the table */
} reader;

static size_t line_at(tpcd_span content, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && i < content.size; i++)
        line += content.bytes[i] == '\n';
    return line;
}

static bool explain_syntax(reader *self, tpcd_error *error)
{
    const yaml_parser_t *parser = &self->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    if (parser->error == YAML_READER_ERROR) {
        self->line = line_at(self->content, parser->problem_offset);
        return TPCD_FAIL(error, "%s; save the file as UTF-8 text", problem);
    }
    self->line = parser->problem_mark.line + 1;
    size_t at = parser->problem_mark.index;
    if (at < self->content.size && self->content.bytes[at] == '\t')
        return TPCD_FAIL(error, "YAML is indented with spaces, not tabs");
    if (!parser->context)
        return TPCD_FAIL(error, "%s", problem);
    return TPCD_FAIL(error, "%s, %s that begins on line %zu", problem, parser->context,
                     parser->context_mark.line + 1);
}

static bool advance(reader *self, tpcd_error *error)
{
    yaml_event_delete(&self->event);
    if (!yaml_parser_parse(&self->parser, &self->event))
        return explain_syntax(self, error);
    self->line = self->event.start_mark.line + 1;
    if (self->event.type == YAML_ALIAS_EVENT)
        return TPCD_FAIL(error, "aliases are not supported; write the value out");
    if (self->event.type == YAML_SCALAR_EVENT &&
        strlen((const char *)self->event.data.scalar.value) != self->event.data.scalar.length)
        return TPCD_FAIL(error, "a value holds a zero byte");
    return true;
}

static const char *scalar(const reader *self)
{
    return self->event.type == YAML_SCALAR_EVENT ? (const char *)self->event.data.scalar.value : NULL;
}

static bool is_null(const reader *self)
{
    const char *value = scalar(self);
    return value && self->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!*value || strcmp(value, "~") == 0 || strcasecmp(value, "null") == 0);
}

static bool is_heading(const char *key)
{
    size_t length = strlen(key);
    for (const field *entry = settings_table; entry->name; entry++)
        if (strncasecmp(entry->name, key, length) == 0 && entry->name[length] == '.')
            return true;
    return false;
}

static bool read_list(reader *self, const char *key, text *value, tpcd_error *error)
{
    while (advance(self, error)) {
        if (self->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!scalar(self))
            return TPCD_FAIL(error, "%s takes a list of plain values", key);
        text_separate(value, ", ");
        text_add(value, "%s", scalar(self));
    }
    return false;
}

static bool read_value(reader *self, const field *entry, const char *key, text *value, tpcd_error *error)
{
    if (self->event.type == YAML_SEQUENCE_START_EVENT)
        return field_is_list(entry) ? read_list(self, key, value, error)
                                    : TPCD_FAIL(error, "%s takes one value, not a list", key);
    const char *word = scalar(self);
    if (is_null(self)) {
        if (!entry->unset)
            return TPCD_FAIL(error, "%s has no value", key);
        word = entry->unset;
    }
    const char *slash = strrchr(self->path, '/');
    if (entry->type == FIELD_PATH && slash && *word != '/' &&
        !(entry->unset && strcasecmp(word, entry->unset) == 0))
        text_add(value, "%.*s/", (int)(slash - self->path), self->path);
    text_add(value, "%s", word);
    return true;
}

static bool read_setting(reader *self, const char *key, size_t line, tpcd_error *error)
{
    if (is_heading(key) && is_null(self))
        return true; /* all under it is commented out */
    self->line = line;
    if (is_heading(key))
        return TPCD_FAIL(error, "'%s' is a heading; write 'key: value' lines under it, indented", key);
    const field *entry = settings_find(key, error);
    text value = {0};
    if (!entry || !read_value(self, entry, key, &value, error))
        return false;
    self->line = line;
    if (value.length + 1 == sizeof value.chars)
        return TPCD_FAIL(error, "the value of %s is too long", key);
    assert(entry - settings_table < MAX_SETTINGS);
    size_t *earlier = &self->set_on_line[entry - settings_table];
    if (*earlier)
        return TPCD_FAIL(error, "%s is already set on line %zu", entry->name, *earlier);
    *earlier = line;
    return settings_set(self->target, key, value.chars, error);
}

static bool read_mapping(reader *self, const char *heading, int depth, tpcd_error *error)
{
    if (depth > MAX_DEPTH)
        return TPCD_FAIL(error, "settings are not nested as deeply as '%s'", heading);
    while (advance(self, error)) {
        if (self->event.type == YAML_MAPPING_END_EVENT)
            return true;
        if (!scalar(self))
            return TPCD_FAIL(error, "a key must be a plain name");
        char key[KEY_CHARS];
        snprintf(key, sizeof key, "%.120s%s%.120s", heading, *heading ? "." : "", scalar(self));
        size_t line = self->line;
        if (!advance(self, error))
            return false;
        bool is_mapping = self->event.type == YAML_MAPPING_START_EVENT;
        if (!(is_mapping ? read_mapping(self, key, depth + 1, error) : read_setting(self, key, line, error)))
            return false;
    }
    return false;
}

static bool read_stream(reader *self, tpcd_error *error)
{
    bool has_settings = false;
    while (advance(self, error)) {
        yaml_event_type_t type = self->event.type;
        if (type == YAML_STREAM_END_EVENT && !has_settings)
            log_warning("%s sets nothing", self->path);
        if (type == YAML_STREAM_END_EVENT)
            return true;
        if (type == YAML_SEQUENCE_START_EVENT || (type == YAML_SCALAR_EVENT && !is_null(self)))
            return TPCD_FAIL(error, "expected 'key: value' lines, with a space after the colon");
        if (type != YAML_MAPPING_START_EVENT)
            continue;
        if (has_settings)
            return TPCD_FAIL(error, "a second YAML document begins here; remove the '---' before it");
        has_settings = true;
        if (!read_mapping(self, "", 1, error))
            return false;
    }
    return false;
}

/* Text pasted from a page or a document has things that are hard to see, and that the parser cannot name. */
static const char *hint_for_line(tpcd_span content, size_t line)
{
    const uint8_t *start = content.bytes, *end = start + content.size;
    for (; line > 1 && start < end; start++)
        line -= *start == '\n';
    const uint8_t *newline = memchr(start, '\n', (size_t)(end - start));
    size_t length = (size_t)((newline ? newline : end) - start);
    if (memmem(start, length, "\xC2\xA0", 2))
        return " (this line has a no-break space; type a plain one)";
    return length >= 3 && memcmp(start, "```", 3) == 0 ? " (remove the Markdown fence)" : "";
}

/* The parser compares each %TAG directive with all others, and copies its prefix for each use, before it
 * gives an event. So they are measured first, as tokens. Other mistakes are left for the parser to explain.
 */
static bool check_directives(reader *self, tpcd_error *error)
{
    yaml_parser_t scanner;
    if (!yaml_parser_initialize(&scanner))
        return TPCD_FAIL(error, "out of memory");
    yaml_parser_set_input_string(&scanner, self->content.bytes, self->content.size);
    size_t chars = 0;
    /* Brackets slow the scanner down, and the parser gets no further than this among them. */
    for (int depth = 0; depth <= MAX_DEPTH + 1 && chars <= MAX_TAG_CHARS;) {
        yaml_token_t token;
        if (!yaml_parser_scan(&scanner, &token) || token.type == YAML_STREAM_END_TOKEN)
            break;
        depth += token.type == YAML_FLOW_SEQUENCE_START_TOKEN || token.type == YAML_FLOW_MAPPING_START_TOKEN;
        depth -= depth > 0 &&
                 (token.type == YAML_FLOW_SEQUENCE_END_TOKEN || token.type == YAML_FLOW_MAPPING_END_TOKEN);
        if (token.type == YAML_TAG_DIRECTIVE_TOKEN)
            chars += token.end_mark.index - token.start_mark.index;
        self->line = token.start_mark.line + 1;
        yaml_token_delete(&token);
    }
    yaml_parser_delete(&scanner);
    return chars <= MAX_TAG_CHARS ||
           TPCD_FAIL(error, "the %%TAG directives are over %d characters; settings need none", MAX_TAG_CHARS);
}

bool settings_parse(settings *target, const char *path, tpcd_span content, tpcd_error *error)
{
    reader self = {.target = target, .path = path, .content = content};
    if (!yaml_parser_initialize(&self.parser))
        return TPCD_FAIL(error, "out of memory");
    yaml_parser_set_input_string(&self.parser, content.bytes, content.size);
    bool parsed = check_directives(&self, error) && read_stream(&self, error);
    yaml_event_delete(&self.event);
    yaml_parser_delete(&self.parser);
    return parsed || TPCD_FAIL(error, "%s:%zu: %s%s", path, self.line, error->message,
                               hint_for_line(content, self.line));
}

bool settings_load(settings *self, const char *path, tpcd_error *error)
{
    FILE *file = fopen(path, "rb");
    uint8_t *bytes = file ? malloc(MAX_FILE_BYTES + 1) : NULL;
    size_t size = bytes ? fread(bytes, 1, MAX_FILE_BYTES + 1, file) : 0;
    bool loaded;
    if (!bytes || ferror(file))
        loaded = TPCD_FAIL(error, "cannot read %s: %s", path, strerror(errno));
    else if (size > MAX_FILE_BYTES)
        loaded = TPCD_FAIL(error, "%s is over 1 MiB, so it is no settings file", path);
    else
        loaded = settings_parse(self, path, (tpcd_span){bytes, size}, error);
    if (file)
        fclose(file);
    free(bytes);
    return loaded;
}
