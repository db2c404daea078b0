/* The collisions of a frame, and the charged particles that they send out. All sectors see the same ones. */
#pragma once

#include "base/random.h"
#include "simulation/simulator.h"

/* A particle where it sets out, heading away from the beam line. Lengths are in cm. */
typedef struct {
    double time; /* of its collision, in time bins */
    double radius, z;
    double cos_azimuth, sin_azimuth;
    double slope;      /* z for each cm across the beam */
    double curvature;  /* positive towards larger azimuths */
    double ionisation; /* 1 for a fast particle */
} tpcd_particle;

typedef struct {
    tpcd_random random;
    tpcd_collisions kind;
    double mean_gap, end;
    double time, vertex_z;
    uint32_t particles_left;
} tpcd_particle_source;

/* Collisions will fall between the times `start` and `end`, in bins. */
tpcd_particle_source tpcd_particle_source_of(const tpcd_simulation *simulation, tpcd_random random,
                                             double start, double end);

/* False after the last particle of the last collision. */
bool tpcd_next_particle(tpcd_particle_source *source, tpcd_particle *particle);
