#include "report/log.h"

#include "report/text.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

static _Atomic log_level least_level = LOG_INFO;

void log_set_least_level(log_level level)
{
    least_level = level;
}

void log_line(log_level level, const char *format, ...)
{
    static const char *const labels[] = {
        [LOG_INFO] = "", [LOG_WARNING] = "warning: ", [LOG_ERROR] = "error: "};
    if (level < least_level)
        return;
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_make_plain(line);
    fprintf(stderr, "tpcd: %s%s\n", labels[level], line);
}
