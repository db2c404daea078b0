/* What is to be made of a frame, and with which settings. */
#pragma once

#include "base/progress.h"
#include "clustering/cluster_settings.h"
#include "clustering/survey.h"
#include "compression/compressor.h"
#include "frame/product.h"

TPCD_BEGIN_C

typedef struct {
    /* TPCD_WANT_CLUSTERS and so on. With none, the frame's pages are only counted. Labels need clusters too,
     * and a frame of labelled digits. The status is made by the daemon, from the tally. */
    uint32_t products;
    bool per_sector;  /* a payload of clusters for each sector */
    bool omits_links; /* the start hits come alone, which can take less memory */
    /* Compressed input is not decompressed, and its arrays go into the products as they are. The products can
     * then be only the flat buffer, the CTF and the trigger words, which keep their order. */
    bool keeps_arrays;
    /* A survey of the samples is made only if a product needs their clusters, and the host then finds those.
     */
    tpcd_survey_depth survey;
    tpcd_cluster_settings clustering;
    tpcd_decompression_settings decompression;
    tpcd_seed_settings seeding;
    tpcd_compression_settings compression;
    uint32_t max_row_clusters; /* for the cluster finder; 0 for none. A row keeps its earliest. Ignored with
                                  labels */
    uint64_t max_output_bytes; /* 0 for no limit */
    tpcd_progress progress;
    const struct tpcd_ctf_dictionary *dictionary; /* for CTFs that need one; or NULL */
    /* Where clusters in one payload, and their links, should lie if the engine can write there and there is
     * room. May be NULL. */
    struct tpcd_buffer_cache *preferred_outputs;
} tpcd_request;

/* A request for the products, with every setting at its default and no limit on the output. */
tpcd_request tpcd_default_request(uint32_t products);

/* Whether any of the products must be made, for itself or for another that is made from it. */
bool tpcd_request_needs(const tpcd_request *request, uint32_t products);

/* Whether the clusters must be seeded: for start hits, or for the tracks of compression. */
bool tpcd_request_needs_links(const tpcd_request *request);

/* Whether the result is to have the links. */
bool tpcd_request_wants_links(const tpcd_request *request);

/* Whether the links must outlast the seeding: for the result, or for the tracks of compression. */
bool tpcd_request_keeps_links(const tpcd_request *request);

TPCD_END_C
