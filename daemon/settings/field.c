#include "settings/field.h"

#include "report/json.h"
#include "settings/nearest.h"
#include "settings/quantity.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef union {
    uint32_t number;
    int32_t integer;
    optional_number optional;
    float real;
    uint64_t bytes;
    double seconds;
    bool is_on;
    char path[PATH_CHARS];
    address_list addresses;
    number_set numbers;
} any_value;

static const size_t value_sizes[] = {
    [FIELD_NUMBER] = sizeof(uint32_t),
    [FIELD_INTEGER] = sizeof(int32_t),
    [FIELD_OPTIONAL] = sizeof(optional_number),
    [FIELD_REAL] = sizeof(float),
    [FIELD_BYTES] = sizeof(uint64_t),
    [FIELD_SECONDS] = sizeof(double),
    [FIELD_SWITCH] = sizeof(bool),
    [FIELD_CHOICE] = sizeof(uint32_t),
    [FIELD_FLAGS] = sizeof(uint32_t),
    [FIELD_PATH] = PATH_CHARS,
    [FIELD_ADDRESSES] = sizeof(address_list),
    [FIELD_HOST_PORT] = ADDRESS_CHARS,
    [FIELD_NUMBERS] = sizeof(number_set),
    [FIELD_IPC_ADDRESS] = ADDRESS_CHARS,
};

static const choice switch_words[] = {{"true", 1}, {"false", 0}, {"yes", 1}, {"no", 0}, {"on", 1},
                                      {"off", 0},  {"1", 1},     {"0", 0},   {0}};

static const char *name_of(const choice *choices, uint32_t value)
{
    while (choices->name && choices->value != value)
        choices++;
    return choices->name;
}

static bool parse_choice(const choice *choices, const char *word, uint32_t *value)
{
    while (choices->name && !names_match(choices->name, word))
        choices++;
    *value = choices->value;
    return choices->name != NULL;
}

static bool parse_in_range(const field *self, const char *word, const unit *units, double *value)
{
    return quantity_parse(word, units, value) && *value >= self->least && *value <= self->most;
}

static bool parse_integer(const field *self, const char *word, double *value)
{
    return parse_in_range(self, word, NULL, value) && *value == floor(*value) &&
           !quantity_may_have_thousands(word, '.');
}

static bool parse_whole(const field *self, const char *word, uint32_t *number)
{
    double value;
    if (!parse_integer(self, word, &value))
        return false;
    *number = (uint32_t)value;
    return self->step == 0 || *number % self->step == 0;
}

static bool ends_with_port(const char *word)
{
    const char *port = strrchr(word, ':');
    size_t digits = port ? strspn(++port, "0123456789") : 0;
    bool is_number = digits > 0 && !port[digits] && strtoul(port, NULL, 10) <= UINT16_MAX;
    return is_number || (port && strcmp(port, "*") == 0);
}

static bool add_address(const field *self, const char *word, address_list *list)
{
    bool is_tcp = strncmp(word, "tcp://", 6) == 0, is_ipc = strncmp(word, "ipc://", 6) == 0;
    if ((!is_tcp && !is_ipc) || !word[6] || strlen(word) >= ADDRESS_CHARS || list->count >= self->most)
        return false;
    if (is_tcp && !ends_with_port(word + 6))
        return false;
    snprintf(list->at[list->count++], ADDRESS_CHARS, "%s", word);
    return true;
}

/* An abstract or a wildcard address has no file whose mode could keep others out. */
static bool parse_ipc_address(const char *word, char address[ADDRESS_CHARS])
{
    if (names_match(AUTOMATIC_ADDRESS, word))
        word = AUTOMATIC_ADDRESS;
    else if (strncmp(word, "ipc://", 6) != 0 || strchr("@*", word[6]))
        return false;
    return snprintf(address, ADDRESS_CHARS, "%s", word) < ADDRESS_CHARS;
}

/* Takes "7" or "30-39". */
static bool add_numbers(const field *self, char *word, number_set *set)
{
    char *dash = strchr(word, '-');
    if (dash)
        *dash = '\0';
    uint32_t first, last;
    if (!parse_whole(self, word, &first) || !parse_whole(self, dash ? dash + 1 : word, &last) || last < first)
        return false;
    for (uint32_t number = first; number <= last; number++) {
        set->count += !set->has[number];
        set->has[number] = true;
    }
    return true;
}

