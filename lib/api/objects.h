/* What lies behind the opaque types of tpcd.h. */
#pragma once

#include "files/source/field_watch.h"
#include "files/source/source.h"
#include "files/tables/result_table.h"
#include "settings/processor_setup.h"

#include <pthread.h>
#include <stdatomic.h>
#include <tpcd.h>

struct tpcd_settings {
    settings values;
    tpcd_bytes gain; /* the content of a gain map, in place of values.gain_path; or empty */
};

struct tpcd_context {
    processor_setup setup;
    settings values;
    tpcd_context *base;       /* that owns the processor, or NULL */
    atomic_size_t references; /* the caller's, one for each derived context, and one for each output, whose
                                 buffers are the engine's */
    pthread_mutex_t lock;     /* of `trouble` */
    text trouble;             /* the engine's warnings that no caller has had yet */
};

typedef struct snapshot snapshot;

struct tpcd_reader {
    source *frames;
    input_watches watches;
    TPCD_ARRAY(char *) paths;
    text description;
    pthread_mutex_t lock; /* of `field` */
    field_watch field;
    snapshot *_Atomic spare;  /* or NULL */
    atomic_size_t references; /* the caller's and one for each input */
};

struct tpcd_input {
    tpcd_frame frame;
    uint32_t offered; /* kinds of data that its file or message has, even if this frame is empty */
    bool is_partial;
    tpcd_span status; /* of a message */

    /* Only a reader's inputs have these. */
    tpcd_reader *reader;
    size_t number;
    const char *path;
};

struct tpcd_query {
    table_subject subject; /* 0 for a product */
    uint32_t products;     /* beside those that a table needs */
    bool has_positions;
    input_selection selection;
};

struct tpcd_output {
    tpcd_context *context;
    tpcd_result *result;
    tpcd_bytes file_starts; /* if it is not empty, the result holds only these and is not the processor's */
    tpcd_frame_identity identity;
    bool is_incomplete;
    result_table table; /* all zero for none */
    input_selection selection;
    pad_sums *sums; /* NULL unless the pads of other frames have been added */
};

/* Where a failing call leaves its message. Each thread has its own. */
tpcd_error *api_error(void);

#define API_FAIL(status, ...) (tpcd_error_set(api_error(), __VA_ARGS__), status)
#define API_NO_MEMORY() API_FAIL(TPCD_ERROR_MEMORY, "out of memory")
#define API_NULL_ARGUMENT() API_FAIL(TPCD_ERROR_ARGUMENT, "%s: an argument is NULL", __func__)

/* TPCD_ALL_KINDS for a value that tpcd.h does not have. */
tpcd_data_kind api_data_kind(tpcd_payload_kind public_kind);

/* Keeps warnings for tpcd_take_warnings. */
extern const tpcd_listener api_listener;

/* Calls `parse` in the C locale, since the caller's can have a decimal comma. False from it is a wrong
 * argument. */
tpcd_status api_parse(bool (*parse)(void *object, const char *key, const char *value), void *object,
                      const char *key, const char *value);

/* Copies the settings' values, or for NULL the defaults. */
tpcd_status api_settings_values(const tpcd_settings *given, settings *values);

/* Gives the calling thread the warnings of the context's engine. */
void api_pass_on_trouble(tpcd_context *context);

/* Takes over the frame. */
tpcd_status api_input_of(tpcd_frame *frame, tpcd_input **made);

/* The kinds of data that an input has or stands for; never none. */
uint32_t api_input_kinds(const tpcd_input *self);

/* Fails if a file has changed that the input borrows from. */
tpcd_status api_input_check_files(const tpcd_input *self);

/* Sets the request, the table and the one kind of data with which the query is answered. The table refers to
 * the request. */
tpcd_status api_query_plan(const tpcd_query *self, const tpcd_input *input, tpcd_request *request,
                           result_table *table, uint32_t *kind);
