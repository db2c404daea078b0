#include "invocation/command.h"

#include "invocation/standard_streams.h"

#include <stdarg.h>

void command_say(const invocation *call, const char *format, ...)
{
    if (call->wants_json || call->is_quiet || standard_output_is_closed())
        return;
    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr); /* keeps a progress bar off the line */
    log_show_status(NULL);
    vprintf(format, arguments);
    putchar('\n');
    funlockfile(stderr);
    va_end(arguments);
}

bool command_start_processor(invocation *call)
{
    return processor_setup_start(&call->setup, &call->settings, &terminal_listener, &call->error);
}
