/* Every buffer made here is checked for its layout, its entropy and, through the reference decompressor, its
 * content. */
#include "compression/flat_writer.h"
#include "compression/pruning.h"
#include "cpu/cpu_engine.h"
#include "reference/decompressor.h"
#include "scenes.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static tpcd_pool *one_thread, *seven_threads;
static const tpcd_compression_settings *const defaults = &tpcd_default_compression_settings;

typedef struct {
    const uint8_t *bytes;
    size_t length, width;
} flat_array;

typedef struct {
    flat_array at[TPCD_FLAT_ARRAY_COUNT];
} flat_arrays;

static flat_arrays arrays_of(const tpcd_flat *flat)
{
#define DESCRIBE(name, type, length, o2_name) \
    {(const uint8_t *)flat->name, flat->header.length, sizeof(type)},
    return (flat_arrays){{TPCD_FLAT_ARRAYS(DESCRIBE)}};
}

static void assert_o2s_layout(const tpcd_flat *flat, tpcd_bytes buffer)
{
    static const int order[] = {14, 15, 16, 17, 18, 19, 20, 22, 0,  1,  2, 3,
                                4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 21};
    flat_arrays arrays = arrays_of(flat);
    size_t end = 232;
    for (size_t i = 0; i <= TPCD_LENGTH(order); i++) {
        for (; end % 64 != 0; end++)
            assert_int_equal(buffer.at[end], 0);
        if (i < TPCD_LENGTH(order)) {
            assert_int_equal(flat->header.offsets[order[i]], end);
            end += arrays.at[order[i]].length * arrays.at[order[i]].width;
        }
    }
    assert_int_equal(flat->header.size, end);
    assert_int_equal(buffer.count, end);
    assert_int_equal(tpcd_load32(buffer.at + 20) >> 8, 0);
}

static int by_value(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint32_t));
}

static double entropy_of(flat_array array)
{
    uint32_t *values = calloc(array.length + 1, sizeof *values);
    assert_non_null(values);
    for (size_t i = 0; i < array.length; i++)
        memcpy(&values[i], array.bytes + i * array.width, array.width);
    qsort(values, array.length, sizeof *values, by_value);
    double bits = 0;
    for (size_t first = 0, i = 1; i <= array.length; i++)
        if (i == array.length || values[i] != values[first]) {
            bits -= (double)(i - first) * log2((double)(i - first) / (double)array.length);
            first = i;
        }
    free(values);
    return bits;
}

static void assert_entropy(const tpcd_flat *flat, double reported)
{
    flat_arrays arrays = arrays_of(flat);
    double bits = 0;
    for (size_t i = 0; i < TPCD_FLAT_ARRAY_COUNT; i++)
        bits += entropy_of(arrays.at[i]);
    assert_true(fabs(bits - reported) <= 1e-6 + 1e-9 * bits);
}

static int by_record(const void *a, const void *b)
{
    return tpcd_cluster_before(b, a) - tpcd_cluster_before(a, b);
}

static void assert_holds(const tpcd_flat *flat, const scene *expected)
{
    tpcd_decompression decompression = {.flat = *flat, .settings = &tpcd_default_decompression_settings};
    tpcd_cluster *found, *sorted = calloc(expected->added.count + 1, sizeof *sorted);
    assert_non_null(sorted);
    assert_true(tpcd_reference_decompress(&decompression, &found));
    memcpy(sorted, expected->records, expected->added.count * sizeof *sorted);
    size_t first = 0;
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        const uint32_t *counts = expected->sectors[sector].row_clusters;
        assert_memory_equal(decompression.counts.row_clusters[sector], counts, TPCD_ROWS * sizeof *counts);
        for (uint32_t row = 0; row < TPCD_ROWS; first += counts[row++])
            qsort(sorted + first, counts[row], sizeof *sorted, by_record);
    }
    assert_true(first == 0 || memcmp(found, sorted, first * sizeof *sorted) == 0);
    free(found);
    free(sorted);
}

static tpcd_flat opened(tpcd_span buffer)
{
    tpcd_flat flat;
    tpcd_error error;
    assert_true(tpcd_flat_open(&flat, buffer, &tpcd_default_decompression_settings, &error));
    return flat;
}

typedef struct {
    tpcd_bytes buffer;
    tpcd_flat flat;
    tpcd_compression_report report;
} compressed;

