/* The options that say which collisions to simulate. */
#pragma once

#include "settings/field.h"
#include "simulation/simulator.h"

typedef struct {
    tpcd_collisions collisions;
    float rate_khz;
    uint32_t seed;
    number_set sectors;
} simulation_options;

extern const choice collision_names[];

/* Rows of an option table, for a structure with a member `simulation`. */
/* clang-format off */
#define SIMULATION_OPTIONS(type, usual_sectors)                                                            \
    {"collisions", offsetof(type, simulation.collisions), FIELD_CHOICE, .choices = collision_names,        \
     .initial = "pp", .help = "What collides."},                                                           \
    {"rate", offsetof(type, simulation.rate_khz), FIELD_REAL, .least = 0.001, .most = 5000,                \
     .help = "Collisions in kHz; without it, 650 for pp and 50 for Pb-Pb."},                               \
    {"seed", offsetof(type, simulation.seed), FIELD_NUMBER, .most = UINT32_MAX, .initial = "1",            \
     .help = "The same seed gives the same bytes on any machine."},                                        \
    {"sectors", offsetof(type, simulation.sectors), FIELD_NUMBERS, .most = TPCD_SECTORS - 1,               \
     .initial = (usual_sectors), .help = "The sectors that have data."}

/* Likewise, for the members `zs_format` and `run`. */
#define SIMULATED_PAGE_OPTIONS(type)                                                                       \
    {"zs", offsetof(type, zs_format), FIELD_NUMBER, .least = 1, .most = 5, .initial = "4",                 \
     .help = "The page format."},                                                                          \
    {"run", offsetof(type, run), FIELD_NUMBER, .most = UINT32_MAX, .initial = "0",                         \
     .help = "The run number in a .tf file."}
/* clang-format on */

tpcd_simulation simulation_of(const simulation_options *options, uint32_t orbits);
