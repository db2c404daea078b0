#include "settings/steps.h"

uint32_t settings_steps(const settings *self, const tpcd_request *request, uint32_t held, uint32_t products)
{
    uint32_t rawest = held & -held, steps = 0;
    if (rawest & TPCD_HOLDS_STARTS)
        return 0;
    products = tpcd_products_needed(products);
    bool needs_clusters = products & TPCD_WANT_CLUSTERS;
    if (rawest & TPCD_HOLDS_PAGES)
        steps |= STEP_READ_PAGES;
    if (rawest & TPCD_HOLDS_SAMPLES && needs_clusters)
        steps |= STEP_CLUSTER | (request->clustering.gain || self->gain_path[0] ? STEP_CORRECT_GAIN : 0);
    if (rawest & TPCD_HOLDS_CTF)
        steps |= STEP_READ_CTF;
    if (request->keeps_arrays)
        return steps;
    if (rawest & TPCD_HOLDS_ANY_COMPRESSED && needs_clusters)
        steps |= STEP_DECOMPRESS;
    if (products & TPCD_WANT_STARTS)
        steps |= STEP_SEED;
    if (products & TPCD_WANT_COMPRESSED)
        steps |= STEP_COMPRESS | (self->request.compression.uses_tracks ? STEP_SEED : 0);
    if (products & TPCD_WANT_COMPRESSED && self->request.compression.rounds)
        steps |= STEP_ROUND;
    return steps;
}

/* NULL if the setting bears on one of the steps. */
static const char *reason_against(const field *setting, uint32_t steps)
{
    static const struct {
        processing_step step;
        const char *reason;
    } reasons[] = {
        {STEP_CLUSTER, "no clusters are found"},
        {STEP_DECOMPRESS, "nothing is decompressed"},
        {STEP_READ_CTF, "no CTF is read"},
        {STEP_SEED, "nothing is seeded"},
        {STEP_COMPRESS, "nothing is compressed"},
        {STEP_READ_PAGES, "no frames of pages are read"},
        {STEP_CORRECT_GAIN, "no map of clustering.gain is applied"},
        {STEP_ROUND, "nothing is compressed with compression.rounding"},
        {STEP_CHOOSE_PRODUCTS, "the command chooses its own products"},
        {STEP_LAY_OUT, "nothing is published"},
    };
    if (setting->steps ? setting->steps & (steps | STEP_START) : setting->is_for_library)
        return NULL;
    for (size_t i = 0; i < TPCD_LENGTH(reasons); i++)
        if (setting->steps & reasons[i].step)
            return reasons[i].reason;
    return "no daemon runs";
}

/* One of O2's keys can stand for several settings, and is of use if any of them is. */
key_verdict settings_judge_key(const char *key, uint32_t steps)
{
    tpcd_error unused;
    const field *first = settings_find(key, &unused);
    for (const field *setting = first; setting; setting = settings_find_next(setting, key))
        if (!reason_against(setting, steps))
            return (key_verdict){0};
    return first ? (key_verdict){reason_against(first, steps), first->steps && !first->may_be_idle}
                 : (key_verdict){0};
}