static compressed compress_unchecked(const scene *input, const tpcd_compression_settings *settings,
                                     tpcd_pool *pool)
{
    tpcd_compression compression = compress_scene(input, settings, pool);
    assert_int_equal(compression.outcome, TPCD_DONE);
    return (compressed){compression.buffer,
                        opened((tpcd_span){compression.buffer.at, compression.buffer.count}),
                        compression.report};
}

static void assert_avx2_agrees(const scene *input, const tpcd_compression_settings *settings,
                               tpcd_bytes expected)
{
#ifdef __x86_64__
    if (!tpcd_cpu_has_isa(TPCD_ISA_AVX2))
        return;
    scene same = *input;
    same.kernels = &tpcd_compression_avx2;
    tpcd_bytes found = compress_unchecked(&same, settings, one_thread).buffer;
    assert_int_equal(found.count, expected.count);
    assert_memory_equal(found.at, expected.at, expected.count);
    free(found.at);
#else
    (void)input, (void)settings, (void)expected;
#endif
}

/* The caller frees the buffer. */
static compressed compress(const scene *input, const tpcd_compression_settings *settings)
{
    compressed result = compress_unchecked(input, settings, one_thread);
    const tpcd_flat_header *header = &result.flat.header;
    assert_avx2_agrees(input, settings, result.buffer);
    assert_o2s_layout(&result.flat, result.buffer);
    assert_int_equal(header->rows, 5472);
    assert_int_equal(header->mode, (settings->rounds ? 1 : 0) + 2 + (header->tracks ? 4 : 0));
    assert_true(header->bz == (settings->bz == TPCD_UNKNOWN ? TPCD_NOMINAL_BZ : settings->bz));
    assert_int_equal(header->tracks, result.report.tracks);
    assert_int_equal(header->attached, result.report.attached);
    assert_entropy(&result.flat, result.report.entropy_bits);
    if (header->tracks)
        assert_true(result.report.entropy_bits < result.report.unattached_entropy_bits);
    else
        assert_true(result.report.entropy_bits == result.report.unattached_entropy_bits);
    if (!settings->rounds)
        assert_holds(&result.flat, input);
    return result;
}

/* Uses the scene up. */
static tpcd_compression_report round_trip(scene *input, float bz)
{
    tpcd_compression_settings settings = *defaults;
    settings.bz = bz;
    compressed result = compress(input, &settings);
    free(result.buffer.at);
    clear_scene(input);
    return result.report;
}

static void an_empty_frame_has_a_header_and_a_table(void **state)
{
    (void)state;
    static const int32_t last_bins[][2] = {{1, 447}, {2, 892}, {32, 14257}, {256, 114049}};
    for (size_t i = 0; i < TPCD_LENGTH(last_bins); i++) {
        scene input = {.orbits = last_bins[i][0]};
        arrange(&input);
        compressed result = compress(&input, defaults);
        assert_int_equal(result.buffer.count, 256 + 4 * 5472);
        assert_int_equal(result.flat.header.max_time_bin, last_bins[i][1]);
        assert_true(result.report.entropy_bits == 0);
        free(result.buffer.at);
        clear_scene(&input);
    }
}

static void damage(scene *input, uint32_t times)
{
    for (uint32_t i = 0; i < times && input->added.count > 0; i++) {
        placed_cluster *victim =
            &input->added.at[tpcd_random_below(&input->random, (uint32_t)input->added.count)];
        placed_cluster twin = *victim;
        uint32_t bit = tpcd_random_below(&input->random, 8 * sizeof victim->record);
        if (i % 4 == 0)
            assert_true(TPCD_APPEND(&input->added, twin));
        else
            ((uint8_t *)&victim->record)[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
}

static scene random_scene(uint32_t seed)
{
    static const uint32_t orbits[] = {1, 2, 32, 256};
    scene input = {.orbits = orbits[seed % 4], .random = {seed}};
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t sector = tpcd_random_below(&input.random, TPCD_SECTORS);
        add_random_particles(&input, sector, tpcd_random_below(&input.random, 25));
        add_noise(&input, sector, tpcd_random_below(&input.random, 400));
    }
    damage(&input, seed % 3 * seed % 5 * 300);
    arrange(&input);
    return input;
}

static void tracks_and_damage_come_back_in_any_field(void **state)
{
    (void)state;
    static const float fields[] = {-5.00668f, 0, 2, 1e-42f, -0.01f, 300, FLT_MAX};
    for (size_t i = 0; i < TPCD_LENGTH(fields); i++) {
        uint64_t tracks = 0;
        for (uint32_t round = 0; round < 4; round++) {
            scene input = random_scene((uint32_t)(4 * i + round));
            tracks += round_trip(&input, fields[i]).tracks;
        }
        assert_true(tracks > 0 || fabsf(fields[i]) > 10);
    }
}

static void any_bits_and_any_links_come_back(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < 6; seed++) {
        scene input = {.orbits = 1 + 51 * seed, .random = {seed}};
        add_noise(&input, 7 * seed, 2000);
        damage(&input, seed % 2 * 200000);
        input.added.count = 2000;
        arrange_with_parallel_links(&input);
        round_trip(&input, TPCD_NOMINAL_BZ);
    }
}

