#include "invocation/file_command.h"

#include "compression/flat.h"
#include "config/settings_json.h"
#include "files/input/input_watch.h"
#include "frame/cluster_payloads.h"
#include "report/close_up.h"
#include "report/document.h"
#include "report/packed_numbers.h"
#include "stats/geometry.h"
#include "summary/odd_pads.h"
#include "util/json.h"

#include <inttypes.h>
#include <strings.h>
#include <tpcd.h>

enum {
    MAX_DATA_BYTES = 19000000, /* with the page around them, a report stays under 20 MB */
    MAX_CLOSE_UP_BYTES = 12000000,
    MAX_NAMED_INPUTS = 20,
    MAX_NAME_BYTES = 6 * PATH_CHARS, /* if every letter is escaped */
    MAX_LISTED_PADS = 500,           /* in each of three lists */
    MAX_LIST_BYTES = 3 * MAX_LISTED_PADS * 160,
    MAX_OTHER_BYTES = 200000, /* the geometry, the totals and the settings */
};

static_assert(MAX_PLOT_SUMS_BYTES + MAX_NAMED_INPUTS * MAX_NAME_BYTES + MAX_LIST_BYTES + MAX_OTHER_BYTES <=
                  MAX_DATA_BYTES,
              "only the close-up may need trimming");

typedef struct {
    char output[PATH_CHARS];
    close_up_options view;
    bool strict;
} report_options;

static const field option_table[] = {
    {"output", offsetof(report_options, output), FIELD_PATH, .letter = 'o', .initial = "report.html",
     .help = "The HTML file."},
    {"view-sector", offsetof(report_options, view.sector), FIELD_OPTIONAL, .most = TPCD_SECTORS - 1,
     .unset = "auto", .help = "The sector of the row whose samples are shown."},
    {"view-row", offsetof(report_options, view.row), FIELD_OPTIONAL, .most = TPCD_ROWS - 1, .unset = "auto",
     .help = "The row whose samples are shown; auto takes the row with the most clusters."},
    {"view-time", offsetof(report_options, view.time), FIELD_OPTIONAL, .most = TPCD_CODED_BINS - 1,
     .unset = "auto", .help = "The time bin at which the view of samples begins."},
    STRICT_OPTION(report_options),
    FORCE_OPTION,
    {0},
};

typedef struct {
    const invocation *call;
    tpcd_pool *pool;
    plot_sums *sums;
    close_up_options wanted;
    json_t *close_up; /* NULL until a frame has had something there */
    tpcd_frame_identity first;
    summary totals;
} report;

static bool add_frame(report *self, const tpcd_frame *frame, const tpcd_result *result, tpcd_error *error)
{
    if (self->first.orbits == 0)
        self->first = frame->identity;

    tpcd_span payload = tpcd_result_payload(result, TPCD_DATA_CLUSTERS);
    tpcd_cluster_index index = {0};
    surveyed_frame surveyed = {frame, result, index.sectors};
    bool ok = tpcd_cluster_index_build(&index, &(tpcd_spans){&payload, 1, 1}, error) == TPCD_DONE;
    if (ok)
        plot_sums_add(self->sums, &surveyed);
    if (ok && !self->close_up && close_up_is_possible(&surveyed, &self->wanted)) {
        self->close_up =
            close_up_take(&surveyed, &self->wanted, self->call->setup.processor, self->pool, error);
        ok = self->close_up != NULL;
    }
    tpcd_cluster_index_clear(&index);
    return ok;
}

static bool add_frames(invocation *call, source *input, const tpcd_request *request, report *self)
{
    runner *frames = runner_start(&(runner_plan){input, call->setup.processor, request, NULL}, &self->totals);
    bool done = true;
    for (processed_frame next; done && runner_next(frames, &next);)
        done = add_frame(self, next.frame, next.result, &call->error);
    return runner_finish(&frames, done, &call->error);
}

static json_t *describe_inputs(const report *self)
{
    json_t *names = json_array();
    for (size_t i = 0; i < TPCD_MIN(self->call->input_count, MAX_NAMED_INPUTS); i++)
        json_append(&names, json_of_text(self->call->inputs[i]));
    text selection = {0};
    selection_format(&self->call->selection, &selection);
    return json_pack("{sssbsososIsIsi}", "selection", selection.chars, "splits_sectors",
                     selection_splits_sectors(&self->call->selection), "names", names, "count",
                     json_of_count(self->call->input_count), "run", (json_int_t)self->first.run,
                     "first_orbit", (json_int_t)self->first.first_orbit, "orbits", self->first.orbits);
}

static json_t *describe_faults(const summary *totals)
{
    json_t *lines = json_array();
    for (tpcd_fault fault = 0; fault < TPCD_FAULTS; fault++) {
        if (totals->tally.faults[fault] == 0)
            continue;
        text line = {0};
        summary_describe_fault(totals, fault, &line);
        json_append(&lines, json_of_text(line.chars));
    }
    return lines;
}

/* The summary without its lists, which have no bound. */
static json_t *describe_totals(const summary *totals)
{
    json_t *counts = summary_to_json(totals);
    json_object_del(counts, "faulty_endpoints");
    json_object_set_new(counts, "incomplete_frames", json_of_count(totals->incomplete_frames.count));
    return counts;
}

static json_t *pack_fecs(void)
{
    packed_numbers fecs = {0};
    for (uint32_t pad = 0; pad < TPCD_PADS; pad++)
        pack_number(&fecs, tpcd_geometry_get()->pad_channel[pad].fec);
    return packed_numbers_finish(&fecs);
}

