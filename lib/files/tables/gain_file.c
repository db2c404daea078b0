#include "files/tables/gain_file.h"

#include "base/text.h"
#include "files/formats/file_kind.h"
#include "files/formats/packed_file.h"
#include "files/input/small_file.h"
#include "files/tables/pad_columns.h"
#include "files/tables/table_reader.h"
#include "simulation/pad_conditions.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define SETTING "clustering.gain_values"
#define LEAST_GAIN 1e-5f /* O2 leaves a pad with no more than this uncorrected */

enum {
    ALL_PADS = TPCD_SECTORS * TPCD_PADS,
    MAX_VALUE = 10, /* more is no relative gain, but one in per cent or an absolute one */
    MAX_FILE_BYTES = 128 << 20,
};

enum {
    GAIN_COLUMN = PAD_COLUMNS,
    CORRECTION_COLUMN,
    VALUE_COLUMN,
    DEAD_COLUMN,
    MASKED_COLUMN,
    SAMPLES_COLUMN,
    NO_COLUMN
};

#define VALUES .type = COLUMN_REAL, .most = MAX_VALUE, .is_optional = true, .may_be_blank = true

static const wanted_column columns[] = {
    WANTED_PAD_COLUMNS(true),
    [GAIN_COLUMN] = {{"gain", "gains", "relativegain", "relgain"}, VALUES},
    [CORRECTION_COLUMN] = {{"correction", "corrections", "gaincorrection", "corr"}, VALUES},
    [VALUE_COLUMN] = {{"value", "values"}, VALUES},
    [DEAD_COLUMN] = {{"dead", "isdead"}, WANTED_MARKS},
    [MASKED_COLUMN] = {{"masked", "ismasked"}, WANTED_MARKS},
    [SAMPLES_COLUMN] = WANTED_SAMPLES,
    {.names = {NULL}},
};

typedef struct {
    gain_values meaning;
    size_t pads; /* of one sector, which serve all, or of all */
    size_t blanks, zero_gains, clamped, negative, presumed_dead, picked_alive;
    bool lists_no_values;
    bool is_simulated; /* so O2's limits do not apply */
    float corrections[ALL_PADS];
    uint32_t listed_in[ALL_PADS]; /* a table's row, plus 1 */
} draft;

static float correction_of(draft *self, double value)
{
    if (isnan(value)) {
        self->blanks++;
        return 1;
    }
    float correction = (float)value;
    if (self->meaning == GAIN_VALUES_GAINS) {
        bool is_zero = correction <= LEAST_GAIN;
        self->zero_gains += is_zero && !self->is_simulated;
        correction = !is_zero ? 1 / correction : self->is_simulated ? 0 : 1;
    }
    self->negative += correction < 0;
    self->clamped += correction > TPCD_MAX_CORRECTION && !self->is_simulated;
    return correction;
}

static bool check_meaning(const draft *self, tpcd_error *error)
{
    return self->meaning != GAIN_VALUES_AUTO ||
           TPCD_FAIL(error,
                     "nothing says whether its values are gains or corrections, their inverse; set " SETTING
                     " to 'gains' or 'corrections'");
}

static bool choose_column(draft *self, const table_reader *table, size_t *column, tpcd_error *error)
{
    bool has_gains = table_has(table, GAIN_COLUMN), has_corrections = table_has(table, CORRECTION_COLUMN);
    if (table_has(table, VALUE_COLUMN) && (has_gains || has_corrections))
        return TPCD_FAIL(error, "the columns 'value' and '%s' could each hold the values; remove one",
                         has_gains ? "gain" : "correction");
    if (self->meaning == GAIN_VALUES_AUTO && has_gains != has_corrections)
        self->meaning = has_gains ? GAIN_VALUES_GAINS : GAIN_VALUES_CORRECTIONS;
    *column = self->meaning == GAIN_VALUES_GAINS ? GAIN_COLUMN : CORRECTION_COLUMN;
    if (!table_has(table, *column))
        *column = table_has(table, VALUE_COLUMN) ? VALUE_COLUMN : NO_COLUMN;
    if (*column == NO_COLUMN && (has_gains || has_corrections))
        return TPCD_FAIL(error,
                         "it has a column of %s, and " SETTING " asks for the other kind; change either",
                         has_gains ? "gains" : "corrections");
    if (*column != NO_COLUMN && !check_meaning(self, error))
        return false;
    return true;
}

