#include "config/settings_json.h"

#include "settings/field_value.h"
#include "settings/quantity.h"
#include "util/json.h"

#include <string.h>

json_t *field_to_json(const field *self, const void *owner)
{
    any_value value;
    bool is_set = field_load(self, owner, &value);
    if (is_set && (self->type == FIELD_NUMBER || self->type == FIELD_OPTIONAL))
        return json_of_count(self->type == FIELD_NUMBER ? value.number : value.optional.value);
    if (is_set && self->type == FIELD_INTEGER)
        return json_integer(value.integer);
    if (is_set && self->type == FIELD_BYTES)
        return json_of_count(value.bytes);
    if (is_set && (self->type == FIELD_REAL || self->type == FIELD_SECONDS))
        return json_real(self->type == FIELD_REAL ? quantity_shortest(value.real) : value.seconds);
    if (self->type == FIELD_SWITCH)
        return json_boolean(value.is_on);

    text words = {0};
    field_format(self, owner, &words);
    if (!is_set || !field_is_list(self))
        return json_of_text(words.chars);
    json_t *list = json_array();
    for (char *rest = words.chars; rest;)
        json_array_append_new(list, json_of_text(text_trim(strsep(&rest, ","), " ")));
    return list;
}

json_t *settings_to_json(const settings *self)
{
    json_t *root = json_object();
    for (const field *entry = settings_table; entry->name; entry++)
        json_set_path(root, entry->name, field_to_json(entry, self));
    return root;
}
