#include "objects.h"

#include "settings/nearest.h"
#include "settings/steps.h"

#include <stdlib.h>

static const choice tables[] = {TABLE_SUBJECT_NAMES, {0}};

/* False if the subject is not known. Clusters and CTFs come with their triggers, which a writer keeps. */
static bool find_subject(const char *subject, tpcd_query *query)
{
    for (const choice *table = tables; table->name; table++)
        if (strcmp(subject, table->name) == 0)
            query->subject = table->value;
    if (query->subject == TABLE_OF_CLUSTERS)
        query->products = TPCD_WANT_TRIGGERS;
    else if (strcmp(subject, tpcd_products[TPCD_DATA_CTF].name) == 0)
        query->products = TPCD_WANT_CTF | TPCD_WANT_TRIGGERS;
    else if (strcmp(subject, tpcd_products[TPCD_DATA_COMPRESSED].name) == 0)
        query->products = TPCD_WANT_COMPRESSED;
    return query->subject || query->products;
}

tpcd_status tpcd_query_new(const char *subject, tpcd_query **made)
{
    if (made)
        *made = NULL;
    if (!subject || !made)
        return API_NULL_ARGUMENT();
    tpcd_query query = {0};
    if (!find_subject(subject, &query)) {
        text known = {0};
        for (const choice *table = tables; table->name; table++)
            text_add(&known, "%s, ", table->name);
        return API_FAIL(TPCD_ERROR_ARGUMENT, "'%.120s' is none of %scompressed, ctf", subject, known.chars);
    }
    *made = malloc(sizeof **made);
    if (!*made)
        return API_NO_MEMORY();
    **made = query;
    return TPCD_OK;
}

void tpcd_query_free(tpcd_query *self)
{
    free(self);
}

static tpcd_status set_positions(tpcd_query *self, const char *value)
{
    static const field positions = {"positions", offsetof(tpcd_query, has_positions), FIELD_SWITCH,
                                    .help = ""};
    if (!self->subject || self->subject == TABLE_OF_TRIGGERS || self->subject == TABLE_OF_PADS)
        return API_FAIL(TPCD_ERROR_ARGUMENT, "positions are only for digits, clusters, starts and links");
    return field_parse(&positions, self, value, api_error())
               ? TPCD_OK
               : API_FAIL(TPCD_ERROR_ARGUMENT, "positions: %s", api_error()->message);
}

#define AXIS_NAME(axis, name, most, help) [axis] = (name),

tpcd_status tpcd_query_set(tpcd_query *self, const char *option, const char *value)
{
    static const char *const axes[] = {SELECTION_AXIS_TABLE(AXIS_NAME)};
    if (!self || !option || !value)
        return API_NULL_ARGUMENT();
    if (names_match(option, "positions"))
        return set_positions(self, value);
    for (selection_axis axis = BY_SECTOR; axis < SELECTION_AXES; axis++) {
        if (!names_match(option, axes[axis]))
            continue;
        input_selection wanted = {0};
        if (!selection_add(&wanted, axis, value, api_error()))
            return API_FAIL(TPCD_ERROR_ARGUMENT, "%s: %s", option, api_error()->message);
        self->selection.by[axis] = wanted.by[axis];
        return TPCD_OK;
    }
    return API_FAIL(TPCD_ERROR_ARGUMENT, "'%.120s' is none of sectors, rows, time-bins, positions", option);
}

/* A message can have both digits and the clusters that the daemon found in them. Those are not found again.
 */
static uint32_t choose_kind(table_subject subject, uint32_t held)
{
    uint32_t clusters = held & TPCD_HOLDS_ANY_SOURCE & ~(uint32_t)TPCD_HOLDS_SAMPLES;
    uint32_t usable = subject != TABLE_OF_DIGITS && clusters ? clusters : held;
    return usable & -usable;
}

