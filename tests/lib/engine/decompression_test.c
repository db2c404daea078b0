/* Decompression: what comes out of buffers that are made by hand, which ones are refused, and that the
 * engines agree on random ones. */
#include "compression/track_model.h"
#include "harness.h"
#include "support/random_flat.h"

#include <math.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

enum { STRAIGHT = 127, MOST_CURVED = 254, LAST_BIN = 1000, NEW_LEG = TPCD_SECTORS };

static const float nominal_field = -5.00668f;

static flat_draft new_draft(void)
{
    return (flat_draft){.header = {.mode = TPCD_MODE_DIFFERENCES | TPCD_MODE_TRACK_MODEL,
                                   .bz = nominal_field,
                                   .max_time_bin = LAST_BIN}};
}

static tpcd_request usual_request(void)
{
    return tpcd_default_request(TPCD_WANT_CLUSTERS);
}

static tpcd_frame frame_of(tpcd_span bytes)
{
    tpcd_frame frame = {.identity.orbits = 32};
    assert_true(TPCD_APPEND(&frame.payloads[TPCD_DATA_COMPRESSED], bytes));
    return frame;
}

/* Runs a copy that ends where its memory does, for a sanitizer to watch, and frees the buffer. */
static const tpcd_result *run_at(tpcd_bytes buffer, size_t misalignment, const tpcd_request *request)
{
    uint8_t *copy = malloc(TPCD_MAX(misalignment + buffer.count, 1));
    memcpy(copy + misalignment, buffer.at, buffer.count);
    tpcd_frame frame = frame_of((tpcd_span){copy + misalignment, buffer.count});
    const tpcd_result *result = run_frame(&frame, request);
    tpcd_frame_clear(&frame);
    free(copy);
    free(buffer.at);
    return result;
}

static const tpcd_result *run_draft(flat_draft *draft, const tpcd_request *request)
{
    tpcd_request usual = usual_request();
    const tpcd_result *result = run_at(finish_draft(draft), 0, request ? request : &usual);
    assert_int_equal(result->outcome, TPCD_DONE);
    return result;
}

static void assert_at(const tpcd_result *result, size_t index, uint32_t pad, uint32_t time)
{
    assert_true(index < result->tally.clusters);
    assert_int_equal(clusters_of(result)[index].pad, pad);
    assert_int_equal(tpcd_cluster_time(&clusters_of(result)[index]), time);
}

static void a_straight_track_goes_on_where_it_was_and_keeps_its_other_fields(void **state)
{
    (void)state;
    flat_draft draft = new_draft();
    draft_track(&draft, STRAIGHT, 20, 9, 2304, 0xAB000000 + 6400);
    draft.like = (tpcd_cluster){5u << TPCD_FLAGS_SHIFT, 0, 11, 12, 130, 1400};
    tpcd_cluster expected = {(5u << TPCD_FLAGS_SHIFT) + 6400 - 7, 2304 + 3, 11, 12, 130, 1400};
    draft_step(&draft, 0, 1, 3, -7u);
    const tpcd_result *result = run_draft(&draft, NULL);
    assert_int_equal(row_count(result, 20, 9), 1);
    assert_int_equal(row_count(result, 20, 10), 1);
    assert_at(result, 0, 2304, 6400);
    assert_memory_equal(&clusters_of(result)[1], &expected, sizeof expected);
}

static void unattached_differences_wrap_restart_in_each_row_and_are_not_clamped(void **state)
{
    (void)state;
    flat_draft draft = new_draft();
    draft_unattached(&draft, 3, 60000, 0xFFFFF0);
    draft_unattached(&draft, 3, 6000, 0x77000020);
    draft_unattached(&draft, 5, 1, 2);
    const tpcd_result *result = run_draft(&draft, NULL);
    assert_at(result, 0, 464, 0x10);
    assert_at(result, 1, 60000, 0xFFFFF0);
    assert_at(result, 2, 1, 2);
}

