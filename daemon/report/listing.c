#include "report/listing.h"

#include "settings/field.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>

enum { MARGIN = 11 };

void text_add_numbers(text *self, const bool *is_set, uint32_t count)
{
    assert(count <= TPCD_CRUS);
    number_set numbers = {0};
    for (uint32_t i = 0; i < count; i++)
        numbers.count += numbers.has[i] = is_set[i];
    field_format(&(field){.type = FIELD_NUMBERS}, &numbers, self);
}

void listing_end_with_reader(void)
{
    signal(SIGPIPE, SIG_DFL);
}

void listing_print(const char *label, const char *format, ...)
{
    char line[sizeof(text)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    text_make_plain(line);
    printf("%-*s %s\n", MARGIN, label, line);
}

void listing_print_rest(uint64_t total, uint64_t printed, const char *option)
{
    if (total > printed)
        listing_print("", "and %" PRIu64 " more; see %s", total - printed, option);
}

double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}
