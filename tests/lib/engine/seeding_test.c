/* Links and start hits, the limit on pairs, and clusters as a frame's input. */
#include "random_clusters.h"
#include "seeding/neighbours.h"

#include <stdlib.h>

enum { SECTOR = 3, BIN = TPCD_POSITION_SCALE, NOW = 200 * BIN, LONGEST_FRAME = 256 };

static const uint32_t NONE = TPCD_NO_LINK;

/* `aside` is in 64ths of a pad from the middle of the row, where a straight track has y = 0 exactly. */
static void add_at(loose_clusters *clusters, uint32_t row, int32_t aside, uint32_t time)
{
    uint32_t middle = (tpcd_geometry_get()->row_pads[row] - 1) * TPCD_POSITION_SCALE / 2;
    add_cluster(clusters, SECTOR, row, middle + aside, time);
}

static void add_copies(loose_clusters *clusters, uint32_t row, uint32_t copies, uint32_t time)
{
    for (uint32_t i = 0; i < copies; i++)
        add_at(clusters, row, 0, time);
}

static void add_straight_track(loose_clusters *clusters, uint32_t first_row, uint32_t last_row)
{
    for (uint32_t row = first_row; row <= last_row; row += TPCD_LINK_ROWS)
        add_at(clusters, row, 0, NOW);
}

static tpcd_request seeding_request(void)
{
    return tpcd_default_request(TPCD_WANT_CLUSTERS | TPCD_WANT_STARTS);
}

static const tpcd_result *seed_with(loose_clusters *clusters, uint32_t orbits, const tpcd_request *request)
{
    tpcd_bytes payload = pack_clusters(clusters);
    const tpcd_result *result = run_clusters(&payload, orbits, request);
    free(payload.at);
    return result;
}

static const tpcd_result *seed(loose_clusters *clusters)
{
    tpcd_request request = seeding_request();
    return seed_with(clusters, 1, &request);
}

static const tpcd_link *row_links(const tpcd_result *result, uint32_t row)
{
    const tpcd_link *links = (const tpcd_link *)tpcd_result_payload(result, TPCD_DATA_LINKS).bytes;
    for (uint32_t before = 0; before < row; before++)
        links += row_count(result, SECTOR, before);
    return links;
}

static void assert_link(const tpcd_result *result, uint32_t row, uint32_t index, uint32_t up, uint32_t down)
{
    tpcd_link link = row_links(result, row)[index];
    if (link.up != up || link.down != down)
        fail_msg("cluster %u of row %u links up to %d and down to %d, not to %d and %d", index, row,
                 (int)link.up, (int)link.down, (int)up, (int)down);
}

static uint32_t start_count(const tpcd_result *result)
{
    uint32_t count = tpcd_load32(tpcd_result_payload(result, TPCD_DATA_STARTS).bytes);
    assert_int_equal(tpcd_result_payload(result, TPCD_DATA_STARTS).size,
                     sizeof count + count * sizeof(tpcd_start));
    return count;
}

static void assert_start(const tpcd_result *result, uint32_t place, tpcd_start expected)
{
    assert_true(place < start_count(result));
    assert_memory_equal(tpcd_result_payload(result, TPCD_DATA_STARTS).bytes + sizeof(uint32_t) +
                            place * sizeof expected,
                        &expected, sizeof expected);
}

static void assert_same_bytes(tpcd_span found, tpcd_span expected)
{
    assert_int_equal(found.size, expected.size);
    assert_memory_equal(found.bytes, expected.bytes, expected.size);
}

static void a_straight_track_is_a_chain_without_its_two_ends(void **state)
{
    (void)state;
    loose_clusters clusters = {0};
    add_at(&clusters, 22, 0, NOW + 100 * BIN);
    add_straight_track(&clusters, 20, 28);
    const tpcd_result *result = seed(&clusters);
    assert_link(result, 20, 0, NONE, NONE);
    assert_link(result, 22, 0, NONE, NONE);
    assert_link(result, 22, 1, 0, NONE);
    assert_link(result, 24, 0, 0, 1);
    assert_link(result, 26, 0, NONE, 0);
    assert_link(result, 28, 0, NONE, NONE);
    assert_int_equal(start_count(result), 1);
    assert_start(result, 0, (tpcd_start){SECTOR, 22, 0, 1});

    add_straight_track(&clusters, 20, 26);
    result = seed(&clusters);
    assert_link(result, 22, 0, 0, NONE);
    assert_int_equal(start_count(result), 0);
}