static void the_shift_stays_within_the_frame_and_comes_before_the_cut(void **state)
{
    (void)state;
    const uint32_t times[] = {64, 64 * 500, 64 * LAST_BIN + 63};
    const struct {
        float shift;
        int32_t cut;
        uint32_t kept, times[3];
    } cases[] = {{-2.5f, 0, 3, {0, 64 * 500 - 160, 64 * LAST_BIN - 97}},
                 {0.5f / 64, 0, 3, {65, 64 * 500 + 1, 64 * LAST_BIN}},
                 {0, 500, 1, {64}},
                 {-1.f / 64, 500, 2, {63, 64 * 500 - 1}}};
    for (size_t i = 0; i < TPCD_LENGTH(cases); i++) {
        flat_draft draft = new_draft();
        for (uint32_t k = 0; k < 3; k++) {
            draft_track(&draft, STRAIGHT, 0, k, 0, times[k]);
            draft_unattached(&draft, k, 1, times[k]);
        }
        tpcd_request request = usual_request();
        request.decompression.time_shift = cases[i].shift;
        request.decompression.time_cut = cases[i].cut;
        const tpcd_result *result = run_draft(&draft, &request);
        assert_int_equal(result->tally.clusters_cut, 6 - 2 * cases[i].kept);
        for (uint32_t k = 0; k < 2 * cases[i].kept; k++)
            assert_at(result, k, k % 2, cases[i].times[k / 2]);
    }
}

static void a_new_leg_without_a_field_is_predicted_at_the_far_pad_and_time_zero(void **state)
{
    (void)state;
    flat_draft draft = new_draft();
    draft.header.bz = 0;
    draft_track(&draft, STRAIGHT, 0, 10, 2000, 6400);
    draft_step(&draft, NEW_LEG, 1, -8000u, 50);
    assert_at(run_draft(&draft, NULL), 1, 64 * TPCD_MAX_ROW_PADS - 8000, 50);
}

static void F16_a_buffer_may_lack_tracks_unattached_clusters_or_both(void **state)
{
    (void)state;
    for (uint32_t kinds = 0; kinds < 4; kinds++) {
        flat_draft draft = new_draft();
        if (kinds & 1)
            draft_track(&draft, STRAIGHT, 35, 151, 7, 8);
        if (kinds & 2)
            draft_unattached(&draft, 0, 5, 6);
        const tpcd_result *result = run_draft(&draft, NULL);
        assert_int_equal(result->tally.clusters, tpcd_count_bits(kinds));
        assert_int_equal(row_count(result, 35, 151), kinds & 1);
        assert_int_equal(row_count(result, 0, 0), kinds >> 1);
    }

    tpcd_request request = usual_request();
    const tpcd_result *result = run_at((tpcd_bytes){calloc(1, 232), 232, 232}, 0, &request);
    assert_int_equal(tpcd_result_payload(result, TPCD_DATA_CLUSTERS).size, TPCD_COUNT_TABLE_BYTES);
    assert_int_equal(run_at((tpcd_bytes){malloc(1), 0, 1}, 0, &request)->outcome, TPCD_BAD_INPUT);
}

static void F17_a_position_out_of_range_is_clamped_to_the_nearer_end(void **state)
{
    (void)state;
    enum { PAD = 2304, TIME = 6400, LAST_PAD = 64 * 72 - 1, LAST_TIME = 64 * LAST_BIN + 63 };
    const uint32_t cases[][4] = {/* pad and time as decoded, then as they come out */
                                 {-1u, TIME, 0, TIME},
                                 {LAST_PAD + 1, TIME, LAST_PAD, TIME},
                                 {PAD, -1u, PAD, 0},
                                 {PAD, LAST_TIME + 1, PAD, LAST_TIME},
                                 {53567, 16232447, 0, 0},
                                 {53566, 16232446, LAST_PAD, LAST_TIME},
                                 {LAST_PAD - 1, LAST_TIME - 1, LAST_PAD - 1, LAST_TIME - 1}};
    for (size_t i = 0; i < TPCD_LENGTH(cases); i++) {
        flat_draft draft = new_draft();
        draft_track(&draft, STRAIGHT, 0, 9, PAD, TIME);
        draft_step(&draft, 0, 1, cases[i][0] - PAD, cases[i][1] - TIME);
        assert_at(run_draft(&draft, NULL), 1, cases[i][2], cases[i][3]);
    }
}

