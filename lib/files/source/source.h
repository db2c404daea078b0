/* The frames in a command's input files: time-frame files, captures, ROOT files, a set of plain raw files,
 * tables, or files of one payload. The listener is warned of damage as it is met, with the file and
 * the offset. Sources share nothing but what their options name, so each may be used in a thread of its own.
 */
#pragma once

#include "files/formats/file_kind.h"
#include "files/source/damage_log.h"
#include "files/source/filter.h"
#include "files/source/held_data.h"
#include "files/source/load_outcome.h"
#include "frame/completeness.h"
#include "wire/frame_length.h"

typedef struct source source;

/* Opening */

typedef struct {
    tpcd_framing framing;   /* a default length gives way to what the data tell */
    uint32_t accepted;      /* kinds of data. A frame keeps only the rawest of them, and its trigger words */
    input_watches *watches; /* gets a watch for each file */
    const tpcd_listener *listener; /* or NULL */
    const tpcd_span *content; /* if the one file is in memory, and its path only a name; or NULL. Borrowed */
} source_options;

/* Borrows the paths, which name files, folders or standard input, and the watches and the listener. Fails
 * unless there is at least one frame. */
source *source_open(char *const *paths, size_t count, const source_options *options, tpcd_error *error);
void source_close(source **self);

/* Fails if the data show that they would be cut into the wrong frames. */
bool source_check_framing(const source *self, tpcd_error *error);

/* For a command that only describes its input, in place of source_check_framing. Wrong framing then gets only
 * a warning, and frames are kept even if tpcd cannot decode their format. */
void source_take_as_it_is(source *self);
bool source_is_taken_as_it_is(const source *self);

/* Fails if the frames' ids are only the places of their files on the command line. `use` names what needs the
 * ids. */
bool source_check_ids(const source *self, const char *use, tpcd_error *error);

/* A frame of pages is incomplete without both endpoints of each of these CRUs that is selected. */
void source_expect_crus(source *self, const bool crus[TPCD_CRUS]);

/* What the files lack of the `wanted` sectors of a processed frame. */
tpcd_frame_lack source_find_lack(const source *self, const input_selection *wanted, const tpcd_tally *tally,
                                 bool is_partial);

/* Selecting */

/* From now on the source accepts only these of the kinds that it was opened with. */
void source_narrow(source *self, uint32_t accepted);

/* From now on the source has only the selected frames, and in them the pages and digits of the selected
 * sectors. A runner selects rows and time bins. Fails if no frame is left. */
bool source_select(source *self, const input_selection *wanted, tpcd_error *error);
frame_filter *source_filter(source *self);

/* For a command that uses frames without a runner. Fails if loading alone does not apply the whole selection.
 */
bool source_check_selection_by_loading(const source *self, tpcd_error *error);

/* Warns if the frames loaded so far had data, and the selection took none. */
void source_warn_of_miss(const source *self);

/* What it holds */

tpcd_file_kind source_kind(const source *self);
/* Whether it is of plain raw files, time-frame files, captures or ROOT files, which tell orbits and can hold
 * triggers. */
bool source_is_recording(const source *self);
/* The accepted kinds of data that its first frames were seen to have. */
uint32_t source_holds(const source *self);
size_t source_files(const source *self);
const char *source_file_path(const source *self, size_t number);
/* The selected frames. They are numbered from 0. */
size_t source_frames(const source *self);
uint64_t source_frame_id(const source *self, size_t number);
bool source_reads_from(const source *self, const char *path);
input_watches *source_watches(const source *self);
const tpcd_listener *source_listener(const source *self);

/* How the files are cut into frames, and from what that is known. A selection changes none of it. */
typedef struct {
    const char *name; /* of all the files together */
    size_t frames;
    uint32_t zs_formats;           /* seen in the first frame that has data, a bit for each */
    tpcd_inference length, origin; /* of that frame, in orbits */
} source_overview;

source_overview source_get_overview(const source *self);

/* The overview as one line. */
void source_describe(const source *self, text *out);

/* Loading */

/* Fills an empty frame, which borrows from the source. Only FRAME_FAILED sets `error`. */
load_outcome source_load(source *self, size_t number, tpcd_frame *frame, tpcd_error *error);

/* Loads a frame with all its sectors, whichever are selected. */
load_outcome source_load_whole(source *self, size_t number, tpcd_frame *frame, tpcd_error *error);

/* For files of start hits, whose frames load empty: gives the hits that the filter takes as a result's
 * payload. False if memory ran out. */
bool source_copy_starts(const source *self, size_t number, frame_filter *filter, tpcd_bytes *payload);

/* Fails if a file has changed that a loaded frame depends on. */
bool source_check_unchanged(const source *self, const tpcd_frame *frame, bool is_partial, tpcd_error *error);

/* Whether any of the frame's bytes lie in the mapping of a file that others can change. */
bool source_maps(const source *self, const tpcd_frame *frame);

/* Gives back the memory that the frame's borrowed bytes take. They stay readable. */
void source_forget(const source *self, const tpcd_frame *frame);

/* As source_forget, and leaves the frame empty. */
void source_unload(source *self, tpcd_frame *frame);

/* The file in which a loaded frame's data begin. */
const char *source_path_of(const source *self, const tpcd_frame *frame);

/* Where a byte lies that a frame refers to. Digits and clusters from a table are copies: their offset is
 * SOURCE_NO_OFFSET, and their path is NULL if there are several files. */
source_place source_locate(const source *self, const uint8_t *byte);

/* Damage */

source_losses source_get_losses(const source *self);

/* The losses in the order in which they were met; NULL after the last so far. */
const source_damage *source_damage_at(const source *self, size_t number);

/* Adds an entry for source_damage_at, and neither counts the loss nor warns of it. */
void source_note_damage(source *self, damage_kind kind, source_place place, const char *what,
                        const char *consequence);
