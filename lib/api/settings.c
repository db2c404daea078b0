#include "objects.h"

#include <locale.h>
#include <stdlib.h>

tpcd_status api_parse(bool (*parse)(void *object, const char *key, const char *value), void *object,
                      const char *key, const char *value)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return API_NO_MEMORY();
    locale_t callers = uselocale(plain);
    bool valid = parse(object, key, value);
    uselocale(callers);
    freelocale(plain);
    return valid ? TPCD_OK : TPCD_ERROR_ARGUMENT;
}

/* Sets a key, or with NULL all defaults. */
static bool parse_setting(void *values, const char *key, const char *value)
{
    if (key)
        return settings_set(values, key, value, api_error());
    settings_initialise(values);
    return true;
}

tpcd_status api_settings_values(const tpcd_settings *given, settings *values)
{
    if (!given)
        return api_parse(parse_setting, values, NULL, NULL);
    *values = given->values;
    return TPCD_OK;
}

tpcd_status tpcd_settings_new(tpcd_settings **made)
{
    if (!made)
        return API_NULL_ARGUMENT();
    *made = calloc(1, sizeof **made);
    tpcd_status status = *made ? api_settings_values(NULL, &(*made)->values) : API_NO_MEMORY();
    if (status != TPCD_OK) {
        free(*made);
        *made = NULL;
    }
    return status;
}

void tpcd_settings_free(tpcd_settings *self)
{
    if (self)
        free(self->gain.at);
    free(self);
}

const char *tpcd_setting_name(size_t number)
{
    const field *entry = settings_table;
    while (entry->name && (!entry->is_for_library || number-- > 0))
        entry++;
    return entry->name;
}

tpcd_status tpcd_settings_set_gain(tpcd_settings *self, const void *bytes, size_t size)
{
    if (!self || !bytes)
        return API_NULL_ARGUMENT();
    if (size == 0)
        return API_FAIL(TPCD_ERROR_ARGUMENT, "clustering.gain: the map is empty");
    tpcd_bytes copy = {0};
    if (!tpcd_bytes_append(&copy, bytes, size))
        return API_NO_MEMORY();
    free(self->gain.at);
    self->gain = copy;
    self->values.gain_path[0] = '\0';
    return TPCD_OK;
}

tpcd_status tpcd_settings_set(tpcd_settings *self, const char *key, const char *value)
{
    if (!self || !key || !value)
        return API_NULL_ARGUMENT();
    const field *entry = settings_find(key, api_error());
    if (!entry)
        return TPCD_ERROR_ARGUMENT;
    if (!entry->is_for_library)
        return API_FAIL(TPCD_ERROR_ARGUMENT, "%s is a setting of the tpcd program, not of the library", key);
    uint32_t products = self->values.request.products;
    tpcd_status status = api_parse(parse_setting, &self->values, key, value);
    if (status == TPCD_OK && entry->offset == offsetof(settings, gain_path))
        self->gain.count = 0;
    if (!(self->values.request.products & TPCD_WANT_STATUS))
        return status;
    self->values.request.products = products;
    return API_FAIL(TPCD_ERROR_ARGUMENT, "%s: only the daemon makes 'status'; see tpcd_output_counter", key);
}
