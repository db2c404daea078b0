/* Readers, queries, the simulator and writers, as a C program uses them. The Python package's tests compare
 * their results with the commands'. */
#include "support/testing.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <tpcd.h>
#include <unistd.h>
#include <zlib.h>

#define assert_ok(call) assert_int_equal(call, TPCD_OK)
#define assert_refused(call, status, words)                \
    do {                                                   \
        assert_int_equal(call, status);                    \
        assert_non_null(strstr(tpcd_last_error(), words)); \
    } while (0)

enum { FRAMES = 2, ROUNDS = 3, WRITERS = 40 };

typedef struct {
    char *bytes;
    size_t size;
} rows;

static char folder[] = "/tmp/tpcd-XXXXXX";
static tpcd_context *context;
static tpcd_input *simulated[FRAMES];

static int set_up(void **state)
{
    (void)state;
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    tpcd_settings *settings;
    tpcd_simulator *simulator;
    assert_ok(tpcd_settings_new(&settings));
    assert_ok(tpcd_settings_set(settings, "frame.orbits", "1"));
    assert_ok(tpcd_settings_set(settings, "engine.backend", "cpu"));
    assert_ok(tpcd_context_new(settings, &context));
    assert_ok(tpcd_simulator_new(settings, &simulator));
    tpcd_settings_free(settings);
    assert_refused(tpcd_simulator_set(simulator, "sector", "3"), TPCD_ERROR_ARGUMENT, "'sectors'");
    assert_refused(tpcd_simulator_set(simulator, "dead-links", "30,999"), TPCD_ERROR_ARGUMENT, "dead-links");
    assert_ok(tpcd_simulator_set(simulator, "sectors", "3,4"));
    assert_ok(tpcd_simulator_set(simulator, "dead-links", "31:4"));
    assert_ok(tpcd_simulator_set(simulator, "rate", "200"));
    for (uint32_t number = 0; number < FRAMES; number++)
        assert_ok(tpcd_simulate(simulator, number, &simulated[number]));
    tpcd_simulator_free(simulator);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    for (size_t i = 0; i < FRAMES; i++)
        tpcd_input_free(simulated[i]);
    tpcd_context_free(context);
    unlink("run.tf");
    return rmdir(folder);
}

/* `sectors` may be NULL. The query is gone before its table is read. */
static tpcd_output *answer(const tpcd_context *of, const tpcd_input *input, const char *subject,
                           const char *sectors)
{
    tpcd_query *query;
    tpcd_output *output;
    assert_ok(tpcd_query_new(subject, &query));
    if (sectors)
        assert_ok(tpcd_query_set(query, "sectors", sectors));
    if (strcmp(subject, "clusters") == 0)
        assert_ok(tpcd_query_set(query, "positions", "true"));
    assert_ok(tpcd_process_query(of, input, query, &output));
    tpcd_query_free(query);
    return output;
}

/* Frees the output. */
static rows rows_of(tpcd_output *output)
{
    size_t row_size = 0;
    const char *type;
    for (size_t column = 0; tpcd_output_column(output, column, &type); column++)
        row_size += (size_t)(type[2] - '0');
    assert_int_equal(row_size, tpcd_output_row_size(output));
    rows table = {.size = row_size * tpcd_output_rows(output)};
    assert_true(table.size > 0);
    table.bytes = malloc(table.size + 1);
    assert_refused(tpcd_output_copy_rows(output, table.bytes, table.size - 1), TPCD_ERROR_ARGUMENT,
                   "the rows take");
    assert_ok(tpcd_output_copy_rows(output, table.bytes, table.size));
    tpcd_output_free(output);
    return table;
}

static void assert_same_rows(tpcd_output *first, tpcd_output *second)
{
    rows one = rows_of(first), other = rows_of(second);
    assert_int_equal(one.size, other.size);
    assert_memory_equal(one.bytes, other.bytes, one.size);
    free(one.bytes);
    free(other.bytes);
}

static void write_run(tpcd_payload_kind kind, const char *subject)
{
    tpcd_writer *writer;
    assert_ok(tpcd_writer_open("run.tf", kind, true, &writer));
    for (size_t i = 0; i < FRAMES; i++) {
        tpcd_output *output = subject ? answer(context, simulated[i], subject, NULL) : NULL;
        assert_ok(tpcd_writer_add(writer, simulated[i], output));
        tpcd_output_free(output);
    }
    assert_ok(tpcd_writer_finish(writer));
    assert_refused(tpcd_writer_add(writer, simulated[0], NULL), TPCD_ERROR_ARGUMENT, "is finished");
    tpcd_writer_free(writer);
}

