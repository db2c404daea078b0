#include "objects.h"

#include "files/output/frame_writer.h"
#include "files/tables/pad_list.h"
#include "settings/nearest.h"
#include "settings/simulation_options.h"

#include <stdlib.h>

typedef struct {
    tpcd_pad_conditions pads;
    tpcd_pad_conditions links; /* only their deaths, which a later map of gains must not undo */
} conditions;

struct tpcd_simulator {
    settings values;
    simulation_options simulation;
    uint32_t zs_format, run;
    conditions *detector; /* NULL for an ideal one */
};

static const field options[] = {
    SIMULATION_OPTIONS(tpcd_simulator, "0-35"),
    SIMULATED_PAGE_OPTIONS(tpcd_simulator),
    {0},
};

/* The options that can name a file, beside "gain". */
static const char *const lists[] = {[LIST_OF_HOT_PADS] = "hot-pads",
                                    [LIST_OF_NOISY_PADS] = "noisy-pads",
                                    [LIST_OF_DEAD_LINKS] = "dead-links"};

/* Sets an option, or with NULL all defaults. */
static bool parse_option(void *self, const char *name, const char *value)
{
    tpcd_error *error = api_error();
    if (!name) {
        fields_initialise(options, self);
        return true;
    }
    nearest_name nearest = nearest_to(name);
    for (const field *option = options; option->name; option++) {
        if (names_match(option->name, name))
            return field_parse(option, self, value, error) ||
                   TPCD_FAIL(error, "%s: %s", name, error->message);
        nearest_consider(&nearest, option->name, option->name);
    }
    tpcd_error_set(error, "unknown option '%.120s'", name);
    return nearest_advise(&nearest, "`tpcd simulate --help` lists the options", error);
}

tpcd_status tpcd_simulator_new(const tpcd_settings *given, tpcd_simulator **made)
{
    if (!made)
        return API_NULL_ARGUMENT();
    *made = calloc(1, sizeof **made);
    tpcd_status status = *made ? api_settings_values(given, &(*made)->values) : API_NO_MEMORY();
    if (status == TPCD_OK)
        status = api_parse(parse_option, *made, NULL, NULL);
    if (status != TPCD_OK) {
        free(*made);
        *made = NULL;
    }
    return status;
}

void tpcd_simulator_free(tpcd_simulator *self)
{
    if (self)
        free(self->detector);
    free(self);
}

/* The number of a list, or their count for the gains. False for any other option. */
static bool find_condition(const char *name, size_t *list)
{
    for (*list = 0; *list < TPCD_LENGTH(lists); ++*list)
        if (names_match(lists[*list], name))
            return true;
    return names_match("gain", name);
}

/* NULL if memory ran out. */
static conditions *copy_conditions(const conditions *old)
{
    conditions *copy = malloc(sizeof *copy);
    tpcd_pad_conditions *ideal = old ? NULL : tpcd_pad_conditions_new();
    if (!copy || (!old && !ideal)) {
        free(copy);
        copy = NULL;
    } else if (old) {
        *copy = *old;
    } else {
        copy->pads = copy->links = *ideal;
    }
    free(ideal);
    return copy;
}

/* Reads the `value`, or if that is NULL the content. */
static bool read_condition(conditions *into, size_t list, const char *value, tpcd_span content,
                           gain_values meaning, tpcd_error *error)
{
    if (list < TPCD_LENGTH(lists)) {
        tpcd_pad_conditions *pads = list == LIST_OF_DEAD_LINKS ? &into->links : &into->pads;
        return value ? pad_list_load(value, (pad_list_kind)list, pads, error)
                     : pad_list_parse(content, (pad_list_kind)list, pads, error);
    }
    tpcd_error doubt = {0};
    bool is_read = value ? gain_file_load_gains(value, meaning, into->pads.gains, &doubt, error)
                         : gain_file_parse_gains("", content, meaning, into->pads.gains, &doubt, error);
    if (doubt.message[0])
        listener_warn(&api_listener, "gain: %s", doubt.message);
    return is_read;
}

