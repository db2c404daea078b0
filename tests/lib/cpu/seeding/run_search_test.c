/* The search by runs, and each of its ways out. Every case compares the engines with the reference, and
 * checks which way the clusters took. */
#include "cpu/seeding/row.h"
#include "random_clusters.h"
#include "reference/seeder.h"

#include <stdlib.h>

enum {
    BIN = TPCD_POSITION_SCALE,
    ORBITS = 256,
    FIRST_ROW = 20,
    MIDDLE_ROW = 24,
    LAST_ROW = 28,
    NOW = 50000 * BIN,
    LAST_TIME = 0xFFFFFF,
};

/* One sector's clusters, which are sorted before they are seeded. */
typedef struct {
    tpcd_random random;
    uint32_t sector;
    tpcd_seed_settings settings;
    loose_clusters clusters;
    uint32_t unsorted_row; /* 0 for none */
} scene;

typedef struct {
    uint64_t clusters, pairs, links;
    uint64_t settled, deferred;
} findings;

static scene scene_of(uint32_t seed)
{
    return (scene){.random = {seed}, .sector = seed % 2 ? 3 : 21, .settings = tpcd_default_seed_settings};
}

static uint32_t any_below(scene *self, uint32_t end)
{
    return tpcd_random_below(&self->random, end);
}

/* `aside` is in 64ths of a pad from the middle of the row. */
static void add_at(scene *self, uint32_t row, int32_t aside, uint32_t time)
{
    uint32_t middle = (tpcd_geometry_get()->row_pads[row] - 1) * TPCD_POSITION_SCALE / 2;
    add_cluster(&self->clusters, self->sector, row, middle + aside, time);
}

static void add_tracks(scene *self, uint32_t count, uint32_t first_time, uint32_t bins)
{
    for (; count > 0; count--) {
        int32_t aside = (int32_t)any_below(self, 4000) - 2000;
        uint32_t time = first_time + any_below(self, bins * BIN);
        for (uint32_t row = FIRST_ROW; row <= LAST_ROW; row += TPCD_LINK_ROWS)
            add_at(self, row, aside + (int32_t)any_below(self, 32), time + any_below(self, 32));
    }
}

static int compare_times(const void *left, const void *right)
{
    const tpcd_cluster *a = &((const loose_cluster *)left)->record,
                       *b = &((const loose_cluster *)right)->record;
    int32_t later = (int32_t)tpcd_cluster_time(a) - (int32_t)tpcd_cluster_time(b);
    return later ? later : a->pad - b->pad;
}

/* Exchanges the row's first and last cluster. */
static void disorder(loose_clusters *clusters, uint32_t row)
{
    loose_cluster *first = clusters->at, *last = clusters->at + clusters->count - 1;
    while (first->row != row)
        first++;
    while (last->row != row)
        last--;
    loose_cluster kept = *first;
    *first = *last;
    *last = kept;
}

/* Runs the search by runs alone, with a row for a slice. Its bound must hold for each row. */
static void trace(const tpcd_seeding *seeding, findings *found)
{
    const tpcd_seed_kernels *kernels = &tpcd_seed_kernels_portable;
    tpcd_seed_row rows[TPCD_ROWS];
    size_t before = 0;
    for (uint32_t r = 0; r < TPCD_ROWS; before += rows[r++].count) {
        rows[r] = (tpcd_seed_row){
            .count = seeding->clusters.row_clusters[r],
            .records = seeding->clusters.records + before,
            .links = seeding->links + before,
            .scale = tpcd_row_scale_of(tpcd_geometry_get(), seeding->settings, ORBITS, seeding->sector, r)};
        if (rows[r].count == 0)
            continue;
        kernels->measure(&rows[r]);
        size_t words = tpcd_seed_bin_words(&rows[r]);
        uint32_t *room = calloc(words + rows[r].count, sizeof *room);
        kernels->bin(&rows[r], room, room + words);
    }
    for (uint32_t r = 0; r < TPCD_ROWS; r++) {
        if (!tpcd_row_proposes(seeding->clusters.row_clusters, r))
            continue;
        const tpcd_seed_slice slice = {seeding->settings, &rows[r], {0, rows[r].count}};
        tpcd_run_report report = kernels->search_runs(&slice);
        found->settled += report.settled;
        found->deferred += report.deferred;
        assert_true(report.deferred > 0 || report.most_pairs >= kernels->count_pairs(&slice));
    }
    for (uint32_t r = 0; r < TPCD_ROWS; r++)
        free(rows[r].y);
}

