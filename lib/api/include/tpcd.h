/* libtpcd: the pages, digits or clusters of one time frame of the ALICE TPC in, their products out.
 *
 *     settings -> context;   files -> reader -> input;   context + input (+ query) -> output -> writer
 *
 * What is declared here stays, with its meaning and its values; later versions only add to it.
 *
 * - An object from a function is the caller's, who frees it with that type's `free`. Those take NULL, and
 *   may be called in any order. After a failure the object is NULL and there is nothing to free.
 * - Any threads may share an object that they pass as const.
 * - The library neither prints nor exits, and leaves signals alone. */
#ifndef TPCD_H
#define TPCD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TPCD_API __attribute__((visibility("default")))

/* The library's version, such as "1.2.3". */
TPCD_API const char *tpcd_version(void);

/* Errors */

/* Take any value that you do not know as a failure. */
typedef enum {
    TPCD_OK = 0,
    TPCD_ERROR_ARGUMENT = 1, /* a setting or an argument is wrong */
    TPCD_ERROR_INPUT = 2,    /* clusters, compressed or not, have failed a check */
    TPCD_ERROR_LIMIT = 3,    /* the frame is past one of the `limits` */
    TPCD_ERROR_MEMORY = 4,
    TPCD_ERROR_ENGINE = 5, /* it cannot start, or has failed and will take no more frames */
    TPCD_ERROR_FILE = 6    /* it cannot be read or written, has no frame, or has changed while it was open */
} tpcd_status;

/* Why this thread's last failed call failed. The text lasts until its next failure. */
TPCD_API const char *tpcd_last_error(void);

/* What this thread's calls have warned of since it last asked, such as damage in a file: a line for each, or
 * "". The text lasts until the thread's next call. */
TPCD_API const char *tpcd_take_warnings(void);

/* Settings */

typedef struct tpcd_settings tpcd_settings;

/* Every setting at its default. */
TPCD_API tpcd_status tpcd_settings_new(tpcd_settings **settings);
TPCD_API void tpcd_settings_free(tpcd_settings *settings);

/* As `tpcd --set KEY=VALUE`, such as "output.products" and "clusters, starts". A key that concerns only the
 * daemon is refused. A failure changes nothing. */
TPCD_API tpcd_status tpcd_settings_set(tpcd_settings *settings, const char *key, const char *value);

/* The keys that tpcd_settings_set takes, numbered from 0. NULL past the last. */
TPCD_API const char *tpcd_setting_name(size_t number);

/* In place of "clustering.gain": the content of such a file, which is copied. tpcd_context_new checks it. */
TPCD_API tpcd_status tpcd_settings_set_gain(tpcd_settings *settings, const void *bytes, size_t size);

/* A context: an engine and its threads, kept from frame to frame */

typedef struct tpcd_context tpcd_context;

/* The settings are copied, and NULL stands for the defaults. A context does not survive fork(). */
TPCD_API tpcd_status tpcd_context_new(const tpcd_settings *settings, tpcd_context **context);

/* A context with other settings that shares the engine and threads of `base`, and so starts at once. The
 * settings under `engine` are ignored. */
TPCD_API tpcd_status tpcd_context_derive(const tpcd_context *base, const tpcd_settings *settings,
                                         tpcd_context **context);

/* No tpcd_process may be running on it. Its threads end when its last output is freed too. */
TPCD_API void tpcd_context_free(tpcd_context *context);

/* The engine that takes the next frame: "cpu", "cuda" or "reference". The text is never freed. */
TPCD_API const char *tpcd_context_engine(const tpcd_context *context);

/* Input and output */

/* What a payload holds. Each is laid out as O2's message of the name beside it. */
typedef enum {
    TPCD_PAYLOAD_PAGES = 0,      /* TPC/RAWDATA; only in */
    TPCD_PAYLOAD_DIGITS = 1,     /* TPC/DIGITS */
    TPCD_PAYLOAD_CLUSTERS = 2,   /* TPC/CLUSTERNATIVE */
    TPCD_PAYLOAD_COMPRESSED = 3, /* TPC/COMPCLUSTERSFLAT */
    TPCD_PAYLOAD_TRIGGERS = 4,   /* TPC/TRIGGERWORDS */
    TPCD_PAYLOAD_STARTS = 5,     /* tpcd's own start hits; only out */
    TPCD_PAYLOAD_LINKS = 6,      /* and its links between clusters; only out */
    TPCD_PAYLOAD_CTF = 7         /* TPC/CTFDATA */
} tpcd_payload_kind;

