/* The shared library, against the reference engine of the static one. */
#include "processor/probe.h"
#include "support/testing.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tpcd.h>

#define ALL_PRODUCTS "clusters, triggers, digits, compressed, ctf, starts"
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define assert_ok(call) assert_int_equal(call, TPCD_OK)
#define assert_refused(call, status, words)                \
    do {                                                   \
        assert_int_equal(call, status);                    \
        assert_non_null(strstr(tpcd_last_error(), words)); \
    } while (0)

enum {
    WANT_ALL = TPCD_WANT_CLUSTERS | TPCD_WANT_TRIGGERS | TPCD_WANT_DIGITS | TPCD_WANT_COMPRESSED |
               TPCD_WANT_CTF | TPCD_WANT_STARTS
};

static tpcd_probe probe;
static tpcd_span pages;
static tpcd_processor *reference;
static tpcd_result *of_pages; /* every product */

static tpcd_result *run_reference(tpcd_data_kind kind, tpcd_span payload, const tpcd_request *request)
{
    tpcd_frame frame = {.identity.orbits = 1};
    assert_true(tpcd_frame_add(&frame, kind, payload));
    tpcd_result *result = tpcd_processor_run(reference, &frame, request);
    tpcd_frame_clear(&frame);
    assert_non_null(result);
    assert_int_equal(result->outcome, TPCD_DONE);
    return result;
}

static int set_up(void **state)
{
    (void)state;
    tpcd_error error;
    reference = tpcd_processor_new(&(tpcd_processor_options){.backend = TPCD_BACKEND_REFERENCE}, &error);
    if (!reference || !tpcd_probe_make(&probe, &error))
        return -1;
    pages = (tpcd_span){probe.pages.at, probe.pages.count};
    tpcd_request request = tpcd_default_request(WANT_ALL);
    of_pages = run_reference(TPCD_DATA_PAGES, pages, &request);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    tpcd_result_release(&of_pages);
    tpcd_processor_destroy(&reference);
    tpcd_probe_clear(&probe);
    return 0;
}

static tpcd_status try_context(const char *const *pairs, tpcd_context **context)
{
    tpcd_settings *settings;
    assert_ok(tpcd_settings_new(&settings));
    assert_ok(tpcd_settings_set(settings, "engine.backend", "cpu"));
    for (; *pairs; pairs += 2)
        assert_ok(tpcd_settings_set(settings, pairs[0], pairs[1]));
    tpcd_status status = tpcd_context_new(settings, context);
    tpcd_settings_free(settings);
    return status;
}

static tpcd_input *input_of(tpcd_payload_kind kind, tpcd_span payload)
{
    tpcd_input *input;
    assert_ok(tpcd_input_new(0, 1, &input));
    assert_ok(tpcd_input_add(input, kind, payload.bytes, payload.size));
    return input;
}

/* The output outlives the context, the input, and a copy of the bytes at an odd address. */
static tpcd_status try_process(const char *const *pairs, tpcd_payload_kind kind, tpcd_span payload,
                               tpcd_output **output)
{
    uint8_t *copy = malloc(payload.size + 1);
    memcpy(copy + 1, payload.bytes, payload.size);
    tpcd_context *context;
    assert_ok(try_context(pairs, &context));
    tpcd_input *input = input_of(kind, (tpcd_span){copy + 1, payload.size});
    tpcd_status status = tpcd_process(context, input, output);
    tpcd_context_free(context);
    tpcd_input_free(input);
    explicit_bzero(copy, payload.size + 1);
    free(copy);
    return status;
}

static void assert_payloads(const tpcd_output *output, tpcd_payload_kind kind, const tpcd_span *expected,
                            size_t count)
{
    assert_int_equal(tpcd_output_payloads(output, kind), count);
    for (size_t i = 0; i < count; i++) {
        const void *bytes;
        size_t size;
        assert_ok(tpcd_output_payload(output, kind, i, &bytes, &size));
        assert_int_equal(size, expected[i].size);
        assert_true(size == 0 || memcmp(bytes, expected[i].bytes, size) == 0);
    }
}