static void draft_gentle_track(flat_draft *draft)
{
    draft_track(draft, STRAIGHT + 9, 1, 20, 2000, 3000);
    for (uint32_t step = 0; step < 5; step++)
        draft_step(draft, 0, 1 + step, 10 * step, 3 * step);
}

static void F18_a_track_that_stops_does_not_disturb_the_next(void **state)
{
    (void)state;
    tpcd_cluster alone[6];
    flat_draft draft = new_draft();
    draft_gentle_track(&draft);
    memcpy(alone, clusters_of(run_draft(&draft, NULL)), sizeof alone);

    draft = new_draft();
    draft_track(&draft, MOST_CURVED, 0, 0, 2000, 3000);
    draft_step(&draft, 0, 1, 0, 0);
    draft_step(&draft, 0, 120, 111, 222);
    draft_step(&draft, 0, 1, 333, 444);
    draft_gentle_track(&draft);
    const tpcd_result *result = run_draft(&draft, NULL);
    assert_int_equal(result->tally.clusters_stopped, 2);
    assert_int_equal(result->tally.clusters, 2 + 6);
    assert_memory_equal(clusters_of(result) + 2, alone, sizeof alone);
}

/* Long enough for the scans' whole blocks, and for their tails. */
enum { GOOD_TRACKS = 300, GOOD_CLUSTERS = 2 * GOOD_TRACKS + 2 };

static tpcd_bytes good_buffer(void)
{
    flat_draft draft = new_draft();
    for (uint32_t track = 0; track < GOOD_TRACKS; track++) {
        draft_track(&draft, STRAIGHT, 0, 9, track, 64);
        draft_step(&draft, 0, 1, 0, 0);
    }
    draft_unattached(&draft, 0, 1, 1);
    draft_unattached(&draft, 1, 1, 1);
    return finish_draft(&draft);
}

static void assert_refused(tpcd_bytes buffer, const tpcd_request *request, const char *cause)
{
    const tpcd_result *result = run_at(buffer, 1, request);
    if (result->outcome != TPCD_BAD_INPUT || !strstr(result->error.message, cause))
        fail_msg("\"%s\" was expected, not \"%s\"", cause, result->error.message);
    assert_int_equal(result->payload_bytes, 0);
}

static void assert_good(tpcd_bytes buffer, const tpcd_request *request)
{
    assert_int_equal(run_at(buffer, 0, request)->tally.clusters, GOOD_CLUSTERS);
}

/* The change may use `buffer`, `header` and `settings`. */
#define CHANGED(change, assertion)                                      \
    do {                                                                \
        tpcd_bytes buffer = good_buffer();                              \
        tpcd_request request = usual_request();                         \
        tpcd_flat_header *header = header_of(&buffer);                  \
        tpcd_decompression_settings *settings = &request.decompression; \
        (void)header, (void)settings, (change);                         \
        assertion;                                                      \
    } while (0)
#define REFUSED(change, cause) CHANGED(change, assert_refused(buffer, &request, cause))
#define ACCEPTED(change) CHANGED(change, assert_good(buffer, &request))
#define BYTE_OF(array, index) buffer.at[header->offsets[ARRAY_##array] + (index)]

static void a_bad_header_costs_its_own_frame_and_names_the_check(void **state)
{
    (void)state;
    REFUSED(buffer.count = 231, "231 bytes, less than the header");
    REFUSED(buffer.count--, "cut short");
    REFUSED(header->forward = 1ull << 40, "ptrForward");
    REFUSED(header->mode = 8, "mode is 8");
    REFUSED((header->tracks = header->attached + 1, header->steps = -1u), "nTracks is 601");
    REFUSED(header->steps--, "nAttachedClustersReduced is 299");
    REFUSED(header->rows = TPCD_ALL_ROWS + 1, "nSliceRows is 5473");
    REFUSED(header->unattached = -header->attached, "4294967296 clusters, but limits.compressed");
    REFUSED(settings->max_clusters = GOOD_CLUSTERS - 1, "limits.compressed_clusters is 601");
    ACCEPTED(settings->max_clusters = GOOD_CLUSTERS);
}

