#include "settings/o2_keys.h"

#include "settings/nearest.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A shell leaves the backslash of a continued line in a string between single quotes. */
#define BLANKS " \t\\"

typedef enum {
    CHANGES_CLUSTERS, /* refused */
    MAY_MATTER,       /* to some inputs or products only, so it gets a warning */
    ENDS_NOISE_TEST,
} effect;

/* One of O2's keys that bears on the results, but is not a setting under another name. */
typedef struct {
    const char *name;     /* with '*' at its end, every key that begins so */
    const char *harmless; /* the value with which O2 does as tpcd does, or NULL */
    effect effect;
    const char *advice;
} foreign_key;

static const foreign_key foreign_keys[] = {
    {"GPU_proc.disableTPCNoisyPadFilter", "0", ENDS_NOISE_TEST, NULL},
    {"GPU_proc.tpcSingleSector", "-1", CHANGES_CLUSTERS, "remove it; file commands take --sectors"},
    {"GPU_global.gainCalibFile", "", CHANGES_CLUSTERS, "give the gains as clustering.gain instead"},
    {"GPU_rec.fwdTPCDigitsAsClusters", "0", CHANGES_CLUSTERS, "remove it; `tpcd convert` writes digits"},
    {"GPU_proc.tpcApply*", "0", CHANGES_CLUSTERS, "remove it to get the clusters without that filter"},
    {"GPU_proc_nn.applyNN*", "0", CHANGES_CLUSTERS, "remove it to get those of the classic cluster finder"},
    {"GPU_rec_tpc.cf*", NULL, CHANGES_CLUSTERS, "check its spelling, or remove it"},
    {"GPU_rec_tpc.noisy*", NULL, CHANGES_CLUSTERS, "check its spelling, or remove it"},
    {"GPU_rec_tpc.zsThreshold", "0", MAY_MATTER, "O2 drops input digits below it, and tpcd keeps them"},
    {"GPU_rec_tpc.compressionTypeMask", NULL, MAY_MATTER, "set compression.rounding and compression.tracks"},
    {"GPU_rec_tpc.compressionSortOrder", "0", MAY_MATTER, "tpcd compresses clusters in the order of time"},
    {"GPU_rec_tpc.rejectionStrategy", "0", MAY_MATTER, "tpcd's compression drops no cluster"},
    {"GPU_global.solenoidBzNominalGPU", NULL, MAY_MATTER, "set compression.bz or decompression.bz"},
    {"GPU_global.continuousMaxTimeBin", "-1", MAY_MATTER, "set frame.orbits"},
    {"GPU_global.tpcTriggeredMode", "0", MAY_MATTER, "tpcd takes all data as continuous"},
};

typedef struct {
    settings *target;
    text *ignored;
    bool ends_noise_test;
} reading;

static const foreign_key *find_foreign(const char *key)
{
    for (const foreign_key *entry = foreign_keys; entry < foreign_keys + TPCD_LENGTH(foreign_keys); entry++) {
        size_t length = strcspn(entry->name, "*");
        if (strncasecmp(entry->name, key, length) == 0 && (entry->name[length] || !key[length]))
            return entry;
    }
    return NULL;
}

static bool is_harmless(const foreign_key *entry, const char *value)
{
    if (!entry->harmless || !*entry->harmless || !*value)
        return entry->harmless && !*entry->harmless && !*value;
    char *end;
    double number = strtod(strcasecmp(value, "false") == 0 ? "0" : value, &end);
    return !*end && number == strtod(entry->harmless, NULL);
}

/* The key with a bearing on the results that this one is nearly, or NULL. Only O2's names count, since tpcd's
 * own are such short words as other detectors' keys may well end in. */
