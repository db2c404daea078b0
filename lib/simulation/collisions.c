#include "simulation/collisions.h"

#include "simulation/distributions.h"

static const double bins_in_millisecond = 5010;
static const double usual_pp_khz = 650, usual_pbpb_khz = 50;
static const double vertex_spread_cm = 6;
static const double curvature_at_1_gev = 0.0015; /* in 1/cm, in a field of 0.5 T */
static const double secondary_share = 0.3;

/* These two set the occupancy. They count secondaries too. */
static const double mean_pp_particles = 46, most_pbpb_particles = 26000;

tpcd_particle_source tpcd_particle_source_of(const tpcd_simulation *simulation, tpcd_random random,
                                             double start, double end)
{
    double usual_khz = simulation->collisions == TPCD_COLLISIONS_PP ? usual_pp_khz : usual_pbpb_khz;
    return (tpcd_particle_source){
        .random = random,
        .kind = simulation->collisions,
        .mean_gap = bins_in_millisecond / (simulation->rate_khz > 0 ? simulation->rate_khz : usual_khz),
        .time = start,
        .end = end,
    };
}

static uint32_t draw_multiplicity(tpcd_particle_source *source)
{
    if (source->kind == TPCD_COLLISIONS_PP)
        return (uint32_t)(mean_pp_particles * tpcd_draw_exponential(&source->random));
    /* Most nuclei only graze each other. */
    double overlap = tpcd_draw_uniform(&source->random);
    return (uint32_t)(most_pbpb_particles * overlap * overlap * overlap);
}

/* A point in the unit disc has a uniform direction, with no need for a sine. */
static void draw_azimuth(tpcd_random *random, tpcd_particle *particle)
{
    double x, y, square;
    do {
        x = 2 * tpcd_draw_uniform(random) - 1;
        y = 2 * tpcd_draw_uniform(random) - 1;
        square = x * x + y * y;
    } while (square > 1);
    double length = sqrt(square);
    particle->cos_azimuth = x / length;
    particle->sin_azimuth = y / length;
}

/* Flat in pseudorapidity, of which the slope is the hyperbolic sine. */
static double draw_slope(tpcd_random *random)
{
    double eta = 1.4 * (2 * tpcd_draw_uniform(random) - 1), square = eta * eta;
    return eta * (1 + square * (1. / 6 + square * (1. / 120)));
}

static void draw_particle(tpcd_particle_source *source, tpcd_particle *particle)
{
    tpcd_random *random = &source->random;
    draw_azimuth(random, particle);
    particle->time = source->time;
    particle->slope = draw_slope(random);

    /* Secondaries are softer, and most arise in the material inside the first row. */
    bool secondary = tpcd_draw_uniform(random) < secondary_share;
    double depth = tpcd_draw_uniform(random);
    particle->radius = secondary ? 30 + 170 * depth * depth : 0;
    particle->z = source->vertex_z + particle->slope * particle->radius;

    double hardness = tpcd_draw_exponential(random);
    hardness += tpcd_draw_exponential(random);
    double transverse_gev = 0.05 + (secondary ? 0.15 : 0.28) * hardness;
    particle->curvature = (tpcd_random_below(random, 2) ? 1 : -1) * curvature_at_1_gev / transverse_gev;

    /* Slow particles ionise as the inverse square of their speed. All are given a pion's mass. */
    double momentum_squared = transverse_gev * transverse_gev * (1 + particle->slope * particle->slope);
    particle->ionisation = 1 + 0.14 * 0.14 / momentum_squared;
}

bool tpcd_next_particle(tpcd_particle_source *source, tpcd_particle *particle)
{
    while (source->particles_left == 0) {
        source->time += source->mean_gap * tpcd_draw_exponential(&source->random);
        if (!(source->time < source->end))
            return false;
        source->vertex_z = vertex_spread_cm * tpcd_draw_normal(&source->random);
        source->particles_left = draw_multiplicity(source);
    }
    source->particles_left--;
    draw_particle(source, particle);
    return true;
}
