#include "support/testing.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

uint8_t *read_vector(const char *name, size_t *size)
{
    const char *folder = getenv("TPCD_VECTORS");
    struct stat status = {0};
    if (!folder || stat(folder, &status) != 0)
        skip();

    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_int_equal(fstat(fileno(file), &status), 0);
    *size = (size_t)status.st_size;
    uint8_t *bytes = calloc(*size + 1, 1); /* the spare byte ends a text file */
    assert_non_null(bytes);
    assert_int_equal(fread(bytes, 1, *size, file), *size);
    fclose(file);
    return bytes;
}
