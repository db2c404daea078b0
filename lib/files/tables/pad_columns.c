#include "files/tables/pad_columns.h"

#include <ctype.h>

enum { SIDE_SECTORS = TPCD_SECTORS / 2, FIRST_OUTER_REGION = 4 };

static bool parse_side(const char *word, double *value)
{
    static const char *const names[] = {"a", "c", "aside", "cside", "sidea", "sidec"};
    for (size_t i = 0; i < TPCD_LENGTH(names); i++) {
        *value = FIRST_NAMED_VALUE + (int)i % 2;
        if (strcmp(word, names[i]) == 0)
            return true;
    }
    return false;
}

static bool parse_chamber(const char *word, double *value)
{
    if (*word != 'a' && *word != 'c')
        return false;
    int sector = 0;
    const char *digit = word + 1;
    for (; isdigit((unsigned char)*digit) && sector < SIDE_SECTORS; digit++)
        sector = 10 * sector + *digit - '0';
    *value = FIRST_NAMED_VALUE + (*word == 'c' ? SIDE_SECTORS : 0) + sector;
    return digit > word + 1 && !*digit && sector < SIDE_SECTORS;
}

const column_words side_words = {parse_side, "A or C"};
const column_words chamber_words = {parse_chamber,
                                    "A00 to A17 or C00 to C17, and count rows through the whole sector"};

const char *const pad_measurements[] = {
    "frame", "fec",   "channel", "frames", "clusters",  "meancharge", "meanqmax", "meanqtot",
    "gain",  "noisy", "hot",     "dead",   "local[xy]", "[xy]",       "run",      NULL};

bool pad_reader_start(pad_reader *self, const table_reader *table, tpcd_error *error)
{
    *self =
        (pad_reader){.table = table,
                     .geometry = tpcd_geometry_get(),
                     .names_sectors = table_has(table, SECTOR_COLUMN) || table_has(table, CHAMBER_COLUMN)};
    for (size_t column = SIDE_COLUMN; column <= CRU_COLUMN && !self->names_sectors; column++)
        if (table_has(table, column))
            return TPCD_FAIL(error, "the column '%s' needs one named 'sector' beside it",
                             table->columns.wanted[column].names[0]);
    return true;
}

/* A sector is numbered within its side, or through both. A table that does both may count from 1. */
static bool place_on_side(pad_reader *self, uint32_t side, uint32_t *sector, tpcd_error *error)
{
    uint32_t numbering = *sector / SIDE_SECTORS;
    if (numbering > side)
        return TPCD_FAIL(error, "side is A, and sector %u lies on side C; sectors count from 0", *sector);
    self->side_c_numberings |= side << numbering;
    *sector = side * SIDE_SECTORS + *sector % SIDE_SECTORS;
    return self->side_c_numberings != 3 ||
           TPCD_FAIL(error, "side is C for sectors both below 18 and from 18 on; number them 0-17 or 18-35");
}

static bool read_chamber(const pad_reader *self, double value, uint32_t *sector, tpcd_error *error)
{
    if (value < FIRST_NAMED_VALUE)
        return TPCD_FAIL(error, "chamber is %.0f; write %s", value, chamber_words.advice);
    uint32_t named = (uint32_t)value - FIRST_NAMED_VALUE;
    bool agrees =
        !table_has(self->table, SECTOR_COLUMN) || *sector == named || *sector == named % SIDE_SECTORS;
    if (!agrees)
        return TPCD_FAIL(error, "chamber is %c%02u, and sector is %u; make them agree",
                         named < SIDE_SECTORS ? 'A' : 'C', named % SIDE_SECTORS, *sector);
    *sector = named;
    return true;
}

/* People number the sides in several ways, so a number may only confirm the sector, by O2's 0 and 1. */
static bool read_side(pad_reader *self, double value, uint32_t *sector, tpcd_error *error)
{
    uint32_t own_side = *sector / SIDE_SECTORS;
    if (value < FIRST_NAMED_VALUE)
        return value == own_side ||
               TPCD_FAIL(error, "side is %.0f, which could be either; write %s", value, side_words.advice);
    uint32_t side = (uint32_t)value - FIRST_NAMED_VALUE;
    if (table_has(self->table, CHAMBER_COLUMN))
        return side == own_side || TPCD_FAIL(error, "side and chamber name different sides; make them agree");
    return place_on_side(self, side, sector, error);
}

/* Where a table counts its rows from the start of a chamber or a region, these columns show it. */
static bool check_parts(const pad_reader *self, const double *values, const table_pad *pad, tpcd_error *error)
{
    uint32_t region = self->geometry->row_region[pad->row];
    const uint32_t expected[] = {[ROC_COLUMN] =
                                     pad->sector + (region >= FIRST_OUTER_REGION ? TPCD_SECTORS : 0),
                                 [CRU_COLUMN] = TPCD_REGIONS * pad->sector + region,
                                 [REGION_COLUMN] = region};
    for (size_t column = ROC_COLUMN; column <= REGION_COLUMN; column++)
        if (table_has(self->table, column) && values[column] != expected[column])
            return TPCD_FAIL(error,
                             "%s is %.0f, and must be %u for row %u of sector %u; rows count from 0 through "
                             "the whole sector",
                             self->table->columns.wanted[column].names[0], values[column], expected[column],
                             pad->row, pad->sector);
    return true;
}

bool pad_reader_read(pad_reader *self, const double *values, table_pad *pad, tpcd_error *error)
{
    *pad = (table_pad){table_has(self->table, SECTOR_COLUMN) ? (uint32_t)values[SECTOR_COLUMN] : 0,
                       (uint32_t)values[ROW_COLUMN], (uint32_t)values[PAD_COLUMN]};
    if (table_has(self->table, CHAMBER_COLUMN) &&
        !read_chamber(self, values[CHAMBER_COLUMN], &pad->sector, error))
        return false;
    if (table_has(self->table, SIDE_COLUMN) && !read_side(self, values[SIDE_COLUMN], &pad->sector, error))
        return false;
    uint32_t pads = self->geometry->row_pads[pad->row];
    return check_parts(self, values, pad, error) &&
           (pad->pad < pads ||
            TPCD_FAIL(error, "row %u has pads 0 to %u, not %u; rows count from 0 through the whole sector",
                      pad->row, pads - 1, pad->pad));
}