typedef struct tpcd_input tpcd_input;

/* An empty time frame of 1 to 256 orbits. */
TPCD_API tpcd_status tpcd_input_new(uint32_t first_orbit, uint32_t orbits, tpcd_input **input);
TPCD_API void tpcd_input_free(tpcd_input *input);

/* Adds a payload, at any alignment. The bytes are not copied: they must stay as they are until the last
 * tpcd_process of this input returns. A frame takes one of pages, digits, clusters and compressed clusters,
 * and trigger words beside it. */
TPCD_API tpcd_status tpcd_input_add(tpcd_input *input, tpcd_payload_kind kind, const void *bytes,
                                    size_t size);

/* Any of the four pointers may be NULL. */
TPCD_API void tpcd_input_identity(const tpcd_input *input, uint64_t *id, uint32_t *run, uint32_t *first_orbit,
                                  uint32_t *orbits);

/* The rawest kind of data that the frame has, as `output.products` spells it, or "pages". */
TPCD_API const char *tpcd_input_holds(const tpcd_input *input);

typedef struct tpcd_output tpcd_output;

/* Makes the `output.products` of a frame, and waits for them. A damaged page or digit is no failure: it is
 * left out and counted. The output refers to nothing of the input. */
TPCD_API tpcd_status tpcd_process(const tpcd_context *context, const tpcd_input *input, tpcd_output **output);
TPCD_API void tpcd_output_free(tpcd_output *output);

/* The number of payloads of a kind: 0 if it was not asked for; 36, by sector, of digits and of clusters under
 * `output.per_sector`; else 1. */
TPCD_API size_t tpcd_output_payloads(const tpcd_output *output, tpcd_payload_kind kind);

/* One of those. The bytes are the output's, and last until it is freed. They may be NULL if `size` is 0. */
TPCD_API tpcd_status tpcd_output_payload(const tpcd_output *output, tpcd_payload_kind kind, size_t index,
                                         const void **bytes, size_t *size);

/* A count for this frame, by its name in the daemon's stats: "clusters", "pages.rejected", "faults.magic". */
TPCD_API tpcd_status tpcd_output_counter(const tpcd_output *output, const char *name, uint64_t *value);

/* The names of the faults, numbered from 0. NULL past the last. */
TPCD_API const char *tpcd_fault_name(size_t number);

/* Reading files */

typedef struct tpcd_reader tpcd_reader;

/* Finds the frames in files or folders, as the commands do. Of the settings, which may be NULL, it uses
 * `frame.orbits`, `frame.first_orbit` and `input.crus`. A change of a file gives TPCD_ERROR_FILE. Frames are
 * processed in a copy, but headers are read from a mapping: SIGBUS is raised if a file is cut short just
 * while it is opened, a frame is loaded, or sectors or stored start hits are selected. */
TPCD_API tpcd_status tpcd_reader_open(const char *const *paths, size_t count, const tpcd_settings *settings,
                                      tpcd_reader **reader);

/* For one file's content, at an address that is a multiple of 8. The bytes are not copied: they must stay as
 * they are until the reader and its inputs are freed. The name is for messages, and its ending tells what the
 * content does not. */
TPCD_API tpcd_status tpcd_reader_open_memory(const char *name, const void *bytes, size_t size,
                                             const tpcd_settings *settings, tpcd_reader **reader);

/* The files stay open until its last input is freed too. */
TPCD_API void tpcd_reader_free(tpcd_reader *reader);

/* One line on the files and their frames. The text is the reader's. */
TPCD_API const char *tpcd_reader_description(const tpcd_reader *reader);

/* The files that it reads, numbered from 0. NULL past the last. The text is the reader's. */
TPCD_API const char *tpcd_reader_path(const tpcd_reader *reader, size_t number);

/* Frames are numbered from 0. The id of a frame past the last is 0. */
TPCD_API size_t tpcd_reader_frames(const tpcd_reader *reader);
TPCD_API uint64_t tpcd_reader_frame_id(const tpcd_reader *reader, size_t number);

/* Loads frames in any order, and warns of each that is incomplete. TPCD_ERROR_INPUT says that nothing of this
 * frame can be used, though others may. */
TPCD_API tpcd_status tpcd_reader_load(tpcd_reader *reader, size_t number, tpcd_input **input);

/* Reading the daemon's messages */

