/* What the commands that turn files into files have in common. */
#pragma once

#include "files/output/output_series.h"
#include "files/source/runner.h"
#include "invocation/command.h"
#include "invocation/idle_settings.h"
#include "summary/summary_output.h"

#define STRICT_OPTION(type)                                                 \
    {                                                                       \
        "strict", offsetof(type, strict), FIELD_SWITCH,                     \
            .help = "Exit with status 3 if anything was counted as faulty." \
    }

/* Opens the command's inputs, of which it takes the `accepted` kinds of data, and gives them the selection of
 * a command that `selects`. Sets `frames` with EXIT_DONE. */
exit_status open_inputs(invocation *call, uint32_t accepted, source **frames);

/* As open_inputs, for these paths in place of the operands. */
exit_status open_paths(invocation *call, char *const *paths, size_t count, uint32_t accepted,
                       source **frames);

/* An output that is written under the command's rule, and only while its inputs are unchanged. */
output_series command_series(invocation *call, const char *pattern, content_kind kind);

/* Warns if an output's name ends like that of a packed file, since no output is packed. */
void warn_of_packed_name(const char *name);

/* Refuses to replace what the rule for outputs protects, or to put several frames where only one fits.
 * `frames` may be NULL. Keeps the command's own lines out of data that go to standard output. */
exit_status check_output_name(invocation *call, const char *pattern, content_kind kind, const source *frames,
                              uint64_t frame_count, bool holds_one_frame);

/* Tells .digits, .raw or .tf from an output's name, and refuses any other. */
exit_status choose_frame_file(invocation *call, const char *pattern, tpcd_file_kind *kind);

/* Reports the faults, and gives the exit status of a command that has succeeded. */
exit_status conclude(invocation *call, const summary *totals, bool strict);

/* engine.threads, or for `auto` the cores that the process may use. */
uint32_t threads_wanted(const invocation *call);
