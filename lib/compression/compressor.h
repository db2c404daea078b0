/* Clusters to a flat buffer that O2 reads. It runs on the host's threads, whichever engine is in use. */
#pragma once

#include "base/array.h"
#include "base/outcome.h"
#include "base/pool.h"
#include "base/progress.h"
#include "compression/flat.h"
#include "seeding/seeding.h"

TPCD_BEGIN_C

#define TPCD_NOMINAL_BZ (-5.00668f)

typedef struct {
    bool rounds;                      /* charges and widths, as O2 does; else nothing is lost */
    uint32_t charge_bits, width_bits; /* that rounding keeps, 0 to 16; 0 keeps all */
    bool uses_tracks;                 /* needs links */
    float bz; /* kG; finite. TPCD_UNKNOWN for that of the source, or else the nominal one */
} tpcd_compression_settings;

extern const tpcd_compression_settings tpcd_default_compression_settings;

/* The magnetic field that a compression uses. `source` may be NULL. */
float tpcd_compression_field(const tpcd_compression_settings *settings, const tpcd_flat_header *source);

/* The entropy is that of each array's values, taken one by one, summed over all arrays. */
typedef struct {
    uint64_t tracks, attached;
    uint64_t large_qmax;            /* clusters whose qMax has more than TPCD_COMBINED_QMAX_BITS */
    double entropy_bits;            /* of the buffer as written */
    double unattached_entropy_bits; /* had every cluster been stored unattached */
} tpcd_compression_report;

typedef struct {
    /* The input, which the caller sets. There are at most 2^31 clusters. */
    const tpcd_compression_settings *settings;
    uint32_t orbits;
    const tpcd_flat_header *source;      /* of the buffer that the clusters came from, or NULL */
    const tpcd_sector_clusters *sectors; /* all 36 */
    const tpcd_link *links;              /* for each cluster, by sector; NULL without `uses_tracks` */
    const struct tpcd_compression_kernels *kernels;
    tpcd_pool *pool;
    uint64_t rank;
    tpcd_progress progress;
    void (*done)(void *context); /* called once, on a worker */
    void *context;

    /* For the caller, once done. */
    tpcd_outcome outcome; /* TPCD_DONE or TPCD_OUT_OF_MEMORY */
    tpcd_bytes buffer;    /* the caller frees it. The same bytes on any number of threads */
    tpcd_compression_report report;
} tpcd_compression;

/* Starts the compression and returns at once. False if memory ran out, and then `done` is not called. */
bool tpcd_compression_start(tpcd_compression *compression);

TPCD_END_C
