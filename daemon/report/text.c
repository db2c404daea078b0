#include "report/text.h"

#include <stdarg.h>
#include <stdio.h>

void text_add(text *self, const char *format, ...)
{
    size_t room = sizeof self->chars - self->length;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(self->chars + self->length, room, format, arguments);
    va_end(arguments);
    if (length > 0)
        self->length += TPCD_MIN((size_t)length, room - 1);
}

void text_separate(text *self, const char *separator)
{
    if (self->length > 0)
        text_add(self, "%s", separator);
}

void text_add_bytes(text *self, double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < TPCD_LENGTH(units); unit++)
        bytes /= 1000;
    text_add(self, "%.3g %s", bytes, units[unit]);
}

void text_add_stream(text *self, uint32_t stream)
{
    text_add(self, "CRU %u endpoint %u", stream / 2, stream % 2);
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
