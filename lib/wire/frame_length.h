/* What data tell about the length of their frames. The length changes results, and data that end early may
 * only be cut short or sparse, so the usual length stands unless the data contradict it. */
#pragma once

#include "wire/census.h"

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

/* From the closed census of plain raw files. */
tpcd_inference tpcd_length_from_marks(const tpcd_census *census, uint32_t usual);

/* From frames in the order of their files: the length that most neighbours agree on, or 0. */
uint32_t tpcd_length_from_spacing(const tpcd_frame_identity *frames, size_t count);

/* A small sample of a frame's pages, digits or clusters. */
typedef struct {
    uint64_t by_orbit[TPCD_MAX_ORBITS]; /* within the frame */
    uint32_t zs_formats;                /* a bit for each */
} tpcd_frame_sample;

tpcd_frame_sample tpcd_sample_frame(const tpcd_frame *frame);

/* `orbits` if all but strays of the sample lie within so many, and else the power of two that holds it. */
uint32_t tpcd_length_to_hold(const tpcd_frame_sample *sample, uint32_t orbits);