static void chains_reach_from_row_2_to_row_149(void **state)
{
    (void)state;
    loose_clusters clusters = {0};
    for (uint32_t parity = 0; parity < 2; parity++) {
        add_straight_track(&clusters, parity, 9);
        add_straight_track(&clusters, 142 + parity, 151);
    }
    const tpcd_result *result = seed(&clusters);
    assert_int_equal(start_count(result), 4);
    for (uint8_t parity = 0; parity < 2; parity++) {
        assert_link(result, parity, 0, NONE, NONE);
        assert_link(result, 2 + parity, 0, 0, NONE);
        assert_link(result, 148 + parity, 0, NONE, 0);
        assert_link(result, 150 + parity, 0, NONE, NONE);
        assert_start(result, parity, (tpcd_start){SECTOR, 2 + parity, 0, 0});
        assert_start(result, 2 + parity, (tpcd_start){SECTOR, 144 + parity, 0, 0});
    }
}

/* Rows 20 to 26 are 1.5 cm apart, so the default window reaches 3.75 cm, or 7.28 time bins. */
static void a_track_steeper_than_the_window_is_not_linked(void **state)
{
    (void)state;
    for (uint32_t is_steep = 0; is_steep < 2; is_steep++) {
        loose_clusters clusters = {0};
        for (uint32_t i = 0; i < 4; i++)
            add_at(&clusters, 20 + 2 * i, 0, NOW + i * (466 + is_steep));
        assert_link(seed(&clusters), 22, 0, is_steep ? NONE : 0, NONE);
    }
}

static void a_window_includes_its_ends(void **state)
{
    (void)state;
    tpcd_request request = seeding_request();
    request.seeding.search_area = 0;
    request.seeding.search_dzdr = 1e-9f; /* lost in rounding, so the window is a point */
    loose_clusters clusters = {0};
    add_straight_track(&clusters, 20, 28);
    assert_link(seed_with(&clusters, 1, &request), 24, 0, 0, 0);
}

/* With equal steps, a score is admissible while both partners together stray by less than sqrt(72) cm. */
static void a_kink_past_the_score_limit_is_not_linked(void **state)
{
    (void)state;
    tpcd_request request = seeding_request();
    request.seeding.search_dzdr = 10;
    for (uint32_t is_sharp = 0; is_sharp < 2; is_sharp++) {
        loose_clusters clusters = {0};
        add_at(&clusters, 20, 0, NOW + 1054 + is_sharp);
        add_straight_track(&clusters, 22, 26);
        assert_link(seed_with(&clusters, 1, &request), 22, 0, is_sharp ? NONE : 0, NONE);
    }
}

static void of_equal_clusters_the_first_is_linked(void **state)
{
    (void)state;
    loose_clusters clusters = {0};
    for (uint32_t row = 20; row <= 28; row += 2)
        add_copies(&clusters, row, 50, NOW);
    const tpcd_result *result = seed(&clusters);
    assert_link(result, 24, 0, 0, 0);
    for (uint32_t index = 1; index < 50; index++)
        assert_link(result, 24, index, NONE, NONE);
    assert_int_equal(start_count(result), 1);
}

/* Two tracks cross in row 24, mirrored in z. With this velocity, and a row's ends alike, they score alike. */
static void of_equal_scores_the_lowest_rank_below_wins(void **state)
{
    (void)state;
    tpcd_request request = seeding_request();
    request.seeding.drift_velocity = 0.5f;
    loose_clusters clusters = {0};
    for (uint32_t row = 20; row <= 28; row += 2) {
        uint32_t way = (uint32_t)abs((int)row - 24) * BIN;
        add_at(&clusters, row, 0, NOW - way);
        if (way > 0)
            add_at(&clusters, row, 0, NOW + way); /* later is lower in z, and so in rank */
    }
    assert_link(seed_with(&clusters, 1, &request), 24, 0, 0, 1);
}

/* The first time that has another code than the next, but the same stored position, in a row from 0 to `end`.
 */
