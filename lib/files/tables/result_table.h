/* What the processor made of a frame, as rows in physical units. docs/tables.md describes the columns. */
#pragma once

#include "files/tables/pad_sums.h"
#include "files/tables/table_writer.h"
#include "processor/processor.h"

typedef enum {
    TABLE_OF_DIGITS = 1,
    TABLE_OF_CLUSTERS,
    TABLE_OF_STARTS,
    TABLE_OF_BARE_STARTS, /* without their clusters, as a .starts file has them */
    TABLE_OF_TRIGGERS,
    TABLE_OF_LINKS,
    TABLE_OF_PADS, /* always with positions on the pad plane, and never with `drift` */
    LAST_TABLE_SUBJECT = TABLE_OF_PADS,
} table_subject;

/* The subjects that a user can name, as the rows of a list of choices. */
#define TABLE_SUBJECT_NAMES                                                                    \
    {"digits", TABLE_OF_DIGITS}, {"clusters", TABLE_OF_CLUSTERS}, {"starts", TABLE_OF_STARTS}, \
        {"links", TABLE_OF_LINKS}, {"pads", TABLE_OF_PADS},                                    \
    {                                                                                          \
        "triggers", TABLE_OF_TRIGGERS                                                          \
    }

typedef struct {
    table_subject subject;
    const tpcd_seed_settings *drift; /* for positions; NULL for a table without them */
    table_layout layout;
    uint32_t products; /* to ask of the processor */
    const char *noun;  /* for one row */

    /* Only a table of pads uses these. They may be left zero. */
    pad_scope pads;
    const tpcd_gain_map *gain; /* that was applied to the samples */
} result_table;

result_table result_table_of(table_subject subject, tpcd_file_kind format, const tpcd_seed_settings *drift);

/* Makes the request one for what the table needs, and notes its gain map. */
void result_table_ask(result_table *self, tpcd_request *request);

uint64_t result_table_count(const result_table *self, const tpcd_result *result);

bool result_table_write(const result_table *self, const tpcd_frame_identity *identity,
                        const tpcd_result *result, const tpcd_sink *sink, tpcd_error *error);

/* As those two functions, for a table of pads that sums several frames. It has the sectors that have frames.
 */
uint64_t result_table_count_sums(const result_table *self, const pad_sums *sums);
bool result_table_write_sums(const result_table *self, const tpcd_frame_identity *identity,
                             const pad_sums *sums, const tpcd_sink *sink, tpcd_error *error);