static bool parse_item(const field *self, char *word, any_value *value)
{
    double real = 0;
    uint32_t chosen = 0;
    bool valid = false;
    switch (self->type) {
    case FIELD_NUMBER:
        return parse_whole(self, word, &value->number);
    case FIELD_INTEGER:
        valid = parse_integer(self, word, &real);
        value->integer = valid ? (int32_t)real : 0;
        return valid;
    case FIELD_OPTIONAL:
        value->optional.is_set = true;
        return parse_whole(self, word, &value->optional.value);
    case FIELD_REAL:
        value->real = strtof(word, NULL); /* by way of a double it would be rounded twice */
        return parse_in_range(self, word, NULL, &real);
    case FIELD_BYTES:
        valid = parse_in_range(self, word, byte_units, &real);
        value->bytes = valid ? (uint64_t)llround(real) : 0;
        return valid;
    case FIELD_SECONDS:
        return parse_in_range(self, word, time_units, &value->seconds);
    case FIELD_SWITCH:
        valid = parse_choice(switch_words, word, &chosen);
        value->is_on = chosen;
        return valid;
    case FIELD_CHOICE:
    case FIELD_FLAGS:
        valid = parse_choice(self->choices, word, &chosen);
        value->number |= chosen;
        return valid;
    case FIELD_PATH:
        return *word && snprintf(value->path, PATH_CHARS, "%s", word) < PATH_CHARS;
    case FIELD_ADDRESSES:
        return add_address(self, word, &value->addresses);
    case FIELD_HOST_PORT:
        return *word != ':' && !strchr(word, '/') && ends_with_port(word) &&
               snprintf(value->path, ADDRESS_CHARS, "%s", word) < ADDRESS_CHARS;
    case FIELD_NUMBERS:
        return add_numbers(self, word, &value->numbers);
    case FIELD_IPC_ADDRESS:
        return parse_ipc_address(word, value->path);
    }
    return false;
}

static void make_unset(const field *self, any_value *value)
{
    memset(value, 0, sizeof *value);
    if (self->type == FIELD_INTEGER)
        value->integer = self->unset_number;
    else if (self->type == FIELD_REAL)
        value->real = (float)self->unset_number;
}

static bool takes_decimals(const field *self)
{
    return self->type == FIELD_REAL || self->type == FIELD_BYTES || self->type == FIELD_SECONDS;
}

/* After a failure, `*item` is the part of the words that is to blame. */
static bool parse_value(const field *self, char *words, any_value *value, char **item)
{
    if (self->type != FIELD_PATH)
        words = text_trim(words, " \t\r\n");
    if (self->unset && names_match(self->unset, words)) {
        make_unset(self, value);
        return true;
    }
    if (takes_decimals(self))
        quantity_mend_decimal_comma(words);
    *item = words;
    if (!field_is_list(self))
        return parse_item(self, words, value);
    if (*words == '[' && words[strlen(words) - 1] == ']') {
        words[strlen(words) - 1] = '\0';
        words++;
    }
    while (words) {
        *item = text_trim(strsep(&words, ","), " \t\r\n\"'");
        if (!parse_item(self, *item, value))
            return false;
    }
    return true;
}

static const char *nearest_word(const field *self, const char *item)
{
    nearest_name search = {.typed = item};
    for (const choice *entry = self->type == FIELD_SWITCH ? switch_words : self->choices;
         entry && entry->name; entry++)
        nearest_consider(&search, entry->name, entry->name);
    if (self->unset)
        nearest_consider(&search, self->unset, self->unset);
    return search.best;
}

static void add_units(const unit *units, text *out)
{
    for (const unit *each = units; each->name; each++)
        text_add(out, "%s%s", each == units ? "; the units are " : ", ", each->name);
}

