/* Properties at the limits where the cpu engine's kernels change their way of working. Each test also runs
 * the portable kernel by itself, to show that its frames lie on both sides of those limits. */
#include "random_frames.h"

#define TPCD_KERNEL_ISA portable
#include "cpu/kernels/steps.h"
#include "frame/frame_index.h"

#include <stdlib.h>

enum { ORBITS = 2 };

/* One region of sector 0, as the kernels see it. */
typedef struct {
    tpcd_block_list lists[2];
    tpcd_tile tile;
} region_view;

static uint32_t below(tpcd_random *random, uint32_t limit)
{
    return tpcd_random_below(random, limit);
}

static tile_pass open_region(region_view *view, const tpcd_bytes *pages, uint32_t region,
                             const tpcd_cluster_settings *settings, uint32_t end)
{
    tpcd_frame frame = {.identity = {.first_orbit = FIRST_ORBIT, .orbits = ORBITS}};
    tpcd_frame_index index = {0};
    static tpcd_tally tally;
    memset(&tally, 0, sizeof tally);
    assert_true(tpcd_frame_add_pages(&frame, (tpcd_span){pages->at, pages->count}, false));
    assert_true(tpcd_frame_index_build(&index, &frame, &tally));
    static tpcd_workspace workspace;
    *view = (region_view){
        .tile = {.region = region, .end = (int32_t)end, .lists = view->lists, .settings = settings}};
    for (uint32_t i = 0; i < 2; i++)
        assert_true(tpcd_index_endpoint(&index.batches[0], 2 * region + i, tpcd_kernels_portable.check_page,
                                        &view->lists[i], index.verdicts[0]));
    tpcd_frame_index_clear(&index);
    tpcd_frame_clear(&frame);
    return begin_pass(&workspace, &view->tile, 0, view->tile.end);
}

static void close_region(region_view *view)
{
    for (uint32_t i = 0; i < 2; i++)
        tpcd_block_list_clear(&view->lists[i]);
}

static tpcd_pad random_pad(tpcd_random *random, uint32_t region)
{
    const tpcd_geometry *geometry = tpcd_geometry_get();
    return geometry->channel_pad[region][below(random, geometry->regions[region].fecs)]
                                [below(random, TPCD_FEC_CHANNELS)];
}

/* One digit in `share` comes again, with another charge or none, in pages of the second format. */
static tpcd_bytes encode_with_repeats(tpcd_random *random, tpcd_digits *digits, uint32_t share,
                                      uint32_t second_format)
{
    tpcd_digits again = {0};
    for (size_t i = 0; i < digits->count; i += 1 + below(random, 2 * share))
        add_digit(&again, 0, digits->at[i].row, digits->at[i].pad, digits->at[i].time,
                  (float)(20 * below(random, 3)));
    tpcd_bytes pages = encode(digits, 4 + below(random, 2), ORBITS),
               more = encode(&again, second_format, ORBITS);
    assert_true(tpcd_bytes_append(&pages, more.at, more.count));
    free(more.at);
    return pages;
}

/* A run, or bins spread over the window, that just reach their limit or just miss it. */
static void add_borderline_pad(tpcd_random *random, tpcd_digits *digits, tpcd_pad pad, uint32_t bins,
                               uint32_t run, uint32_t too_many)
{
    bool is_run = !too_many || (run && below(random, 2));
    uint32_t left = (is_run ? run : too_many) - below(random, 2), is_large = below(random, 8) == 0;
    for (uint32_t time = is_run ? below(random, bins - left + 1) : 0; left > 0; time++) {
        if (!is_run && below(random, bins - time) >= left)
            continue;
        float charge = --left == 7 && is_large ? 699.75f + 0.25f * (float)below(random, 2)
                                               : (float)(4 + below(random, 9));
        add_digit(digits, 0, pad.row, pad.pad, (int32_t)time, charge);
    }
}