static uint64_t counter(const tpcd_output *output, const char *name)
{
    uint64_t value;
    assert_ok(tpcd_output_counter(output, name, &value));
    return value;
}

static void each_kind_of_input_gives_every_product(void **state)
{
    (void)state;
    const tpcd_span *digits = of_pages->payloads[TPCD_DATA_DIGITS].at;
    while (digits->size == 0)
        digits++;
    const struct {
        tpcd_payload_kind kind;
        tpcd_data_kind data;
        tpcd_span payload;
    } inputs[] = {
        {TPCD_PAYLOAD_PAGES, TPCD_DATA_PAGES, pages},
        {TPCD_PAYLOAD_DIGITS, TPCD_DATA_DIGITS, *digits},
        {TPCD_PAYLOAD_CLUSTERS, TPCD_DATA_CLUSTERS, tpcd_result_payload(of_pages, TPCD_DATA_CLUSTERS)},
        {TPCD_PAYLOAD_COMPRESSED, TPCD_DATA_COMPRESSED, {probe.compressed.at, probe.compressed.count}},
        {TPCD_PAYLOAD_CTF, TPCD_DATA_CTF, tpcd_result_payload(of_pages, TPCD_DATA_CTF)},
    };
    tpcd_request request = tpcd_default_request(WANT_ALL);
    for (size_t i = 0; i < TPCD_LENGTH(inputs); i++) {
        tpcd_result *expected = run_reference(inputs[i].data, inputs[i].payload, &request);
        assert_true(expected->tally.clusters > 0);
        tpcd_output *output;
        assert_ok(
            try_process(WORDS("output.products", ALL_PRODUCTS), inputs[i].kind, inputs[i].payload, &output));
        assert_payloads(output, TPCD_PAYLOAD_CLUSTERS, expected->payloads[TPCD_DATA_CLUSTERS].at, 1);
        assert_payloads(output, TPCD_PAYLOAD_DIGITS, expected->payloads[TPCD_DATA_DIGITS].at, TPCD_SECTORS);
        assert_payloads(output, TPCD_PAYLOAD_COMPRESSED, expected->payloads[TPCD_DATA_COMPRESSED].at, 1);
        assert_payloads(output, TPCD_PAYLOAD_CTF, expected->payloads[TPCD_DATA_CTF].at, 1);
        assert_payloads(output, TPCD_PAYLOAD_STARTS, expected->payloads[TPCD_DATA_STARTS].at, 1);
        assert_payloads(output, TPCD_PAYLOAD_LINKS, expected->payloads[TPCD_DATA_LINKS].at, 1);
        assert_int_equal(counter(output, "clusters"), expected->tally.clusters);
        assert_int_equal(counter(output, "digits"), expected->tally.samples);
        assert_int_equal(counter(output, "starts"), expected->tally.starts);
        tpcd_output_free(output);
        tpcd_result_release(&expected);
    }
}

static void settings_reach_the_result(void **state)
{
    (void)state;
    tpcd_request request = tpcd_default_request(TPCD_WANT_CLUSTERS);
    request.per_sector = true;
    request.clustering.noisy_run = probe.requests[TPCD_PROBE_OF_PAGES].clustering.noisy_run;
    request.clustering.qmax_cutoff = 200;
    tpcd_result *expected = run_reference(TPCD_DATA_PAGES, pages, &request);
    assert_true(expected->tally.clusters < of_pages->tally.clusters);

    char noisy_run[16];
    snprintf(noisy_run, sizeof noisy_run, "%u", request.clustering.noisy_run);
    tpcd_output *output;
    assert_ok(try_process(WORDS("output.per_sector", "yes", "GPU_rec_tpc.cfQMaxCutoff", "200",
                                "clustering.noisy_run", noisy_run),
                          TPCD_PAYLOAD_PAGES, pages, &output));
    assert_payloads(output, TPCD_PAYLOAD_CLUSTERS, expected->payloads[TPCD_DATA_CLUSTERS].at, TPCD_SECTORS);
    assert_int_equal(counter(output, "noisy_pads"), expected->tally.noisy_pads);

    const void *bytes;
    size_t size;
    assert_int_equal(tpcd_output_payloads(output, TPCD_PAYLOAD_DIGITS), 0);
    assert_refused(tpcd_output_payload(output, TPCD_PAYLOAD_DIGITS, 0, &bytes, &size), TPCD_ERROR_ARGUMENT,
                   "output.products");
    assert_refused(tpcd_output_payload(output, TPCD_PAYLOAD_CLUSTERS, 36, &bytes, &size), TPCD_ERROR_ARGUMENT,
                   "the last is 35");
    tpcd_output_free(output);
    tpcd_result_release(&expected);
}