static void clusters_on_one_spot_come_back(void **state)
{
    (void)state;
    scene input = {.orbits = 1};
    for (uint32_t i = 0; i < 200 * 20; i++)
        add_cluster(&input, 0, i % 20, 2000, 5000);
    arrange_with_parallel_links(&input);
    round_trip(&input, 0);
}

/* These tracks jump between two pads and two times, which is cheaper unattached. The prices do not show that,
 * because noise raises the mean. */
static void tracks_that_raise_the_entropy_are_given_up(void **state)
{
    (void)state;
    scene input = {.orbits = 32};
    for (uint32_t sector = 0; sector < 35; sector++)
        for (uint32_t row = 0; row < 30; row++) {
            uint32_t pad = 2000 + 16 * tpcd_random_below(&input.random, 2);
            add_cluster(&input, sector, row, pad, 5000 + 16 * tpcd_random_below(&input.random, 2));
        }
    add_noise(&input, 35, 1500);
    arrange(&input);
    assert_int_equal(round_trip(&input, TPCD_NOMINAL_BZ).tracks, 0);
}

static void pruning_keeps_the_part_of_a_track_that_saves_most(void **state)
{
    (void)state;
    enum { GOOD = 1, BAD = 2, HITS = 6, TRACKS = 4 };
    static tpcd_prices prices = {.unattached = 20,
                                 .track = 45,
                                 .step_row[1] = 2,
                                 .step_pad = {[GOOD] = 3, [BAD] = 22},
                                 .step_time[0] = 5};
    static const uint8_t pads[TRACKS][HITS] = {{0, GOOD, GOOD, GOOD, GOOD, GOOD},
                                               {0, GOOD, GOOD, BAD, GOOD, BAD},
                                               {0, GOOD, GOOD, GOOD, GOOD, BAD},
                                               {0, GOOD, BAD, GOOD, GOOD, GOOD}};
    tpcd_planned_track tracks[TRACKS];
    tpcd_planned_hit hits[TRACKS * HITS];
    for (uint32_t i = 0; i < TRACKS * HITS; i++) {
        tracks[i / HITS] = (tpcd_planned_track){.first_hit = i / HITS * HITS, .hits = HITS};
        hits[i] =
            (tpcd_planned_hit){.cluster = i, .row = (uint8_t)(i % HITS), .pad = pads[i / HITS][i % HITS]};
    }
    uint64_t attached;
    tpcd_sector_plan plan = {.tracks = {tracks, TRACKS, TRACKS}, .hits.at = hits, .attached = &attached};
    tpcd_entropy *lost = tpcd_entropy_new();
    assert_non_null(lost);
    tpcd_prune_tracks(&plan, &prices, lost);
    assert_int_equal(lost->columns[tpcd_column_step_pad].counts[BAD], 3);
    assert_int_equal(lost->columns[tpcd_column_step_sector].counts[0], 6);
    tpcd_entropy_destroy(&lost);
    assert_int_equal(plan.tracks.count, 3);
    assert_int_equal(attached, 077370077); /* two digits for each track, from the right */
}

static void a_particle_becomes_one_track_and_the_entropy_falls(void **state)
{
    (void)state;
    scene input = {.orbits = 2};
    for (uint32_t i = 0; i < 100; i++)
        add_particle(&input, (particle){.sector = i % 2 * 20,
                                        .rows = TPCD_ROWS,
                                        .y = i * 7 % 16 - 8.0,
                                        .curvature = i % 9 * 3e-4 - 12e-4,
                                        .time = 200 + 5 * i,
                                        .dip = i % 5 * 0.5 - 1});
    add_noise(&input, 0, 1000);
    arrange(&input);
    tpcd_compression_settings settings = *defaults;
    settings.uses_tracks = false;
    compressed with = compress(&input, defaults), without = compress(&input, &settings);
    assert_int_equal(without.report.tracks, 0);
    assert_true(with.report.unattached_entropy_bits == without.report.entropy_bits);
    assert_in_range(with.report.tracks, 100, 102);
    assert_in_range(with.report.attached, 100 * 150, 100 * 152);
    assert_true(without.report.entropy_bits - with.report.entropy_bits > 8.0 * 100 * 152);
    free(with.buffer.at);
    free(without.buffer.at);
    clear_scene(&input);
}

