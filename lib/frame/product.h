/* The kinds of data that tpcd takes and makes. Settings, messages, files, results and the library's payloads
 * all follow from this table. */
#pragma once

#include "base/portable.h"

TPCD_BEGIN_C

/* A row has an identifier, a name, and members of tpcd_product. `output.products` can name the DEFAULT and
 * OPTIONAL rows. The links come with the start hits, unless a request `omits_links`.
 *
 * The order counts. The rows above TRIGGERS are the sources of a frame's clusters, the rawest first. The rows
 * below TRIGGERS are never input. */
#define TPCD_PRODUCT_TABLE(DEFAULT, OPTIONAL, UNLISTED)                                                    \
    UNLISTED(PAGES, "pages", .words = "pages", .description = "RAWDATA")                                   \
    OPTIONAL(DIGITS, "digits", .words = "digits", .description = "DIGITS", .extension = ".digits",         \
             .is_by_sector = true)                                                                         \
    DEFAULT(CLUSTERS, "clusters", .words = "clusters", .description = "CLUSTERNATIVE",                     \
            .extension = ".clusters", .is_by_sector = true)                                                \
    OPTIONAL(COMPRESSED, "compressed", .words = "compressed clusters", .description = "COMPCLUSTERSFLAT",  \
             .extension = ".comp", .has_header = true, .made_from = TPCD_WANT_CLUSTERS)                    \
    OPTIONAL(CTF, "ctf", .words = "entropy-coded clusters", .description = "CTFDATA", .extension = ".ctf", \
             .made_from = TPCD_WANT_COMPRESSED)                                                            \
    DEFAULT(TRIGGERS, "triggers", .words = "trigger words", .description = "TRIGGERWORDS")                 \
    OPTIONAL(STARTS, "starts", .words = "start hits", .description = "STARTHITS", .extension = ".starts",  \
             .made_from = TPCD_WANT_CLUSTERS)                                                              \
    UNLISTED(LINKS, "links", .words = "links", .description = "CLUSTERLINKS", .extension = ".links")       \
    UNLISTED(LABELS, "labels", .words = "Monte Carlo labels")                                              \
    OPTIONAL(STATUS, "status", .words = "status", .description = "FRAMESTATUS")

#define TPCD_EACH_PRODUCT(X) TPCD_PRODUCT_TABLE(X, X, X)
#define TPCD_SKIP_ROW(...)

/* TPCD_DATA_CLUSTERS and so on. */
#define TPCD_DATA_ROW(identifier, ...) TPCD_DATA_##identifier,
typedef enum {
    TPCD_EACH_PRODUCT(TPCD_DATA_ROW) TPCD_ALL_KINDS,
    TPCD_SOURCE_KINDS = TPCD_DATA_TRIGGERS,
    TPCD_INPUT_KINDS = TPCD_DATA_TRIGGERS + 1,
} tpcd_data_kind;

/* Sets of kinds have a bit for each. TPCD_WANT_CLUSTERS, in a request, and TPCD_HOLDS_CLUSTERS, of a frame or
 * file, are the same bit. */
#define TPCD_BIT_ROW(identifier, ...) \
    TPCD_WANT_##identifier = 1 << TPCD_DATA_##identifier, TPCD_HOLDS_##identifier = TPCD_WANT_##identifier,
enum {
    TPCD_EACH_PRODUCT(TPCD_BIT_ROW) TPCD_HOLDS_SAMPLES = TPCD_HOLDS_PAGES | TPCD_HOLDS_DIGITS,
    TPCD_HOLDS_ANY_COMPRESSED = TPCD_HOLDS_COMPRESSED | TPCD_HOLDS_CTF,
    TPCD_HOLDS_ANY_SOURCE = (1 << TPCD_SOURCE_KINDS) - 1,
};

typedef struct {
    const char *name;        /* in settings and JSON */
    const char *words;       /* in messages to the user */
    const char *description; /* in O2's headers, under the origin TPC; NULL if it is never sent */
    const char *extension;   /* of a file that is one frame's payload; NULL if there is no such file */
    bool is_by_sector;       /* a frame may have a payload for each sector */
    bool has_header;         /* so an empty payload is damaged, where another kind's says "none" */
    uint32_t made_from;      /* the products that must be made first; their rows are above its own */
} tpcd_product;

extern const tpcd_product tpcd_products[TPCD_ALL_KINDS];

/* The order of the products in a message, and in lists for the user: the DEFAULT rows, then the others. */
extern const tpcd_data_kind tpcd_output_order[TPCD_ALL_KINDS];

/* The `wanted` products, and all that they are made from. */
uint32_t tpcd_products_needed(uint32_t wanted);

/* The `origins`, and all products that are made from them. */
uint32_t tpcd_products_made_from(uint32_t origins);

TPCD_END_C