static void every_array_must_lie_within_the_buffer(void **state)
{
    (void)state;
#define O2_NAME(name, type, length, o2_name) o2_name,
    static const char *const names[] = {TPCD_FLAT_ARRAYS(O2_NAME)};
#undef O2_NAME
    for (size_t i = 0; i < TPCD_FLAT_ARRAY_COUNT; i++) {
        char cause[64];
        snprintf(cause, sizeof cause, "%s starts at byte 228, inside the header", names[i]);
        REFUSED(header->offsets[i] = 228, cause);
        REFUSED(header->offsets[i] = header->size, "ends after totalDataSize");
        REFUSED(header->offsets[i] = UINT64_MAX - 3, "ends after totalDataSize");
    }
    REFUSED(header->size--, "nSliceRowClusters, 8 bytes from");
    REFUSED(header->offsets[ARRAY_step_pad]++, "not a multiple of 2");
    REFUSED(header->offsets[ARRAY_step_time] += 2, "not a multiple of 4");
    ACCEPTED(header->offsets[ARRAY_attached_qmax] = header->offsets[ARRAY_step_time]);
}

static void counts_and_places_in_the_arrays_are_checked(void **state)
{
    (void)state;
    for (size_t i = 255; i < GOOD_TRACKS; i += GOOD_TRACKS - 256) {
        REFUSED(BYTE_OF(track_clusters, 2 * i) = 0, i == 255 ? "nTrackClusters[255] is 0" : "[299] is 0");
        REFUSED(BYTE_OF(track_clusters, 2 * i + 1) = 1, "nTrackClusters adds up to 856");
        REFUSED(BYTE_OF(track_sector, i) = 36, "sliceA[");
        REFUSED(BYTE_OF(track_row, i) = 152, "rowA[");
        REFUSED(BYTE_OF(step_sector, i) = 72, "sliceLegDiffA[");
        REFUSED(BYTE_OF(step_row, i) = 152, "rowDiffA[");
    }
    REFUSED(BYTE_OF(row_unattached, 0) = 0, "nSliceRowClusters adds up to 1,");
    REFUSED(BYTE_OF(row_unattached, 3) = BYTE_OF(row_unattached, 7) = 0x80, "adds up to 4294967298");
    ACCEPTED(BYTE_OF(step_row, 0) = 151);
}

static void field_and_last_bin_come_from_the_header_or_else_the_settings(void **state)
{
    (void)state;
    REFUSED(header->bz = NAN, "solenoidBz is not finite");
    REFUSED(header->bz = -INFINITY, "solenoidBz is not finite");
    REFUSED(header->bz = TPCD_UNKNOWN, "set decompression.bz");
    REFUSED(settings->bz = -5, "but decompression.bz is -5");
    REFUSED(header->max_time_bin = -1, "maxTimeBin is -1");
    REFUSED(header->max_time_bin = 262144, "maxTimeBin is 262144");
    REFUSED(header->max_time_bin = TPCD_UNKNOWN, "set decompression.max_time_bin");
    REFUSED(settings->max_time_bin = 0, "but decompression.max_time_bin is 0");
    REFUSED(settings->time_shift = -262144, "decompression.time_shift");
    REFUSED(settings->time_shift = NAN, "decompression.time_shift");
    ACCEPTED((settings->bz = nominal_field, settings->max_time_bin = LAST_BIN));

    tpcd_request request = usual_request();
    request.decompression.bz = nominal_field;
    request.decompression.max_time_bin = 46; /* within the track */
    tpcd_cluster found[2][6];
    for (size_t is_known = 0; is_known < 2; is_known++) {
        flat_draft draft = new_draft();
        draft.header.bz = is_known ? nominal_field : TPCD_UNKNOWN;
        draft.header.max_time_bin = is_known ? 46 : TPCD_UNKNOWN;
        draft_gentle_track(&draft);
        memcpy(found[is_known], clusters_of(run_draft(&draft, is_known ? NULL : &request)), sizeof found[0]);
    }
    assert_memory_equal(found[0], found[1], sizeof found[0]);
    assert_int_equal(tpcd_cluster_time(&found[0][5]), 64 * 46 + 63);

    /* Without tracks neither is needed, and a setting that differs does no harm. */
    flat_draft draft = {.header = {.bz = TPCD_UNKNOWN, .max_time_bin = TPCD_UNKNOWN}};
    run_draft(&draft, NULL);
    draft = (flat_draft){.header = {.bz = 2, .max_time_bin = 7}};
    run_draft(&draft, &request);
}

