/* The columns that name a pad, with which most tables begin. */
#pragma once

#include "files/tables/table_reader.h"
#include "geometry/geometry.h"

enum {
    SECTOR_COLUMN,
    ROW_COLUMN,
    PAD_COLUMN,
    SIDE_COLUMN,
    CHAMBER_COLUMN,
    ROC_COLUMN,
    CRU_COLUMN,
    REGION_COLUMN,
    PAD_COLUMNS
};

/* A side or a chamber that is written in letters has a value from here on, where no number may lie. */
enum { FIRST_NAMED_VALUE = 1000 };

extern const column_words side_words, chamber_words;

#define BESIDE_SECTOR .type = COLUMN_WHOLE, .least = -1, .most = FIRST_NAMED_VALUE - 1, .is_optional = true

#define WANTED_PLACE_COLUMNS(sector_is_optional, pad_type, last_pad)                      \
    [SECTOR_COLUMN] = {{"sector", "sec"},                                                 \
                       COLUMN_WHOLE,                                                      \
                       .most = TPCD_SECTORS - 1,                                          \
                       .is_optional = (sector_is_optional),                               \
                       .substitute = CHAMBER_COLUMN},                                     \
    [ROW_COLUMN] = {{"row", "padrow", "globalrow"}, COLUMN_WHOLE, .most = TPCD_ROWS - 1}, \
    [PAD_COLUMN] = {{"pad"}, (pad_type), .most = (last_pad)},                             \
    [SIDE_COLUMN] = {{"side"}, BESIDE_SECTOR, .words = &side_words},                      \
    [CHAMBER_COLUMN] = {{"chamber"}, BESIDE_SECTOR, .words = &chamber_words},             \
    [ROC_COLUMN] = {{"roc"}, BESIDE_SECTOR}, [CRU_COLUMN] = {{"cru"}, BESIDE_SECTOR},     \
    [REGION_COLUMN] = {{"region"}, BESIDE_SECTOR}

#define WANTED_PAD_COLUMNS(sector_is_optional) \
    WANTED_PLACE_COLUMNS(sector_is_optional, COLUMN_WHOLE, TPCD_MAX_ROW_PADS - 1)

/* The column by which a table of pads from `convert` is known, so that its other measurements are let pass.
 */
extern const char *const pad_measurements[];
#define WANTED_SAMPLES                                                                       \
    {                                                                                        \
        {"samples"}, COLUMN_REAL, .most = 0x1p63, .is_optional = true, .may_be_blank = true, \
                                  .companions = pad_measurements                             \
    }

typedef struct {
    uint32_t sector, row, pad;
} table_pad;

typedef struct {
    const table_reader *table;
    const tpcd_geometry *geometry;
    bool names_sectors;
    uint32_t side_c_numberings; /* bit 0: a sector of side C was written as 0-17; bit 1: as 18-35 */
} pad_reader;

/* Fails if the table tells sectors apart and does not name them. */
bool pad_reader_start(pad_reader *self, const table_reader *table, tpcd_error *error);

/* Fails unless the pad exists and all of the row's columns agree on it. Without sectors, its sector is 0. */
bool pad_reader_read(pad_reader *self, const double *values, table_pad *pad, tpcd_error *error);