static void a_run_is_read_as_it_was_written(void **state)
{
    (void)state;
    static const struct {
        tpcd_payload_kind kind;
        const char *name;
    } forms[] = {
        {TPCD_PAYLOAD_PAGES, "pages"}, {TPCD_PAYLOAD_CLUSTERS, "clusters"}, {TPCD_PAYLOAD_CTF, "ctf"}};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        write_run(forms[i].kind, i > 0 ? forms[i].name : NULL);
        tpcd_reader *reader;
        tpcd_input *input;
        assert_ok(tpcd_reader_open((const char *[]){"run.tf"}, 1, NULL, &reader));
        assert_int_equal(tpcd_reader_frames(reader), FRAMES);
        assert_int_equal(tpcd_reader_frame_id(reader, 1), 2);
        assert_refused(tpcd_reader_load(reader, FRAMES, &input), TPCD_ERROR_ARGUMENT, "the last is 1");
        assert_ok(tpcd_reader_load(reader, 1, &input));
        tpcd_reader_free(reader);
        assert_string_equal(tpcd_input_holds(input), forms[i].name);
        assert_same_rows(answer(context, input, "clusters", "4"),
                         answer(context, simulated[1], "clusters", "4"));
        assert_same_rows(answer(context, input, "links", NULL), answer(context, simulated[1], "links", NULL));
        tpcd_output *sum = answer(context, input, "pads", "3"), *more = answer(context, input, "pads", "3");
        assert_ok(tpcd_output_add_pads(sum, more));
        tpcd_output_free(more);
        free(rows_of(sum).bytes);

        tpcd_output *output;
        assert_int_equal(truncate("run.tf", 0), 0);
        assert_refused(tpcd_process(context, input, &output), TPCD_ERROR_FILE, "run.tf changed");
        tpcd_input_free(input);
    }
    assert_string_equal(tpcd_take_warnings(), "");
}

/* The library mends a cut file of clusters in a copy. */
static void memory_is_read_and_left_as_it_is(void **state)
{
    (void)state;
    tpcd_output *output = answer(context, simulated[0], "clusters", NULL);
    const void *payload;
    size_t size;
    assert_ok(tpcd_output_payload(output, TPCD_PAYLOAD_CLUSTERS, 0, &payload, &size));
    size -= 17;
    void *cut = memcpy(malloc(size), payload, size);
    tpcd_reader *reader;
    tpcd_input *input;
    assert_refused(tpcd_reader_open_memory("cut", (char *)cut + 1, 9, NULL, &reader), TPCD_ERROR_ARGUMENT,
                   "address");
    assert_ok(tpcd_reader_open_memory("cut.clusters", cut, size, NULL, &reader));
    assert_non_null(strstr(tpcd_take_warnings(), "the file is cut short"));
    assert_string_equal(tpcd_take_warnings(), "");
    assert_memory_equal(cut, payload, size);
    assert_ok(tpcd_reader_load(reader, 0, &input));
    tpcd_output *rest = answer(context, input, "clusters", NULL);
    uint64_t incomplete;
    assert_ok(tpcd_output_counter(rest, "frames.incomplete", &incomplete));
    assert_int_equal(incomplete, 1);
    assert_int_equal(tpcd_output_rows(rest), tpcd_output_rows(output) - 2);
    tpcd_output_free(rest);
    tpcd_output_free(output);
    tpcd_input_free(input);
    tpcd_reader_free(reader);
    free(cut);
}

static void only_gzip_is_unpacked(void **state)
{
    (void)state;
    gzFile packed = gzopen("digits.csv.gz", "w");
    gzputs(packed, "sector,row,pad,time,charge\n3,5,10,7,50\n");
    assert_int_equal(gzclose(packed), Z_OK);
    tpcd_reader *reader;
    assert_ok(tpcd_reader_open((const char *[]){"digits.csv.gz"}, 1, NULL, &reader));
    unlink("digits.csv.gz");
    assert_non_null(strstr(tpcd_reader_description(reader), "of digits, 1 frame"));
    tpcd_reader_free(reader);
    _Alignas(8) static const char zstd[] = "\x28\xB5\x2F\xFD\x20\x00\x01\x00";
    assert_refused(tpcd_reader_open_memory("empty", zstd, sizeof zstd, NULL, &reader), TPCD_ERROR_INPUT,
                   "only gzip");
}