static void curvature_gives_the_code_of_q_over_pt(void **state)
{
    (void)state;
    /* 5 kG bend a particle of 0.2 GeV/c with a radius of 133 cm, and 5 c/GeV are 32 steps of the code. */
    for (uint32_t side = 0; side < 2; side++) {
        scene input = {.orbits = 2};
        for (uint32_t i = 0; i < 40; i++)
            add_particle(&input, (particle){.sector = 18 * side,
                                            .first_row = 60,
                                            .rows = 60,
                                            .y = i * 7 % 16 - 8.0,
                                            .sine = (165 - 130.2) / 133, /* 0 in the first row */
                                            .curvature = 1 / 133.0,
                                            .time = 100 + 17 * i + i * i % 13});
        arrange(&input);
        compressed result = compress(&input, defaults);
        assert_int_equal(result.report.tracks, 40);
        uint32_t code = side ? 127 - 32 : 127 + 32;
        for (uint32_t track = 0; track < 40; track++)
            assert_in_range(result.flat.track_curvature[track], code - 4, code + 4);
        free(result.buffer.at);
        clear_scene(&input);
    }
}

/* Each of these tracks has a cluster just beyond the row or the frame, and near enough to be taken. */
static void clusters_that_would_be_clamped_stay_unattached(void **state)
{
    (void)state;
    scene input = {.orbits = 1};
    for (uint32_t i = 0; i < 10; i++) {
        add_particle(&input, (particle){.sector = i, .rows = 100, .y = 13.65, .time = 20 + 37 * i});
        input.added.at[input.added.count - 99].record.pad = 66 * 64;
        add_particle(&input, (particle){.sector = i, .rows = 100, .y = i, .time = 447.8});
        input.added.at[input.added.count - 50].record.time_and_flags = 448 * 64;
        add_noise(&input, 20 + i, 500);
    }
    arrange(&input);
    tpcd_compression_report report = round_trip(&input, TPCD_NOMINAL_BZ);
    assert_int_equal(report.tracks, 20);
    assert_in_range(report.attached, 20 * 95, 20 * 99);
}

/* Writes one particle of sector 0 as a track, whatever that costs, and uses the scene up. Returns the number
 * of tracks that the coder has made of it. */
static uint32_t round_trip_unpruned(scene *input, float bz)
{
    arrange(input);
    static tpcd_rounding rounding;
    tpcd_rounding_fill(&rounding, defaults);
    tpcd_track_tables tables;
    tpcd_track_tables_fill(&tables, bz);
    tpcd_sector_plan plan;
    assert_true(tpcd_sector_plan_open(&plan, 0, &input->sectors[0], input->links));
    for (uint32_t i = 0; i < input->added.count; i++)
        assert_true(TPCD_APPEND(&plan.hits,
                                (tpcd_planned_hit){.cluster = i, .row = (uint8_t)input->added.at[i].row}));
    assert_true(TPCD_APPEND(&plan.tracks, (tpcd_planned_track){.hits = (uint8_t)plan.hits.count}));
    assert_true(tpcd_compression_portable.code_tracks(&plan, &tables));
    tpcd_sector_plan_settle(&plan);

    tpcd_flat_lengths before = {0}, lengths = {0};
    tpcd_flat_lengths_add(&lengths, &plan);
    tpcd_flat_header header = tpcd_flat_lay_out(&lengths);
    header.mode = 6;
    header.bz = bz;
    uint8_t *buffer = malloc(header.size);
    assert_non_null(buffer);
    tpcd_flat_write_header(&header, &lengths, memset(buffer, 0xA5, header.size));
    tpcd_flat_write_sector(&plan, &rounding, &before, buffer);
    tpcd_flat flat = opened((tpcd_span){buffer, header.size});
    assert_o2s_layout(&flat, (tpcd_bytes){buffer, header.size, header.size});
    assert_holds(&flat, input);
    free(buffer);
    tpcd_sector_plan_close(&plan);
    clear_scene(input);
    return lengths.tracks;
}

