#include "simulation/simulator.h"

#include "pages/rdh.h"
#include "simulation/distributions.h"
#include "simulation/trajectories.h"
#include "support/testing.h"

#include <stdlib.h>

static tpcd_digits simulate(tpcd_simulation simulation, uint64_t frame, uint32_t sector)
{
    tpcd_digits digits = {0};
    assert_true(tpcd_simulate_sector(&simulation, frame, sector, &digits));
    return digits;
}

/* FNV-1a of the simulated bytes. */
static uint64_t digest(tpcd_simulation simulation, uint64_t frame, uint32_t sector)
{
    tpcd_digits digits = simulate(simulation, frame, sector);
    uint64_t hash = 0xCBF29CE484222325u;
    for (size_t index = 0; index < digits.count * sizeof(tpcd_digit); index++)
        hash = (hash ^ ((const uint8_t *)digits.at)[index]) * 0x100000001B3u;
    free(digits.at);
    return hash;
}

/* A change to the model changes these on purpose. A compiler or a processor must not. */
static void the_bytes_are_the_same_on_every_machine(void **state)
{
    (void)state;
    assert_int_equal(digest((tpcd_simulation){1, TPCD_COLLISIONS_PP, 0, 2, NULL}, 0, 0), 0x39bda2ca08f94072u);
    assert_int_equal(digest((tpcd_simulation){2, TPCD_COLLISIONS_PBPB, 0, 1, NULL}, 3, 29),
                     0x64c945a0ed800a56u);
}

static void seed_frame_and_sector_each_change_the_digits(void **state)
{
    (void)state;
    tpcd_simulation simulation = {1, TPCD_COLLISIONS_PP, 0, 1, NULL},
                    reseeded = {2, TPCD_COLLISIONS_PP, 0, 1, NULL};
    uint64_t first = digest(simulation, 1, 0);
    assert_int_not_equal(first, digest(reseeded, 1, 0));
    assert_int_not_equal(first, digest(simulation, 2, 0));
    assert_int_not_equal(first, digest(simulation, 1, 1));
    assert_int_not_equal(digest(simulation, 2, 0), digest(reseeded, 1, 0));
    assert_int_equal(first, digest(simulation, 1, 0));
}

static void digits_are_valid_and_appended_in_order(void **state)
{
    (void)state;
    const tpcd_geometry *geometry = tpcd_geometry_get();
    tpcd_simulation simulation = {3, TPCD_COLLISIONS_PBPB, 20, 1, NULL};
    tpcd_digits digits = {0};
    assert_true(tpcd_simulate_sector(&simulation, 0, 17, &digits));
    assert_true(tpcd_simulate_sector(&simulation, 0, 35, &digits));
    assert_int_equal(digits.at[0].cru / TPCD_REGIONS, 17);
    assert_int_equal(digits.at[digits.count - 1].cru / TPCD_REGIONS, 35);
    uint64_t previous = 0;
    for (const tpcd_digit *digit = digits.at; digit < digits.at + digits.count; digit++) {
        assert_int_equal(tpcd_digit_check(digit, geometry, tpcd_frame_bins(1)), TPCD_NO_FAULT);
        assert_int_equal(digit->cru % TPCD_REGIONS, geometry->row_region[digit->row]);
        assert_true(digit->charge >= 3 && digit->charge < 1024 &&
                    4 * digit->charge == floorf(4 * digit->charge));
        uint64_t sector = digit->cru / TPCD_REGIONS;
        uint64_t place = sector << 48 | (uint64_t)digit->time << 16 | digit->row << 8 | digit->pad;
        assert_true(place > previous);
        previous = place;
    }
    free(digits.at);
}

/* In hundredths of a per cent, over a range of rows. */
static size_t occupancy(const tpcd_digits *digits, uint32_t orbits, uint32_t first_row, uint32_t end_row)
{
    size_t count = 0;
    for (size_t index = 0; index < digits->count; index++)
        count += digits->at[index].row >= first_row && digits->at[index].row < end_row;
    const uint16_t *first_pad = tpcd_geometry_get()->row_first_pad;
    return 10000 * count / tpcd_frame_bins(orbits) / (first_pad[end_row] - first_pad[first_row]);
}

static void lead_fills_an_eighth_of_the_cells_and_more_inside(void **state)
{
    (void)state;
    tpcd_digits digits = simulate((tpcd_simulation){1, TPCD_COLLISIONS_PBPB, 0, 32, NULL}, 0, 4);
    assert_in_range(occupancy(&digits, 32, 0, TPCD_ROWS), 900, 1500);
    assert_true(2 * occupancy(&digits, 32, 0, 17) > 3 * occupancy(&digits, 32, 140, TPCD_ROWS));
    free(digits.at);
}

