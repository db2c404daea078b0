/* The settings as JSON. */
#pragma once

#include "settings/settings.h"

#include <jansson.h>

json_t *field_to_json(const field *self, const void *owner);
json_t *settings_to_json(const settings *self);