static void assert_all_accounted_for(const tpcd_result *result, uint64_t clusters)
{
    assert_int_equal(result->outcome, TPCD_DONE);
    assert_int_equal(result->tally.clusters + result->tally.clusters_stopped + result->tally.clusters_cut,
                     clusters);
}

static uint64_t clusters_in(const tpcd_bytes *buffer)
{
    return (uint64_t)header_of(buffer)->attached + header_of(buffer)->unattached;
}

static void the_engines_agree_on_random_buffers(void **state)
{
    (void)state;
    tpcd_tally sum = {0};
    for (uint32_t round = 0; round < chosen.rounds; round++) {
        tpcd_random random = {round};
        /* The large ones are cut into several parts. */
        tpcd_bytes buffer = random_flat(&random, round % 16 == 15 ? 20000 : tpcd_random_below(&random, 1500));
        tpcd_request request = random_decompression_request(&random);
        uint64_t clusters = clusters_in(&buffer);
        const tpcd_result *result = run_at(buffer, round % 4, &request);
        assert_all_accounted_for(result, clusters);
        sum.clusters += result->tally.clusters;
        sum.clusters_stopped += result->tally.clusters_stopped;
        sum.clusters_cut += result->tally.clusters_cut;
    }
    if (chosen.rounds >= 10)
        assert_true(sum.clusters_cut > 0 && sum.clusters_stopped > 0 && sum.clusters > sum.clusters_stopped);
}

static void the_engines_agree_on_damaged_buffers(void **state)
{
    (void)state;
    uint32_t refused = 0;
    for (uint32_t round = 0; round < chosen.rounds; round++) {
        tpcd_random random = {1000000 + round};
        tpcd_bytes buffer = random_flat(&random, 300);
        damage_flat(&random, &buffer);
        tpcd_request request = random_decompression_request(&random);
        uint64_t clusters = clusters_in(&buffer);
        const tpcd_result *result = run_at(buffer, round % 4, &request);
        if (result->outcome == TPCD_BAD_INPUT)
            refused++;
        else
            assert_all_accounted_for(result, clusters);
    }
    if (chosen.rounds >= 10)
        assert_in_range(refused, 1, chosen.rounds - 1);
}

static bool is_emulated(void)
{
    return chosen.options[0].backend == TPCD_BACKEND_CUDA && chosen.rounds <= 10;
}

/* Most clusters are alike up to one field, and a few outliers keep those in one bucket, round after round. */
static void draft_crowded_row(flat_draft *draft, tpcd_random *random, uint32_t row, uint32_t clusters,
                              uint32_t field)
{
    for (uint32_t i = 0; i < clusters; i++) {
        uint32_t values[6] = {0};
        values[i % 1000 == 0 ? tpcd_random_below(random, 5) : field] = (uint32_t)tpcd_random_next(random);
        draft->like = (tpcd_cluster){.time_and_flags = values[4],
                                     .sigma_time = (uint8_t)values[2],
                                     .sigma_pad = (uint8_t)(values[2] >> 8),
                                     .qmax = (uint16_t)values[3],
                                     .qtot = (uint16_t)(values[3] >> 16)};
        draft_unattached(draft, row, values[1], values[0]);
    }
}