/* What is likely to be wrong with an item, if more can be said than what the field takes. */
static void add_cause(const field *self, const char *item, text *out)
{
    const char *meant = nearest_word(self, item);
    const unit *units = self->type == FIELD_BYTES     ? byte_units
                        : self->type == FIELD_SECONDS ? time_units
                                                      : NULL;
    double number;
    if (meant)
        text_add(out, "; the nearest is '%s'", meant);
    else if (quantity_may_have_thousands(item, ',') ||
             (!takes_decimals(self) && !strchr(item, ':') && quantity_may_have_thousands(item, '.')))
        text_add(out, "; write thousands without a separator%s",
                 takes_decimals(self) ? ", and decimals with a point" : "");
    else if (units && !quantity_parse(item, units, &number))
        add_units(units, out);
}

bool field_is_list(const field *self)
{
    return self->type == FIELD_FLAGS || self->type == FIELD_NUMBERS ||
           (self->type == FIELD_ADDRESSES && self->most > 1);
}

bool field_parse(const field *self, void *owner, const char *value, tpcd_error *error)
{
    char *words = strdup(value);
    if (!words)
        return TPCD_FAIL(error, "out of memory");
    any_value parsed;
    memset(&parsed, 0, sizeof parsed);
    char *item = words;
    bool valid = parse_value(self, words, &parsed, &item);
    if (valid) {
        memcpy((char *)owner + self->offset, &parsed, value_sizes[self->type]);
    } else {
        text accepted = {0};
        field_describe(self, &accepted);
        add_cause(self, item, &accepted);
        tpcd_error_set(error, "'%.120s' is not valid; it takes %s", value, accepted.chars);
    }
    free(words);
    return valid;
}

void fields_initialise(const field *table, void *owner)
{
    for (; table->name; table++) {
        tpcd_error error;
        bool valid = !table->initial || field_parse(table, owner, table->initial, &error);
        assert(valid);
        (void)valid;
    }
}

/* Parsing leaves the rest of a value zero, so equal ones have equal bytes. */
bool field_differs(const field *self, const void *owner, const void *other)
{
    return memcmp((const char *)owner + self->offset, (const char *)other + self->offset,
                  value_sizes[self->type]) != 0;
}

void field_copy(const field *self, void *to, const void *from)
{
    memcpy((char *)to + self->offset, (const char *)from + self->offset, value_sizes[self->type]);
}

/* False if the field stands at its word for "unset". */
static bool load(const field *self, const void *owner, any_value *value)
{
    any_value unset;
    make_unset(self, &unset);
    memcpy(value, (const char *)owner + self->offset, value_sizes[self->type]);
    return !self->unset ||
           memcmp((const uint8_t *)value, (const uint8_t *)&unset, value_sizes[self->type]) != 0;
}

/* The shortest decimal that reads back as this float. */
static double shortest(float real)
{
    char digits[32];
    for (int precision = FLT_DIG; precision <= FLT_DECIMAL_DIG; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, real);
        if (strtof(digits, NULL) == real)
            break;
    }
    return strtod(digits, NULL);
}

static void add_choices(const choice *choices, uint32_t wanted, bool all, text *out)
{
    const char *separator = "";
    for (const choice *entry = choices; entry->name; entry++) {
        if (name_of(choices, entry->value) == entry->name && (all || (entry->value & wanted))) {
            text_add(out, "%s%s", separator, entry->name);
            separator = ", ";
        }
    }
}

static void add_ranges(const number_set *set, text *out)
{
    const char *separator = "";
    for (uint32_t first = 0; first < TPCD_CRUS; first++) {
        if (!set->has[first])
            continue;
        uint32_t last = first;
        while (last + 1 < TPCD_CRUS && set->has[last + 1])
            last++;
        text_add(out, "%s%u", separator, first);
        if (last > first)
            text_add(out, "-%u", last);
        separator = ", ";
        first = last;
    }
}

