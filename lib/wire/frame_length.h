/* What data tell about the length of their frames. The length changes results, and data that end early may
 * only be cut short or sparse, so the usual length stands unless the data contradict it. */
#pragma once

#include "wire/orbit_counts.h"

enum { TPCD_USUAL_ORBITS = 32 };

typedef enum {
    TPCD_BY_DEFAULT,
    TPCD_BY_SETTING,
    TPCD_BY_HEADER,
    TPCD_BY_MARKS,   /* the trigger bit of pages that begin a frame */
    TPCD_BY_SPACING, /* of the frames' first orbits */
    TPCD_BY_EXTENT,  /* where the data begin or end */
} tpcd_evidence;

typedef struct {
    uint32_t value;
    tpcd_evidence evidence;
} tpcd_inference;

/* What the trigger bits of plain raw files say of their frames. */
typedef struct {
    tpcd_inference length;
    bool has_mark;
    uint32_t first_mark; /* the earliest marked orbit that is in step with most others */
} tpcd_marks;

/* The greatest common divisor, which is the period of marks that lie at these distances. 0 stands for no
 * distance. */
uint32_t tpcd_common_divisor(uint32_t a, uint32_t b);

/* From closed orbit counts. */
tpcd_marks tpcd_read_marks(const tpcd_orbit_counts *orbit_counts, uint32_t usual);

/* Negative if `id` lies before `other`. Ids of 32 bits wrap around. */
int64_t tpcd_id_lead(uint64_t id, uint64_t other);

/* The orbits for each id between two frames, or 0 if no frame length fits both. */
uint32_t tpcd_spacing_between(const tpcd_frame_identity *a, const tpcd_frame_identity *b);

/* From frames in the order of their files: the length that most neighbours agree on, or 0. */
uint32_t tpcd_length_from_spacing(const tpcd_frame_identity *frames, size_t count);

/* A small sample of a frame's pages, digits or clusters. */
typedef struct {
    uint64_t by_orbit[TPCD_MAX_ORBITS]; /* within the frame */
    uint32_t zs_formats;                /* a bit for each */
} tpcd_frame_sample;

tpcd_frame_sample tpcd_sample_frame(const tpcd_frame *frame);

/* Adds some digits or clusters of a payload. Other kinds of data add nothing. */
void tpcd_sample_records(tpcd_span payload, tpcd_data_kind kind, tpcd_frame_sample *sample);

/* All pages of closed orbit counts, each by its orbit within the frames that the marks give. */
tpcd_frame_sample tpcd_sample_orbit_counts(const tpcd_orbit_counts *orbit_counts, const tpcd_marks *marks);

/* Whether most of the sample lies past so many orbits, and is too much to be wrong stamps. */
bool tpcd_sample_refutes(const tpcd_frame_sample *sample, uint32_t orbits);

/* `orbits` if all but strays of the sample lie within so many, and else the power of two that holds it. */
uint32_t tpcd_length_to_hold(const tpcd_frame_sample *sample, uint32_t orbits);
