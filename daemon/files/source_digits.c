/* Files of digits, each of which is a frame. */
#include "files/source_readers.h"

static bool index_digits(source *self, tpcd_error *error)
{
    (void)error;
    for (const input_file *file = self->files; file < self->files + self->file_count; file++) {
        size_t spare = file->content.size % sizeof(tpcd_digit);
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

static load_outcome load_digits(source *self, size_t number, tpcd_frame *frame)
{
    tpcd_span content = self->files[number].content;
    frame->identity = (tpcd_frame_identity){.id = number + 1,
                                            .first_orbit = self->framing.first_orbit +
                                                           (uint32_t)number * self->framing.orbits,
                                            .orbits = self->framing.orbits};
    frame->digits = (const tpcd_digit *)content.bytes;
    frame->digit_count = content.size / sizeof(tpcd_digit);
    return content.size % sizeof(tpcd_digit) ? FRAME_PARTIAL : FRAME_LOADED;
}

const source_reader digit_reader = {index_digits, load_digits};