void field_format(const field *self, const void *owner, text *out)
{
    any_value value;
    if (!load(self, owner, &value)) {
        text_add(out, "%s", self->unset);
        return;
    }
    switch (self->type) {
    case FIELD_NUMBER:
        text_add(out, "%u", value.number);
        break;
    case FIELD_INTEGER:
        text_add(out, "%d", value.integer);
        break;
    case FIELD_OPTIONAL:
        text_add(out, "%u", value.optional.value);
        break;
    case FIELD_REAL:
        text_add(out, "%.9g", shortest(value.real));
        break;
    case FIELD_BYTES:
        quantity_format((double)value.bytes, byte_units, out);
        break;
    case FIELD_SECONDS:
        quantity_format(value.seconds, time_units, out);
        break;
    case FIELD_SWITCH:
        text_add(out, "%s", name_of(switch_words, value.is_on));
        break;
    case FIELD_CHOICE:
        text_add(out, "%s", name_of(self->choices, value.number));
        break;
    case FIELD_FLAGS:
        add_choices(self->choices, value.number, false, out);
        break;
    case FIELD_IPC_ADDRESS:
    case FIELD_PATH:
    case FIELD_HOST_PORT:
        text_add(out, "%s", value.path);
        break;
    case FIELD_ADDRESSES:
        for (uint32_t i = 0; i < value.addresses.count; i++)
            text_add(out, "%s%s", i ? ", " : "", value.addresses.at[i]);
        break;
    case FIELD_NUMBERS:
        add_ranges(&value.numbers, out);
        break;
    }
}

json_t *field_to_json(const field *self, const void *owner)
{
    any_value value;
    bool is_set = load(self, owner, &value);
    if (is_set && (self->type == FIELD_NUMBER || self->type == FIELD_OPTIONAL))
        return json_of_count(self->type == FIELD_NUMBER ? value.number : value.optional.value);
    if (is_set && self->type == FIELD_INTEGER)
        return json_integer(value.integer);
    if (is_set && self->type == FIELD_BYTES)
        return json_of_count(value.bytes);
    if (is_set && (self->type == FIELD_REAL || self->type == FIELD_SECONDS))
        return json_real(self->type == FIELD_REAL ? shortest(value.real) : value.seconds);
    if (self->type == FIELD_SWITCH)
        return json_boolean(value.is_on);

    text words = {0};
    field_format(self, owner, &words);
    if (!is_set || !field_is_list(self))
        return json_of_text(words.chars);
    json_t *list = json_array();
    for (char *rest = words.chars; rest;)
        json_array_append_new(list, json_of_text(text_trim(strsep(&rest, ","), " ")));
    return list;
}

static void add_range(const field *self, const unit *units, text *out)
{
    quantity_format(self->least, units, out);
    text_add(out, " to ");
    quantity_format(self->most, units, out);
}

void field_describe(const field *self, text *out)
{
    switch (self->type) {
    case FIELD_NUMBER:
    case FIELD_INTEGER:
    case FIELD_OPTIONAL:
        if (self->step)
            text_add(out, "a multiple of %u from ", self->step);
        else
            text_add(out, "a whole number from ");
        add_range(self, NULL, out);
        break;
    case FIELD_REAL:
        text_add(out, "a number from ");
        add_range(self, NULL, out);
        break;
    case FIELD_BYTES:
    case FIELD_SECONDS:
        add_range(self, self->type == FIELD_BYTES ? byte_units : time_units, out);
        break;
    case FIELD_SWITCH:
        text_add(out, "true or false");
        break;
    case FIELD_CHOICE:
    case FIELD_FLAGS:
        text_add(out, self->type == FIELD_CHOICE ? "one of " : "a list of ");
        add_choices(self->choices, 0, true, out);
        break;
    case FIELD_IPC_ADDRESS:
        text_add(out, "ipc://PATH or " AUTOMATIC_ADDRESS);
        break;
    case FIELD_PATH:
        text_add(out, "a file name");
        break;
    case FIELD_ADDRESSES:
        text_add(out, "tcp://HOST:PORT or ipc://PATH");
        if (field_is_list(self))
            text_add(out, ", or a list of up to %.0f", self->most);
        break;
    case FIELD_HOST_PORT:
        text_add(out, "HOST:PORT");
        break;
    case FIELD_NUMBERS:
        text_add(out, "a list of numbers and ranges (3, 10-19) from ");
        add_range(self, NULL, out);
        break;
    }
    if (self->unset)
        text_add(out, ", or %s", self->unset);
}
