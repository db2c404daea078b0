#include "objects.h"

#include <stdlib.h>

void tpcd_output_free(tpcd_output *self)
{
    if (!self)
        return;
    if (self->file_starts.at)
        free(self->result);
    else
        tpcd_result_release(&self->result);
    free(self->file_starts.at);
    free(self->sums);
    tpcd_context_free(self->context);
    free(self);
}

/* Payloads */

size_t tpcd_output_payloads(const tpcd_output *self, tpcd_payload_kind kind)
{
    tpcd_data_kind data = api_data_kind(kind);
    return self && data < TPCD_ALL_KINDS ? self->result->payloads[data].count : 0;
}

tpcd_status tpcd_output_payload(const tpcd_output *self, tpcd_payload_kind kind, size_t index,
                                const void **bytes, size_t *size)
{
    if (!self || !bytes || !size)
        return API_NULL_ARGUMENT();
    *bytes = NULL;
    *size = 0;
    size_t count = tpcd_output_payloads(self, kind);
    if (count == 0)
        return API_FAIL(TPCD_ERROR_ARGUMENT, "payloads of kind %d are not among output.products", (int)kind);
    if (index >= count)
        return API_FAIL(TPCD_ERROR_ARGUMENT, "there is no payload %zu: the last is %zu", index, count - 1);
    tpcd_span payload = self->result->payloads[api_data_kind(kind)].at[index];
    *bytes = payload.bytes;
    *size = payload.size;
    return TPCD_OK;
}

/* Counters */

static const uint64_t *find_by_fault(const char *name, const char *prefix, const uint64_t counts[TPCD_FAULTS])
{
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return NULL;
    for (size_t fault = 0; fault < TPCD_FAULTS; fault++)
        if (strcmp(name + strlen(prefix), tpcd_fault_descriptions[fault].name) == 0)
            return &counts[fault];
    return NULL;
}

static const uint64_t *find_counter(const tpcd_tally *tally, const char *name)
{
    for (const tpcd_tally_field *each = tpcd_tally_fields; each->member; each++)
        if (each->stats_name && strcmp(name, each->stats_name) == 0)
            return tpcd_tally_count(tally, each);
    const uint64_t *faults = find_by_fault(name, "faults.", tally->faults);
    return faults ? faults : find_by_fault(name, "rejected_for.", tally->rejected_for);
}

tpcd_status tpcd_output_counter(const tpcd_output *self, const char *name, uint64_t *value)
{
    if (!self || !name || !value)
        return API_NULL_ARGUMENT();
    const uint64_t incomplete = self->is_incomplete;
    const uint64_t *count =
        strcmp(name, "frames.incomplete") == 0 ? &incomplete : find_counter(&self->result->tally, name);
    *value = count ? *count : 0;
    return count ? TPCD_OK : API_FAIL(TPCD_ERROR_ARGUMENT, "a frame has no counter '%.120s'", name);
}

const char *tpcd_fault_name(size_t number)
{
    return number < TPCD_FAULTS ? tpcd_fault_descriptions[number].name : NULL;
}

/* Tables */

const char *tpcd_output_column(const tpcd_output *self, size_t number, const char **type)
{
    const char *unused;
    return self && self->table.subject
               ? table_describe_column(&self->table.layout, number, type ? type : &unused)
               : NULL;
}

size_t tpcd_output_rows(const tpcd_output *self)
{
    if (!self || !self->table.subject)
        return 0;
    return self->sums ? result_table_count_sums(&self->table, self->sums)
                      : result_table_count(&self->table, self->result);
}

size_t tpcd_output_row_size(const tpcd_output *self)
{
    return self && self->table.subject ? table_record_size(&self->table.layout) : 0;
}

tpcd_status tpcd_output_copy_rows(const tpcd_output *self, void *rows, size_t size)
{
    if (!self || (!rows && size > 0))
        return API_NULL_ARGUMENT();
    if (!self->table.subject)
        return API_FAIL(TPCD_ERROR_ARGUMENT, "the output has no table; make it with tpcd_process_query");
    size_t needed = tpcd_output_rows(self) * tpcd_output_row_size(self);
    if (size < needed)
        return API_FAIL(TPCD_ERROR_ARGUMENT, "the rows take %zu bytes, not %zu", needed, size);
    if (needed == 0)
        return TPCD_OK;
    const tpcd_sink sink = sink_for_records(rows);
    bool fits = self->sums
                    ? result_table_write_sums(&self->table, &self->identity, self->sums, &sink, api_error())
                    : result_table_write(&self->table, &self->identity, self->result, &sink, api_error());
    return fits ? TPCD_OK : TPCD_ERROR_MEMORY;
}

tpcd_status tpcd_output_add_pads(tpcd_output *self, const tpcd_output *more)
{
    if (!self || !more)
        return API_NULL_ARGUMENT();
    if (self->table.subject != TABLE_OF_PADS || more->table.subject != TABLE_OF_PADS || more->sums)
        return API_FAIL(TPCD_ERROR_ARGUMENT,
                        "only one frame's table of pads can be added, and only to a table of pads");
    if (!self->sums) {
        self->sums = calloc(1, sizeof *self->sums);
        if (!self->sums)
            return API_NO_MEMORY();
        pad_sums_add(self->sums, self->result);
    }
    pad_sums_add(self->sums, more->result);
    return TPCD_OK;
}
