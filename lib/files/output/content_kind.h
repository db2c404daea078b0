/* What an output holds, and what a file that is in its way holds. */
#pragma once

#include "files/formats/file_kind.h"
#include "files/tables/result_table.h"

#define CONTENT_ROW(identifier, ...) CONTENT_##identifier,
typedef enum {
    /* CONTENT_CLUSTERS and so on, with the values of tpcd_data_kind. */
    TPCD_EACH_PRODUCT(CONTENT_ROW) CONTENT_RAW, /* recorded or simulated: no command can make it again */
    CONTENT_CLUSTER_RUN,                        /* a time-frame file of clusters */
    CONTENT_CTF_RUN,
    CONTENT_DICTIONARY,
    CONTENT_ROOT,
    CONTENT_REPORT,
    CONTENT_DIGIT_TABLE, /* the six tables have the columns that `convert` writes, and no others */
    CONTENT_CLUSTER_TABLE,
    CONTENT_START_TABLE,
    CONTENT_TRIGGER_TABLE,
    CONTENT_LINK_TABLE,
    CONTENT_PAD_TABLE,
    CONTENT_OTHER_TABLE,
    CONTENT_PACKED,
    CONTENT_UNKNOWN,
    CONTENT_UNREADABLE,
} content_kind;

content_kind content_of_format(tpcd_file_kind format);
content_kind content_of_table(table_subject subject);

/* Goes by the size and the first bytes of a regular file, and never by its name. */
content_kind content_of_file(const char *path, size_t size);

/* Such as "a table of clusters". */
const char *content_words(content_kind kind);
