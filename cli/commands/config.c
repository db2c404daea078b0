#include "invocation/command.h"

#include "config/settings_json.h"
#include "invocation/settings_text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    bool wants_manual;
} config_options;

static const field option_table[] = {
    {"manual", offsetof(config_options, wants_manual), FIELD_SWITCH,
     .help = "Describe every setting instead, in Markdown."},
    {0},
};

/* In a file, a relative path would start from wherever that file is saved. Links stay unresolved, so that a
 * reload follows one that was changed. */
static exit_status print_yaml(invocation *call)
{
    settings printed = call->settings;
    for (const field *key = settings_table; key->name; key++) {
        const char *path = (const char *)&call->settings + key->offset;
        if (key->type != FIELD_PATH || !*path || *path == '/')
            continue;
        char folder[PATH_CHARS];
        if (!getcwd(folder, sizeof folder))
            return COMMAND_FAIL(call, EXIT_FAILED, "cannot name the current folder: %s", strerror(errno));
        if (snprintf((char *)&printed + key->offset, PATH_CHARS, "%s/%s", folder, path) >= PATH_CHARS)
            return COMMAND_FAIL(call, EXIT_FAILED, "%s: the whole path is too long", key->name);
    }
    settings_print_yaml(&printed, stdout);
    return EXIT_DONE;
}

/* The settings and the files that they name were checked before any command runs. */
static exit_status run(invocation *call)
{
    const config_options *options = call->options;
    if (call->wants_json)
        call->report = settings_to_json(&call->settings);
    else if (options->wants_manual)
        settings_print_manual(stdout);
    else if (!call->is_quiet)
        return print_yaml(call);
    return EXIT_DONE;
}

const command config_command = {
    .name = "config",
    .operands = "[-c FILE]",
    .summary = "Check the settings, and print them all as YAML",
    .example = "tpcd config --set frame.orbits=128",
    .options = option_table,
    .options_size = sizeof(config_options),
    .run = run,
};