static findings seed(scene *self)
{
    findings found = {.clusters = self->clusters.count};
    qsort(self->clusters.at, self->clusters.count, sizeof *self->clusters.at, compare_times);
    if (self->unsorted_row)
        disorder(&self->clusters, self->unsorted_row);
    tpcd_bytes payload = pack_clusters(&self->clusters);
    tpcd_request request = tpcd_default_request(TPCD_WANT_STARTS);
    request.seeding = self->settings;
    tpcd_outcome outcome = run_clusters(&payload, ORBITS, &request)->outcome;

    tpcd_seeding seeding = {.settings = &self->settings,
                            .sector = self->sector,
                            .orbits = ORBITS,
                            .clusters.records = (const tpcd_cluster *)(payload.at + TPCD_COUNT_TABLE_BYTES),
                            .links = calloc(found.clusters, sizeof(tpcd_link))};
    const size_t sector_bytes = sizeof seeding.clusters.row_clusters;
    memcpy(seeding.clusters.row_clusters, payload.at + self->sector * sector_bytes, sector_bytes);
    assert_int_equal(tpcd_reference_seed(&seeding, &(tpcd_error){0}), outcome);
    found.pairs = seeding.pairs;
    for (size_t i = 0; outcome == TPCD_DONE && i < found.clusters; i++)
        found.links += seeding.links[i].up != TPCD_NO_LINK;
    trace(&seeding, &found);
    free(seeding.starts.at);
    free(seeding.links);
    free(payload.at);
    return found;
}

static uint32_t few_rounds(void)
{
    return TPCD_DIVIDE_UP(chosen.rounds, 15);
}

static void random_sorted_clusters_take_all_ways(void **state)
{
    (void)state;
    findings all = {0};
    for (uint32_t round = 0; round < 2 * chosen.rounds; round++) {
        scene self = scene_of(round);
        self.settings = random_seed_settings(&self.random);
        self.clusters = random_clusters(&self.random, 1u << any_below(&self, 9));
        if (round % 3 == 0)
            damage_clusters(&self.random, &self.clusters);
        for (size_t i = 0; i < self.clusters.count; i++)
            self.clusters.at[i].sector = (uint8_t)self.sector;
        findings found = seed(&self);
        all.clusters += found.clusters;
        all.settled += found.settled;
        all.deferred += found.deferred;
    }
    assert_true(all.settled > 0);
    assert_in_range(all.deferred, 1, all.clusters / 2);
}

/* The rows are longer than a slice and a view. A run has 2 to 80 clusters, and so one stretch or two. */
static void tracks_of_any_usual_density_are_not_deferred(void **state)
{
    (void)state;
    for (uint32_t round = 0; round < few_rounds(); round++) {
        scene self = scene_of(round);
        add_tracks(&self, 8200 + any_below(&self, 200), NOW, 2000u << round / 2 % 6);
        findings found = seed(&self);
        assert_int_equal(found.deferred, 0);
        assert_true(found.settled < found.clusters / 200);
        assert_true(found.links > found.clusters / 10);
    }
}

static void the_vertex_window_is_searched_by_runs(void **state)
{
    (void)state;
    for (uint32_t round = 0; round < 2; round++) {
        scene self = scene_of(round);
        self.settings.search_dzdr = 0;
        add_tracks(&self, 300, (tpcd_valid_bins(ORBITS) - 200) * BIN, 400); /* on both sides of z = 0 */
        findings found = seed(&self);
        assert_int_equal(found.deferred, 0);
        assert_true(found.links > 300);
    }
}

/* Among 500 tracks, `copies` clusters of one row come twice. */
static findings seed_with_copies(uint32_t round, uint32_t copies)
{
    scene self = scene_of(round);
    add_tracks(&self, 500, NOW, 2000);
    for (uint32_t track = 0; track < copies; track++) {
        loose_cluster copy = self.clusters.at[5 * track + round % 5];
        assert_true(TPCD_APPEND(&self.clusters, copy));
    }
    return seed(&self);
}

static void a_few_equal_scores_are_settled_and_many_are_deferred(void **state)
{
    (void)state;
    for (uint32_t round = 0; round < few_rounds(); round++) {
        findings few = seed_with_copies(round, 10), many = seed_with_copies(round, 500);
        assert_true(few.settled >= 5);
        assert_int_equal(few.deferred, 0);
        assert_true(many.settled < 100);
        assert_true(many.deferred > 400);
    }
}

/* The first time that is stored in another cell than its own, in a row of three clusters from 0 to LAST_TIME.
 */
static uint32_t stray_time(const scene *self)
{
    tpcd_row_scale scale =
        tpcd_row_scale_of(tpcd_geometry_get(), &self->settings, ORBITS, self->sector, MIDDLE_ROW);
    tpcd_grid grid = tpcd_grid_of(&scale, &(tpcd_extent){.most_time = LAST_TIME}, 3);
    for (uint32_t time = 1; time < LAST_TIME; time++) {
        tpcd_point position = tpcd_position_at(&scale, 0, time);
        tpcd_point stored = tpcd_stored_position(&grid, tpcd_codes_of(&grid, position));
        if (tpcd_cell_of(&grid, stored) != tpcd_cell_of(&grid, position))
            return time;
    }
    fail_msg("no time is stored in another cell");
    return 0;
}

