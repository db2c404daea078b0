/* Finds what a mistyped name was meant to be. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Set `typed` and leave the rest zero. */
typedef struct {
    const char *typed;
    const char *best; /* NULL until something has been considered */
    size_t distance;
} nearest_name;

/* `spelling` is compared with what was typed, and `name` is what to suggest for it. */
void nearest_consider(nearest_name *search, const char *spelling, const char *name);

/* Letter case does not count, nor does the choice between '-' and '_'. */
bool names_match(const char *a, const char *b);
