#include "objects.h"

tpcd_error *api_error(void)
{
    static _Thread_local tpcd_error last;
    return &last;
}

const char *tpcd_last_error(void)
{
    return api_error()->message;
}

static _Thread_local text warnings;

static void keep_warning(void *context, bool is_warning, const char *message)
{
    (void)context;
    if (!is_warning)
        return;
    size_t start = warnings.length;
    text_add(&warnings, "%s", message);
    text_make_plain(warnings.chars + start);
    text_add(&warnings, "\n");
}

const tpcd_listener api_listener = {.notify = keep_warning};

const char *tpcd_take_warnings(void)
{
    const char *taken = warnings.length > 0 ? warnings.chars : "";
    warnings.length = 0;
    return taken;
}
