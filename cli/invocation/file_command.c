#include "invocation/file_command.h"

#include "files/formats/packed_file.h"
#include "invocation/standard_streams.h"
#include "terminal/progress_bar.h"
#include "util/json.h"
#include "util/log.h"

#include <inttypes.h>

static void say_what_was_found(invocation *call, const source *frames)
{
    text line = {0};
    source_describe(frames, &line);
    log_info("%s", line.chars);
    if (!call->wants_json)
        return;
    call->opened = call->opened ? call->opened : json_array();
    json_append(&call->opened, source_to_json(frames));
}

exit_status open_paths(invocation *call, char *const *paths, size_t count, uint32_t accepted, source **frames)
{
    const source_options options = {.framing = settings_framing(&call->settings),
                                    .accepted = accepted,
                                    .watches = call->watches,
                                    .listener = &terminal_listener};
    *frames = source_open(paths, count, &options, &call->error);
    if (!*frames)
        return EXIT_FAILED;
    say_what_was_found(call, *frames);
    source_expect_crus(*frames, call->settings.crus.has);
    if (call->only_describes)
        source_take_as_it_is(*frames);
    if (!(call->only_describes || source_check_framing(*frames, &call->error)) ||
        !source_select(*frames, &call->selection, &call->error))
        source_close(frames);
    return *frames ? EXIT_DONE : EXIT_FAILED;
}

exit_status open_inputs(invocation *call, uint32_t accepted, source **frames)
{
    return open_paths(call, call->inputs, call->input_count, accepted, frames);
}

output_series command_series(invocation *call, const char *pattern, content_kind kind)
{
    return output_series_of(pattern, kind, &call->outputs, call->watches, &terminal_listener);
}

void warn_of_packed_name(const char *name)
{
    const tpcd_packer *packer = tpcd_packer_of_name(name);
    if (packer && packer->packing != TPCD_PACKED_OBJECTS)
        log_warning(
            "%s will not be packed, whatever its name; leave out %s, and run %s on the file afterwards", name,
            packer->extension, packer->tool);
}

exit_status check_output_name(invocation *call, const char *pattern, content_kind kind, const source *frames,
                              uint64_t frame_count, bool holds_one_frame)
{
    if (frames && output_pattern_is_per_frame(pattern) && !source_check_ids(frames, "{tf}", &call->error))
        return EXIT_USAGE;
    call->outputs.inputs = frames;
    const output_series series = command_series(call, pattern, kind);
    if (!output_series_check(&series, frames, frame_count, &call->error))
        return EXIT_USAGE;
    if (holds_one_frame && frame_count > 1 && !output_pattern_is_per_frame(pattern) &&
        !output_is_stream(pattern))
        return COMMAND_FAIL(
            call, EXIT_USAGE,
            "there are %" PRIu64
            " frames, and %s can hold one; put {tf} in its name, which stands for the frame's id%s",
            frame_count, pattern, frames ? ", or choose one with --frame" : "");
    if (strcmp(pattern, "/dev/stdout") == 0) {
        if (call->wants_json)
            return COMMAND_FAIL(call, EXIT_USAGE, "--json and the output cannot both go to standard output");
        if (standard_output_is_closed())
            return COMMAND_FAIL(call, EXIT_FAILED, "cannot write to standard output: it is closed");
        call->is_quiet = true;
        progress_allow(false);
    }
    warn_of_packed_name(pattern);
    return EXIT_DONE;
}

exit_status choose_frame_file(invocation *call, const char *pattern, tpcd_file_kind *kind)
{
    *kind = tpcd_file_kind_of_name(pattern);
    if (*kind == TPCD_FILE_DIGITS || *kind == TPCD_FILE_RAW || *kind == TPCD_FILE_TF)
        return EXIT_DONE;
    return COMMAND_FAIL(call, EXIT_USAGE, "%s: the output's name must end in .digits, .raw or .tf", pattern);
}

exit_status conclude(invocation *call, const summary *totals, bool strict)
{
    if (call->wants_json)
        call->report = summary_to_json(totals);
    return summary_warn(totals) && strict ? EXIT_FAULTS : EXIT_DONE;
}

uint32_t threads_wanted(const invocation *call)
{
    return call->settings.engine.threads ? call->settings.engine.threads : tpcd_cores_allowed();
}
