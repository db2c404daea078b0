/* Files of digits, clusters or compressed clusters, each of which is one frame's payload. */
#include "files/source_readers.h"

#include "compression/flat.h"
#include "wire/group.h"

static size_t spare_bytes(const source *self, const input_file *file)
{
    size_t size = file->content.size;
    if (self->kind == TPCD_FILE_DIGITS)
        return size % sizeof(tpcd_digit);
    uint64_t sectors, used = size;
    if (self->kind == TPCD_FILE_CLUSTERS)
        used = TPCD_COUNT_TABLE_BYTES + tpcd_count_clusters(file->content, &sectors) * sizeof(tpcd_cluster);
    else if (size >= sizeof(tpcd_flat_header))
        used = TPCD_MAX(tpcd_load64(file->content.bytes + offsetof(tpcd_flat_header, size)),
                        sizeof(tpcd_flat_header));
    return size - TPCD_MIN(used, size);
}

static bool index_payloads(source *self, tpcd_error *error)
{
    (void)error;
    for (const input_file *file = self->files; file < self->files + self->file_count; file++) {
        size_t spare = spare_bytes(self, file);
        if (spare == 0)
            continue;
        bool is_digits = self->kind == TPCD_FILE_DIGITS;
        self->losses.cut_files++;
        self->losses.bytes += spare;
        source_report_damage(self, file, file->content.size - spare,
                             is_digits ? "the file ends inside a digit"
                                       : "the file goes on after its one frame",
                             is_digits ? "it is left out" : "the rest is left out");
    }
    self->frame_count = self->file_count;
    return true;
}

static uint64_t id_of_payload(const source *self, size_t number)
{
    (void)self;
    return number + 1;
}

tpcd_frame_identity source_identity_by_place(const source *self, size_t number)
{
    return (tpcd_frame_identity){.id = self->reader->id_of(self, number),
                                 .first_orbit =
                                     self->framing.first_orbit + (uint32_t)number * self->framing.orbits,
                                 .orbits = self->framing.orbits};
}

static load_outcome load_payload(source *self, size_t number, tpcd_frame *frame)
{
    const input_file *file = &self->files[number];
    frame->identity = source_identity_by_place(self, number);
    if (self->kind != TPCD_FILE_DIGITS)
        return tpcd_frame_add(frame, tpcd_lowest_bit(self->holds), file->content) ? FRAME_LOADED
                                                                                  : FRAME_FAILED;
    frame->digits = (const tpcd_digit *)file->content.bytes;
    frame->digit_count = file->content.size / sizeof(tpcd_digit);
    return spare_bytes(self, file) ? FRAME_PARTIAL : FRAME_LOADED;
}

const source_reader payload_reader = {.index = index_payloads, .id_of = id_of_payload, .load = load_payload};
