#include "invocation/standard_streams.h"

#include <fcntl.h>
#include <unistd.h>

static bool is_output_closed;

bool standard_streams_reserve(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) >= 0)
            continue;
        is_output_closed |= descriptor == STDOUT_FILENO;
        /* Unlike /dev/null, a folder cannot be opened again for writing as /dev/fd/1. */
        if ((descriptor == STDOUT_FILENO ? open("/", O_PATH) : open("/dev/null", O_RDWR)) != descriptor)
            return false;
    }
    return true;
}

bool standard_output_is_closed(void)
{
    return is_output_closed;
}
