/* Settings. The first part is a YAML file, and each further one the KEY=VALUE of a --set, or with a
 * semicolon in it the string of a --configKeyValues. */
#include "settings/settings.h"

#include "config/yaml.h"
#include "fuzz/input.h"
#include "invocation/settings_text.h"
#include "settings/o2_keys.h"

#include <stdlib.h>

enum { MAX_PARTS = 8 };

static const settings *defaults(void)
{
    static settings values;
    if (values.orbits == 0)
        settings_initialise(&values);
    return &values;
}

static void assign(settings *values, tpcd_span assignment)
{
    char *key = strndup((const char *)assignment.bytes, assignment.size);
    REQUIRE(key);
    char *equals = strchr(key, '=');
    if (strchr(key, ';')) {
        text ignored = {0};
        tpcd_error error = {0};
        REQUIRE(settings_set_o2_keys(values, key, &ignored, NULL, &error) || error.message[0]);
    } else if (equals) {
        *equals = '\0';
        static settings before;
        memcpy(&before, values, sizeof before);
        tpcd_error error = {0};
        if (!settings_set(values, key, equals + 1, &error))
            REQUIRE(error.message[0] &&
                    memcmp((const char *)&before, (const char *)values, sizeof before) == 0);
    }
    free(key);
}

static tpcd_bytes printed(const settings *values)
{
    char *chars = NULL;
    size_t size = 0;
    FILE *endpoint = open_memstream(&chars, &size);
    REQUIRE(endpoint);
    settings_print_yaml(values, endpoint);
    REQUIRE(fclose(endpoint) == 0);
    return (tpcd_bytes){(uint8_t *)chars, size, size};
}

/* What `tpcd config` prints reads back as the same settings. */
static void check_printing(const settings *values)
{
    static settings again;
    again = *defaults();
    tpcd_bytes first = printed(values);
    tpcd_error error;
    REQUIRE_WITH(settings_parse(&again, "printed.yaml", span_of(&first), &error), error.message);
    tpcd_bytes second = printed(&again);
    REQUIRE_WITH(strcmp((char *)first.at, (char *)second.at) == 0, (char *)first.at);
    free(first.at);
    free(second.at);
}

static void run(tpcd_span input)
{
    static settings values;
    memcpy(&values, defaults(), sizeof values);
    input_parts parts = parts_split(input, MAX_PARTS, 0);
    tpcd_error error = {0};
    if (settings_parse(&values, "etc/s.yaml", parts.spans.at[0], &error)) {
        for (size_t i = 1; i < parts.spans.count; i++)
            assign(&values, parts.spans.at[i]);
        REQUIRE(settings_check(&values, &error) || error.message[0]);
        if (memcmp((const char *)&values, (const char *)defaults(), sizeof values) != 0)
            check_printing(&values);
    } else {
        REQUIRE_WITH(strncmp(error.message, "etc/s.yaml:", strlen("etc/s.yaml:")) == 0, error.message);
    }
    parts_clear(&parts);
}

static void add_text(corpus *seeds, const char *chars)
{
    tpcd_bytes seed = {0};
    append(&seed, chars, strlen(chars));
    add_seed(seeds, &seed);
}

static void make_seeds(corpus *seeds)
{
    for (const field *entry = settings_table; entry->name; entry++) {
        text value = {0}, both = {0};
        field_format(entry, defaults(), &value);
        text_add(&both, "%s: %s\n" PART_MARKER "%s=%s", entry->name, value.chars,
                 entry->o2_name ? entry->o2_name : entry->name, value.chars);
        add_text(seeds, both.chars);
    }
    add_text(seeds,
             "---\ninput:\n  crus:\n  - 7\n  - 30-32 # a range\n  address: [\"ipc://a\", 'tcp://b:1']\n");
    add_text(seeds, "{frame: {orbits: &a 2, timeout: !!str 5 ms}, engine.threads: *a}\n...\n");
    add_text(seeds, "%TAG !y! tag:yaml.org,2002:\n---\nframe.first_orbit: !y!int 7\n");
    add_text(seeds, "frame:\n\ttimeout: 1,5\n" PART_MARKER
                    "GPU_rec_tpc.cfQMaxCutoff=4;; A.b=c\nGPU_proc.tpcApplyX=0");
    add_text(seeds, "clustering:\n  gain: >-\n    gains.f32\nlimits:\n");
}

static void list_words(corpus *seeds)
{
    static const char *const words[] = {": ",  "\n  ", "\n- ",   ", ",     "---\n", "null",    "\\x",
                                        "\\u", "0x",   "1e",     "nan",    "GiB",   "kB",      "ms",
                                        "min", "```",  "tcp://", "ipc://", ":*",    "\xC2\xA0"};
    for (size_t i = 0; i < TPCD_LENGTH(words); i++)
        add_word(seeds, words[i]);
    for (const field *entry = settings_table; entry->name; entry++) {
        add_word(seeds, entry->name);
        for (const choice *word = entry->choices; word && word->name; word++)
            add_word(seeds, word->name);
    }
}

const fuzz_target settings_target = {"settings", run, make_seeds, .max_bytes = 1000, list_words};
