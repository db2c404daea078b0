#include "commands/file_command.h"

#include "files/input_file.h"

#include <inttypes.h>

typedef struct {
    char output[PATH_CHARS], labels_in[PATH_CHARS], labels_out[PATH_CHARS];
    bool strict;
} cluster_options;

static const field option_table[] = {
    {"output", offsetof(cluster_options, output), FIELD_PATH, .letter = 'o',
     .help = "The .clusters file. With several frames, {tf} in the name stands for the frame's id."},
    {"labels", offsetof(cluster_options, labels_in), FIELD_PATH,
     .help = "Monte Carlo labels, with an entry for each digit of the one input."},
    {"labels-out", offsetof(cluster_options, labels_out), FIELD_PATH,
     .help = "Where the clusters' labels go."},
    STRICT_OPTION(cluster_options),
    {0},
};

typedef struct {
    output_series clusters, labels;
} outputs;

static bool write_payload(output_series *series, uint64_t id, tpcd_span payload, tpcd_error *error)
{
    const tpcd_sink *sink = output_series_begin_frame(series, id, error);
    return sink && tpcd_sink_write(sink, payload.bytes, payload.size, error);
}

static bool write_result(void *context, const tpcd_frame *frame, const tpcd_result *result, tpcd_error *error)
{
    outputs *out = context;
    if (!write_payload(&out->clusters, frame->identity.id, result->clusters, error))
        return false;
    /* The labels reach the disk first, so that a full one lets neither file appear. */
    if (frame->labels && !(write_payload(&out->labels, frame->identity.id, result->labels, error) &&
                           output_file_flush(out->labels.file, error)))
        return false;
    return output_series_end_frame(&out->clusters, error);
}

static exit_status check_usage(invocation *call, const source *frames)
{
    const cluster_options *options = call->options;
    if (!options->labels_in[0] != !options->labels_out[0])
        return COMMAND_FAIL(call, EXIT_USAGE, "--labels and --labels-out go together");
    exit_status status = check_output_name(call, options->output, frames, source_frames(frames), true);
    if (status != EXIT_DONE || !options->labels_in[0])
        return status;
    if (source_kind(frames) != TPCD_FILE_DIGITS || source_frames(frames) != 1)
        return COMMAND_FAIL(call, EXIT_USAGE, "--labels needs one input, a file of digits");
    if (strcmp(options->labels_out, options->output) == 0 && !output_is_stream(options->output))
        return COMMAND_FAIL(call, EXIT_USAGE, "the clusters and their labels need a file each");
    return check_output_name(call, options->labels_out, frames, 1, true);
}

static exit_status cluster_frames(invocation *call, source *frames, const tpcd_labels *labels)
{
    const cluster_options *options = call->options;
    tpcd_error *error = &call->error;
    tpcd_request request = call->engine.request;
    request.products = TPCD_WANT_CLUSTERS | (labels ? TPCD_WANT_LABELS : 0);
    request.per_sector = false;

    outputs out = {{.pattern = options->output, .inputs = frames},
                   {.pattern = options->labels_out, .inputs = frames}};
    summary totals = {0};
    bool done = output_series_start(&out.clusters, error) &&
                (!labels || output_series_start(&out.labels, error)) &&
                engine_start(&call->engine, &call->settings, error) &&
                run_frames(&(file_run){frames, call->engine.processor, &request, labels, write_result, &out},
                           &totals, error);
    done = output_series_finish(&out.labels, output_series_finish(&out.clusters, done, error), error);

    exit_status status = done ? conclude(call, &totals, options->strict) : EXIT_FAILED;
    if (done)
        command_say(call, "%" PRIu64 " frame%s, %" PRIu64 " pages, %" PRIu64 " digits: %" PRIu64 " clusters",
                    totals.frames, plural(totals.frames), totals.tally.pages, totals.tally.samples,
                    totals.tally.clusters);
    summary_clear(&totals);
    return status;
}

static exit_status cluster_with_labels(invocation *call, source *frames)
{
    const cluster_options *options = call->options;
    input_file file;
    if (!input_file_open(&file, options->labels_in, &call->error))
        return EXIT_FAILED;
    tpcd_labels labels;
    exit_status status;
    if (input_file_is_at(&file, options->labels_out) || input_file_is_at(&file, options->output))
        status = COMMAND_FAIL(call, EXIT_USAGE, "%s is an input; give the output another name", file.path);
    else if (!tpcd_labels_parse(file.content, &labels, &call->error))
        status = COMMAND_FAIL(call, EXIT_FAILED, "%s: %s", file.path, call->error.message);
    else
        status = cluster_frames(call, frames, &labels);
    input_file_close(&file);
    return status;
}

static exit_status run(invocation *call)
{
    const cluster_options *options = call->options;
    const tpcd_framing framing = settings_framing(&call->settings);
    source *frames = source_open(call->inputs, call->input_count, &framing, &call->error);
    exit_status status = frames ? check_usage(call, frames) : EXIT_FAILED;
    if (status == EXIT_DONE)
        status =
            options->labels_in[0] ? cluster_with_labels(call, frames) : cluster_frames(call, frames, NULL);
    source_close(&frames);
    return status;
}

const command cluster_command = {
    .name = "cluster",
    .operands = "IN... -o OUT",
    .summary = "Find the clusters in .tf, plain raw or .digits files",
    .example = "tpcd cluster run.tf -o 'frame-{tf}.clusters'",
    .takes_inputs = true,
    .options = option_table,
    .options_size = sizeof(cluster_options),
    .run = run,
};