/* A map is small and serves a whole run, so a column that is not understood is never passed over. */
static bool check_other_columns(const table_reader *table, const pad_reader *pads, size_t column,
                                tpcd_error *error)
{
    /* A missing column has a meaning, but an unknown column of numbers may be that column, misnamed. */
    if (table->first_numeric[0] && column == NO_COLUMN)
        return TPCD_FAIL(
            error, "what the column '%s' holds is not known; name it gain, correction or dead, or remove it",
            table->first_numeric);
    if (table->first_numeric[0] && !pads->names_sectors)
        return TPCD_FAIL(error,
                         "no column is named 'sector'; give '%s' that name, or remove it if the table serves "
                         "every sector",
                         table->first_numeric);
    return table->unknown_count == 0 ||
           TPCD_FAIL(error,
                     "what the column%s %s mean%s is not known; name a column 'dead' if it marks pads to "
                     "silence, begin its name with 'note_' if it changes nothing, or remove it",
                     plural(table->unknown_count), table->unknown, table->unknown_count == 1 ? "s" : "");
}

static bool take_row(draft *self, pad_reader *pads, size_t column, const double *values, tpcd_error *error)
{
    const table_reader *table = pads->table;
    table_pad place;
    if (!pad_reader_read(pads, values, &place, error))
        return false;
    bool has_marks = table_has(table, DEAD_COLUMN) || table_has(table, MASKED_COLUMN);
    bool is_dead = has_marks ? values[DEAD_COLUMN] == 1 || values[MASKED_COLUMN] == 1 : column == NO_COLUMN;
    self->presumed_dead += is_dead && !has_marks;
    self->lists_no_values = false;
    float correction = is_dead ? 0 : column == NO_COLUMN ? 1 : correction_of(self, values[column]);
    size_t pad = (size_t)place.sector * TPCD_PADS + pads->geometry->row_first_pad[place.row] + place.pad;
    if (self->listed_in[pad] && self->corrections[pad] != correction)
        return TPCD_FAIL(error, "%s %u gives this pad another value; keep one of them", table_row_word(table),
                         self->listed_in[pad] - 1);
    self->listed_in[pad] = (uint32_t)table->row + 1;
    self->corrections[pad] = correction;
    return true;
}

/* Pads that were picked from a table of pads, such as the noisy ones, are usually meant to be silenced. Such
 * a table has no whole row. */
static size_t count_picked_alive(const draft *self)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    size_t alive = 0;
    for (size_t line = 0, number = 0; number < self->pads; line++) {
        size_t listed = 0, pads = geometry->row_pads[line % TPCD_ROWS];
        for (size_t end = number + pads; number < end; number++) {
            listed += self->listed_in[number] > 0;
            alive += self->listed_in[number] > 0 && self->corrections[number] > 0;
        }
        if (listed == pads)
            return 0;
    }
    return alive;
}

static bool read_table(draft *self, table_reader *table, tpcd_error *error)
{
    size_t column;
    pad_reader pads;
    if (!pad_reader_start(&pads, table, error) || !choose_column(self, table, &column, error) ||
        !check_other_columns(table, &pads, column, error))
        return table_blame_header(table, error);
    self->pads = pads.names_sectors ? ALL_PADS : TPCD_PADS;
    for (size_t pad = 0; pad < self->pads; pad++)
        self->corrections[pad] = 1;
    self->lists_no_values = column != NO_COLUMN;
    double values[MAX_WANTED_COLUMNS] = {0};
    table_step step;
    while ((step = table_next(table, values, error)) == TABLE_ROW)
        if (!take_row(self, &pads, column, values, error))
            return table_blame_row(table, error);
    if (table_has(table, SAMPLES_COLUMN))
        self->picked_alive = count_picked_alive(self);
    return step == TABLE_END;
}

/* How many items lie between neighbours in a plain array. By pad number, a row has no stride. */
typedef struct {
    size_t sector, row, pad;
} strides;