static uint32_t time_stored_like_the_next(uint32_t row, uint32_t end)
{
    tpcd_row_scale scale =
        tpcd_row_scale_of(tpcd_geometry_get(), &tpcd_default_seed_settings, LONGEST_FRAME, SECTOR, row);
    tpcd_grid grid = tpcd_grid_of(&scale, &(tpcd_extent){.most_time = end}, 4);
    for (uint32_t time = NOW; time < end; time++) {
        uint64_t codes = tpcd_codes_of(&grid, tpcd_position_at(&scale, 0, time));
        uint64_t next = tpcd_codes_of(&grid, tpcd_position_at(&scale, 0, time + 1));
        if (codes != next && tpcd_stored_position(&grid, codes).z == tpcd_stored_position(&grid, next).z)
            return time;
    }
    fail_msg("no two codes share a stored position");
    return 0;
}

static void clusters_stored_alike_rank_by_their_codes(void **state)
{
    (void)state;
    const uint32_t end = 0xFFFFFF, time = time_stored_like_the_next(26, end);
    loose_clusters clusters = {0};
    for (uint32_t row = 20; row <= 28; row += 2)
        add_at(&clusters, row, 0, time);
    add_at(&clusters, 26, 0, time + 1);
    add_at(&clusters, 26, 0, 0);
    add_at(&clusters, 26, 0, end);
    tpcd_request request = seeding_request();
    assert_link(seed_with(&clusters, LONGEST_FRAME, &request), 24, 0, 1, 0);
}

/* The track's cluster in a row has `decoys` of lower rank beside it. Is it linked to the one in row 24? */
static bool is_found_behind(uint32_t row, uint32_t decoys)
{
    loose_clusters clusters = {0};
    add_straight_track(&clusters, 20, 28);
    for (uint32_t i = 0; i < decoys; i++)
        add_at(&clusters, row, -10 - (int32_t)i, NOW);
    tpcd_link link = row_links(seed(&clusters), 24)[0];
    return (row > 24 ? link.up : link.down) == 0;
}

static void only_40_candidates_count_upward_but_all_downward(void **state)
{
    (void)state;
    assert_true(is_found_behind(26, 39));
    assert_false(is_found_behind(26, 40));
    assert_true(is_found_behind(22, 200));
}

static void o2s_links_and_start_hits_are_found(void **state)
{
    (void)state;
    tpcd_bytes payload = {0};
    tpcd_span links, starts;
    payload.at = read_vector("seeding/pp.clusters", &payload.count);
    links.bytes = read_vector("seeding/pp.links", &links.size);
    starts.bytes = read_vector("seeding/pp.starts", &starts.size);
    tpcd_request request = seeding_request();
    request.seeding.drift_length = 249.725f; /* these vectors are from O2 of 2024 */
    const tpcd_result *result = run_clusters(&payload, 2, &request);
    assert_same_bytes(tpcd_result_payload(result, TPCD_DATA_LINKS), links);
    assert_same_bytes(tpcd_result_payload(result, TPCD_DATA_STARTS), starts);
    free(payload.at);
    free((void *)links.bytes);
    free((void *)starts.bytes);
}

/* Links are mutual, and the start hits are the beginnings of chains of three or more, in order. */
static void check_sector(const tpcd_result *result, uint8_t sector, const tpcd_link **links, uint32_t *starts)
{
    const tpcd_link *rows[TPCD_ROWS];
    for (uint32_t row = 0; row < TPCD_ROWS; row++) {
        rows[row] = *links;
        *links += row_count(result, sector, row);
    }
    for (uint8_t row = 0; row < (uint8_t)TPCD_ROWS; row++) {
        for (uint32_t index = 0; index < row_count(result, sector, row); index++) {
            tpcd_link link = rows[row][index];
            if (link.down != NONE) {
                assert_in_range(row, 4, 149);
                assert_true(link.down < row_count(result, sector, row - 2));
                assert_int_equal(rows[row - 2][link.down].up, index);
            }
            if (link.up == NONE)
                continue;
            assert_in_range(row, 2, 147);
            assert_true(link.up < row_count(result, sector, row + 2));
            assert_int_equal(rows[row + 2][link.up].down, index);
            if (link.down == NONE && rows[row + 2][link.up].up != NONE)
                assert_start(result, (*starts)++, (tpcd_start){sector, row, 0, index});
        }
    }
}