static bool lacks_triggers(const tpcd_input *input)
{
    return input->reader && !source_is_recording(input->reader->frames) &&
           source_kind(input->reader->frames) != TPCD_FILE_CTF;
}

static uint32_t kinds_for(const tpcd_query *self)
{
    if (self->subject == TABLE_OF_DIGITS)
        return TPCD_HOLDS_SAMPLES;
    if (self->subject == TABLE_OF_TRIGGERS)
        return TPCD_HOLDS_ANY_SOURCE | TPCD_HOLDS_TRIGGERS;
    bool needs_clusters = self->has_positions || selection_limits(&self->selection, BY_TIME);
    return TPCD_HOLDS_ANY_SOURCE |
           (self->subject == TABLE_OF_STARTS && !needs_clusters ? TPCD_HOLDS_STARTS : 0);
}

tpcd_status api_query_plan(const tpcd_query *self, const tpcd_input *input, tpcd_request *request,
                           result_table *table, uint32_t *kind)
{
    *kind = choose_kind(self->subject, api_input_kinds(input));
    if (self->subject == TABLE_OF_TRIGGERS && lacks_triggers(input))
        return API_FAIL(TPCD_ERROR_ARGUMENT,
                        "a %s file has no triggers; give the raw or .tf file that it came from",
                        tpcd_file_extension(source_kind(input->reader->frames)));
    if (self->subject == TABLE_OF_TRIGGERS && !input->reader && input->offered &&
        !(input->offered & (TPCD_HOLDS_TRIGGERS | TPCD_HOLDS_CTF)))
        return API_FAIL(TPCD_ERROR_ARGUMENT,
                        "the message has no triggers; add them to the daemon's output.products");
    if (!(*kind & kinds_for(self)))
        return API_FAIL(TPCD_ERROR_ARGUMENT, "%s holds %s, not %s", input->path ? input->path : "the frame",
                        source_words(*kind),
                        self->subject == TABLE_OF_DIGITS ? "pages or digits" : "clusters");
    request->products = 0;
    request->per_sector = false;
    *table = (result_table){0};
    if (self->subject) {
        *table = result_table_of(*kind == TPCD_HOLDS_STARTS ? TABLE_OF_BARE_STARTS : self->subject,
                                 TPCD_FILE_NPY, self->has_positions ? &request->seeding : NULL);
        result_table_ask(table, request);
    }
    request->products |= self->products;
    return TPCD_OK;
}

tpcd_status tpcd_query_check_setting(const tpcd_query *self, const tpcd_context *context,
                                     const tpcd_input *input, const char *key)
{
    if (!context || !input || !key)
        return API_NULL_ARGUMENT();
    const field *setting = settings_find(key, api_error());
    if (!setting)
        return TPCD_ERROR_ARGUMENT;
    if (self && setting->steps & (STEP_START | STEP_READ_PAGES))
        return API_FAIL(TPCD_ERROR_ARGUMENT,
                        "%s cannot change a frame that has been read; give it where the run is opened", key);
    tpcd_request request = context->setup.request;
    request.products = TPCD_WANT_CTF | TPCD_WANT_STARTS;
    uint32_t kind = choose_kind(0, api_input_kinds(input));
    result_table table;
    tpcd_status status = self ? api_query_plan(self, input, &request, &table, &kind) : TPCD_OK;
    if (status != TPCD_OK)
        return status;
    uint32_t steps = settings_steps(&context->values, &request, kind, request.products);
    const key_verdict verdict =
        settings_judge_key(key, steps | (!self || self->has_positions ? STEP_POSITION : 0));
    if (verdict.is_refused)
        return API_FAIL(TPCD_ERROR_ARGUMENT,
                        "%s cannot change the result, as %s here (the input holds %s); leave it out", key,
                        verdict.reason, source_words(kind));
    if (verdict.reason)
        listener_warn(&api_listener, "%s has no effect, as %s here", key, verdict.reason);
    return TPCD_OK;
}