static bool find_strides(draft *self, const npy_array *array, strides *found, tpcd_error *error)
{
    size_t steps[NPY_MAX_DIMENSIONS], count = array->dimensions, step = 1;
    for (size_t i = 0; i < count; i++) {
        size_t axis = array->is_fortran_order ? i : count - 1 - i;
        steps[axis] = step;
        step *= array->shape[axis];
    }
    const uint64_t *shape = array->shape;
    size_t first = count > 1 && shape[0] == TPCD_SECTORS; /* the axis after that of sectors */
    bool is_flat = count == 1 && shape[0] == ALL_PADS;
    bool is_by_row = count == first + 2 && shape[first] == TPCD_ROWS && shape[first + 1] == TPCD_MAX_ROW_PADS;
    if (!is_flat && !is_by_row && !(count == first + 1 && shape[first] == TPCD_PADS))
        return TPCD_FAIL(error,
                         "a plain array must have the shape (14560,), (524160,), (36, 14560), (152, 138) or "
                         "(36, 152, 138); a list of pads needs named columns");
    self->pads = first || is_flat ? ALL_PADS : TPCD_PADS;
    *found = (strides){is_flat ? TPCD_PADS : steps[0], is_by_row ? steps[first] : 0, steps[count - 1]};
    return true;
}

static bool read_plain_array(draft *self, const npy_array *array, tpcd_error *error)
{
    static const wanted_column value = {{"the value"}, COLUMN_REAL, .most = MAX_VALUE, .may_be_blank = true};
    const npy_field *type = array->fields.at;
    if (!npy_is_number(type) || type->kind == 'b')
        return TPCD_FAIL(error, "a plain array must hold floats or integers; for a mask of dead pads, save "
                                "numpy.where(dead, 0.0, 1.0) as corrections");
    strides apart;
    if (!find_strides(self, array, &apart, error) || !npy_check_size(array, error) ||
        !check_meaning(self, error))
        return false;
    const tpcd_geometry *geometry = tpcd_geometry_get();
    for (size_t number = 0, row = 0; number < self->pads; number++) {
        size_t sector = number / TPCD_PADS, in_sector = number % TPCD_PADS;
        row = in_sector == 0 ? 0 : row + (in_sector == geometry->row_first_pad[row + 1]);
        size_t pad = in_sector - geometry->row_first_pad[row];
        size_t item = sector * apart.sector + row * apart.row + (apart.row ? pad : in_sector) * apart.pad;
        double given = npy_number(type, array->data.bytes + item * array->item_size);
        if (!column_check(&value, given, error))
            return TPCD_FAIL(error, "sector %zu, row %zu, pad %zu: %s", sector, row, pad, error->message);
        self->corrections[number] = correction_of(self, given);
    }
    return true;
}

/* False for a NaN too. The loop has no early exit, so that the compiler makes it one of vectors. */
static bool are_in_range(const float corrections[TPCD_PADS])
{
    int in_range = 0;
    for (size_t pad = 0; pad < TPCD_PADS; pad++)
        in_range += (corrections[pad] >= 0) & (corrections[pad] <= TPCD_MAX_CORRECTION);
    return in_range == TPCD_PADS;
}

static bool read_floats(draft *self, tpcd_span content, tpcd_error *error)
{
    if (!check_meaning(self, error))
        return false;
    assert(content.bytes && content.size <= sizeof self->corrections);
    self->pads = content.size / sizeof(float);
    memcpy(self->corrections, content.bytes, content.size);
    for (float *sector = self->corrections; sector < self->corrections + self->pads; sector += TPCD_PADS) {
        if (self->meaning == GAIN_VALUES_CORRECTIONS && are_in_range(sector))
            continue; /* correction_of would change and count nothing */
        for (size_t pad = 0; pad < TPCD_PADS; pad++)
            sector[pad] = correction_of(self, sector[pad]);
    }
    return true;
}

static bool is_named_floats(const char *name)
{
    const char *extension = strrchr(name, '.');
    return extension && strcasecmp(extension, ".f32") == 0;
}

/* Bare floats have only their size to be known by, so under another name they are what is left. */
static bool read_any(draft *self, const char *name, tpcd_span content, tpcd_error *error)
{
    tpcd_error size_error;
    bool may_be_floats = tpcd_gain_map_check_size(content.size, &size_error);
    if (may_be_floats && is_named_floats(name))
        return read_floats(self, content, error);
    table_reader table;
    bool read = table_open(&table, content, columns, error);
    if (read) {
        read = read_table(self, &table, error);
    } else if (table.is_array) {
        read = table.is_plain_array && read_plain_array(self, &table.array, error);
    } else if (tpcd_file_kind_of_name(name) != TPCD_FILE_CSV) {
        if (may_be_floats)
            read = read_floats(self, content, error);
        else
            tpcd_error_set(error, "%s; and as a table: %s", size_error.message, error->message);
    }
    table_close(&table);
    return read;
}

static void add_doubt(text *words, size_t pads, const char *doubt, const char *advice)
{
    if (pads == 0)
        return;
    text_separate(words, "; and ");
    text_add(words, "%s (%zu of them)%s", doubt, pads, advice);
}

