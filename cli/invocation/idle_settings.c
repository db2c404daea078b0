#include "invocation/idle_settings.h"

#include "settings/steps.h"
#include "util/log.h"

uint32_t steps_between(const invocation *call, uint32_t held, uint32_t products)
{
    return settings_steps(&call->settings, &call->setup.request, held, products);
}

uint32_t steps_for(const invocation *call, const source *frames, uint32_t products)
{
    return steps_between(call, source_holds(frames), products);
}

static text key_of(const char *assignment)
{
    text key = {0};
    text_add(&key, "%.*s", (int)strcspn(assignment, "="), assignment);
    return key;
}

exit_status refuse_idle_settings(invocation *call, uint32_t steps, const source *frames)
{
    text input = {0};
    if (frames && source_holds(frames))
        text_add(&input, " (the input holds %s)", source_words(source_holds(frames)));
    for (size_t i = 0; i < call->assignments.count; i++) {
        const text key = key_of(call->assignments.at[i]);
        const key_verdict verdict = settings_judge_key(key.chars, steps);
        if (verdict.is_refused)
            return COMMAND_FAIL(call, EXIT_USAGE,
                                "--set %s cannot change the result, as %s here%s; leave it out", key.chars,
                                verdict.reason, input.chars);
    }
    for (size_t i = 0; i < call->assignments.count; i++) {
        const text key = key_of(call->assignments.at[i]);
        const key_verdict verdict = settings_judge_key(key.chars, steps);
        if (verdict.reason)
            log_warning("--set %s has no effect, as %s here", key.chars, verdict.reason);
    }
    return EXIT_DONE;
}