/* The frame in a message that the daemon has published, which is given as its parts. They are not copied. At
 * the end of a run the call succeeds and the input is NULL. The frame's length is `frame.orbits`. */
TPCD_API tpcd_status tpcd_input_from_message(const void *const *parts, const size_t *sizes, size_t count,
                                             const tpcd_settings *settings, tpcd_input **input);

/* The message's product `status`, which is JSON without a terminating zero. NULL if there is none. */
TPCD_API const char *tpcd_input_status(const tpcd_input *input, size_t *size);

/* Simulating */

typedef struct tpcd_simulator tpcd_simulator;

/* Of the settings, which may be NULL, it uses `frame.orbits`, `frame.first_orbit`, `engine.threads` and
 * `clustering.gain_values`. */
TPCD_API tpcd_status tpcd_simulator_new(const tpcd_settings *settings, tpcd_simulator **simulator);
TPCD_API void tpcd_simulator_free(tpcd_simulator *simulator);

/* As an option of `tpcd simulate`, such as "collisions" and "pbpb". */
TPCD_API tpcd_status tpcd_simulator_set(tpcd_simulator *simulator, const char *option, const char *value);

/* For an option that can name a file: that file's content, which need not outlast the call. */
TPCD_API tpcd_status tpcd_simulator_set_content(tpcd_simulator *simulator, const char *option,
                                                const void *bytes, size_t size);

/* The pages of a frame, numbered from 0, which the input owns. */
TPCD_API tpcd_status tpcd_simulate(const tpcd_simulator *simulator, uint32_t number, tpcd_input **input);

/* Queries: one table or product of a frame, or of a part of it */

typedef struct tpcd_query tpcd_query;

/* `subject` is a value of `tpcd convert --table`, such as "clusters", or else "compressed" or "ctf". */
TPCD_API tpcd_status tpcd_query_new(const char *subject, tpcd_query **query);
TPCD_API void tpcd_query_free(tpcd_query *query);

/* As the options "sectors", "rows" and "time-bins" of `tpcd convert`, or "positions" and "true". */
TPCD_API tpcd_status tpcd_query_set(tpcd_query *query, const char *option, const char *value);

/* Fails if the setting cannot change the answer, since a scan of it would come out flat. With the query NULL,
 * it fails if the setting can change no answer for this input. */
TPCD_API tpcd_status tpcd_query_check_setting(const tpcd_query *query, const tpcd_context *context,
                                              const tpcd_input *input, const char *key);

/* As tpcd_process, for the query in place of `output.products`. It also warns of the frame's faults. */
TPCD_API tpcd_status tpcd_process_query(const tpcd_context *context, const tpcd_input *input,
                                        const tpcd_query *query, tpcd_output **output);

/* A column of the output's table, numbered from 0, or NULL past the last. `type` gets numpy's name for its
 * type, such as "<f4", whose digit is the size. The texts are never freed. */
TPCD_API const char *tpcd_output_column(const tpcd_output *output, size_t number, const char **type);

/* The table's number of rows, and the bytes of each: its columns in order, without padding. Both are 0
 * without a table. */
TPCD_API size_t tpcd_output_rows(const tpcd_output *output);
TPCD_API size_t tpcd_output_row_size(const tpcd_output *output);

/* Writes all rows, as the .npy file of `tpcd convert` has them. */
TPCD_API tpcd_status tpcd_output_copy_rows(const tpcd_output *output, void *rows, size_t size);

/* Adds another frame's answer to the same query for "pads", so that the table sums the frames. */
TPCD_API tpcd_status tpcd_output_add_pads(tpcd_output *sum, const tpcd_output *more);

/* Writing a run */

typedef struct tpcd_writer tpcd_writer;

/* A .tf file of TPCD_PAYLOAD_PAGES, _CLUSTERS or _CTF. It replaces only what a command would, or with `force`
 * any file. */
TPCD_API tpcd_status tpcd_writer_open(const char *path, tpcd_payload_kind kind, int force,
                                      tpcd_writer **writer);

/* Adds a frame: the pages of the input, with the output NULL, or else the payload and triggers of its output.
 */
TPCD_API tpcd_status tpcd_writer_add(tpcd_writer *writer, const tpcd_input *input, const tpcd_output *output);

/* Lets the file appear. A writer that is freed before leaves nothing behind. */
TPCD_API tpcd_status tpcd_writer_finish(tpcd_writer *writer);
TPCD_API void tpcd_writer_free(tpcd_writer *writer);

#ifdef __cplusplus
}
#endif

#endif
