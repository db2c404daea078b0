#include "commands/command.h"

typedef struct {
    bool wants_manual;
} config_options;

static const field option_table[] = {
    {"manual", offsetof(config_options, wants_manual), FIELD_SWITCH,
     .help = "Describe every setting instead, in Markdown."},
    {0},
};

/* The settings and the gain map were checked before any command runs. */
static exit_status run(invocation *call)
{
    const config_options *options = call->options;
    if (call->wants_json)
        call->report = settings_to_json(&call->settings);
    else if (options->wants_manual)
        settings_print_manual(stdout);
    else if (!call->is_quiet)
        settings_print_yaml(&call->settings, stdout);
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