/* The window is a point, so it has only the cell in which the track is stored. */
static void a_stray_outside_the_windows_cells_is_no_candidate(void **state)
{
    (void)state;
    for (uint32_t round = 0; round < 4; round++) {
        const bool is_stray = round < 2;
        scene self = scene_of(round);
        self.settings.search_dzdr = 1e-9f;
        const uint32_t time = stray_time(&self) + (is_stray ? 0 : BIN);
        for (uint32_t row = FIRST_ROW; row <= LAST_ROW; row += TPCD_LINK_ROWS) {
            add_at(&self, row, 0, 0);
            add_at(&self, row, 0, time);
            add_at(&self, row, 0, LAST_TIME);
        }
        findings found = seed(&self);
        assert_int_equal(found.links, is_stray ? 4 : 6);
        assert_int_equal(found.settled, is_stray ? 3 : 0);
        assert_int_equal(found.deferred, 0);
    }
}

/* Adds `count` clusters to one row, at about the time and within `width` of the place of a track. */
static void add_crowd(scene *self, uint32_t row, uint32_t count, int32_t aside, uint32_t width)
{
    for (uint32_t other = FIRST_ROW; other <= LAST_ROW; other += TPCD_LINK_ROWS)
        add_at(self, other, 0, NOW);
    for (; count > 0; count--)
        add_at(self, row, aside + (int32_t)any_below(self, width), NOW - 2 * BIN + any_below(self, 4 * BIN));
}

static void only_the_clusters_near_a_crowd_are_deferred(void **state)
{
    (void)state;
    static const struct {
        uint32_t count;
        int32_t aside;
        bool defers;
    } crowds[] = {
        {20, 0, false},     {45, 0, true},     /* candidates, and so slots */
        {200, 4000, false}, {270, 4000, true}, /* places in a run */
        {2100, 4000, true},                    /* places in a view */
    };
    for (uint32_t round = 0; round < few_rounds() * TPCD_LENGTH(crowds); round++) {
        const size_t kind = round % TPCD_LENGTH(crowds);
        scene self = scene_of(round);
        add_tracks(&self, 1000, NOW - 2000 * BIN, 4000);
        add_crowd(&self, FIRST_ROW + TPCD_LINK_ROWS * any_below(&self, 5), crowds[kind].count,
                  crowds[kind].aside, 200);
        findings found = seed(&self);
        assert_int_equal(found.deferred > 0, crowds[kind].defers);
        assert_true(found.deferred <= 300);
    }
}

static void an_unsorted_row_defers_itself_and_its_neighbours(void **state)
{
    (void)state;
    static const uint32_t deferred_rows[] = {1, 2, 3, 2, 1};
    for (uint32_t round = 0; round < TPCD_LENGTH(deferred_rows); round++) {
        scene self = scene_of(round);
        add_tracks(&self, 300, NOW, 500);
        self.unsorted_row = FIRST_ROW + TPCD_LINK_ROWS * round;
        assert_int_equal(seed(&self).deferred, 300 * deferred_rows[round]);
    }
}

static findings seed_with_limit(uint32_t round, uint32_t max_pairs)
{
    scene self = scene_of(round);
    self.settings.max_pairs = max_pairs;
    add_tracks(&self, 1000, NOW - 200 * BIN, 400);
    if (round >= 2)
        add_crowd(&self, FIRST_ROW, 300, 0, 200);
    return seed(&self);
}

/* The bound is far above the count, so the engine must count all rows: at once, or after a crowded one. */
static void the_limit_is_held_against_the_count_and_not_the_bound(void **state)
{
    (void)state;
    for (uint32_t round = 0; round < 4; round++) {
        findings found = seed_with_limit(round, tpcd_default_seed_settings.max_pairs);
        assert_int_equal(found.deferred > 0, round >= 2);
        uint32_t enough = (uint32_t)TPCD_DIVIDE_UP(found.pairs, TPCD_LEAST_CLUSTERS_FOR_LIMIT);
        assert_true(enough > 1);
        assert_int_equal(seed_with_limit(round, enough).links, found.links);
        assert_int_equal(seed_with_limit(round, enough - 1).links, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_sorted_clusters_take_all_ways),
        cmocka_unit_test(tracks_of_any_usual_density_are_not_deferred),
        cmocka_unit_test(the_vertex_window_is_searched_by_runs),
        cmocka_unit_test(a_few_equal_scores_are_settled_and_many_are_deferred),
        cmocka_unit_test(a_stray_outside_the_windows_cells_is_no_candidate),
        cmocka_unit_test(only_the_clusters_near_a_crowd_are_deferred),
        cmocka_unit_test(an_unsorted_row_defers_itself_and_its_neighbours),
        cmocka_unit_test(the_limit_is_held_against_the_count_and_not_the_bound),
    };
    return cmocka_run_group_tests(tests, open_engines, close_engines);
}
