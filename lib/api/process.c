/* One input through the processor, as the runner of the commands takes a source's frames. */
#include "objects.h"
#include "snapshot.h"

#include "files/source/summary_words.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    const tpcd_input *input;
    const tpcd_query *query; /* or NULL */
    tpcd_output *output;
    tpcd_request request;
    uint32_t kind; /* of the input's data that are used */
    frame_filter filter;
    tpcd_frame part; /* the selected sectors */
    tpcd_bytes part_clusters;
    snapshot *copy; /* or NULL */
    text name;      /* that messages begin with; may be empty */
} processing;

static tpcd_status status_of(tpcd_outcome outcome)
{
    switch (outcome) {
    case TPCD_DONE:
        return TPCD_OK;
    case TPCD_OUT_OF_MEMORY:
        return TPCD_ERROR_MEMORY;
    case TPCD_OUTPUT_TOO_LARGE:
    case TPCD_TOO_MANY_PAIRS:
        return TPCD_ERROR_LIMIT;
    case TPCD_BAD_INPUT:
        return TPCD_ERROR_INPUT;
    case TPCD_BAD_SETTING:
        return TPCD_ERROR_ARGUMENT;
    case TPCD_ENGINE_FAILED:
        break;
    }
    return TPCD_ERROR_ENGINE;
}

/* False if memory ran out. */
static bool select_sectors(processing *self, const tpcd_frame *whole)
{
    if (!filter_samples(&self->filter, whole, &self->part))
        return false;
    if (whole->payloads[TPCD_DATA_CLUSTERS].count == 0)
        return true;
    if (!filter_given_clusters(&self->filter, whole, &self->part_clusters))
        return false;
    if (self->part_clusters.count == 0) /* they are faulty, and the processor will say how */
        return true;
    tpcd_frame_cut(&self->part, TPCD_DATA_CLUSTERS, 0);
    return tpcd_frame_add(&self->part, TPCD_DATA_CLUSTERS,
                          (tpcd_span){self->part_clusters.at, self->part_clusters.count});
}

/* Sectors of pages are selected by their headers, so that only their bytes are copied. */
static tpcd_status narrow_and_copy(processing *self, const tpcd_frame **frame)
{
    if (!selection_limits(&self->output->selection, BY_SECTOR))
        return snapshot_take(&self->copy, self->input, frame);
    bool is_of_pages = self->kind == TPCD_HOLDS_PAGES;
    tpcd_status status = is_of_pages ? TPCD_OK : snapshot_take(&self->copy, self->input, frame);
    if (status != TPCD_OK)
        return status;
    if (!select_sectors(self, *frame))
        return API_NO_MEMORY();
    *frame = &self->part;
    return is_of_pages ? snapshot_take(&self->copy, self->input, frame) : TPCD_OK;
}

static tpcd_status run_processor(processing *self)
{
    tpcd_output *output = self->output;
    tpcd_processor *processor = output->context->setup.processor;
    tpcd_frame whole = self->input->frame; /* it shares the input's lists, and is never cleared */
    tpcd_frame_keep_rawest(&whole, self->kind);
    const tpcd_frame *frame = &whole;
    tpcd_status status = narrow_and_copy(self, &frame);
    if (status != TPCD_OK)
        return status;

    bool selects = selection_splits_frames(&output->selection);
    const tpcd_request request = selects ? tpcd_request_before_selection(self->request) : self->request;
    tpcd_result *result = output->result = tpcd_processor_run(processor, frame, &request);
    api_pass_on_trouble(output->context);
    const tpcd_selector selector = filter_as_selector(&self->filter);
    if (!result || (result->outcome == TPCD_DONE && selects &&
                    !tpcd_processor_select(processor, frame, &self->request, &selector, result)))
        return API_NO_MEMORY();
    if (result->outcome != TPCD_DONE)
        return API_FAIL(status_of(result->outcome), "%s%s%s", self->name.chars, result->error.message,
                        self->query ? tpcd_outcome_advice(result->outcome) : "");
    tpcd_error reason;
    if (self->query && tpcd_frame_is_undecoded(frame, &result->tally, &reason))
        return API_FAIL(TPCD_ERROR_INPUT, "%s%s", self->name.chars, reason.message);
    return TPCD_OK;
}

static tpcd_status copy_file_starts(processing *self)
{
    tpcd_output *output = self->output;
    tpcd_bytes *payload = &output->file_starts;
    if (!source_copy_starts(self->input->reader->frames, self->input->number, &self->filter, payload))
        return API_NO_MEMORY();
    output->result = calloc(1, sizeof *output->result);
    if (!output->result)
        return API_NO_MEMORY();
    output->result->payloads[TPCD_DATA_STARTS] = (tpcd_payload_list){1, {{payload->at, payload->count}}};
    output->result->tally.starts = tpcd_load32(payload->at);
    return TPCD_OK;
}