static void describe_doubts(const draft *self, tpcd_error *doubt)
{
    static_assert(TPCD_MAX_CORRECTION == 2, "the message names it");
    text words = {0};
    if (self->lists_no_values)
        text_add(&words, "the table has no rows, so no pad is corrected");
    add_doubt(&words, self->presumed_dead,
              "the table has no values, so the pads that it lists are taken as dead",
              "; a column named dead would confirm that");
    add_doubt(&words, self->picked_alive, "a pad that was picked from a table of pads stays alive",
              "; to silence it, set its column dead to 1");
    add_doubt(&words, self->blanks, "a pad whose value is empty or NaN gets no correction", "");
    add_doubt(&words, self->negative, "a correction below 0 counts as 0", "");
    add_doubt(&words, self->zero_gains, "as in O2, a gain of 0 leaves a pad uncorrected",
              "; to silence a pad, mark it in a column named dead or give it a correction of 0");
    add_doubt(&words, self->clamped, "as in O2, a correction above 2 counts as 2", "");
    tpcd_error_set(doubt, "%s", words.chars);
}

/* NULL after a failure; otherwise the caller frees the draft. */
static draft *draft_of(const char *name, tpcd_span content, gain_values meaning, bool is_simulated,
                       tpcd_error *doubt, tpcd_error *error)
{
    doubt->message[0] = '\0';
    draft *self = calloc(1, sizeof *self);
    if (!self) {
        tpcd_error_set(error, "out of memory");
        return NULL;
    }
    self->meaning = meaning;
    self->is_simulated = is_simulated;
    if (read_any(self, name, content, error)) {
        describe_doubts(self, doubt);
        return self;
    }
    free(self);
    return NULL;
}

tpcd_gain_map *gain_file_parse(const char *name, tpcd_span content, gain_values meaning, tpcd_error *doubt,
                               tpcd_error *error)
{
    draft *self = draft_of(name, content, meaning, false, doubt, error);
    if (!self)
        return NULL;
    tpcd_gain_map *map =
        tpcd_gain_map_new((tpcd_span){(const uint8_t *)self->corrections, self->pads * sizeof(float)}, error);
    free(self);
    return map;
}

bool gain_file_parse_gains(const char *name, tpcd_span content, gain_values meaning,
                           float gains[TPCD_SECTORS][TPCD_PADS], tpcd_error *doubt, tpcd_error *error)
{
    draft *self = draft_of(name, content, meaning, true, doubt, error);
    if (!self)
        return false;
    for (size_t pad = 0; pad < ALL_PADS; pad++) {
        float correction = self->corrections[pad % self->pads];
        gains[pad / TPCD_PADS][pad % TPCD_PADS] =
            correction > 0 ? TPCD_MIN(1 / correction, TPCD_MAX_SIMULATED_GAIN) : 0;
    }
    free(self);
    return true;
}

static bool read_file(const char *path, tpcd_bytes *content, tpcd_error *error)
{
    return small_file_read(path, "a gain map", MAX_FILE_BYTES, content, error);
}

static void name_file(tpcd_error *said, const char *prefix, const char *path, bool was_read)
{
    if (said->message[0])
        tpcd_error_set(said, "%s%s%s: %s", prefix, was_read ? "" : "cannot read ", path, said->message);
}

tpcd_gain_map *gain_file_load(const char *path, gain_values meaning, tpcd_error *doubt, tpcd_error *error)
{
    tpcd_bytes content = {0};
    bool read = read_file(path, &content, error);
    char room[PATH_MAX];
    tpcd_gain_map *map = read ? gain_file_parse(tpcd_unpacked_name(path, room),
                                                (tpcd_span){content.at, content.count}, meaning, doubt, error)
                              : NULL;
    free(content.at);
    name_file(map ? doubt : error, "clustering.gain: ", path, read);
    return map;
}

bool gain_file_load_gains(const char *path, gain_values meaning, float gains[TPCD_SECTORS][TPCD_PADS],
                          tpcd_error *doubt, tpcd_error *error)
{
    tpcd_bytes content = {0};
    bool read = read_file(path, &content, error);
    char room[PATH_MAX];
    bool parsed =
        read && gain_file_parse_gains(tpcd_unpacked_name(path, room), (tpcd_span){content.at, content.count},
                                      meaning, gains, doubt, error);
    free(content.at);
    name_file(parsed ? doubt : error, "", path, read);
    return parsed;
}
