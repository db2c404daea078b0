#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void tpcd_error_set(tpcd_error *error, const char *format, ...)
{
    tpcd_error fresh; /* an argument may be the old message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
}
