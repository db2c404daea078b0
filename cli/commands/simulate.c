#include "invocation/file_command.h"

#include "files/output/frame_writer.h"
#include "files/tables/pad_list.h"
#include "settings/simulation_options.h"
#include "terminal/progress_bar.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    char output[PATH_CHARS];
    simulation_options simulation;
    uint32_t frames, zs_format, run;
    char gain[PATH_CHARS], hot_pads[PATH_CHARS], noisy_pads[PATH_CHARS], dead_links[PATH_CHARS];
} simulate_options;

static const field option_table[] = {
    {"output", offsetof(simulate_options, output), FIELD_PATH, .letter = 'o',
     .help = "A .digits, .raw or .tf file. {tf} in the name gives each frame its own."},
    SIMULATION_OPTIONS(simulate_options, "0-35"),
    {"frames", offsetof(simulate_options, frames), FIELD_NUMBER, .least = 1, .most = 1e6, .initial = "1",
     .help = "How many frames, each of frame.orbits."},
    SIMULATED_PAGE_OPTIONS(simulate_options),
    {"gain", offsetof(simulate_options, gain), FIELD_PATH,
     .help = "A map of the pads' gains and dead pads, in any form that clustering.gain takes."},
    {"noisy-pads", offsetof(simulate_options, noisy_pads), FIELD_PATH,
     .help = "Pads with charge in every time bin: a table, or a list of SECTOR:ROW:PAD and ROW:PAD."},
    {"hot-pads", offsetof(simulate_options, hot_pads), FIELD_PATH,
     .help = "Pads that fire in a tenth of the time bins, and so are not found noisy; as for --noisy-pads."},
    {"dead-links", offsetof(simulate_options, dead_links), FIELD_PATH,
     .help = "Links without samples: a table, or a list of CRU:FEC and CRU."},
    FORCE_OPTION,
    {0},
};

static bool note_read(invocation *call, const char *path)
{
    return output_rule_note_read(&call->outputs, path) || TPCD_FAIL(&call->error, "out of memory");
}

static bool load_gains(invocation *call, const char *path, tpcd_pad_conditions *pads)
{
    tpcd_error doubt;
    if (!gain_file_load_gains(path, call->settings.gain_values, pads->gains, &doubt, &call->error))
        return TPCD_FAIL(&call->error, "--gain: %s", call->error.message);
    if (doubt.message[0])
        log_warning("--gain: %s", doubt.message);
    return note_read(call, path);
}

static bool load_list(invocation *call, const char *option, const char *list, pad_list_kind kind,
                      tpcd_pad_conditions *pads)
{
    if (list[0] && !pad_list_load(list, kind, pads, &call->error))
        return TPCD_FAIL(&call->error, "%s: %s", option, call->error.message);
    return note_read(call, list);
}

static bool load_conditions(invocation *call, tpcd_pad_conditions *pads)
{
    const simulate_options *options = call->options;
    return (!options->gain[0] || load_gains(call, options->gain, pads)) &&
           load_list(call, "--hot-pads", options->hot_pads, LIST_OF_HOT_PADS, pads) &&
           load_list(call, "--noisy-pads", options->noisy_pads, LIST_OF_NOISY_PADS, pads) &&
           load_list(call, "--dead-links", options->dead_links, LIST_OF_DEAD_LINKS, pads);
}

static bool write_frames(const invocation *call, const tpcd_pad_conditions *pads, frame_writer *writer,
                         output_series *series, tpcd_error *error)
{
    const simulate_options *options = call->options;
    const tpcd_framing framing = settings_framing(&call->settings);
    tpcd_simulation simulation = simulation_of(&options->simulation, framing.orbits);
    simulation.pads = pads;
    for (uint32_t frame = 0; frame < options->frames; frame++) {
        /* No time of creation, so that the file is the same whenever it is made. */
        const tpcd_frame_identity identity = {.id = frame + 1,
                                              .run = options->run,
                                              .first_orbit = framing.first_orbit + frame * framing.orbits,
                                              .orbits = framing.orbits};
        const digit_supply supply = {.simulation = &simulation,
                                     .simulated_sectors = options->simulation.sectors.has,
                                     .simulated_frame = frame};
        const tpcd_sink *sink = output_series_begin_frame(series, identity.id, error);
        if (!sink || !frame_writer_encode(writer, sink, &identity, &supply, error) ||
            !output_series_end_frame(series, NULL, error))
            return false;
    }
    return true;
}

static exit_status simulate(invocation *call, const tpcd_pad_conditions *pads)
{
    const simulate_options *options = call->options;
    frame_writer writer = {.zs_format = options->zs_format, .listener = &terminal_listener};
    exit_status status = choose_frame_file(call, options->output, &writer.kind);
    if (status == EXIT_DONE)
        status = refuse_idle_settings(call, options->gain[0] ? STEP_CORRECT_GAIN : 0, NULL);
    if (status == EXIT_DONE)
        status = check_output_name(call, options->output, CONTENT_RAW, NULL, options->frames,
                                   writer.kind == TPCD_FILE_DIGITS);
    if (status != EXIT_DONE)
        return status;

    if (tpcd_pad_conditions_miss(pads, options->simulation.sectors.has))
        log_warning(TPCD_CONDITIONS_MISS_WORDS);
    tpcd_error *error = &call->error;
    output_series series = command_series(call, options->output, CONTENT_RAW);
    writer.pool = tpcd_pool_new(threads_wanted(call), error);
    progress_begin("simulating", (double)options->frames * options->simulation.sectors.count);
    bool done = writer.pool && output_series_start(&series, error) &&
                write_frames(call, pads, &writer, &series, error);
    progress_end();
    tpcd_pool_destroy(&writer.pool);
    if (!output_series_finish(&series, done, error))
        return EXIT_FAILED;

    text size = {0};
    text_add_bytes(&size, (double)writer.bytes);
    command_say(call, "%u frame%s, %" PRIu64 " simulated digits, %s", options->frames,
                plural(options->frames), writer.digits, size.chars);
    call->report = json_pack("{sIsIsI}", "frames", (json_int_t)options->frames, "digits",
                             (json_int_t)writer.digits, "bytes", (json_int_t)writer.bytes);
    frame_writer_report(&writer, call->report);
    frame_writer_warn(&writer);
    return EXIT_DONE;
}

static exit_status run(invocation *call)
{
    tpcd_pad_conditions *pads = tpcd_pad_conditions_new();
    if (!pads)
        return COMMAND_FAIL(call, EXIT_FAILED, "out of memory");
    exit_status status = load_conditions(call, pads) ? simulate(call, pads) : EXIT_USAGE;
    free(pads);
    return status;
}

const command simulate_command = {
    .name = "simulate",
    .operands = "-o OUT",
    .summary = "Simulate collisions as a .digits, .raw or .tf file",
    .example = "tpcd simulate -o run.tf --sectors 0,18 --frames 2",
    .options = option_table,
    .options_size = sizeof(simulate_options),
    .run = run,
};