static void pads_at_the_limits_of_noise_are_judged_alike(void **state)
{
    (void)state;
    uint32_t quiet_suspects = 0, noisy_suspects = 0;
    enum {
        OTHER_FORMAT,
        SHORT_RUN,
        MANY_SUSPECTS,
        ONLY_RUNS,
        ONLY_COUNTS,
        KINDS = 12
    }; /* the first three are decoded */
    for (uint64_t seed = 0; seed < TPCD_MAX(chosen.rounds / 2, KINDS); seed++) {
        tpcd_random random = {500000 + seed};
        uint32_t kind = (uint32_t)seed % KINDS, region = below(&random, TPCD_REGIONS);
        tpcd_gain_map *gain;
        tpcd_request request = random_request(&random, &gain);
        tpcd_cluster_settings *settings = &request.clustering;
        settings->fragment = 8 * (30 + below(&random, 60));
        settings->noisy_saturation = 700;
        settings->noisy_per_mille = kind == ONLY_RUNS ? 0 : 50 + below(&random, 800);
        settings->noisy_run = kind == ONLY_COUNTS ? 0 : kind == SHORT_RUN ? 30 : 31 + below(&random, 170);
        tpcd_windows windows = tpcd_plan_windows(settings, ORBITS, false);
        uint32_t bins = tpcd_watch_end(&windows, 0),
                 too_many = (uint32_t)tpcd_too_many_bins(&windows, 0, settings);

        tpcd_digits digits = {0};
        for (uint32_t pads = kind == MANY_SUSPECTS ? 3 * MAX_SUSPECTS : 1 + below(&random, 20); pads > 0;
             pads--)
            add_borderline_pad(&random, &digits, random_pad(&random, region), bins, settings->noisy_run,
                               too_many);
        for (uint32_t i = 0; i < 2000; i++) {
            tpcd_pad pad = random_pad(&random, region);
            add_digit(&digits, 0, pad.row, pad.pad, (int32_t)below(&random, tpcd_valid_bins(ORBITS)), 9);
        }
        tpcd_bytes pages =
            encode_with_repeats(&random, &digits, 300, kind == OTHER_FORMAT ? 1 + below(&random, 3) : 4);
        run_pages_with(&pages, ORBITS, &request);

        region_view view;
        suspect_activities found = {0};
        bool is_measured =
            measure_suspects(open_region(&view, &pages, region, settings, bins), too_many, &found);
        assert_int_equal(is_measured, kind > MANY_SUSPECTS);
        for (uint32_t i = 0; is_measured && i < found.count; i++)
            ++*(tpcd_is_noisy(&found.activity[i], &windows, 0, settings) ? &noisy_suspects : &quiet_suspects);
        close_region(&view);
        tpcd_gain_map_destroy(&gain);
        free(pages.at);
    }
    assert_true(quiet_suspects > 0 && noisy_suspects > 0);
}

static void sparse_and_dense_bands_may_follow_each_other(void **state)
{
    (void)state;
    uint32_t turns[2][2] = {0}; /* by whether the earlier band and the later one are dense */
    for (uint64_t seed = 0; seed < TPCD_MAX(chosen.rounds / 10, 2); seed++) {
        static const uint32_t line_samples[] = {0, 3, 20, 48, 55, 160, 175, 300};
        tpcd_random random = {600000 + seed};
        uint32_t region = below(&random, TPCD_REGIONS), end = 400;
        tpcd_digits digits = {0};
        for (uint32_t time = 0, samples = 0; time < end; time++) {
            if (below(&random, 20) == 0)
                samples = line_samples[below(&random, TPCD_LENGTH(line_samples))];
            for (uint32_t i = 0; i < samples; i++) {
                tpcd_pad pad = random_pad(&random, region);
                add_digit(&digits, 0, pad.row, pad.pad, (int32_t)time, (float)(3 * below(&random, 8)));
            }
        }
        tpcd_gain_map *gain;
        tpcd_request request = random_request(&random, &gain);
        tpcd_bytes pages = encode_with_repeats(&random, &digits, 200, 1 + below(&random, 5));
        run_pages_with(&pages, ORBITS, &request);

        region_view view;
        tile_pass pass = open_region(&view, &pages, region, &request.clustering, end);
        for (int32_t start = 0; start < (int32_t)end; start += TPCD_BAND_LINES) {
            decode_lines(&pass, start, start + TPCD_BAND_LINES);
            turns[pass.previous_band->is_dense][pass.band->is_dense]++;
        }
        close_region(&view);
        tpcd_gain_map_destroy(&gain);
        free(pages.at);
    }
    assert_true(turns[0][0] && turns[0][1] && turns[1][0] && turns[1][1]);
}

ENGINE_SUITE(shortcuts)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pads_at_the_limits_of_noise_are_judged_alike),
        cmocka_unit_test(sparse_and_dense_bands_may_follow_each_other),
    };
    return cmocka_run_group_tests(tests, open_engines, close_engines);
}
