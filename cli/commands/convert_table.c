#include "commands/convert_table.h"

#include "util/json.h"
#include "util/log.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    result_table table;
    output_series series;
    TPCD_ARRAY(tpcd_frame_identity) ids; /* of the frames in the open file */
    uint64_t rows_in_file, rows;
} tabulation;

static bool note_frame(tabulation *self, const tpcd_frame_identity *identity, tpcd_error *error)
{
    size_t uses = 0;
    for (size_t i = 0; i < self->ids.count; i++)
        uses += self->ids.at[i].id == identity->id && self->ids.at[i].run == identity->run;
    if (uses == 1)
        log_warning("a second frame of run %u has the id %" PRIu64
                    ", so the table cannot tell their rows apart; with {tf} "
                    "in its name each frame gets a file",
                    identity->run, identity->id);
    return TPCD_APPEND(&self->ids, *identity) || TPCD_FAIL(error, "out of memory");
}

static bool overwrite_start(void *file, tpcd_span bytes, tpcd_error *error)
{
    return output_file_overwrite_start(file, bytes, error);
}

/* An array's header has its number of rows, and so changes with each frame. */
static bool write_header(tabulation *self, const tpcd_sink *sink, tpcd_error *error)
{
    const table_layout *layout = &self->table.layout;
    if (self->ids.count == 1)
        return table_write_header(layout, self->rows_in_file, sink, error);
    return layout->format != TPCD_FILE_NPY ||
           table_write_header(layout, self->rows_in_file, &(tpcd_sink){overwrite_start, self->series.file},
                              error);
}

/* NULL after a failure. */
static const tpcd_sink *begin_rows(tabulation *self, const tpcd_frame_identity *identity, uint64_t rows,
                                   tpcd_error *error)
{
    if (!self->series.file)
        self->ids.count = self->rows_in_file = 0;
    self->rows += rows;
    self->rows_in_file += rows;
    const tpcd_sink *sink = output_series_begin_frame(&self->series, identity->id, error);
    return sink && note_frame(self, identity, error) && write_header(self, sink, error) ? sink : NULL;
}

static bool write_frame(tabulation *self, const tpcd_frame *frame, const tpcd_result *result,
                        tpcd_error *error)
{
    const tpcd_sink *sink =
        begin_rows(self, &frame->identity, result_table_count(&self->table, result), error);
    return sink && result_table_write(&self->table, &frame->identity, result, sink, error) &&
           output_series_end_frame(&self->series, frame, error);
}

static bool write_frames(invocation *call, source *input, const tpcd_request *request, tabulation *self,
                         summary *totals)
{
    runner *frames = runner_start(&(runner_plan){input, call->setup.processor, request, NULL}, totals);
    bool done = true;
    for (processed_frame next; done && runner_next(frames, &next);)
        done = write_frame(self, next.frame, next.result, &call->error);
    return runner_finish(&frames, done, &call->error);
}

/* One table of pads sums all frames, under the id and run of the first. */
static bool write_sums(invocation *call, source *input, const tpcd_request *request, tabulation *self,
                       summary *totals)
{
    tpcd_error *error = &call->error;
    pad_sums *sums = calloc(1, sizeof *sums);
    if (!sums)
        return TPCD_FAIL(error, "out of memory");
    tpcd_frame_identity first = {0};
    runner *frames = runner_start(&(runner_plan){input, call->setup.processor, request, NULL}, totals);
    for (processed_frame next; runner_next(frames, &next);) {
        first = first.orbits ? first : next.frame->identity;
        pad_sums_add(sums, next.result);
    }
    const tpcd_sink *sink = runner_finish(&frames, true, error)
                                ? begin_rows(self, &first, result_table_count_sums(&self->table, sums), error)
                                : NULL;
    bool done = sink && result_table_write_sums(&self->table, &first, sums, sink, error) &&
                output_series_end_frame(&self->series, NULL, error);
    free(sums);
    return done;
}

