#include "simulation/simulator.h"

#include "pages/rdh.h"
#include "simulation/distributions.h"
#include "simulation/trajectories.h"

enum {
    COLLISIONS_KEY,
    FIRST_TRACKER_KEY,
    FIRST_NOISE_KEY = FIRST_TRACKER_KEY + TPCD_SECTORS,
    FIRST_FIRING_KEY = FIRST_NOISE_KEY + TPCD_SECTORS,
};

static_assert(2 * TPCD_LONGEST_DRIFT_BINS < TPCD_CLOUD_HORIZON_BINS, "clouds wait until they have drifted");

static bool simulate(tpcd_particle_source *source, tpcd_tracker *tracker, tpcd_electronics *electronics)
{
    tpcd_particle particle;
    while (tpcd_next_particle(source, &particle))
        if (!tpcd_electronics_read_out(electronics, particle.time) ||
            !tpcd_tracker_follow(tracker, &particle, electronics))
            return false;
    return tpcd_electronics_read_out(electronics, INFINITY);
}

bool tpcd_simulate_sector(const tpcd_simulation *simulation, uint64_t frame, uint32_t sector,
                          tpcd_digits *digits)
{
    assert(sector < TPCD_SECTORS && simulation->orbits >= 1 && simulation->orbits <= TPCD_MAX_ORBITS);
    assert(isfinite(simulation->rate_khz));
    uint32_t bins = tpcd_frame_bins(simulation->orbits);
    tpcd_random random = tpcd_random_branch((tpcd_random){simulation->seed}, frame);

    /* Collisions start early, since a frame begins with the charge of earlier ones still drifting. */
    tpcd_particle_source source = tpcd_particle_source_of(
        simulation, tpcd_random_branch(random, COLLISIONS_KEY), -TPCD_LONGEST_DRIFT_BINS, bins);
    tpcd_tracker tracker;
    tpcd_tracker_init(&tracker, sector, tpcd_random_branch(random, FIRST_TRACKER_KEY + sector));
    tpcd_electronics *electronics =
        tpcd_electronics_new(sector, bins, tpcd_random_branch(random, FIRST_NOISE_KEY + sector), digits);
    if (electronics && simulation->pads)
        tpcd_electronics_set_conditions(electronics, simulation->pads->gains[sector],
                                        simulation->pads->noise[sector],
                                        tpcd_random_branch(random, FIRST_FIRING_KEY + sector));

    size_t digits_before = digits->count;
    bool done = electronics && simulate(&source, &tracker, electronics);
    if (!done)
        digits->count = digits_before;
    tpcd_electronics_destroy(&electronics);
    return done;
}