/* Such tracks seldom pay, so pruning would hide them. */
static void a_track_that_the_model_loses_goes_on_as_another(void **state)
{
    (void)state;
    /* In a strong field the codes are coarse, and a circle that is too tight turns back before its track
     * ends. */
    for (uint32_t is_strong = 0; is_strong < 2; is_strong++) {
        scene input = {.orbits = 1};
        add_particle(&input, (particle){.rows = 96, .y = 25, .sine = 0.75, .curvature = 0.009, .time = 200});
        assert_int_equal(round_trip_unpruned(&input, is_strong ? 170 : -5), 1 + is_strong);
    }
    for (uint32_t jumps_in_time = 0; jumps_in_time < 2; jumps_in_time++) {
        scene input = {.orbits = 1};
        add_particle(&input, (particle){.rows = 70, .y = -10, .time = 200});
        add_particle(&input, (particle){.first_row = 70,
                                        .rows = 70,
                                        .y = jumps_in_time ? -10 : 15,
                                        .time = jumps_in_time ? 160 : 200});
        assert_int_equal(round_trip_unpruned(&input, -5), 2);
    }
}

static void a_row_has_no_more_attached_clusters_than_o2_can_hold(void **state)
{
    (void)state;
    enum { PARTICLES = 51500, ROWS = 14 };
    scene input = {.orbits = 256};
    for (uint32_t i = 0; i < PARTICLES; i++) {
        uint32_t pad = 500 + tpcd_random_below(&input.random, 3000);
        uint32_t time = 140 * i + tpcd_random_below(&input.random, 140);
        for (uint32_t row = 0; row < ROWS; row++)
            add_cluster(&input, 35, row, pad + 32 * (tpcd_geometry_get()->row_pads[row] - 66), time);
    }
    arrange_with_parallel_links(&input);
    compressed result = compress_unchecked(&input, defaults, one_thread);
    for (uint32_t row = 0; row < ROWS; row++)
        assert_in_range(PARTICLES - result.flat.row_unattached[35 * TPCD_ROWS + row], 50000, 51000);
    free(result.buffer.at);
    clear_scene(&input);
}

/* The particles are so close that many a trail which was followed ahead of its turn has lost clusters by
 * then, of its own or of its piece. The digests are those of following one seed after the other. */
static void following_ahead_changes_no_byte(void **state)
{
    (void)state;
    static const uint32_t digests[] = {0x9C2EECE8, 0x2890B63F, 0x2B4195F0};
    for (uint32_t seed = 0; seed < TPCD_LENGTH(digests); seed++) {
        scene input = {.orbits = 1, .random = {seed}};
        for (uint32_t i = 0; i < 150; i++) {
            particle helix = {.first_row = tpcd_random_below(&input.random, 60), .rows = 90};
            helix.y = tpcd_random_below(&input.random, 200) / 10.0;
            helix.sine = tpcd_random_below(&input.random, 200) / 1000.0;
            helix.time = 200 + tpcd_random_below(&input.random, 50 << seed) / 10.0;
            helix.dip = tpcd_random_below(&input.random, 100) / 1000.0;
            add_particle(&input, helix);
        }
        arrange(&input);
        tpcd_bytes buffer = compress(&input, defaults).buffer;
        uint32_t digest = 0;
        for (size_t i = 0; i < buffer.count; i++)
            digest = 31 * digest + buffer.at[i];
        assert_int_equal(digest, digests[seed]);
        free(buffer.at);
        clear_scene(&input);
    }
}

static void threads_do_not_change_the_bytes(void **state)
{
    (void)state;
    scene input = {.orbits = 32};
    for (uint32_t sector = 0; sector < TPCD_SECTORS; sector++) {
        add_random_particles(&input, sector, 8);
        add_noise(&input, sector, 100);
    }
    arrange(&input);
    compressed one = compress(&input, defaults);
    assert_true(one.report.tracks > 100);
    for (uint32_t round = 0; round < 3; round++) {
        compressed seven = compress_unchecked(&input, defaults, seven_threads);
        assert_int_equal(seven.buffer.count, one.buffer.count);
        assert_memory_equal(seven.buffer.at, one.buffer.at, one.buffer.count);
        assert_true(seven.report.entropy_bits == one.report.entropy_bits);
        free(seven.buffer.at);
    }
    free(one.buffer.at);
    clear_scene(&input);
}