static table_subject subject_of(const table_order *order, const source *frames)
{
    if (source_holds(frames) == TPCD_HOLDS_STARTS)
        return TABLE_OF_BARE_STARTS;
    if (order->subject)
        return order->subject;
    /* The samples of pages far outnumber their clusters, and are seldom what is wanted. */
    return source_holds(frames) == TPCD_HOLDS_DIGITS ? TABLE_OF_DIGITS : TABLE_OF_CLUSTERS;
}

static exit_status write_table(invocation *call, const table_order *order, source *frames)
{
    tpcd_error *error = &call->error;
    tpcd_request request = call->setup.request;
    tabulation self = {.table = result_table_of(subject_of(order, frames), order->format,
                                                order->has_positions ? &request.seeding : NULL),
                       .series =
                           command_series(call, order->output, content_of_table(subject_of(order, frames)))};
    result_table_ask(&self.table, &request);
    self.table.pads = selection_pad_scope(&call->selection, call->settings.crus.has);
    bool sums_frames = self.table.subject == TABLE_OF_PADS && !output_pattern_is_per_frame(order->output);

    summary totals = {0};
    bool done = output_series_start(&self.series, error) && command_start_processor(call) &&
                (sums_frames ? write_sums : write_frames)(call, frames, &request, &self, &totals);
    done = output_series_finish(&self.series, done, error);

    exit_status status = done ? conclude(call, &totals, order->strict) : EXIT_FAILED;
    if (call->report)
        json_object_set_new(call->report, "table_rows", json_of_count(self.rows));
    if (done)
        command_say(call, "%" PRIu64 " frame%s: a table of %" PRIu64 " %s%s", totals.frames,
                    plural(totals.frames), self.rows, self.table.noun, plural(self.rows));
    summary_clear(&totals);
    free(self.ids.at);
    return status;
}

static exit_status check_usage(invocation *call, const table_order *order, const source *frames)
{
    tpcd_file_kind kind = source_kind(frames);
    if (order->subject == TABLE_OF_TRIGGERS && !source_is_recording(frames) && kind != TPCD_FILE_CTF)
        return COMMAND_FAIL(call, EXIT_USAGE,
                            "a %s file has no triggers; give the raw or .tf file that it came from",
                            tpcd_file_extension(kind));
    if (kind == TPCD_FILE_STARTS &&
        (order->has_positions || (order->subject && order->subject != TABLE_OF_STARTS)))
        return COMMAND_FAIL(call, EXIT_USAGE,
                            "a .starts file has no clusters, and so no positions; give the clusters that it "
                            "came from, with --table starts");
    if (order->format == TPCD_FILE_NPY && order->subject != TABLE_OF_PADS && source_frames(frames) > 1 &&
        output_is_stream(order->output))
        return COMMAND_FAIL(
            call, EXIT_USAGE,
            "an array of several frames needs a file, and %s is a device or a pipe; choose one "
            "with --frame, or write CSV",
            order->output);
    table_subject subject = subject_of(order, frames);
    uint32_t steps = steps_for(call, frames, result_table_of(subject, order->format, NULL).products);
    exit_status status =
        refuse_idle_settings(call, steps | (order->has_positions ? STEP_POSITION : 0), frames);
    if (status != EXIT_DONE)
        return status;
    return check_output_name(call, order->output, content_of_table(subject), frames, source_frames(frames),
                             false);
}

exit_status convert_to_table(invocation *call, const table_order *order)
{
    if (order->has_positions && order->subject == TABLE_OF_TRIGGERS)
        return COMMAND_FAIL(call, EXIT_USAGE, "triggers have no position; leave out --positions");
    if (order->has_positions && order->subject == TABLE_OF_PADS)
        return COMMAND_FAIL(call, EXIT_USAGE,
                            "a table of pads always has their positions, and no z; leave out --positions");
    source *frames = NULL;
    uint32_t accepted =
        order->subject == TABLE_OF_DIGITS ? TPCD_HOLDS_SAMPLES : TPCD_HOLDS_ANY_SOURCE | TPCD_HOLDS_STARTS;
    exit_status status = open_inputs(call, accepted, &frames);
    if (status == EXIT_DONE)
        status = check_usage(call, order, frames);
    if (status == EXIT_DONE)
        status = write_table(call, order, frames);
    source_close(&frames);
    return status;
}
