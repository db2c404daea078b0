/* Which settings bear on a piece of work. */
#pragma once

#include "settings/settings.h"

/* The processing_steps that turn the rawest of the `held` kinds of data into the products. `request` is the
 * one that was prepared from the settings. */
uint32_t settings_steps(const settings *self, const tpcd_request *request, uint32_t held, uint32_t products);

typedef struct {
    const char *reason; /* such as "nothing is seeded"; NULL if the key is of use */
    bool is_refused;    /* otherwise a reason deserves only a warning */
} key_verdict;

key_verdict settings_judge_key(const char *key, uint32_t steps);