static void trigger_words_go_beside_one_kind_of_data(void **state)
{
    (void)state;
    const uint8_t word[20] = {1, 2, 3};
    tpcd_input *input = input_of(TPCD_PAYLOAD_CLUSTERS, tpcd_result_payload(of_pages, TPCD_DATA_CLUSTERS));
    assert_ok(tpcd_input_add(input, TPCD_PAYLOAD_TRIGGERS, word, sizeof word));
    assert_refused(tpcd_input_add(input, TPCD_PAYLOAD_PAGES, pages.bytes, pages.size), TPCD_ERROR_ARGUMENT,
                   "cannot add pages");
    assert_refused(tpcd_input_add(input, TPCD_PAYLOAD_LINKS, word, 8), TPCD_ERROR_ARGUMENT, "no input");
    tpcd_context *context;
    tpcd_output *output;
    assert_ok(tpcd_context_new(NULL, &context));
    assert_ok(tpcd_process(context, input, &output));
    assert_payloads(output, TPCD_PAYLOAD_TRIGGERS, &(tpcd_span){word, sizeof word}, 1);
    assert_payloads(output, TPCD_PAYLOAD_CLUSTERS, of_pages->payloads[TPCD_DATA_CLUSTERS].at, 1);
    tpcd_output_free(output);
    tpcd_context_free(context);
    tpcd_input_free(input);
}

static void a_damaged_page_is_counted_and_bad_clusters_fail(void **state)
{
    (void)state;
    tpcd_output *output;
    const char *const none[] = {NULL};
    assert_ok(try_process(none, TPCD_PAYLOAD_PAGES, (tpcd_span){pages.bytes, 100}, &output));
    assert_int_equal(counter(output, "faults.truncated"), 1);
    assert_int_equal(counter(output, "faults.magic"), 0);
    assert_int_equal(counter(output, "bytes.unreadable"), 100);
    uint64_t value;
    assert_refused(tpcd_output_counter(output, "faults.", &value), TPCD_ERROR_ARGUMENT,
                   "no counter 'faults.'");
    tpcd_output_free(output);

    tpcd_span cut = {tpcd_result_payload(of_pages, TPCD_DATA_CLUSTERS).bytes,
                     tpcd_result_payload(of_pages, TPCD_DATA_CLUSTERS).size - 1};
    assert_refused(try_process(none, TPCD_PAYLOAD_CLUSTERS, cut, &output), TPCD_ERROR_INPUT, "clusters");
    assert_null(output);
    assert_int_equal(try_process(WORDS("limits.output_bytes", "1 kB"), TPCD_PAYLOAD_PAGES, pages, &output),
                     TPCD_ERROR_LIMIT);
}

static void the_time_cut_takes_pages_and_refuses_digits(void **state)
{
    (void)state;
    tpcd_output *output;
    uint64_t kept, cut;
    assert_ok(try_process(WORDS("clustering.time_cut", "5"), TPCD_PAYLOAD_PAGES, pages, &output));
    assert_ok(tpcd_output_counter(output, "digits", &kept));
    assert_ok(tpcd_output_counter(output, "digits_cut", &cut));
    assert_true(kept > 0 && cut > 0);
    assert_int_equal(kept + cut, of_pages->tally.samples);
    tpcd_output_free(output);
    assert_refused(try_process(WORDS("clustering.time_cut", "5"), TPCD_PAYLOAD_DIGITS,
                               of_pages->payloads[TPCD_DATA_DIGITS].at[0], &output),
                   TPCD_ERROR_ARGUMENT, "clustering.time_cut");
}

