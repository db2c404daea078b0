/* Pages of the five formats, through the cpu engine and the reference. Each part is a payload. */
#include "engine/builders.h"
#include "fuzz/checks.h"
#include "fuzz/samples.h"

#include <stdlib.h>

enum { MAX_PAYLOADS = 8, MAX_ORBITS = 4 };
enum { PORTABLE = 1, MIXED_DETECTORS = 2, PER_SECTOR = 4, WITH_DIGITS = 8 };

typedef struct {
    uint8_t switches, orbits, misalignment;
    finder_options finder;
} page_options;

static void run(tpcd_span input)
{
    page_options options;
    take_options(&input, &options, sizeof options);
    input_parts parts = parts_split(input, MAX_PAYLOADS, options.misalignment % 8);
    tpcd_frame frame = {.identity = {.first_orbit = SAMPLE_ORBIT, .orbits = 1 + options.orbits % MAX_ORBITS}};
    for (size_t i = 0; i < parts.spans.count; i++)
        REQUIRE(tpcd_frame_add_pages(&frame, parts.spans.at[i], options.switches & MIXED_DETECTORS));
    tpcd_request request = finder_request(&options.finder, TPCD_WANT_CLUSTERS | TPCD_WANT_TRIGGERS);
    request.products |= options.switches & WITH_DIGITS ? TPCD_WANT_DIGITS : 0;
    request.per_sector = options.switches & PER_SECTOR;

    tpcd_result *result = run_on_both(&frame, &request, options.switches & PORTABLE);
    const tpcd_tally *tally = &result->tally;
    REQUIRE(result->outcome == TPCD_DONE);
    REQUIRE(tally->pages * TPCD_RDH_BYTES + tally->unreadable_bytes <= input.size);
    REQUIRE(tally->clusters <= tally->samples);
    size_t digit_bytes = 0;
    for (size_t sector = 0; sector < TPCD_SECTORS; sector++)
        digit_bytes += result->digits[sector].size;
    REQUIRE(!(options.switches & WITH_DIGITS) || digit_bytes == tally->samples * sizeof(tpcd_digit));
    tpcd_result_release(&result);
    tpcd_frame_clear(&frame);
    parts_clear(&parts);
}

static void add_pages(corpus *seeds, tpcd_digits digits, uint32_t format, uint8_t switches)
{
    tpcd_bytes seed = {0}, pages = sample_pages(&digits, format, SAMPLE_ORBIT);
    const page_options options = {switches, SAMPLE_ORBITS - 1, .finder.noisy_run = switches % 4 ? 0 : 3};
    append(&seed, &options, sizeof options);
    append(&seed, pages.at, pages.count);
    add_seed(seeds, &seed);
    free(pages.at);
    free(digits.at);
}

/* Enough to fill a page, so that a dense block runs over into the next. */
static tpcd_digits full_lines(uint32_t lines)
{
    tpcd_digits digits = {0};
    for (uint32_t time = 0; time < lines; time++)
        for (uint32_t row = 0; row < 8; row++)
            for (uint32_t pad = 0; pad < tpcd_geometry_get()->row_pads[row]; pad++)
                add_digit(&digits, 0, row, pad, (int32_t)time, 1);
    return digits;
}

static void make_seeds(corpus *seeds)
{
    tpcd_random random = {1};
    for (uint32_t format = 1; format <= ZS_FORMATS; format++) {
        for (uint32_t patches = 1; patches <= 32; patches *= 2)
            add_pages(seeds, sample_digits(&random, patches), format, (uint8_t)tpcd_random_next(&random));
        if (format >= 4)
            add_pages(seeds, full_lines(11), format, 0);
    }
}

const fuzz_target pages_target = {"pages", run, make_seeds, .max_bytes = 12000};