static void a_derived_context_has_its_own_gains_and_outlives_its_base(void **state)
{
    (void)state;
    static float map[14560];
    for (size_t pad = 0; pad < sizeof map / sizeof *map; pad++)
        map[pad] = 0.5f;
    tpcd_settings *settings;
    tpcd_context *base, *derived, *own;
    assert_ok(tpcd_settings_new(&settings));
    assert_ok(tpcd_settings_set(settings, "engine.backend", "cpu"));
    assert_ok(tpcd_context_new(settings, &base));
    assert_ok(tpcd_settings_set_gain(settings, map, 9));
    assert_refused(tpcd_context_derive(base, settings, &derived), TPCD_ERROR_ARGUMENT, "clustering.gain: ");
    assert_ok(tpcd_settings_set_gain(settings, map, sizeof map));
    assert_ok(tpcd_settings_set(settings, "clustering.gain_values", "corrections"));
    assert_ok(tpcd_context_derive(base, settings, &derived));
    assert_ok(tpcd_context_new(settings, &own));
    tpcd_settings_free(settings);
    tpcd_context_free(base);
    tpcd_output *corrected = answer(derived, simulated[0], "clusters", NULL);
    tpcd_context_free(derived);
    rows plain = rows_of(answer(context, simulated[0], "clusters", NULL)),
         changed = rows_of(answer(own, simulated[0], "clusters", NULL));
    assert_true(plain.size != changed.size || memcmp(plain.bytes, changed.bytes, plain.size) != 0);
    assert_same_rows(corrected, answer(own, simulated[0], "clusters", NULL));
    tpcd_context_free(own);
    free(plain.bytes);
    free(changed.bytes);
}

typedef struct {
    const tpcd_input *input;
    uint64_t clusters; /* of all rounds that succeeded */
} counting;

static void *count_clusters(void *argument)
{
    counting *self = argument;
    for (int round = 0; round < ROUNDS; round++) {
        tpcd_output *output;
        uint64_t clusters;
        if (tpcd_process(context, self->input, &output) == TPCD_OK &&
            tpcd_output_counter(output, "clusters", &clusters) == TPCD_OK)
            self->clusters += clusters;
        tpcd_output_free(output);
    }
    return NULL;
}

/* Each call copies its frame, and the reader has only one spare block. */
static void threads_may_share_a_reader(void **state)
{
    (void)state;
    write_run(TPCD_PAYLOAD_PAGES, NULL);
    tpcd_reader *reader;
    tpcd_input *inputs[FRAMES];
    pthread_t threads[FRAMES];
    counting counts[FRAMES];
    assert_ok(tpcd_reader_open((const char *[]){"."}, 1, NULL, &reader));
    assert_string_equal(tpcd_reader_path(reader, 0), "./run.tf");
    assert_null(tpcd_reader_path(reader, 1));
    for (size_t i = 0; i < FRAMES; i++) {
        assert_ok(tpcd_reader_load(reader, i, &inputs[i]));
        counts[i] = (counting){.input = inputs[i]};
        assert_int_equal(pthread_create(&threads[i], NULL, count_clusters, &counts[i]), 0);
    }
    tpcd_reader_free(reader);
    for (size_t i = 0; i < FRAMES; i++) {
        counting expected = {.input = simulated[i]};
        count_clusters(&expected);
        pthread_join(threads[i], NULL);
        assert_true(expected.clusters > 0);
        assert_int_equal(counts[i].clusters, expected.clusters);
        tpcd_input_free(inputs[i]);
    }
}

static void *open_many_writers(void *opened)
{
    tpcd_writer *writers[WRITERS];
    for (size_t i = 0; i < WRITERS; i++)
        *(size_t *)opened += tpcd_writer_open("never.tf", TPCD_PAYLOAD_CTF, false, &writers[i]) == TPCD_OK;
    for (size_t i = 0; i < WRITERS; i++)
        tpcd_writer_free(writers[i]);
    return NULL;
}

/* tear_down fails if a part of a file is left. */
static void threads_may_each_have_writers(void **state)
{
    (void)state;
    pthread_t other;
    size_t opened[2] = {0};
    assert_int_equal(pthread_create(&other, NULL, open_many_writers, &opened[0]), 0);
    open_many_writers(&opened[1]);
    pthread_join(other, NULL);
    assert_true(opened[0] + opened[1] >= 64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_is_read_as_it_was_written),
        cmocka_unit_test(memory_is_read_and_left_as_it_is),
        cmocka_unit_test(only_gzip_is_unpacked),
        cmocka_unit_test(a_derived_context_has_its_own_gains_and_outlives_its_base),
        cmocka_unit_test(threads_may_share_a_reader),
        cmocka_unit_test(threads_may_each_have_writers),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
