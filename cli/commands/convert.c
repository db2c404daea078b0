#include "commands/convert_table.h"

#include "files/output/frame_writer.h"
#include "files/output/raw_timeline.h"
#include "invocation/production.h"
#include "pages/trigger_entries.h"
#include "util/json.h"
#include "util/log.h"

#include <inttypes.h>

enum { USUAL_ZS_FORMAT = 4 };

typedef struct {
    char output[PATH_CHARS];
    uint32_t zs_format;
    table_subject subject;
    tpcd_file_kind format;
    bool has_positions, strict;
} convert_options;

static const choice subjects[] = {TABLE_SUBJECT_NAMES, {0}};
static const choice formats[] = {{"npy", TPCD_FILE_NPY},       {"csv", TPCD_FILE_CSV},
                                 {"digits", TPCD_FILE_DIGITS}, {"raw", TPCD_FILE_RAW},
                                 {"tf", TPCD_FILE_TF},         {"comp", TPCD_FILE_COMPRESSED},
                                 {"ctf", TPCD_FILE_CTF},       {0}};

static const field option_table[] = {
    {"output", offsetof(convert_options, output), FIELD_PATH, .letter = 'o',
     .help =
         "A .npy, .csv, .digits, .raw, .tf, .comp or .ctf file. {tf} in the name gives each frame its own."},
    {"to", offsetof(convert_options, format), FIELD_CHOICE, .choices = formats,
     .help = "What to write, if the output's name does not tell."},
    {"table", offsetof(convert_options, subject), FIELD_CHOICE, .choices = subjects,
     .help = "What a table has a row for. Without it, digits and start hits give themselves, and all else "
             "gives clusters."},
    {"positions", offsetof(convert_options, has_positions), FIELD_SWITCH,
     .help =
         "Add local_x, local_y, x, y and z to a table, in cm. z is for a collision in time bin seeding.t0."},
    {"zs", offsetof(convert_options, zs_format), FIELD_NUMBER, .least = 1, .most = 5,
     .help = "The page format. Without it, pages are copied as they are and digits get format 4."},
    STRICT_OPTION(convert_options),
    FORCE_OPTION,
    {0},
};

typedef struct {
    output_series series;
    frame_writer writer;
    raw_timeline timeline;
    bool copies_pages;
    uint64_t triggers_lost;
} conversion;

static bool write_frame(conversion *self, const tpcd_frame *frame, const tpcd_result *result,
                        tpcd_error *error)
{
    if (self->copies_pages && tpcd_frame_holds(frame) & TPCD_HOLDS_DIGITS)
        return TPCD_FAIL(error, "frame %" PRIu64 " holds digits among frames of pages; give --zs",
                         frame->identity.id);
    if (self->writer.kind == TPCD_FILE_RAW && !output_pattern_is_per_frame(self->series.pattern) &&
        !raw_timeline_add(&self->timeline, &frame->identity, error))
        return false;
    for (trigger_walk walk = trigger_walk_of(tpcd_result_payload(result, TPCD_DATA_TRIGGERS));
         trigger_walk_next(&walk);)
        self->triggers_lost++;
    const tpcd_sink *sink = output_series_begin_frame(&self->series, frame->identity.id, error);
    const digit_supply supply = {.sectors = result->payloads[TPCD_DATA_DIGITS].at};
    return sink &&
           (self->copies_pages
                ? frame_writer_copy(&self->writer, sink, frame, error)
                : frame_writer_encode(&self->writer, sink, &frame->identity, &supply, error)) &&
           output_series_end_frame(&self->series, frame, error);
}

static bool write_frames(invocation *call, source *input, const tpcd_request *request, conversion *self,
                         summary *totals)
{
    runner *frames = runner_start(&(runner_plan){input, call->setup.processor, request, NULL}, totals);
    bool done = true;
    for (processed_frame next; done && runner_next(frames, &next);) {
        self->writer.is_incomplete = next.is_incomplete;
        done = write_frame(self, next.frame, next.result, &call->error);
    }
    return runner_finish(&frames, done, &call->error);
}

static bool copies_pages(const convert_options *options, const source *frames, tpcd_file_kind kind)
{
    return kind != TPCD_FILE_DIGITS && source_holds(frames) & TPCD_HOLDS_PAGES && !options->zs_format;
}