/* It works on a copy, so that a failure changes nothing. */
static tpcd_status set_condition(tpcd_simulator *self, const char *name, size_t list, const char *value,
                                 tpcd_span content)
{
    conditions *changed = copy_conditions(self->detector);
    if (!changed)
        return API_NO_MEMORY();
    if (!read_condition(changed, list, value, content, self->values.gain_values, api_error())) {
        free(changed);
        return API_FAIL(TPCD_ERROR_ARGUMENT, "%s: %s", name, api_error()->message);
    }
    for (size_t sector = 0; sector < TPCD_SECTORS; sector++)
        for (size_t pad = 0; pad < TPCD_PADS; pad++)
            changed->pads.gains[sector][pad] *= changed->links.gains[sector][pad];
    free(self->detector);
    self->detector = changed;
    return TPCD_OK;
}

tpcd_status tpcd_simulator_set(tpcd_simulator *self, const char *option, const char *value)
{
    if (!self || !option || !value)
        return API_NULL_ARGUMENT();
    size_t list;
    return find_condition(option, &list) ? set_condition(self, option, list, value, (tpcd_span){0})
                                         : api_parse(parse_option, self, option, value);
}

tpcd_status tpcd_simulator_set_content(tpcd_simulator *self, const char *option, const void *bytes,
                                       size_t size)
{
    if (!self || !option || !bytes)
        return API_NULL_ARGUMENT();
    size_t list;
    return find_condition(option, &list) ? set_condition(self, option, list, NULL, (tpcd_span){bytes, size})
                                         : API_FAIL(TPCD_ERROR_ARGUMENT, "'%.120s' takes no table", option);
}

static bool append_pages(void *pages, tpcd_span more, tpcd_error *error)
{
    return tpcd_bytes_append(pages, more.bytes, more.size) || TPCD_FAIL(error, "out of memory");
}

tpcd_status tpcd_simulate(const tpcd_simulator *self, uint32_t number, tpcd_input **made)
{
    if (made)
        *made = NULL;
    if (!self || !made)
        return API_NULL_ARGUMENT();
    const tpcd_framing framing = settings_framing(&self->values);
    tpcd_simulation simulation = simulation_of(&self->simulation, framing.orbits);
    simulation.pads = self->detector ? &self->detector->pads : NULL;
    if (simulation.pads && tpcd_pad_conditions_miss(simulation.pads, self->simulation.sectors.has))
        listener_warn(&api_listener, TPCD_CONDITIONS_MISS_WORDS);
    const digit_supply supply = {.simulation = &simulation,
                                 .simulated_sectors = self->simulation.sectors.has,
                                 .simulated_frame = number};
    tpcd_frame frame = {.identity = {.id = (uint64_t)number + 1,
                                     .run = self->run,
                                     .first_orbit = framing.first_orbit + number * framing.orbits,
                                     .orbits = framing.orbits}};
    uint32_t threads = self->values.engine.threads ? self->values.engine.threads : tpcd_cores_allowed();
    frame_writer writer = {.kind = TPCD_FILE_RAW,
                           .zs_format = self->zs_format,
                           .pool =
                               tpcd_pool_new(TPCD_MIN(threads, self->simulation.sectors.count), api_error())};
    if (!writer.pool)
        return TPCD_ERROR_ENGINE;
    tpcd_bytes pages = {0};
    bool fits = frame_writer_encode(&writer, &(tpcd_sink){append_pages, &pages}, &frame.identity, &supply,
                                    api_error());
    tpcd_pool_destroy(&writer.pool);
    frame.copy.bytes = pages.at;
    if (fits && tpcd_frame_add_pages(&frame, (tpcd_span){pages.at, pages.count}, false))
        return api_input_of(&frame, made);
    tpcd_frame_clear(&frame);
    return API_NO_MEMORY();
}
