#include "files/tables/pad_list.h"

#include "files/input/small_file.h"
#include "files/tables/pad_columns.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_FILE_BYTES = 128 << 20, MAX_ITEM_NUMBERS = 3 };

#define EVERY UINT32_MAX /* as a sector or a FEC */

enum { MARK_COLUMN = PAD_COLUMNS, SAMPLES_COLUMN };
enum { LINK_CRU_COLUMN, LINK_FEC_COLUMN, LINK_MARK_COLUMN };

#define PAD_LIST_COLUMNS(mark)                                                          \
    {                                                                                   \
        WANTED_PAD_COLUMNS(true), [MARK_COLUMN] = {{mark, "is" mark}, WANTED_MARKS},    \
                                  [SAMPLES_COLUMN] = WANTED_SAMPLES, {.names = {NULL}}, \
    }

static const wanted_column columns[][MAX_WANTED_COLUMNS] = {
    [LIST_OF_HOT_PADS] = PAD_LIST_COLUMNS("hot"),
    [LIST_OF_NOISY_PADS] = PAD_LIST_COLUMNS("noisy"),
    [LIST_OF_DEAD_LINKS] = {[LINK_CRU_COLUMN] = {{"cru"}, COLUMN_WHOLE, .most = TPCD_CRUS - 1},
                            [LINK_FEC_COLUMN] = {{"fec"},
                                                 COLUMN_WHOLE,
                                                 .most = TPCD_MAX_FECS - 1,
                                                 .is_optional = true,
                                                 .may_be_blank = true},
                            [LINK_MARK_COLUMN] = {{"dead", "isdead"}, WANTED_MARKS}},
};

static bool add_pad(tpcd_pad_conditions *conditions, pad_list_kind kind, table_pad pad, tpcd_error *error)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    if (pad.sector != EVERY && pad.sector >= TPCD_SECTORS)
        return TPCD_FAIL(error, "the sectors are 0 to %d", TPCD_SECTORS - 1);
    if (pad.row >= TPCD_ROWS)
        return TPCD_FAIL(error, "the rows are 0 to %d", TPCD_ROWS - 1);
    if (pad.pad >= geometry->row_pads[pad.row])
        return TPCD_FAIL(error, "row %u has pads 0 to %u", pad.row, geometry->row_pads[pad.row] - 1);
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++)
        if (pad.sector == EVERY || pad.sector == sector)
            conditions->noise[sector][geometry->row_first_pad[pad.row] + pad.pad] =
                kind == LIST_OF_HOT_PADS ? TPCD_PAD_HOT : TPCD_PAD_NOISY;
    return true;
}

static bool add_link(tpcd_pad_conditions *conditions, uint32_t cru, uint32_t fec, tpcd_error *error)
{
    if (cru >= TPCD_CRUS)
        return TPCD_FAIL(error, "the CRUs are 0 to %d", TPCD_CRUS - 1);
    uint32_t fecs = tpcd_geometry_get()->regions[cru % TPCD_REGIONS].fecs;
    if (fec != EVERY && fec >= fecs)
        return TPCD_FAIL(error, "CRU %u has FECs 0 to %u", cru, fecs - 1);
    for (uint32_t each = 0; each < fecs; each++)
        if (fec == EVERY || fec == each)
            tpcd_pad_conditions_kill_link(conditions, cru, each);
    return true;
}

/* With a column of marks, only the marked rows count. */
static bool take_row(pad_reader *pads, const double *values, pad_list_kind kind,
                     tpcd_pad_conditions *conditions, tpcd_error *error)
{
    size_t mark = kind == LIST_OF_DEAD_LINKS ? LINK_MARK_COLUMN : MARK_COLUMN;
    if (table_has(pads->table, mark) && values[mark] != 1)
        return true;
    if (kind == LIST_OF_DEAD_LINKS) {
        bool names_fec = table_has(pads->table, LINK_FEC_COLUMN) && !isnan(values[LINK_FEC_COLUMN]);
        return add_link(conditions, (uint32_t)values[LINK_CRU_COLUMN],
                        names_fec ? (uint32_t)values[LINK_FEC_COLUMN] : EVERY, error);
    }
    table_pad pad;
    if (!pad_reader_read(pads, values, &pad, error))
        return false;
    pad.sector = pads->names_sectors ? pad.sector : EVERY;
    return add_pad(conditions, kind, pad, error);
}