static void mistakes_are_named(void **state)
{
    (void)state;
    tpcd_settings *settings;
    assert_ok(tpcd_settings_new(&settings));
    assert_refused(tpcd_settings_set(settings, "clustering.qmax_cutof", "4"), TPCD_ERROR_ARGUMENT,
                   "the nearest is 'clustering.qmax_cutoff'");
    assert_refused(tpcd_settings_set(settings, "engine.streams", "0"), TPCD_ERROR_ARGUMENT, "1 to 32");
    for (const char *const *key = WORDS("input.address", "frame.timeout", "engine.near_gpu"); *key; key++)
        assert_refused(tpcd_settings_set(settings, *key, "1"), TPCD_ERROR_ARGUMENT, "not of the library");
    assert_refused(tpcd_settings_set(settings, "output.products", "status"), TPCD_ERROR_ARGUMENT,
                   "the daemon");
    assert_ok(tpcd_settings_set(settings, "engine.streams", "2"));
    assert_refused(tpcd_settings_set(settings, "engine.streams", NULL), TPCD_ERROR_ARGUMENT, "NULL");
    tpcd_settings_free(settings);

    tpcd_context *context;
    assert_refused(try_context(WORDS("clustering.gain", "/dev/null/gain"), &context), TPCD_ERROR_ARGUMENT,
                   "clustering.gain: cannot read");
    assert_refused(try_context(WORDS("engine.backend", "cuda", "engine.device", "255"), &context),
                   TPCD_ERROR_ENGINE, "cannot use the cuda engine");
    assert_null(context);
    tpcd_input *input;
    assert_refused(tpcd_input_new(0, 0, &input), TPCD_ERROR_ARGUMENT, "1 to 256 orbits");
    assert_refused(tpcd_input_new(0, 257, &input), TPCD_ERROR_ARGUMENT, "1 to 256 orbits");
    tpcd_output *output;
    assert_refused(tpcd_process(context, input, &output), TPCD_ERROR_ARGUMENT, "tpcd_process");
    tpcd_output_free(output);
    tpcd_input_free(input);
    tpcd_context_free(context);
    tpcd_settings_free(NULL);
}

typedef struct {
    pthread_t thread;
    const tpcd_context *context;
    const tpcd_input *input;
    tpcd_output *output;
} caller;

static void *call(void *argument)
{
    caller *self = argument;
    tpcd_process(self->context, self->input, &self->output);
    tpcd_settings_new(NULL);
    return NULL;
}

static void threads_share_a_context_but_not_an_error(void **state)
{
    (void)state;
    tpcd_context *context;
    assert_ok(try_context(WORDS("engine.threads", "3"), &context));
    assert_string_equal(tpcd_context_engine(context), "cpu");
    tpcd_input *input = input_of(TPCD_PAYLOAD_PAGES, pages);
    tpcd_input_new(0, 1, NULL);
    caller callers[4];
    for (caller *each = callers; each < callers + TPCD_LENGTH(callers); each++) {
        *each = (caller){.context = context, .input = input};
        assert_int_equal(pthread_create(&each->thread, NULL, call, each), 0);
    }
    for (caller *each = callers; each < callers + TPCD_LENGTH(callers); each++) {
        pthread_join(each->thread, NULL);
        assert_payloads(each->output, TPCD_PAYLOAD_CLUSTERS, of_pages->payloads[TPCD_DATA_CLUSTERS].at, 1);
        tpcd_output_free(each->output);
    }
    assert_non_null(strstr(tpcd_last_error(), "tpcd_input_new"));
    tpcd_input_free(input);
    tpcd_context_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_input_gives_every_product),
        cmocka_unit_test(settings_reach_the_result),
        cmocka_unit_test(trigger_words_go_beside_one_kind_of_data),
        cmocka_unit_test(a_damaged_page_is_counted_and_bad_clusters_fail),
        cmocka_unit_test(the_time_cut_takes_pages_and_refuses_digits),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(threads_share_a_context_but_not_an_error),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