/* Returns the number of start hits. */
static uint32_t check_chains(const tpcd_result *result)
{
    assert_int_equal(result->outcome, TPCD_DONE);
    assert_int_equal(tpcd_result_payload(result, TPCD_DATA_LINKS).size,
                     result->tally.clusters * sizeof(tpcd_link));
    const tpcd_link *links = (const tpcd_link *)tpcd_result_payload(result, TPCD_DATA_LINKS).bytes;
    uint32_t starts = 0;
    for (uint8_t sector = 0; sector < (uint8_t)TPCD_SECTORS; sector++)
        check_sector(result, sector, &links, &starts);
    assert_int_equal(start_count(result), starts);
    return starts;
}

static void seed_random_frames(uint64_t first_seed, bool damages)
{
    uint64_t starts = 0;
    for (uint32_t round = 0; round < chosen.rounds; round++) {
        tpcd_random random = {first_seed + round};
        uint32_t orbits = 1u << tpcd_random_below(&random, 9);
        tpcd_request request = seeding_request();
        request.seeding = random_seed_settings(&random);
        loose_clusters clusters = random_clusters(&random, orbits);
        if (damages)
            damage_clusters(&random, &clusters);
        starts += check_chains(seed_with(&clusters, orbits, &request));
    }
    assert_true(starts >= chosen.rounds);
}

static void engines_agree_on_random_clusters(void **state)
{
    (void)state;
    seed_random_frames(0, false);
}

static void engines_agree_on_damaged_clusters(void **state)
{
    (void)state;
    seed_random_frames(1u << 20, true);
}

/* Rows that an engine has to share out among its threads. */
static void engines_agree_on_long_rows(void **state)
{
    (void)state;
    tpcd_random random = {1};
    loose_clusters clusters = {0};
    for (uint32_t track = 0; track < 4200; track++) {
        int32_t aside = (int32_t)tpcd_random_below(&random, 4000) - 2000;
        uint32_t time = tpcd_random_below(&random, 14000 * BIN);
        for (uint32_t row = 20; row <= 28; row += 2)
            add_at(&clusters, row, aside, time);
    }
    tpcd_request request = seeding_request();
    assert_in_range(check_chains(seed_with(&clusters, 32, &request)), 3900, 4200);
}

static void no_grid_passes_its_bound(void **state)
{
    (void)state;
    tpcd_random random = {0};
    double closest = 0;
    for (uint32_t round = 0; round < 200000; round++) {
        tpcd_seed_settings settings = random_seed_settings(&random);
        uint32_t row = tpcd_random_below(&random, TPCD_ROWS);
        tpcd_row_scale scale =
            tpcd_row_scale_of(tpcd_geometry_get(), &settings, 256, round % TPCD_SECTORS, row);
        tpcd_extent extent = {.most_pad = UINT16_MAX >> tpcd_random_below(&random, 8),
                              .most_time = 0xFFFFFFu >> tpcd_random_below(&random, 16)};
        uint32_t clusters = 1 + tpcd_random_below(&random, 1u << tpcd_random_below(&random, 32));
        tpcd_grid grid = tpcd_grid_of(&scale, &extent, clusters);
        closest = fmax(closest, tpcd_grid_cells(&grid) / (double)tpcd_cell_bound(clusters));
    }
    assert_true(closest < 1);
    assert_true(closest > 0.8);
}

/* In rows 20, 22 and 24, with one cell each: a cluster in the middle makes 2 + above + below * (1 + above)
 * pairs, while at most 40 are above. */
static void add_pile(loose_clusters *clusters, uint32_t below, uint32_t middle, uint32_t above)
{
    add_copies(clusters, 20, below, NOW);
    add_copies(clusters, 22, middle, NOW);
    add_copies(clusters, 24, above, NOW);
}