static tpcd_frame_lack find_lack(const processing *self)
{
    const tpcd_input *input = self->input;
    const tpcd_output *output = self->output;
    return input->reader ? source_find_lack(input->reader->frames, &output->selection, &output->result->tally,
                                            input->is_partial)
                         : (tpcd_frame_lack){.payloads_left_out = input->is_partial};
}

static void warn_under_name(void *name, bool is_warning, const char *message)
{
    (void)is_warning;
    listener_warn(&api_listener, "%s%s", (const char *)name, message);
}

static tpcd_status warn_of_faults(processing *self, const tpcd_frame_lack *lack)
{
    const tpcd_listener listener = {.notify = warn_under_name, .context = self->name.chars};
    text wanted = {0}, held = {0};
    selection_format(&self->output->selection, &wanted);
    if (wanted.length > 0 && filter_describe_miss(&self->filter, &held))
        listener_warn(&listener, "%s matches nothing: the data have %s", wanted.chars, held.chars);
    summary *totals = calloc(1, sizeof *totals);
    bool fits = totals && summary_add(totals, self->output->identity.id, self->output->result, lack);
    if (fits)
        summary_tell(totals, &listener);
    if (totals)
        summary_clear(totals);
    free(totals);
    return fits ? TPCD_OK : API_NO_MEMORY();
}

static void compare_field(const tpcd_input *input, const tpcd_result *result)
{
    pthread_mutex_lock(&input->reader->lock);
    field_watch_compare(&input->reader->field, &input->frame.identity, &result->source, input->path,
                        &api_listener);
    pthread_mutex_unlock(&input->reader->lock);
}

static tpcd_status plan(processing *self)
{
    tpcd_output *output = self->output;
    uint32_t kinds = api_input_kinds(self->input);
    self->kind = kinds & -kinds;
    self->request = output->context->setup.request;
    if (self->input->path)
        text_add(&self->name, "%s: ", self->input->path);
    if (self->input->path || self->query)
        text_add(&self->name, "frame %" PRIu64 ": ", output->identity.id);
    filter_init(&self->filter, &output->selection);
    if (!self->query)
        return TPCD_OK;
    tpcd_status status =
        api_query_plan(self->query, self->input, &self->request, &output->table, &self->kind);
    output->selection = self->query->selection;
    output->table.pads = selection_pad_scope(&output->selection, output->context->values.crus.has);
    if (output->table.drift) /* the table outlives the request */
        output->table.drift = &output->context->setup.request.seeding;
    return status;
}

static tpcd_status fill_output(processing *self)
{
    tpcd_status status = plan(self);
    if (status == TPCD_OK)
        status = api_input_check_files(self->input);
    if (status != TPCD_OK)
        return status;
    status = self->kind == TPCD_HOLDS_STARTS ? copy_file_starts(self) : run_processor(self);
    if (api_input_check_files(self->input) != TPCD_OK) /* which would also explain a failure */
        return TPCD_ERROR_FILE;
    if (status != TPCD_OK)
        return status;
    if (self->input->reader)
        compare_field(self->input, self->output->result);
    const tpcd_frame_lack lack = find_lack(self);
    self->output->is_incomplete = !tpcd_frame_is_complete(&lack, &self->output->result->tally);
    return self->query ? warn_of_faults(self, &lack) : TPCD_OK;
}

static tpcd_status process(const tpcd_context *context, const tpcd_input *input, const tpcd_query *query,
                           tpcd_output **made)
{
    tpcd_output *output = calloc(1, sizeof *output);
    if (!output)
        return API_NO_MEMORY();
    output->context = (tpcd_context *)context;
    output->context->references++;
    output->identity = input->frame.identity;
    processing work = {.input = input, .query = query, .output = output};
    tpcd_status status = fill_output(&work);
    snapshot_end(&work.copy, input);
    tpcd_frame_clear(&work.part);
    free(work.part_clusters.at);
    if (status == TPCD_OK)
        *made = output;
    else
        tpcd_output_free(output);
    return status;
}

tpcd_status tpcd_process(const tpcd_context *context, const tpcd_input *input, tpcd_output **made)
{
    if (made)
        *made = NULL;
    return context && input && made ? process(context, input, NULL, made) : API_NULL_ARGUMENT();
}

tpcd_status tpcd_process_query(const tpcd_context *context, const tpcd_input *input, const tpcd_query *query,
                               tpcd_output **made)
{
    if (made)
        *made = NULL;
    return context && input && query && made ? process(context, input, query, made) : API_NULL_ARGUMENT();
}
