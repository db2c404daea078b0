/* Properties: on any input, every engine gives the reference's bytes and counts. */
#include "random_frames.h"

#include "pages/zs_layout.h"

#include <math.h>
#include <stdlib.h>

typedef void input_maker(tpcd_random *random, tpcd_frame *frame, tpcd_digits *digits, tpcd_bytes *pages);

/* Each page is a payload of its own, cut to its size, so that a sanitizer sees any read past it. */
static void add_each_page(tpcd_frame *frame, const tpcd_bytes *pages)
{
    for (size_t i = 0; i < page_count(pages); i++) {
        size_t size = TPCD_MIN(TPCD_MAX(tpcd_rdh_size(page_at(pages, i)), 1), TPCD_PAGE_BYTES);
        assert_true(tpcd_frame_add_pages(
            frame, (tpcd_span){memcpy(malloc(size), page_at(pages, i), size), size}, false));
    }
}

static void assert_surveys_match_tally(const tpcd_result *result, tpcd_survey_depth depth)
{
    uint64_t noisy_pads = 0, kept = 0, samples_by_pad = 0, samples_by_bin = 0;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        const tpcd_survey *survey = result->surveys[sector];
        if (!survey)
            continue;
        kept += survey->maxima[TPCD_KEPT];
        for (uint32_t pad = 0; pad < TPCD_PADS; pad++) {
            noisy_pads += survey->noisy_from[pad] != TPCD_NEVER_NOISY;
            samples_by_pad += survey->pad_samples[pad];
        }
        for (uint32_t bin = 0; bin < survey->bins; bin++)
            samples_by_bin += survey->bin_samples[bin];
    }
    assert_int_equal(noisy_pads, result->tally.noisy_pads);
    assert_int_equal(kept, depth == TPCD_SURVEY_ALL ? result->tally.clusters : 0);
    assert_int_equal(samples_by_pad, depth == TPCD_SURVEY_ALL ? result->tally.samples : 0);
    assert_int_equal(samples_by_bin, samples_by_pad);
}

/* Returns the sum of the tallies' faults, cut samples, clusters and noisy pads. A failure names the seed as
 * the frame's id. */
static const tpcd_tally *check_property(uint64_t first_seed, input_maker *make_input)
{
    static tpcd_tally sum;
    memset(&sum, 0, sizeof sum);
    for (uint64_t seed = first_seed; seed < first_seed + chosen.rounds; seed++) {
        tpcd_random random = {seed};
        tpcd_frame frame = {.identity = {.id = seed,
                                         .first_orbit = FIRST_ORBIT,
                                         .orbits = 1 + tpcd_random_below(&random, 4)}};
        tpcd_gain_map *gain;
        tpcd_request request = random_request(&random, &gain);
        tpcd_digits digits = random_digits(&random, frame.identity.orbits);
        tpcd_bytes pages = {0};
        make_input(&random, &frame, &digits, &pages);
        add_each_page(&frame, &pages);
        if (frame.digit_count == 0 && seed % 4 == 0)
            request.clustering.time_cut =
                (int32_t)tpcd_random_below(&random, tpcd_valid_bins(frame.identity.orbits) + 40) - 20;

        /* A survey would take the frame away from a device. */
        bool is_on_host = chosen.options[0].backend == TPCD_BACKEND_CPU;
        request.survey = is_on_host ? (tpcd_survey_depth)(seed % 3) : TPCD_NO_SURVEY;
        if (is_on_host)
            run_frame(&frame, &(tpcd_request){.products = TPCD_WANT_DIGITS});
        const tpcd_result *result = run_frame(&frame, &request);
        const tpcd_tally *tally = &result->tally;
        if (request.survey)
            assert_surveys_match_tally(result, request.survey);
        for (uint32_t fault = 0; fault < TPCD_FAULTS; fault++)
            sum.faults[fault] += tally->faults[fault];
        sum.samples_cut += tally->samples_cut;
        sum.clusters += tally->clusters;
        sum.noisy_pads += tally->noisy_pads;

        for (size_t i = 0; i < frame.pages.count; i++)
            free((void *)frame.pages.at[i].span.bytes);
        tpcd_frame_clear(&frame);
        tpcd_gain_map_destroy(&gain);
        free(digits.at);
        free(pages.at);
    }
    assert_true(sum.clusters > 100 * chosen.rounds && sum.noisy_pads > 0);
    return &sum;
}

static void make_wild_digits(tpcd_random *random, tpcd_frame *frame, tpcd_digits *digits, tpcd_bytes *pages)
{
    (void)pages;
    static const float charges[] = {-1, NAN, INFINITY, -0.0f, 1e-30f, 0.03f, 3e38f, 1023.99f};
    for (size_t i = 0; i < digits->count; i++) {
        tpcd_digit *digit = &digits->at[i];
        uint32_t kind = tpcd_random_below(random, 400);
        digit->charge *= 1.013f;
        if (kind == 0)
            digit->charge = charges[tpcd_random_below(random, TPCD_LENGTH(charges))];
        else if (kind == 1)
            digit->time += (int32_t)tpcd_random_below(random, 4000) - 2000;
        else if (kind == 2)
            digit->pad = (uint8_t)tpcd_random_next(random);
        else if (kind == 3 && i % 8 == 0)
            digit->row = 200;
        else if (kind == 4)
            digit->cru += TPCD_CRUS;
    }
    frame->digits = digits->at;
    frame->digit_count = digits->count;
}

static void make_pages(tpcd_random *random, tpcd_frame *frame, tpcd_digits *digits, tpcd_bytes *pages)
{
    *pages = encode(digits, 1 + tpcd_random_below(random, 5), frame->identity.orbits);
}