static void assert_refused_by_all(loose_clusters *clusters, const tpcd_request *request, const char *message)
{
    tpcd_bytes payload = pack_clusters(clusters);
    tpcd_frame frame = {.identity.orbits = 1};
    assert_true(TPCD_APPEND(&frame.payloads[TPCD_DATA_CLUSTERS], (tpcd_span){payload.at, payload.count}));
    for (size_t i = 0; i <= chosen.count; i++) {
        tpcd_result *result = tpcd_processor_run(i ? engines[i - 1] : reference_engine, &frame, request);
        assert_int_equal(result->outcome, TPCD_TOO_MANY_PAIRS);
        assert_string_equal(result->error.message, message);
        assert_int_equal(result->payload_bytes, 0);
        tpcd_result_release(&result);
    }
    tpcd_frame_clear(&frame);
    free(payload.at);
}

static void a_sector_may_reach_the_limit_but_not_pass_it(void **state)
{
    (void)state;
    tpcd_request request = seeding_request();
    request.seeding.max_pairs = 1;
    loose_clusters clusters = {0};
    add_pile(&clusters, 16, 64, 14); /* 64 * 256 pairs */
    assert_int_equal(seed_with(&clusters, 1, &request)->outcome, TPCD_DONE);
    add_pile(&clusters, 11, 113, 11); /* 113 * 145 */
    assert_refused_by_all(&clusters, &request,
                          "the 135 clusters of sector 3 are too crowded to seed: they make 16385 pairs, and "
                          "limits.seeding_pairs = 1 allows 16384");
}

static void the_limit_grows_with_a_large_sector(void **state)
{
    (void)state;
    tpcd_request request = seeding_request();
    request.seeding.max_pairs = 2;
    loose_clusters clusters = {0};
    add_pile(&clusters, 17000, 1, 1); /* 34003 pairs */
    assert_int_equal(seed_with(&clusters, 1, &request)->outcome, TPCD_DONE);
    add_pile(&clusters, 17000, 1, 50);
    assert_refused_by_all(
        &clusters, &request,
        "the 17051 clusters of sector 3 are too crowded to seed: they make 697052 pairs, and "
        "limits.seeding_pairs = 2 allows 34102");
}

/* The message has the count, so it shows that all engines count alike. */
static void engines_count_the_same_pairs(void **state)
{
    (void)state;
    for (uint32_t round = 0; round < TPCD_DIVIDE_UP(chosen.rounds, 4); round++) {
        tpcd_random random = {round};
        tpcd_request request = seeding_request();
        request.seeding = random_seed_settings(&random);
        request.seeding.max_pairs = 1;
        loose_clusters clusters = random_clusters(&random, 1), copy = {0};
        if (round % 2)
            damage_clusters(&random, &clusters);
        add_pile(&clusters, 30, 30, 30);
        for (size_t i = 0; i < clusters.count; i++) {
            clusters.at[i].sector = SECTOR;
            assert_true(TPCD_APPEND(&copy, clusters.at[i]));
        }
        tpcd_error expected = seed_with(&copy, 1, &request)->error;
        assert_refused_by_all(&clusters, &request, expected.message);
    }
}

/* Twelve tracks in each of two sectors. */
static tpcd_digits track_digits(void)
{
    tpcd_digits digits = {0};
    for (uint32_t sector = SECTOR; sector < TPCD_SECTORS; sector += 18)
        for (uint32_t track = 0; track < 12; track++)
            for (uint32_t row = 0; row < 10 + track % 3; row++)
                add_digit(&digits, sector, row, 10 + 4 * track, (int32_t)(20 + 30 * track + row), 50);
    return digits;
}

static void assert_seeds_as_given_clusters(const tpcd_frame *frame, uint32_t max_row_clusters)
{
    tpcd_request request = seeding_request();
    request.max_row_clusters = max_row_clusters;
    tpcd_result *found = tpcd_processor_run(reference_engine, frame, &request);
    assert_int_equal(check_chains(found), 4 * (max_row_clusters ? max_row_clusters : 12));

    tpcd_bytes payload = {(uint8_t *)tpcd_result_payload(found, TPCD_DATA_CLUSTERS).bytes,
                          tpcd_result_payload(found, TPCD_DATA_CLUSTERS).size, 0};
    const tpcd_result *result = run_clusters(&payload, 1, &request);
    assert_same_bytes(tpcd_result_payload(result, TPCD_DATA_LINKS),
                      tpcd_result_payload(found, TPCD_DATA_LINKS));
    assert_same_bytes(tpcd_result_payload(result, TPCD_DATA_STARTS),
                      tpcd_result_payload(found, TPCD_DATA_STARTS));
    for (uint32_t form = 0; form < 3; form++) {
        request.per_sector = form == 1;
        request.products = form == 2 ? TPCD_WANT_STARTS : request.products;
        result = run_frame(frame, &request);
        assert_same_bytes(tpcd_result_payload(result, TPCD_DATA_LINKS),
                          tpcd_result_payload(found, TPCD_DATA_LINKS));
        assert_same_bytes(tpcd_result_payload(result, TPCD_DATA_STARTS),
                          tpcd_result_payload(found, TPCD_DATA_STARTS));
    }
    tpcd_result_release(&found);
}

