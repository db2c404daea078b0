#include "objects.h"
#include "snapshot.h"

#include "files/formats/tf_writer.h"
#include "files/output/output_file.h"
#include "files/output/output_series.h"

#include <stdlib.h>

struct tpcd_writer {
    char *path;
    tpcd_data_kind kind;
    content_kind content;
    output_rule rule;
    output_file *file; /* NULL once it is finished, or has failed */
    bool has_frames;
};

tpcd_status tpcd_writer_open(const char *path, tpcd_payload_kind public_kind, int force, tpcd_writer **made)
{
    if (made)
        *made = NULL;
    if (!path || !made)
        return API_NULL_ARGUMENT();
    tpcd_data_kind kind = api_data_kind(public_kind);
    if (kind != TPCD_DATA_PAGES && kind != TPCD_DATA_CLUSTERS && kind != TPCD_DATA_CTF)
        return API_FAIL(TPCD_ERROR_ARGUMENT, "a run is written as pages, clusters or CTFs");
    if (tpcd_file_kind_of_name(path) != TPCD_FILE_TF)
        return API_FAIL(TPCD_ERROR_ARGUMENT, "%s: the output's name must end in .tf", path);
    if (output_pattern_is_per_frame(path))
        return API_FAIL(TPCD_ERROR_ARGUMENT, "%s: all frames go to one file; leave {tf} out of its name",
                        path);
    tpcd_writer *self = malloc(sizeof *self);
    if (!self)
        return API_NO_MEMORY();
    *self = (tpcd_writer){.path = strdup(path),
                          .kind = kind,
                          .content = kind == TPCD_DATA_PAGES ? CONTENT_RAW
                                     : kind == TPCD_DATA_CTF ? CONTENT_CTF_RUN
                                                             : CONTENT_CLUSTER_RUN,
                          .rule.is_forced = force};
    if (self->path)
        self->file = output_file_open(path, self->content, &self->rule, api_error());
    if (self->file) {
        *made = self;
        return TPCD_OK;
    }
    tpcd_status status = self->path ? TPCD_ERROR_FILE : API_NO_MEMORY();
    tpcd_writer_free(self);
    return status;
}

static tpcd_status check_open(const tpcd_writer *self)
{
    return self->file ? TPCD_OK : API_FAIL(TPCD_ERROR_ARGUMENT, "%s is finished, or has failed", self->path);
}

static tpcd_status check_payload(const tpcd_writer *self, const tpcd_input *input, const tpcd_output *output)
{
    if (self->kind == TPCD_DATA_PAGES && !(api_input_kinds(input) & TPCD_HOLDS_PAGES))
        return API_FAIL(TPCD_ERROR_ARGUMENT, "the frame holds %s, not pages",
                        source_words(api_input_kinds(input)));
    if (self->kind != TPCD_DATA_PAGES && (!output || output->result->payloads[self->kind].count != 1))
        return API_FAIL(TPCD_ERROR_ARGUMENT, "the output does not have one payload of %s",
                        tpcd_products[self->kind].words);
    return TPCD_OK;
}

static bool write_pages(const tpcd_sink *sink, const tpcd_input *input, tpcd_error *error)
{
    const tpcd_frame *frame = &input->frame;
    snapshot *copy = NULL;
    bool is_written = tpcd_tf_check_id(&frame->identity, error) &&
                      snapshot_take(&copy, input, &frame) == TPCD_OK &&
                      tpcd_tf_write_frame(sink, frame, input->is_partial, error);
    snapshot_end(&copy, input);
    return is_written;
}

static bool write_frame(tpcd_writer *self, const tpcd_input *input, const tpcd_output *output,
                        tpcd_error *error)
{
    self->rule.inputs = input->reader ? input->reader->frames : NULL;
    bool is_allowed = !self->rule.inputs || !source_reads_from(self->rule.inputs, self->path) ||
                      output_rule_allows(&self->rule, self->path, self->content, error);
    self->rule.inputs = NULL;
    if (!is_allowed)
        return false;
    const tpcd_sink *sink = output_file_sink(self->file);
    if (self->kind != TPCD_DATA_PAGES)
        return tpcd_tf_write_product(sink, &output->identity, output->result, self->kind,
                                     output->is_incomplete, error);
    return write_pages(sink, input, error);
}

tpcd_status tpcd_writer_add(tpcd_writer *self, const tpcd_input *input, const tpcd_output *output)
{
    if (!self || !input)
        return API_NULL_ARGUMENT();
    tpcd_status status = check_open(self);
    if (status == TPCD_OK)
        status = check_payload(self, input, output);
    if (status != TPCD_OK)
        return status;
    self->has_frames = true;
    if (write_frame(self, input, output, api_error()))
        return TPCD_OK;
    output_file_discard(&self->file);
    return TPCD_ERROR_FILE;
}

tpcd_status tpcd_writer_finish(tpcd_writer *self)
{
    if (!self)
        return API_NULL_ARGUMENT();
    if (check_open(self) != TPCD_OK)
        return TPCD_ERROR_ARGUMENT;
    if (!self->has_frames)
        return API_FAIL(TPCD_ERROR_ARGUMENT, "%s: there is no frame to write", self->path);
    return output_file_commit(&self->file, api_error()) ? TPCD_OK : TPCD_ERROR_FILE;
}

void tpcd_writer_free(tpcd_writer *self)
{
    if (!self)
        return;
    output_file_discard(&self->file);
    output_rule_clear(&self->rule);
    free(self->path);
    free(self);
}