static void rows_too_long_for_one_thread_are_sorted_whatever_they_hold(void **state)
{
    (void)state;
    uint32_t clusters = is_emulated() ? 1200 : 67000;
    tpcd_random random = {7};
    flat_draft draft = {0};
    draft_crowded_row(&draft, &random, 0, clusters, 0); /* times differ */
    draft_crowded_row(&draft, &random, 1, 100, 2);
    draft_crowded_row(&draft, &random, 2, clusters, 3);    /* only charges do */
    draft_crowded_row(&draft, &random, 3, 1000, 4);        /* only flags */
    draft_crowded_row(&draft, &random, 5471, clusters, 5); /* nothing */
    assert_all_accounted_for(run_draft(&draft, NULL), 3 * clusters + 1100);
}

/* Most clusters lie within `spread` of a time. One in `stray` lies anywhere, or at either end of all time. */
static void draft_clump(flat_draft *draft, tpcd_random *random, uint32_t row, uint32_t clusters,
                        uint32_t spread, uint32_t stray)
{
    uint32_t centre = (uint32_t)tpcd_random_next(random);
    for (uint32_t i = 0; i < clusters; i++) {
        uint32_t time = centre + tpcd_random_below(random, spread);
        if (stray > 0 && i % stray == 0)
            time = i / stray < 2 ? 0 - i / stray : (uint32_t)tpcd_random_next(random);
        draft->like.qtot = (uint16_t)tpcd_random_below(random, 3);
        draft_unattached(draft, row, tpcd_random_below(random, 3), time);
    }
}

/* The cpu engine sorts a row in slabs of 64 or 128. A narrow clump overfills a slab, a few equal times
 * need insertion and many the general sort, and strays lie further apart than a slab's keys can tell. */
static void rows_are_sorted_however_their_times_clump(void **state)
{
    (void)state;
    static const uint32_t sizes[] = {2, 16, 17, 23, 24, 63, 64, 65, 127, 128, 129, 255, 256, 257, 1025};
    static const uint32_t spreads[] = {1, 2, 40, 1000, 1 << 20, 1 << 24}, strays[] = {0, 3, 50};
    tpcd_random random = {11};
    flat_draft draft = {0};
    uint32_t row = 0;
    for (size_t size = 0; size < TPCD_LENGTH(sizes); size += is_emulated() ? 5 : 1)
        for (size_t spread = 0; spread < TPCD_LENGTH(spreads); spread++)
            for (size_t stray = 0; stray < TPCD_LENGTH(strays); stray++)
                draft_clump(&draft, &random, row++, sizes[size], spreads[spread], strays[stray]);
    if (!is_emulated())
        draft_clump(&draft, &random, row, 65536, 1 << 22, 50);
    uint32_t clusters = draft.header.unattached;
    assert_all_accounted_for(run_draft(&draft, NULL), clusters);
}

/* The cpu engine starts tracks of like length together, from 512 at a time. Here some lanes wait too long for
 * that, so that tracks start beside others that are far along. */
static void long_tracks_among_many_short_ones_are_all_followed(void **state)
{
    (void)state;
    tpcd_random random = {5};
    flat_draft draft = new_draft();
    for (uint32_t track = 0; track < (is_emulated() ? 200 : 6000); track++) {
        draft_track(&draft, STRAIGHT + track % 3, track % TPCD_SECTORS, 9, 2304, 6400 + track);
        uint32_t steps = tpcd_random_below(&random, track % 100 == 0 ? 700 : 4);
        for (uint32_t i = 1; i <= steps; i++)
            draft_step(&draft, 0, i % 2 ? 1 : TPCD_ROWS - 1, tpcd_random_below(&random, 9) - 4, i % 5 - 2);
    }
    uint32_t clusters = draft.header.attached;
    assert_int_equal(run_draft(&draft, NULL)->tally.clusters, clusters);
}