static void clusters_from_digits_or_pages_seed_as_given_ones_do(void **state)
{
    (void)state;
    tpcd_digits digits = track_digits();
    tpcd_frame frame = {.identity = {.first_orbit = FIRST_ORBIT, .orbits = 1},
                        .digits = digits.at,
                        .digit_count = digits.count};
    assert_seeds_as_given_clusters(&frame, 0);
    assert_seeds_as_given_clusters(&frame, 3);

    tpcd_bytes pages = encode(&digits, 4, 1);
    frame = (tpcd_frame){.identity = frame.identity};
    assert_true(tpcd_frame_add_pages(&frame, (tpcd_span){pages.at, pages.count}, false));
    assert_seeds_as_given_clusters(&frame, 0);
    assert_seeds_as_given_clusters(&frame, 3);
    tpcd_frame_clear(&frame);
    free(pages.at);
}

static const tpcd_result *run_payloads(tpcd_span *payloads, size_t count)
{
    tpcd_request request = seeding_request();
    tpcd_frame frame = {.identity.orbits = 1, .payloads[TPCD_DATA_CLUSTERS] = {payloads, count, count}};
    return run_frame(&frame, &request);
}

static void assert_bad_input(const tpcd_result *result, const char *message)
{
    assert_int_equal(result->outcome, TPCD_BAD_INPUT);
    assert_string_equal(result->error.message, message);
    assert_int_equal(result->payload_bytes, 0);
}

static void a_short_payload_or_a_repeated_sector_is_refused(void **state)
{
    (void)state;
    loose_clusters clusters = {0};
    add_straight_track(&clusters, 20, 28);
    tpcd_bytes payload = pack_clusters(&clusters);
    tpcd_span whole = {payload.at, payload.count};
    assert_bad_input(run_payloads(&(tpcd_span){payload.at, TPCD_COUNT_TABLE_BYTES - 1}, 1),
                     "the clusters' 21887 bytes end inside their table of counts, which takes 21888");
    assert_bad_input(run_payloads(&(tpcd_span){payload.at, payload.count - 1}, 1),
                     "the clusters have 21947 bytes, but by their counts sector 3 ends at 21948");
    assert_bad_input(run_payloads((tpcd_span[]){whole, whole}, 2), "the clusters of sector 3 come twice");
    assert_int_equal(check_chains(run_payloads(&whole, 1)), 1);

    /* Counts whose sum would wrap around in 32 bits. */
    tpcd_store32(payload.at, 1u << 31);
    tpcd_store32(payload.at + sizeof(uint32_t), 1u << 31);
    assert_bad_input(run_payloads(&whole, 1),
                     "the clusters have 21948 bytes, but by their counts sector 0 ends at 51539629440");
    free(payload.at);
}

static void a_frame_without_clusters_has_no_start_hits(void **state)
{
    (void)state;
    assert_int_equal(check_chains(seed(&(loose_clusters){0})), 0);
    assert_int_equal(check_chains(run_payloads(&(tpcd_span){0}, 1)), 0);
}