/* NULL if memory ran out. */
static json_t *describe_odd_pads(const report *self)
{
    const pad_scope scope = selection_pad_scope(&self->call->selection, self->call->settings.crus.has);
    odd_pads odd = {0};
    json_t *lists = odd_pads_find(&odd, plot_sums_pads(self->sums), &scope)
                        ? odd_pads_to_json(&odd, MAX_LISTED_PADS)
                        : NULL;
    odd_pads_clear(&odd);
    return lists;
}

static bool write_report(report *self, output_file *file, tpcd_error *error)
{
    json_t *all_settings = settings_to_json(&self->call->settings);
    json_t *data = json_pack("{sssososOsososososo}", "version", tpcd_version(), "inputs",
                             describe_inputs(self), "totals", describe_totals(&self->totals), "clustering",
                             json_object_get(all_settings, "clustering"), "faults",
                             describe_faults(&self->totals), "geometry", web_geometry(), "fecs", pack_fecs(),
                             "odd_pads", describe_odd_pads(self), "sums", plot_sums_finish(self->sums));
    json_decref(all_settings);
    bool ok = data != NULL;
    if (ok && self->close_up) {
        size_t used = json_dumpb(data, NULL, 0, JSON_COMPACT);
        close_up_trim(self->close_up, MAX_DATA_BYTES - TPCD_MIN(used, MAX_DATA_BYTES));
        ok = json_object_set(data, "close_up", self->close_up) == 0;
    }
    ok = ok ? plot_document_write(data, output_file_sink(file), error)
            : TPCD_FAIL(error, "out of memory for the report");
    json_decref(data);
    return ok;
}

static exit_status conclude_report(invocation *call, const report *self)
{
    const report_options *options = call->options;
    const tpcd_tally *tally = &self->totals.tally;
    if (!self->close_up && (options->view.sector.is_set || options->view.row.is_set))
        log_warning("no frame has anything where --view-sector and --view-row point, so no row is shown");
    exit_status status = conclude(call, &self->totals, options->strict);
    if (call->report)
        json_object_set_new(call->report, "maxima", plot_sums_maxima(self->sums));
    text line = {0};
    text_add(&line, "%" PRIu64 " frame%s, ", self->totals.frames, plural(self->totals.frames));
    if (tally->samples > 0)
        text_add(&line, "%" PRIu64 " digits, ", tally->samples);
    text_add(&line, "%" PRIu64 " clusters: open %s in a browser", tally->clusters, options->output);
    text_make_plain(line.chars);
    command_say(call, "%s", line.chars);
    return status;
}

static exit_status report_on(invocation *call, source *frames)
{
    const report_options *options = call->options;
    tpcd_error *error = &call->error;
    tpcd_request request = call->setup.request;
    request.products = TPCD_WANT_CLUSTERS;
    request.per_sector = false;
    request.survey = TPCD_SURVEY_ALL;
    if (call->settings.engine.backend != TPCD_BACKEND_REFERENCE)
        call->settings.engine.backend = TPCD_BACKEND_CPU; /* a GPU takes no survey */

    output_file *file = output_file_open(options->output, CONTENT_REPORT, &call->outputs, error);
    tpcd_pool *pool = file ? tpcd_pool_new(threads_wanted(call), error) : NULL;
    report self = {
        .call = call, .pool = pool, .sums = pool ? plot_sums_new(pool) : NULL, .wanted = options->view};
    self.wanted.selection = &call->selection;
    self.wanted.time_shift = request.clustering.time_shift;
    self.wanted.max_bytes = MAX_CLOSE_UP_BYTES;
    bool done = pool && (self.sums || TPCD_FAIL(error, "out of memory for the report")) &&
                command_start_processor(call) && add_frames(call, frames, &request, &self) &&
                write_report(&self, file, error) && input_watches_conclude(call->watches, error) &&
                output_file_commit(&file, error);
    exit_status status = done ? conclude_report(call, &self) : EXIT_FAILED;

    output_file_discard(&file);
    json_decref(self.close_up);
    summary_clear(&self.totals);
    plot_sums_destroy(&self.sums);
    tpcd_pool_destroy(&pool);
    return status;
}

static exit_status run(invocation *call)
{
    const report_options *options = call->options;
    if (output_pattern_is_per_frame(options->output))
        return COMMAND_FAIL(call, EXIT_USAGE, "%s: one report covers all frames; leave {tf} out of its name",
                            options->output);
    const char *extension = strrchr(basename(options->output), '.');
    if (extension && strncasecmp(extension, ".htm", strlen(".htm")) != 0)
        return COMMAND_FAIL(call, EXIT_USAGE, "%s: a report is a web page; end its name in .html",
                            options->output);
    source *frames = NULL;
    exit_status status = open_inputs(call, TPCD_HOLDS_ANY_SOURCE, &frames);
    if (status == EXIT_DONE)
        status = refuse_idle_settings(call, steps_for(call, frames, TPCD_WANT_CLUSTERS), frames);
    if (status == EXIT_DONE)
        status = check_output_name(call, options->output, CONTENT_REPORT, frames, 1, false);
    if (status == EXIT_DONE)
        status = report_on(call, frames);
    source_close(&frames);
    return status;
}

const command report_command = {
    .name = "report",
    .operands = "IN... [-o OUT]",
    .summary = "Draw the maps, spectra and samples of any input in one HTML file",
    .example = "tpcd report run.tf -o run.html",
    .takes_inputs = true,
    .selects = true,
    .options = option_table,
    .options_size = sizeof(report_options),
    .run = run,
};