static void protons_fill_a_tenth_of_that_in_step_with_the_rate(void **state)
{
    (void)state;
    tpcd_digits usual = simulate((tpcd_simulation){1, TPCD_COLLISIONS_PP, 0, 8, NULL}, 0, 20);
    tpcd_digits doubled = simulate((tpcd_simulation){1, TPCD_COLLISIONS_PP, 1300, 8, NULL}, 0, 20);
    assert_in_range(occupancy(&usual, 8, 0, TPCD_ROWS), 100, 150);
    assert_in_range(occupancy(&doubled, 8, 0, TPCD_ROWS), 200, 300);
    free(usual.at);
    free(doubled.at);
}

static void without_collisions_only_noise_remains(void **state)
{
    (void)state;
    tpcd_digits digits = simulate((tpcd_simulation){1, TPCD_COLLISIONS_PBPB, 1e-9, 2, NULL}, 0, 0);
    assert_in_range(digits.count, 10, 5000);
    for (size_t index = 0; index < digits.count; index++)
        assert_true(digits.at[index].charge < 5);
    free(digits.at);
}

/* Compares each row's largest digit with the helix, computed here by trigonometry. Returns the rows hit. */
static uint32_t check_track_in_sector(const tpcd_particle *particle, uint32_t sector)
{
    tpcd_digits digits = {0};
    tpcd_tracker tracker;
    tpcd_tracker_init(&tracker, sector, (tpcd_random){1});
    tpcd_electronics *electronics = tpcd_electronics_new(sector, 600, (tpcd_random){2}, &digits);
    assert_non_null(electronics);
    assert_true(tpcd_tracker_follow(&tracker, particle, electronics) &&
                tpcd_electronics_read_out(electronics, INFINITY));
    tpcd_electronics_destroy(&electronics);
    tpcd_digit peaks[TPCD_ROWS] = {0};
    for (size_t index = 0; index < digits.count; index++)
        if (digits.at[index].charge > peaks[digits.at[index].row].charge)
            peaks[digits.at[index].row] = digits.at[index];
    free(digits.at);

    const tpcd_geometry *geometry = tpcd_geometry_get();
    double start = atan2(particle->sin_azimuth, particle->cos_azimuth) - (sector % 18 + 0.5) * M_PI / 9;
    uint32_t rows = 0;
    for (uint32_t row = 0; row < TPCD_ROWS; row++) {
        if (peaks[row].charge < 5)
            continue;
        double angle = asin(sin(start) + particle->curvature * tpcd_row_x(geometry, row));
        double y = (cos(start) - cos(angle)) / particle->curvature;
        double z = particle->slope * (angle - start) / particle->curvature;
        double pad_width = geometry->regions[geometry->row_region[row]].pad_width_um / 1e4;
        double pad = (geometry->row_pads[row] - 1) / 2.0 + (sector < 18 ? y : -y) / pad_width;
        assert_float_equal(peaks[row].pad, pad, 1.5);
        assert_float_equal(peaks[row].time, (particle->time + (250 - fabs(z)) / 0.516), 1.5);
        rows++;
    }
    return rows;
}

static void a_track_leaves_a_chain_along_its_helix_across_sectors(void **state)
{
    (void)state;
    for (uint32_t side = 0; side < 2; side++) {
        tpcd_particle particle = {.time = 20,
                                  .cos_azimuth = cos(0.85),
                                  .sin_azimuth = sin(0.85),
                                  .slope = side ? -0.4 : 0.4,
                                  .curvature = 0.0025,
                                  .ionisation = 1};
        uint32_t first = check_track_in_sector(&particle, 18 * side + 2);
        uint32_t second = check_track_in_sector(&particle, 18 * side + 3);
        assert_true(first > 30 && second > 30);
        assert_in_range(first + second, 130, TPCD_ROWS);
        assert_int_equal(check_track_in_sector(&particle, 18 * (1 - side) + 3), 0);
    }
}

static void the_distributions_have_their_moments(void **state)
{
    (void)state;
    enum { DRAWS = 200000 };
    tpcd_random random = {1};
    double normal[2] = {0}, exponential[2] = {0};
    for (uint32_t draw = 0; draw < DRAWS; draw++) {
        double first = tpcd_draw_normal(&random), second = tpcd_draw_exponential(&random);
        normal[0] += first / DRAWS;
        normal[1] += first * first / DRAWS;
        exponential[0] += second / DRAWS;
        exponential[1] += second * second / DRAWS;
    }
    assert_float_equal(normal[0], 0, 0.01);
    assert_float_equal(normal[1], 1, 0.01);
    assert_float_equal(exponential[0], 1, 0.01);
    assert_float_equal(exponential[1], 2, 0.04);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bytes_are_the_same_on_every_machine),
        cmocka_unit_test(seed_frame_and_sector_each_change_the_digits),
        cmocka_unit_test(digits_are_valid_and_appended_in_order),
        cmocka_unit_test(lead_fills_an_eighth_of_the_cells_and_more_inside),
        cmocka_unit_test(protons_fill_a_tenth_of_that_in_step_with_the_rate),
        cmocka_unit_test(without_collisions_only_noise_remains),
        cmocka_unit_test(a_track_leaves_a_chain_along_its_helix_across_sectors),
        cmocka_unit_test(the_distributions_have_their_moments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