/* Pages that are encoded anew hold only digits. Returns whether anything was lost. */
static bool report_losses(invocation *call, const conversion *self, const summary *totals)
{
    if (self->copies_pages || self->writer.kind == TPCD_FILE_DIGITS)
        return false;
    uint64_t other_pages = totals->tally.pages_skipped;
    if (self->triggers_lost > 0)
        log_warning("%" PRIu64 " trigger%s left out, as new pages hold only digits", self->triggers_lost,
                    plural(self->triggers_lost));
    if (other_pages > 0)
        log_warning("%" PRIu64 " page%s of other data left out, as new pages hold only digits", other_pages,
                    plural(other_pages));
    frame_writer_report(&self->writer, call->report);
    json_object_set_new(call->report, "triggers_lost", json_of_count(self->triggers_lost));
    return frame_writer_warn(&self->writer) || self->triggers_lost > 0 || other_pages > 0;
}

/* Returns whether it warned. */
static bool warn_of_hidden_length(const conversion *self)
{
    if (!raw_timeline_hides_length(&self->timeline))
        return false;
    log_warning("%s cannot show the frames' length, as no two are neighbours and a plain raw file marks only "
                "their starts; "
                "read it with --set frame.orbits=%u, or write a .tf file",
                self->series.pattern, self->timeline.first.orbits);
    return true;
}

static exit_status convert_frames(invocation *call, source *frames, tpcd_file_kind kind)
{
    const convert_options *options = call->options;
    tpcd_error *error = &call->error;
    conversion self = {
        .series = command_series(call, options->output, content_of_format(kind)),
        .writer = {.kind = kind,
                   .zs_format = options->zs_format ? options->zs_format : USUAL_ZS_FORMAT,
                   .pool = tpcd_pool_new(threads_wanted(call), error)},
        .copies_pages = copies_pages(options, frames, kind),
    };
    if (self.writer.pool && self.copies_pages && selection_splits_sectors(&call->selection)) {
        tpcd_pool_destroy(&self.writer.pool);
        return COMMAND_FAIL(call, EXIT_USAGE,
                            "pages are copied whole, so --rows and --time-bins need --zs, which encodes "
                            "the selected digits anew");
    }
    /* Digits go through the processor too, which drops and counts the invalid ones and sorts the rest. */
    tpcd_request request = call->setup.request;
    request.products = self.copies_pages ? 0 : TPCD_WANT_DIGITS | TPCD_WANT_TRIGGERS;

    summary totals = {0};
    bool done = self.writer.pool && output_series_start(&self.series, error) &&
                command_start_processor(call) && write_frames(call, frames, &request, &self, &totals);
    done = output_series_finish(&self.series, done, error);
    tpcd_pool_destroy(&self.writer.pool);

    exit_status status = done ? conclude(call, &totals, options->strict) : EXIT_FAILED;
    if (done && report_losses(call, &self, &totals) && options->strict)
        status = EXIT_FAULTS;
    if (done && warn_of_hidden_length(&self) && options->strict)
        status = EXIT_FAULTS;
    raw_timeline_clear(&self.timeline);
    if (done)
        command_say(call, "%" PRIu64 " frame%s, %" PRIu64 " %s", totals.frames, plural(totals.frames),
                    self.copies_pages ? totals.tally.pages : self.writer.digits,
                    self.copies_pages ? "pages" : "digits");
    summary_clear(&totals);
    return status;
}

static void describe_size(const summary *totals, text *line)
{
    text_add(line, " in ");
    text_add_bytes(line, (double)totals->compressed_bytes);
}

/* From one form of compressed clusters to another, with the same arrays. */
static exit_status recode_frames(invocation *call, source *frames, tpcd_file_kind format)
{
    const convert_options *options = call->options;
    if (!(source_holds(frames) & TPCD_HOLDS_ANY_COMPRESSED))
        return COMMAND_FAIL(call, EXIT_USAGE, "%s: a %s file is made of %s by `tpcd compress`",
                            options->output, tpcd_file_extension(format), source_words(source_holds(frames)));
    source_narrow(frames, TPCD_HOLDS_ANY_COMPRESSED);
    if (selection_splits_frames(&call->selection))
        return COMMAND_FAIL(call, EXIT_USAGE,
                            "the arrays are kept as they are, so only --frame can select; `tpcd compress` "
                            "selects sectors, rows and time bins");
    tpcd_data_kind kind = format == TPCD_FILE_COMPRESSED ? TPCD_DATA_COMPRESSED : TPCD_DATA_CTF;
    call->setup.request.keeps_arrays = true;
    exit_status status = produce_from(call,
                                      &(production){.products = 1u << kind,
                                                    .files = {{options->output, kind}},
                                                    .writes_run = format == TPCD_FILE_TF,
                                                    .strict = options->strict,
                                                    .describe = describe_size},
                                      frames);
    json_object_del(call->report, "compression"); /* nothing was compressed */
    return status;
}

