#include "settings/settings.h"

#include "settings/nearest.h"

#include <string.h>

void settings_initialise(settings *self)
{
    *self = (settings){.request = tpcd_default_request(0)};
    fields_initialise(settings_table, self);
}

static const char *last_word(const char *key)
{
    const char *dot = strrchr(key, '.');
    return dot ? dot + 1 : key;
}

/* The right word under the wrong heading, or under none, is nearer than a wrong word. */
static const char *nearest_key(const char *key)
{
    nearest_name whole = {.typed = key}, word = {.typed = last_word(key)};
    for (const field *entry = settings_table; entry->name; entry++) {
        nearest_consider(&whole, entry->name, entry->name);
        nearest_consider(&word, last_word(entry->name), entry->name);
        if (entry->o2_name) {
            nearest_consider(&whole, entry->o2_name, entry->o2_name);
            nearest_consider(&word, last_word(entry->o2_name), entry->o2_name);
        }
    }
    return word.distance <= 2 && word.distance + 2 < whole.distance ? word.best : whole.best;
}

static bool is_o2_name(const field *entry, const char *key)
{
    return entry->o2_name &&
           (names_match(entry->o2_name, key) || names_match(last_word(entry->o2_name), key));
}

const field *settings_find(const char *key, tpcd_error *error)
{
    for (const field *entry = settings_table; entry->name; entry++)
        if (names_match(entry->name, key) || is_o2_name(entry, key))
            return entry;
    tpcd_error_set(error, "unknown setting '%.120s'; the nearest is '%s'", key, nearest_key(key));
    return NULL;
}

bool settings_set(settings *self, const char *key, const char *value, tpcd_error *error)
{
    const field *entry = settings_find(key, error);
    if (!entry)
        return false;
    if (!field_parse(entry, self, value, error))
        return TPCD_FAIL(error, "%s: %s", key, error->message);
    self->orbits_are_given |= entry->offset == offsetof(settings, orbits);
    return true;
}

static bool check_distinct(const char *key, const address_list *list, tpcd_error *error)
{
    for (uint32_t i = 0; i < list->count; i++)
        for (uint32_t j = 0; j < i; j++)
            if (strcmp(list->at[i], list->at[j]) == 0 && !strstr(list->at[i], ":*"))
                return TPCD_FAIL(error, "%s has %s twice", key, list->at[i]);
    return true;
}

bool settings_check(const settings *self, tpcd_error *error)
{
    const channel_settings *input = &self->input;
    bool one_peer_each = input->method == METHOD_CONNECT || input->pattern == PATTERN_PAIR;
    if (one_peer_each && self->senders > input->addresses.count)
        return TPCD_FAIL(error,
                         "input.senders is %u, but each of the %u in input.address reaches only one; "
                         "list more addresses, or bind a pull socket",
                         self->senders, input->addresses.count);
    return check_distinct("input.address", &input->addresses, error) &&
           check_distinct("output.address", &self->output.addresses, error);
}

tpcd_framing settings_framing(const settings *self)
{
    return (tpcd_framing){self->orbits, self->first_orbit.is_set, self->first_orbit.value,
                          !self->orbits_are_given};
}

uint32_t settings_senders(const settings *self)
{
    return self->senders ? self->senders : self->input.addresses.count;
}

bool settings_know_senders(const settings *self)
{
    return settings_senders(self) == self->input.addresses.count;
}
