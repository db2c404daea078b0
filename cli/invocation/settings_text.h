/* The settings as YAML that reads back, and as the manual's page. */
#pragma once

#include "settings/settings.h"

#include <stdio.h>

void settings_print_yaml(const settings *self, FILE *out);
void settings_print_manual(FILE *out);
