/* Clusters made up for the compressor, and a way to run it on them. */
#pragma once

#include "base/random.h"
#include "compression/compressor.h"
#include "compression/kernels.h"
#include "support/testing.h"

typedef struct {
    uint32_t sector, row;
    tpcd_cluster record;
} placed_cluster;

/* Set the orbits and the seed, add clusters, then arrange it. */
typedef struct {
    uint32_t orbits;
    tpcd_random random;
    const tpcd_compression_kernels *kernels; /* or NULL for the portable ones */
    TPCD_ARRAY(placed_cluster) added;

    tpcd_cluster *records; /* by sector and row, and within a row as they were added */
    tpcd_link *links;
    tpcd_sector_clusters sectors[TPCD_SECTORS];
} scene;

/* A helix, by where it is at x = 165 cm. Lengths are in cm, and the dip in time bins for a cm along x. */
typedef struct {
    uint32_t sector, first_row, rows;
    double y, sine, curvature, time, dip;
} particle;

/* With charges and widths of a few ordinary values. */
void add_cluster(scene *self, uint32_t sector, uint32_t row, uint32_t pad, uint32_t time);

/* Its clusters scatter by some tenths of a pad and of a time bin. */
void add_particle(scene *self, particle helix);
void add_random_particles(scene *self, uint32_t sector, uint32_t count);

/* Anywhere in the rows and the frame. */
void add_noise(scene *self, uint32_t sector, uint32_t count);

/* Fills in the records and the sectors, and the links from the reference seeder. */
void arrange(scene *self);

/* The same, but each cluster is linked to those of its own index. */
void arrange_with_parallel_links(scene *self);

void clear_scene(scene *self);

/* Waits for the compressor. A refusal to start is returned as TPCD_OUT_OF_MEMORY. */
tpcd_compression compress_scene(const scene *self, const tpcd_compression_settings *settings,
                                tpcd_pool *pool);
