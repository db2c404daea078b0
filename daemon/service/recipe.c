#include "service/recipe.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_GAIN_BYTES = sizeof(float) * TPCD_SECTORS * TPCD_PADS };

recipe *recipe_new(const tpcd_request *request)
{
    recipe *self = malloc(sizeof *self);
    if (self)
        *self = (recipe){.request = *request, .references = 1};
    return self;
}

/* Read and not mapped, as a file that shrinks under a mapping would end the process. */
static tpcd_gain_map *read_gain(const char *path, tpcd_error *error)
{
    FILE *file = fopen(path, "rbe");
    uint8_t *bytes = file ? malloc(MAX_GAIN_BYTES + 1) : NULL;
    size_t size = bytes ? fread(bytes, 1, MAX_GAIN_BYTES + 1, file) : 0;
    tpcd_gain_map *gain = NULL;
    if (!bytes || ferror(file))
        tpcd_error_set(error, "%s", strerror(errno));
    else if (size > MAX_GAIN_BYTES)
        tpcd_error_set(error, "it is larger than a gain map of %d bytes", MAX_GAIN_BYTES);
    else
        gain = tpcd_gain_map_new((tpcd_span){bytes, size}, error);
    if (file)
        fclose(file);
    free(bytes);
    return gain;
}

recipe *recipe_load(const tpcd_request *request, const char *gain_path, tpcd_error *error)
{
    tpcd_gain_map *gain = *gain_path ? read_gain(gain_path, error) : NULL;
    if (*gain_path && !gain) {
        tpcd_error_set(error, "clustering.gain: %s: %s", gain_path, error->message);
        return NULL;
    }
    recipe *self = recipe_new(request);
    if (!self) {
        tpcd_error_set(error, "out of memory");
        tpcd_gain_map_destroy(&gain);
        return NULL;
    }
    self->request.clustering.gain = self->own_gain = gain;
    return self;
}

recipe *recipe_retain(recipe *self)
{
    self->references++;
    return self;
}

void recipe_release(recipe **self)
{
    if (*self && --(*self)->references == 0) {
        tpcd_gain_map_destroy(&(*self)->own_gain);
        free(*self);
    }
    *self = NULL;
}
