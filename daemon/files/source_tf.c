/* Time-frame files. */
#include "files/source_readers.h"

/* Takes what it can where no whole record begins. */
static tpcd_record_status salvage(source *self, record_entry *entry, tpcd_span rest,
                                  tpcd_record_status status, const tpcd_error *reason)
{
    tpcd_tf_record *record = &entry->record;
    bool has_data = tpcd_tf_record_salvage(rest, record);
    self->losses.cut_files += has_data || status == TPCD_RECORD_CUT;
    if (!has_data)
        return TPCD_RECORD_DAMAGED;
    self->losses.bytes += record->bytes.size - record->blocks.size;
    text what = {0}, consequence = {0};
    if (status == TPCD_RECORD_CUT)
        text_add(&what, "the record is cut short (%s)", reason->message);
    else
        text_add(&what, "the record's beginning is missing or damaged");
    text_add(&consequence, "%zu bytes of it are used", record->blocks.size);
    source_report_damage(self, CUT_FILE, entry->file, (size_t)(rest.bytes - entry->file->content.bytes),
                         what.chars, consequence.chars);
    return TPCD_RECORD_FOUND;
}

static bool index_records(source *self, const input_file *file)
{
    for (tpcd_span rest = file->content; rest.size > 0;) {
        record_entry entry = {.file = file, .order = self->records.count};
        tpcd_error reason;
        tpcd_record_status status = tpcd_tf_record_find(rest, &entry.record, &reason);
        damage_kind kind = status == TPCD_RECORD_CUT ? CUT_FILE : SKIPPED_RECORD;
        if (status == TPCD_RECORD_CUT || status == TPCD_RECORD_ABSENT)
            status = salvage(self, &entry, rest, status, &reason);
        tpcd_span bytes = entry.record.bytes;
        if (status == TPCD_RECORD_DAMAGED)
            source_lose_record(self, kind, file, bytes, &reason);
        if (status == TPCD_RECORD_FOUND) {
            if (!entry.record.has_id)
                entry.record.identity.id = self->records.count + 1;
            if (!(self->holds & self->accepted))
                self->holds |= tpcd_tf_record_holds(&entry.record, self->accepted);
            if (!TPCD_APPEND(&self->records, entry))
                return false;
        }
        input_file_forget(file, bytes);
        rest = (tpcd_span){rest.bytes + bytes.size, rest.size - bytes.size};
    }
    return true;
}

static bool index_tf(source *self, tpcd_error *error)
{
    for (size_t i = 0; i < self->file_count; i++)
        if (!index_records(self, &self->files[i]))
            return TPCD_FAIL(error, "out of memory");
    return source_join_records(self, error);
}

static bool begins_with_pages(const record_entry *entry)
{
    const tpcd_data_name *name = &entry->record.first_name;
    return strcmp(name->description, "RAWDATA") == 0 && name->subspec != TPCD_EMPTY_MARKER;
}

/* Groups that came in separate messages were saved as separate records. Raw data come whole, unless damage
 * has parted them. */
static bool are_parts(const record_entry *first, const record_entry *second)
{
    const tpcd_data_name *a = &first->record.first_name, *b = &second->record.first_name;
    if (first->record.is_fragment && second->record.is_fragment)
        return true;
    return !begins_with_pages(first) && !begins_with_pages(second) &&
           (a->subspec != b->subspec || strcmp(a->description, b->description) != 0);
}

static tpcd_record_outcome read_record(source *self, const record_entry *part, tpcd_frame *frame,
                                       tpcd_census *census, tpcd_error *reason)
{
    (void)self;
    return tpcd_tf_record_read(&part->record, frame, census, reason);
}

const source_reader tf_reader = {index_tf, source_id_of_records, source_load_records, are_parts, read_record};