static exit_status convert_samples(invocation *call, source *frames, tpcd_file_kind kind)
{
    const convert_options *options = call->options;
    source_narrow(frames, TPCD_HOLDS_SAMPLES);
    exit_status status = refuse_idle_settings(
        call, steps_for(call, frames, copies_pages(options, frames, kind) ? 0 : TPCD_WANT_DIGITS), frames);
    if (status == EXIT_DONE)
        status = check_output_name(call, options->output, content_of_format(kind), frames,
                                   source_frames(frames), kind == TPCD_FILE_DIGITS);
    return status == EXIT_DONE ? convert_frames(call, frames, kind) : status;
}

/* NULL unless it is another than this one. */
static const char *command_that_writes(tpcd_file_kind kind)
{
    return kind == TPCD_FILE_CLUSTERS ? "`tpcd cluster` or `tpcd decompress`"
           : kind == TPCD_FILE_ROOT   ? "O2's CTF writer, to which `tpcd replay` can send a .ctf or .tf file"
           : kind == TPCD_FILE_STARTS || kind == TPCD_FILE_LINKS ? "`tpcd seed`"
                                                                 : NULL;
}

static exit_status run(invocation *call)
{
    const convert_options *options = call->options;
    tpcd_file_kind kind = options->format ? options->format : tpcd_file_kind_of_name(options->output);
    bool is_table = kind == TPCD_FILE_NPY || kind == TPCD_FILE_CSV;
    bool holds_pages = kind == TPCD_FILE_RAW || kind == TPCD_FILE_TF;
    bool is_compressed = kind == TPCD_FILE_COMPRESSED || kind == TPCD_FILE_CTF;
    const char *writer = command_that_writes(kind);
    if (writer)
        return COMMAND_FAIL(call, EXIT_USAGE, "%s: a %s file is made by %s", options->output,
                            tpcd_file_extension(kind), writer);
    if (!is_table && !holds_pages && !is_compressed && kind != TPCD_FILE_DIGITS)
        return COMMAND_FAIL(call, EXIT_USAGE,
                            "%s: the output's name must end in .npy, .csv, .digits, .raw, .tf, .comp or "
                            ".ctf, unless --to says which",
                            options->output);
    if (!holds_pages && options->zs_format)
        return COMMAND_FAIL(call, EXIT_USAGE, "--zs is for pages, and %s holds %s", options->output,
                            is_table ? "a table" : content_words(content_of_format(kind)));
    if (is_table)
        return convert_to_table(call, &(table_order){options->output, kind, options->subject,
                                                     options->has_positions, options->strict});
    if (options->subject || options->has_positions)
        return COMMAND_FAIL(call, EXIT_USAGE,
                            "--table and --positions are for a .npy or .csv file, not for %s",
                            options->output);
    source *frames = NULL;
    bool takes_either = is_compressed || (kind == TPCD_FILE_TF && !options->zs_format);
    exit_status status = open_inputs(call,
                                     TPCD_HOLDS_SAMPLES | (takes_either ? TPCD_HOLDS_ANY_COMPRESSED : 0) |
                                         (is_compressed ? TPCD_HOLDS_CLUSTERS : 0),
                                     &frames);
    if (status != EXIT_DONE)
        return status;
    bool recodes = is_compressed || !(source_holds(frames) & TPCD_HOLDS_SAMPLES);
    status = recodes ? recode_frames(call, frames, kind) : convert_samples(call, frames, kind);
    source_close(&frames);
    return status;
}

const command convert_command = {
    .name = "convert",
    .operands = "IN... -o OUT",
    .summary = "Make a .npy or CSV table, or convert between forms of samples or of compressed clusters",
    .example = "tpcd convert run.tf -o clusters.npy --positions",
    .takes_inputs = true,
    .selects = true,
    .options = option_table,
    .options_size = sizeof(convert_options),
    .run = run,
};