static const char *meant_key(const char *key)
{
    nearest_name search = {.typed = last_word(key)};
    for (const field *entry = settings_table; entry->name; entry++)
        if (entry->o2_name)
            nearest_consider(&search, last_word(entry->o2_name), entry->o2_name);
    for (size_t i = 0; i < TPCD_LENGTH(foreign_keys); i++)
        if (!strchr(foreign_keys[i].name, '*'))
            nearest_consider(&search, last_word(foreign_keys[i].name), foreign_keys[i].name);
    /* Beyond the GPU code's own groups, names such as "recThreshold" are near by chance. */
    bool is_akin = strncasecmp(key, "GPU", 3) == 0 && strncasecmp(key, "GPU_QA.", 7) != 0;
    return is_akin || search.distance <= 1 ? search.best : NULL;
}

static bool follow_foreign(reading *self, const foreign_key *entry, const char *key, const char *value,
                           tpcd_error *error)
{
    bool harmless = is_harmless(entry, value);
    if (entry->effect == ENDS_NOISE_TEST) {
        const field as_switch = {key, offsetof(reading, ends_noise_test), .type = FIELD_SWITCH};
        return field_parse(&as_switch, self, value, error) || TPCD_FAIL(error, "%s: %s", key, error->message);
    }
    if (!harmless && entry->effect == CHANGES_CLUSTERS)
        return TPCD_FAIL(error, "%.120s=%.120s changes O2's clusters in a way that tpcd cannot follow; %s",
                         key, value, entry->advice);
    if (!harmless)
        log_warning("--configKeyValues: %s=%s has no effect here; %s", key, value, entry->advice);
    return true;
}

static bool is_own_key(const char *key)
{
    char heading[32];
    snprintf(heading, sizeof heading, "%.*s", (int)strcspn(key, "."), key);
    return !strchr(key, '.') || settings_has_heading(heading);
}

/* Where a semicolon is missing, the next assignment would be ignored as a part of this value. */
static bool hides_assignment(const char *value)
{
    const char *group = strstr(value, "GPU_");
    return group && group[strcspn(group, ".= ")] == '.' && strchr(group, '=');
}

static bool assign(reading *self, const char *key, const char *value, tpcd_error *error)
{
    if (hides_assignment(value) || strpbrk(key, " \t,\"'"))
        return TPCD_FAIL(error, "'%.120s=%.120s' is not one KEY=VALUE; put only ';' between them", key,
                         value);
    const field *setting = settings_find(key, error);
    bool leaves_fragment_open =
        setting && setting->offset == offsetof(settings, request.clustering.fragment) && !strcmp(value, "-1");
    if (leaves_fragment_open)
        return true;
    if (setting || is_own_key(key))
        return settings_set(self->target, key, value, error);

    const foreign_key *foreign = find_foreign(key);
    const char *meant = foreign && !strchr(foreign->name, '*') ? NULL : meant_key(key);
    if (meant)
        return TPCD_FAIL(error, "unknown key '%.120s'; the nearest is '%s'", key, meant);
    if (foreign)
        return follow_foreign(self, foreign, key, value, error);
    text_separate(self->ignored, ", ");
    text_add(self->ignored, "%s", key);
    return true;
}

static bool assign_all(reading *self, char *rest, tpcd_error *error)
{
    while (rest) {
        char *value = text_trim(strsep(&rest, ";\r\n"), BLANKS);
        if (!*value)
            continue;
        if (*value == '=' || !strchr(value, '='))
            return TPCD_FAIL(error, "'%.120s' is not KEY=VALUE", value);
        char *key = strsep(&value, "=");
        if (!assign(self, text_trim(key, BLANKS), text_trim(value, BLANKS), error))
            return false;
    }
    return true;
}

bool settings_set_o2_keys(settings *self, const char *assignments, text *ignored, tpcd_error *error)
{
    char *copy = strdup(assignments);
    if (!copy)
        return TPCD_FAIL(error, "out of memory");
    reading state = {self, ignored, false};
    bool valid = assign_all(&state, copy, error);
    free(copy);
    if (state.ends_noise_test) /* last, since in O2 it wins over the two thresholds wherever it stands */
        self->request.clustering.noisy_per_mille = self->request.clustering.noisy_run = 0;
    return valid;
}