static bool read_rows(table_reader *table, pad_list_kind kind, tpcd_pad_conditions *conditions,
                      tpcd_error *error)
{
    pad_reader pads = {.table = table};
    if (kind != LIST_OF_DEAD_LINKS && !pad_reader_start(&pads, table, error))
        return table_blame_header(table, error);
    /* A missing sector or FEC means all of them, so a misnamed column would widen the list unseen. */
    if (table->unknown_count > 0) {
        tpcd_error_set(error,
                       "no use can be made of %s; remove a column that changes nothing, or begin its name "
                       "with 'note_'",
                       table->unknown);
        return table_blame_header(table, error);
    }
    double values[MAX_WANTED_COLUMNS] = {0};
    table_step step;
    while ((step = table_next(table, values, error)) == TABLE_ROW)
        if (!take_row(&pads, values, kind, conditions, error))
            return table_blame_row(table, error);
    return step == TABLE_END;
}

bool pad_list_parse(tpcd_span content, pad_list_kind kind, tpcd_pad_conditions *conditions, tpcd_error *error)
{
    table_reader table;
    bool read =
        table_open(&table, content, columns[kind], error) && read_rows(&table, kind, conditions, error);
    table_close(&table);
    return read;
}

/* The numbers between the colons of an item. Returns how many there are, or 0 if the item is malformed. */
static size_t split_item(const char *at, const char *end, uint32_t numbers[MAX_ITEM_NUMBERS])
{
    for (size_t count = 0; count < MAX_ITEM_NUMBERS && isdigit((unsigned char)*at);) {
        char *rest;
        unsigned long number = strtoul(at, &rest, 10);
        numbers[count++] = (uint32_t)TPCD_MIN(number, EVERY - 1);
        if (rest == end)
            return count;
        at = rest + 1;
    }
    return 0;
}

static bool take_item(const char *item, size_t length, pad_list_kind kind, tpcd_pad_conditions *conditions,
                      tpcd_error *error)
{
    uint32_t numbers[MAX_ITEM_NUMBERS];
    size_t count = split_item(item, item + length, numbers);
    if (kind == LIST_OF_DEAD_LINKS)
        return count == 1 || count == 2
                   ? add_link(conditions, numbers[0], count == 2 ? numbers[1] : EVERY, error)
                   : TPCD_FAIL(error, "write CRU:FEC, or CRU for all its links");
    if (count < 2)
        return TPCD_FAIL(error, "write SECTOR:ROW:PAD, or ROW:PAD for that pad of every sector");
    const table_pad pad = {count == 3 ? numbers[0] : EVERY, numbers[count - 2], numbers[count - 1]};
    return add_pad(conditions, kind, pad, error);
}

static bool take_items(const char *list, pad_list_kind kind, tpcd_pad_conditions *conditions,
                       tpcd_error *error)
{
    for (size_t length; *(list += strspn(list, ", ")); list += length) {
        length = strcspn(list, ", ");
        if (!take_item(list, length, kind, conditions, error))
            return TPCD_FAIL(error, "'%.*s': %s", (int)TPCD_MIN(length, COLUMN_NAME_CHARS), list,
                             error->message);
    }
    return true;
}

bool pad_list_load(const char *list, pad_list_kind kind, tpcd_pad_conditions *conditions, tpcd_error *error)
{
    if (!list[strspn(list, "0123456789:, ")])
        return take_items(list, kind, conditions, error);
    tpcd_bytes content = {0};
    bool is_read = small_file_read(list, "a list", MAX_FILE_BYTES, &content, error);
    bool is_parsed =
        is_read && pad_list_parse((tpcd_span){content.at, content.count}, kind, conditions, error);
    free(content.at);
    if (!is_read)
        return TPCD_FAIL(error, "cannot read %s: %s%s", list, error->message,
                         isdigit((unsigned char)*list) ? "; a list has only numbers, colons and commas" : "");
    return is_parsed || TPCD_FAIL(error, "%s: %s", list, error->message);
}
