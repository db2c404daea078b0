/* Files of digits, clusters or compressed clusters, each of which is one frame's payload. */
#include "files/source_readers.h"

static size_t spare_bytes(const source *self, const input_file *file)
{
    return self->kind == TPCD_FILE_DIGITS ? file->content.size % sizeof(tpcd_digit) : 0;
}

static bool index_payloads(source *self, tpcd_error *error)
{
    (void)error;
    for (const input_file *file = self->files; file < self->files + self->file_count; file++) {
        size_t spare = spare_bytes(self, file);
        if (spare == 0)
            continue;
        self->losses.cut_files++;
        self->losses.bytes += spare;
        source_report_damage(self, file, file->content.size - spare, "the file ends inside a digit",
                             "it is left out");
    }
    self->frame_count = self->file_count;
    return true;
}

static load_outcome load_payload(source *self, size_t number, tpcd_frame *frame)
{
    const input_file *file = &self->files[number];
    frame->identity = (tpcd_frame_identity){.id = number + 1,
                                            .first_orbit = self->framing.first_orbit +
                                                           (uint32_t)number * self->framing.orbits,
                                            .orbits = self->framing.orbits};
    if (self->kind != TPCD_FILE_DIGITS)
        return tpcd_frame_add(frame, tpcd_lowest_bit(self->holds), file->content) ? FRAME_LOADED
                                                                                  : FRAME_FAILED;
    frame->digits = (const tpcd_digit *)file->content.bytes;
    frame->digit_count = file->content.size / sizeof(tpcd_digit);
    return spare_bytes(self, file) ? FRAME_PARTIAL : FRAME_LOADED;
}

const source_reader payload_reader = {.index = index_payloads, .load = load_payload};