static void differences_add_up_along_a_row_that_many_threads_share(void **state)
{
    (void)state;
    uint32_t clusters = is_emulated() ? 3000 : 20000;
    flat_draft draft = new_draft();
    draft_unattached(&draft, 0, 9, 9);
    for (uint32_t i = 0; i < clusters; i++)
        draft_unattached(&draft, 2, 5, 3);
    draft_unattached(&draft, 3, 1, 1);
    const tpcd_result *result = run_draft(&draft, NULL);
    assert_at(result, clusters, 5 * clusters % 65536, 3 * clusters);
    assert_at(result, clusters + 1, 1, 1);
}

static void the_longest_track_is_followed_to_its_end(void **state)
{
    (void)state;
    uint32_t clusters = is_emulated() ? 500 : UINT16_MAX;
    flat_draft draft = new_draft();
    draft_track(&draft, STRAIGHT, 0, 9, 2304, 6400);
    for (uint32_t i = 1; i < clusters; i++)
        draft_step(&draft, 0, i % 2 ? 1 : TPCD_ROWS - 1, i % 3 - 1, i % 5 - 2);
    draft_gentle_track(&draft);
    assert_int_equal(run_draft(&draft, NULL)->tally.clusters, clusters + 6);
}

typedef struct {
    tpcd_bytes buffer;
    tpcd_frame frame;
    tpcd_result *result;
    sem_t ended;
} flight;

static void land(void *context, tpcd_result *result)
{
    flight *self = context;
    self->result = result;
    sem_post(&self->ended);
}

/* The third is too large for its limit, so it is dropped between the two steps. */
static void frames_in_flight_together_do_not_mix(void **state)
{
    (void)state;
    flight flights[4];
    tpcd_request request = usual_request();
    for (size_t engine = 0; engine < chosen.count; engine++) {
        tpcd_random random = {engine};
        for (size_t i = 0; i < TPCD_LENGTH(flights); i++) {
            flights[i].buffer = random_flat(&random, is_emulated() ? 300 : 10000);
            flights[i].frame = frame_of((tpcd_span){flights[i].buffer.at, flights[i].buffer.count});
            sem_init(&flights[i].ended, 0, 0);
        }
        for (size_t i = 0; i < TPCD_LENGTH(flights); i++) {
            request.max_output_bytes = i == 2 ? TPCD_COUNT_TABLE_BYTES : 0;
            assert_true(
                tpcd_processor_submit(engines[engine], &flights[i].frame, &request, land, &flights[i]));
        }
        for (size_t i = 0; i < TPCD_LENGTH(flights); i++) {
            tpcd_result *expected = tpcd_processor_run(reference_engine, &flights[i].frame, &request);
            assert_int_equal(sem_wait(&flights[i].ended), 0);
            tpcd_error difference;
            if (i == 2)
                assert_int_equal(flights[i].result->outcome, TPCD_OUTPUT_TOO_LARGE);
            else if (!tpcd_results_agree(expected, flights[i].result, &difference))
                fail_msg("%s", difference.message);
            tpcd_result_release(&expected);
            tpcd_result_release(&flights[i].result);
            tpcd_frame_clear(&flights[i].frame);
            free(flights[i].buffer.at);
        }
    }
}

/* The engines share the track model's source, so their agreement says nothing about it. This does. */
static void simulated_collisions_come_out_as_from_o2(void **state)
{
    (void)state;
    if (is_emulated())
        skip();
    tpcd_bytes buffer = {0};
    buffer.at = read_vector("decompression/default.comp", &buffer.count);
    size_t size;
    uint8_t *expected = read_vector("decompression/default.clusters", &size);
    tpcd_request request = usual_request();
    const tpcd_result *result = run_at(buffer, 0, &request);
    assert_int_equal(tpcd_result_payload(result, TPCD_DATA_CLUSTERS).size, size);
    assert_true(memcmp(tpcd_result_payload(result, TPCD_DATA_CLUSTERS).bytes, expected, size) == 0);
    free(expected);
}