static void sectors_may_come_apart_in_any_order_and_at_any_address(void **state)
{
    (void)state;
    tpcd_digits digits = track_digits();
    tpcd_frame frame = {.identity.orbits = 1, .digits = digits.at, .digit_count = digits.count};
    tpcd_request request = seeding_request();
    tpcd_result *whole = tpcd_processor_run(reference_engine, &frame, &request);
    request.per_sector = true;
    tpcd_result *apart = tpcd_processor_run(reference_engine, &frame, &request);

    tpcd_span payloads[TPCD_SECTORS];
    uint8_t *copies[TPCD_SECTORS];
    for (uint32_t i = 0; i < TPCD_SECTORS; i++) {
        tpcd_span given = apart->payloads[TPCD_DATA_CLUSTERS].at[TPCD_SECTORS - 1 - i];
        size_t offset = 1 + i % 3;
        copies[i] = malloc(offset + given.size);
        payloads[i] = (tpcd_span){memcpy(copies[i] + offset, given.bytes, given.size), given.size};
    }
    const tpcd_result *result = run_payloads(payloads, TPCD_SECTORS);
    assert_same_bytes(tpcd_result_payload(result, TPCD_DATA_CLUSTERS),
                      tpcd_result_payload(whole, TPCD_DATA_CLUSTERS));
    assert_same_bytes(tpcd_result_payload(result, TPCD_DATA_LINKS),
                      tpcd_result_payload(whole, TPCD_DATA_LINKS));
    assert_same_bytes(tpcd_result_payload(result, TPCD_DATA_STARTS),
                      tpcd_result_payload(whole, TPCD_DATA_STARTS));
    for (uint32_t i = 0; i < TPCD_SECTORS; i++)
        free(copies[i]);
    tpcd_result_release(&whole);
    tpcd_result_release(&apart);
    free(digits.at);
}

/* Compression needs the links all the same. */
static void start_hits_may_come_without_their_links(void **state)
{
    (void)state;
    tpcd_digits digits = track_digits();
    tpcd_frame frame = {.identity.orbits = 1, .digits = digits.at, .digit_count = digits.count};
    for (uint32_t compresses = 0; compresses < 2; compresses++) {
        tpcd_request request = tpcd_default_request(TPCD_WANT_STARTS | compresses * TPCD_WANT_COMPRESSED);
        tpcd_result *whole = tpcd_processor_run(reference_engine, &frame, &request);
        request.omits_links = true;
        const tpcd_result *result = run_frame(&frame, &request);
        assert_true(result->tally.starts > 0);
        assert_int_equal(result->payloads[TPCD_DATA_LINKS].count, 0);
        assert_same_bytes(tpcd_result_payload(result, TPCD_DATA_STARTS),
                          tpcd_result_payload(whole, TPCD_DATA_STARTS));
        assert_same_bytes(tpcd_result_payload(result, TPCD_DATA_COMPRESSED),
                          tpcd_result_payload(whole, TPCD_DATA_COMPRESSED));
        tpcd_result_release(&whole);
    }
    free(digits.at);
}

ENGINE_SUITE(seeding)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_straight_track_is_a_chain_without_its_two_ends),
        cmocka_unit_test(chains_reach_from_row_2_to_row_149),
        cmocka_unit_test(a_track_steeper_than_the_window_is_not_linked),
        cmocka_unit_test(a_window_includes_its_ends),
        cmocka_unit_test(a_kink_past_the_score_limit_is_not_linked),
        cmocka_unit_test(of_equal_clusters_the_first_is_linked),
        cmocka_unit_test(of_equal_scores_the_lowest_rank_below_wins),
        cmocka_unit_test(clusters_stored_alike_rank_by_their_codes),
        cmocka_unit_test(only_40_candidates_count_upward_but_all_downward),
        cmocka_unit_test(o2s_links_and_start_hits_are_found),
        cmocka_unit_test(engines_agree_on_random_clusters),
        cmocka_unit_test(engines_agree_on_damaged_clusters),
        cmocka_unit_test(engines_agree_on_long_rows),
        cmocka_unit_test(no_grid_passes_its_bound),
        cmocka_unit_test(a_sector_may_reach_the_limit_but_not_pass_it),
        cmocka_unit_test(the_limit_grows_with_a_large_sector),
        cmocka_unit_test(engines_count_the_same_pairs),
        cmocka_unit_test(clusters_from_digits_or_pages_seed_as_given_ones_do),
        cmocka_unit_test(a_short_payload_or_a_repeated_sector_is_refused),
        cmocka_unit_test(a_frame_without_clusters_has_no_start_hits),
        cmocka_unit_test(sectors_may_come_apart_in_any_order_and_at_any_address),
        cmocka_unit_test(start_hits_may_come_without_their_links),
    };
    return cmocka_run_group_tests(tests, open_engines, close_engines);
}