/* The same digits arrive in two formats, so nearly every sample is a duplicate, often of the other
 * endpoint's. */
static void make_mixed_pages(tpcd_random *random, tpcd_frame *frame, tpcd_digits *digits, tpcd_bytes *pages)
{
    tpcd_digits again = {0};
    for (size_t i = 0; i < digits->count / 4; i++)
        add_digit(&again, digits->at[i].cru / TPCD_REGIONS, digits->at[i].row, digits->at[i].pad,
                  digits->at[i].time, (float)tpcd_random_below(random, 50));
    tpcd_bytes more = encode(&again, 1 + tpcd_random_below(random, 5), frame->identity.orbits);
    make_pages(random, frame, digits, pages);
    assert_true(tpcd_bytes_append(pages, more.at, more.count));
    free(more.at);
    shuffle_pages(random, pages);
}

static void make_damaged_pages(tpcd_random *random, tpcd_frame *frame, tpcd_digits *digits, tpcd_bytes *pages)
{
    make_pages(random, frame, digits, pages);
    damage_pages(random, pages);
}

static void engines_agree_on_digits(void **state)
{
    (void)state;
    const uint64_t *faults = check_property(100000, make_wild_digits)->faults;
    assert_true(faults[TPCD_FAULT_CHARGE] && faults[TPCD_FAULT_PAD] && faults[TPCD_FAULT_TIME] &&
                faults[TPCD_FAULT_CRU] && faults[TPCD_FAULT_DUPLICATE]);
}

static void engines_agree_on_sound_pages(void **state)
{
    (void)state;
    const tpcd_tally *sum = check_property(200000, make_pages);
    for (uint32_t fault = 0; fault < TPCD_FAULTS; fault++)
        assert_int_equal(sum->faults[fault], 0);
    assert_true(sum->samples_cut > 0);
}

static void engines_agree_on_pages_in_any_order_and_of_mixed_formats(void **state)
{
    (void)state;
    const uint64_t *faults = check_property(300000, make_mixed_pages)->faults;
    assert_true(faults[TPCD_FAULT_DUPLICATE] && faults[TPCD_FAULT_LOST_PAGE]);
}

static void engines_agree_on_damaged_pages(void **state)
{
    (void)state;
    const uint64_t *faults = check_property(400000, make_damaged_pages)->faults;
    uint32_t kinds = 0;
    for (uint32_t fault = 0; fault < TPCD_FAULTS; fault++)
        kinds += faults[fault] > 0;
    assert_true(kinds >= 8);
}

/* A frame of digits yields them sorted and once each, which is what decoding their pages must yield. */
static void decoding_undoes_encoding(void **state)
{
    (void)state;
    tpcd_request request = {.products = TPCD_WANT_DIGITS};
    for (uint64_t seed = 0; seed < chosen.rounds; seed++) {
        tpcd_random random = {seed};
        uint32_t orbits = 1 + tpcd_random_below(&random, 4), format = 1 + (uint32_t)seed % 5;
        tpcd_digits digits = random_digits(&random, orbits);
        for (size_t i = 0; format == 1 && i < digits.count; i++)
            digits.at[i].charge = floorf(digits.at[i].charge);
        tpcd_result *expected = tpcd_result_retain((tpcd_result *)run_digits(&digits, orbits, &request));

        tpcd_bytes pages = {0};
        tpcd_error error;
        tpcd_encoding encoding = {format, FIRST_ORBIT, orbits, .slots = seed % 2};
        assert_true(tpcd_encode_pages(digits.at, digits.count, &encoding, &pages, &error));
        const tpcd_result *decoded = run_pages_with(&pages, orbits, &request);
        assert_no_fault(decoded);
        assert_true(decoded->tally.samples > 0);
        for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
            assert_int_equal(decoded->payloads[TPCD_DATA_DIGITS].at[sector].size,
                             expected->payloads[TPCD_DATA_DIGITS].at[sector].size);
            assert_memory_equal(decoded->payloads[TPCD_DATA_DIGITS].at[sector].bytes,
                                expected->payloads[TPCD_DATA_DIGITS].at[sector].bytes,
                                expected->payloads[TPCD_DATA_DIGITS].at[sector].size);
        }
        tpcd_result_release(&expected);
        free(pages.at);
        free(digits.at);
    }
}

/* More time bins than the digit writer takes at once, with a sample on every pad. */
static void a_full_sector_becomes_digits(void **state)
{
    (void)state;
    enum { BINS = 18 };
    tpcd_digits digits = {0};
    for (int32_t time = 0; time < BINS; time++)
        for (uint32_t row = 0; row < TPCD_ROWS; row++)
            for (uint32_t pad = 0; pad < tpcd_geometry_get()->row_pads[row]; pad++)
                add_digit(&digits, 35, row, pad, time, (float)(digits.count % 4096) / 4);
    tpcd_bytes pages = encode(&digits, 4, 1);
    const tpcd_result *result = run_pages_with(&pages, 1, &(tpcd_request){.products = TPCD_WANT_DIGITS});
    assert_int_equal(result->payloads[TPCD_DATA_DIGITS].at[35].size, BINS * TPCD_PADS * sizeof(tpcd_digit));
    free(pages.at);
    free(digits.at);
}

ENGINE_SUITE(agreement)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(engines_agree_on_digits),
        cmocka_unit_test(engines_agree_on_sound_pages),
        cmocka_unit_test(engines_agree_on_pages_in_any_order_and_of_mixed_formats),
        cmocka_unit_test(engines_agree_on_damaged_pages),
        cmocka_unit_test(decoding_undoes_encoding),
        cmocka_unit_test(a_full_sector_becomes_digits),
    };
    return cmocka_run_group_tests(tests, open_engines, close_engines);
}