/* The format rounds in binary64, and saturates at 2^32 - 1. */
static void a_predicted_time_of_any_size_is_rounded_as_the_format_says(void **state)
{
    (void)state;
    tpcd_random random = {3};
    const tpcd_row_terms row = {.pad_width = 0.6f, .half_pads = 40};
    for (uint32_t i = 0; i < 100000; i++) {
        float size = ldexpf((float)tpcd_random_below(&random, 1 << 24), (int)(i % 40) - 30);
        tpcd_track track = {.side = 1, .filter.z = i == 0 ? NAN : i == 1 ? -INFINITY : 251 - size};
        double time = fmaxf((250 - track.filter.z) * 2.048f, 0) * 64;
        uint32_t expected = time < 0x1p32 ? (uint32_t)(time + 0.5) : UINT32_MAX;
        assert_int_equal(tpcd_track_predict_in(&track, &row).time, expected & TPCD_TIME_MASK);
    }
}

/* For machines without the vectors, and for legs and stops, which that one lacks. The digest was taken from a
 * build that gave O2's bytes on all vectors. Only a change to random_flat.c is a reason to take it again. */
static void the_model_keeps_its_bits(void **state)
{
    (void)state;
    uint64_t digest = 0;
    for (uint32_t round = 0; round < 60; round++) {
        tpcd_random random = {round};
        tpcd_bytes buffer = random_flat(&random, 2000);
        tpcd_frame frame = frame_of((tpcd_span){buffer.at, buffer.count});
        tpcd_request request = usual_request();
        tpcd_result *result = tpcd_processor_run(reference_engine, &frame, &request);
        for (size_t at = 0; at < tpcd_result_payload(result, TPCD_DATA_CLUSTERS).size; at += sizeof(uint32_t))
            digest = tpcd_random_next(&(tpcd_random){
                digest ^ tpcd_load32(tpcd_result_payload(result, TPCD_DATA_CLUSTERS).bytes + at)});
        tpcd_result_release(&result);
        tpcd_frame_clear(&frame);
        free(buffer.at);
    }
    assert_int_equal(digest, 0xF385BB06E5977856u);
}

ENGINE_SUITE(decompression)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_straight_track_goes_on_where_it_was_and_keeps_its_other_fields),
        cmocka_unit_test(unattached_differences_wrap_restart_in_each_row_and_are_not_clamped),
        cmocka_unit_test(the_shift_stays_within_the_frame_and_comes_before_the_cut),
        cmocka_unit_test(a_new_leg_without_a_field_is_predicted_at_the_far_pad_and_time_zero),
        cmocka_unit_test(F16_a_buffer_may_lack_tracks_unattached_clusters_or_both),
        cmocka_unit_test(F17_a_position_out_of_range_is_clamped_to_the_nearer_end),
        cmocka_unit_test(F18_a_track_that_stops_does_not_disturb_the_next),
        cmocka_unit_test(a_bad_header_costs_its_own_frame_and_names_the_check),
        cmocka_unit_test(every_array_must_lie_within_the_buffer),
        cmocka_unit_test(counts_and_places_in_the_arrays_are_checked),
        cmocka_unit_test(field_and_last_bin_come_from_the_header_or_else_the_settings),
        cmocka_unit_test(the_engines_agree_on_random_buffers),
        cmocka_unit_test(the_engines_agree_on_damaged_buffers),
        cmocka_unit_test(rows_too_long_for_one_thread_are_sorted_whatever_they_hold),
        cmocka_unit_test(rows_are_sorted_however_their_times_clump),
        cmocka_unit_test(long_tracks_among_many_short_ones_are_all_followed),
        cmocka_unit_test(differences_add_up_along_a_row_that_many_threads_share),
        cmocka_unit_test(the_longest_track_is_followed_to_its_end),
        cmocka_unit_test(frames_in_flight_together_do_not_mix),
        cmocka_unit_test(simulated_collisions_come_out_as_from_o2),
        cmocka_unit_test(a_predicted_time_of_any_size_is_rounded_as_the_format_says),
        cmocka_unit_test(the_model_keeps_its_bits),
    };
    return cmocka_run_group_tests(tests, open_engines, close_engines);
}