static void rounding_keeps_the_leading_bits(void **state)
{
    (void)state;
    static const struct {
        uint16_t charge_bits, charge, qmax, qtot, width_bits, width, sigma;
    } cases[] = {
        {4, 0, 0, 0, 3, 0, 0},
        {4, 15, 15, 15, 3, 7, 7},
        {4, 16, 16, 16, 3, 8, 8},
        {4, 17, 18, 18, 3, 9, 10},
        {4, 31, 32, 32, 3, 15, 16},
        {4, 33, 32, 32, 3, 17, 16},
        {4, 34, 36, 36, 3, 18, 20},
        {4, 991, 960, 960, 3, 239, 224},
        {4, 992, 1023, 1024, 3, 240, 255},
        {4, 25599, 1023, 24576, 3, 255, 255},
        {4, 25600, 1023, 25599, 1, 3, 4},
        {4, 65535, 1023, 25599, 1, 191, 128},
        {1, 3, 4, 4, 7, 255, 255},
        {0, 65535, 65535, 65535, 0, 253, 253},
        {16, 65535, 65535, 65535, 8, 253, 253},
        {11, 2047, 2047, 2047, 16, 9, 9},
        {11, 2048, 1023, 2048, 7, 253, 254},
    };
    for (size_t i = 0; i < TPCD_LENGTH(cases); i++) {
        scene input = {.orbits = 1};
        uint8_t width = (uint8_t)cases[i].width, sigma = (uint8_t)cases[i].sigma;
        tpcd_cluster record = {0xAB123457, 4321, width, width, cases[i].charge, cases[i].charge};
        assert_true(TPCD_APPEND(&input.added, (placed_cluster){.record = record}));
        arrange(&input);
        tpcd_compression_settings settings = {
            .rounds = true, .charge_bits = cases[i].charge_bits, .width_bits = cases[i].width_bits};
        compressed result = compress(&input, &settings);
        input.records[0] = (tpcd_cluster){0xAB123457, 4321, sigma, sigma, cases[i].qmax, cases[i].qtot};
        assert_holds(&result.flat, &input);
        free(result.buffer.at);
        clear_scene(&input);
    }
}

static void attached_clusters_are_rounded_too(void **state)
{
    (void)state;
    scene input = {.orbits = 1};
    add_random_particles(&input, 3, 30);
    arrange(&input);
    for (size_t i = 0; i < input.added.count; i++)
        input.records[i] =
            (tpcd_cluster){input.records[i].time_and_flags, input.records[i].pad, 9, 23, 35, 101};
    tpcd_compression_settings settings = *defaults;
    settings.rounds = true;
    compressed result = compress(&input, &settings);
    assert_true(result.report.attached > 0);
    for (size_t i = 0; i < input.added.count; i++)
        input.records[i] =
            (tpcd_cluster){input.records[i].time_and_flags, input.records[i].pad, 10, 24, 36, 104};
    assert_holds(&result.flat, &input);
    free(result.buffer.at);
    clear_scene(&input);
}

static int open_pools(void **state)
{
    (void)state;
    tpcd_error error;
    one_thread = tpcd_pool_new(1, &error);
    seven_threads = tpcd_pool_new(7, &error);
    return one_thread && seven_threads ? 0 : -1;
}

static int close_pools(void **state)
{
    (void)state;
    tpcd_pool_destroy(&one_thread);
    tpcd_pool_destroy(&seven_threads);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_frame_has_a_header_and_a_table),
        cmocka_unit_test(tracks_and_damage_come_back_in_any_field),
        cmocka_unit_test(any_bits_and_any_links_come_back),
        cmocka_unit_test(clusters_on_one_spot_come_back),
        cmocka_unit_test(tracks_that_raise_the_entropy_are_given_up),
        cmocka_unit_test(pruning_keeps_the_part_of_a_track_that_saves_most),
        cmocka_unit_test(a_particle_becomes_one_track_and_the_entropy_falls),
        cmocka_unit_test(curvature_gives_the_code_of_q_over_pt),
        cmocka_unit_test(clusters_that_would_be_clamped_stay_unattached),
        cmocka_unit_test(a_track_that_the_model_loses_goes_on_as_another),
        cmocka_unit_test(a_row_has_no_more_attached_clusters_than_o2_can_hold),
        cmocka_unit_test(following_ahead_changes_no_byte),
        cmocka_unit_test(threads_do_not_change_the_bytes),
        cmocka_unit_test(rounding_keeps_the_leading_bits),
        cmocka_unit_test(attached_clusters_are_rounded_too),
    };
    return cmocka_run_group_tests(tests, open_pools, close_pools);
}
