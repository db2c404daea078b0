#include "invocation/file_command.h"

#include "base/clock.h"
#include "commands/bench_device.h"
#include "settings/simulation_options.h"
#include "synthetic/derived_frame.h"
#include "synthetic/simulated_frame.h"
#include "util/json.h"

#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

enum { FRAMES_IN_FLIGHT = 2 };

typedef enum { WORK_CLUSTER, WORK_DECOMPRESS, WORK_SEED, WORK_COMPRESS, WORK_ENCODE, WORK_DECODE } work_kind;

static const choice work_names[] = {[WORK_CLUSTER] = {"cluster", WORK_CLUSTER},
                                    [WORK_DECOMPRESS] = {"decompress", WORK_DECOMPRESS},
                                    [WORK_SEED] = {"seed", WORK_SEED},
                                    [WORK_COMPRESS] = {"compress", WORK_COMPRESS},
                                    [WORK_ENCODE] = {"encode", WORK_ENCODE},
                                    [WORK_DECODE] = {"decode", WORK_DECODE},
                                    {0}};

/* The steps after clustering are timed alone. */
static const struct {
    tpcd_data_kind input;
    uint32_t products;
    bool keeps_arrays;
} later_steps[] = {
    [WORK_DECOMPRESS] = {TPCD_DATA_COMPRESSED, TPCD_WANT_CLUSTERS, false},
    [WORK_SEED] = {TPCD_DATA_CLUSTERS, TPCD_WANT_STARTS, false},
    [WORK_COMPRESS] = {TPCD_DATA_CLUSTERS, TPCD_WANT_COMPRESSED, false},
    [WORK_ENCODE] = {TPCD_DATA_COMPRESSED, TPCD_WANT_CTF, true},
    [WORK_DECODE] = {TPCD_DATA_CTF, TPCD_WANT_COMPRESSED, true},
};

typedef struct {
    work_kind work;
    char input[PATH_CHARS];
    optional_number input_frame;
    simulation_options simulation;
    uint32_t zs_format, frames;
} bench_options;

static const field option_table[] = {
    {"work", offsetof(bench_options, work), FIELD_CHOICE, .choices = work_names, .initial = "cluster",
     .help = "What is timed; `encode` and `decode` are the entropy coder. The input is made from the frame "
             "beforehand."},
    {"input", offsetof(bench_options, input), FIELD_PATH,
     .help = "Use this file's first frame instead of a simulated one."},
    {"input-frame", offsetof(bench_options, input_frame), FIELD_OPTIONAL, .most = UINT32_MAX,
     .help = "The id of another frame of --input."},
    SIMULATION_OPTIONS(bench_options, "0-35"),
    {"zs", offsetof(bench_options, zs_format), FIELD_NUMBER, .least = 1, .most = 5, .initial = "4",
     .help = "The page format."},
    {"frames", offsetof(bench_options, frames), FIELD_NUMBER, .least = 1, .most = 1e5, .initial = "10",
     .help = "How often the frame is timed."},
    {0},
};

/* The state of a loop that submits one frame repeatedly, with a few in flight. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint32_t in_flight;
    uint64_t samples, clusters; /* of one frame */
    bool has_failed;
    tpcd_error *error;
} frame_loop;

static void on_result(void *context, tpcd_result *result)
{
    frame_loop *loop = context;
    pthread_mutex_lock(&loop->lock);
    loop->samples = result->tally.samples;
    loop->clusters = result->tally.clusters;
    if (result->outcome != TPCD_DONE) {
        loop->has_failed = true;
        *loop->error = result->error;
    }
    tpcd_result_release(&result);
    loop->in_flight--;
    pthread_cond_signal(&loop->changed);
    pthread_mutex_unlock(&loop->lock);
}

static bool repeat_frame(const invocation *call, const tpcd_frame *frame, uint32_t count, frame_loop *loop)
{
    pthread_mutex_lock(&loop->lock);
    while (loop->in_flight > 0 || (count > 0 && !loop->has_failed)) {
        if (count == 0 || loop->has_failed || loop->in_flight == FRAMES_IN_FLIGHT) {
            pthread_cond_wait(&loop->changed, &loop->lock);
        } else if (tpcd_processor_submit(call->setup.processor, frame, &call->setup.request, on_result,
                                         loop)) {
            loop->in_flight++;
            count--;
        } else {
            loop->has_failed = !TPCD_FAIL(loop->error, "out of memory");
        }
    }
    pthread_mutex_unlock(&loop->lock);
    return !loop->has_failed;
}

/* Resets the peak of resident memory, so that it leaves out the simulator's. */
static void forget_peak_memory(void)
{
    malloc_trim(0);
    FILE *file = fopen("/proc/self/clear_refs", "we");
    if (file) {
        fputs("5", file);
        fclose(file);
    }
}

/* 0 if the system does not say. */
static uint64_t peak_memory(void)
{
    static const char label[] = "VmHWM:";
    FILE *file = fopen("/proc/self/status", "re");
    uint64_t kibibytes = 0;
    for (char line[256]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            kibibytes = strtoull(line + strlen(label), NULL, 10);
    if (file)
        fclose(file);
    return 1024 * kibibytes;
}

static void report_rates(invocation *call, const tpcd_frame *frame, const frame_loop *loop, double rate)
{
    const bench_options *options = call->options;
    tpcd_processor_status status = tpcd_processor_get_status(call->setup.processor);
    uint64_t bytes = tpcd_frame_bytes(frame), peak = peak_memory();
    bool has_samples = options->work == WORK_CLUSTER;

    text size = {0}, speed = {0}, memory = {0};
    text_add_bytes(&size, (double)bytes);
    text_add_bytes(&speed, rate * (double)bytes);
    text_add_bytes(&memory, (double)peak);
    if (status.device_bytes > 0) {
        text_add(&memory, ", and on the device ");
        text_add_bytes(&memory, (double)status.device_bytes);
    }
    command_say(call, "Engine       %s (%s)", status.engine, status.description);
    if (has_samples)
        text_add(&size, ", %" PRIu64 " samples", loop->samples);
    else
        command_say(call, "Work         %s", work_names[options->work].name);
    command_say(call, "Frame        %s: %s, %" PRIu64 " clusters",
                options->input[0] ? options->input : "simulated", size.chars, loop->clusters);
    command_say(call, "Each second  %.2f frames, %s, %.1f million %s (%u frames, %d in flight)", rate,
                speed.chars, rate * (double)(has_samples ? loop->samples : loop->clusters) / 1e6,
                has_samples ? "samples" : "clusters", options->frames, FRAMES_IN_FLIGHT);
    command_say(call, "Peak memory  %s", memory.chars);
    call->report = json_pack("{sssosos{sososo}sfsfsfsoso}", "engine", status.engine, "description",
                             json_of_text(status.description), "frames", json_of_count(options->frames),
                             "frame", "bytes", json_of_count(bytes), "samples", json_of_count(loop->samples),
                             "clusters", json_of_count(loop->clusters), "frames_per_second", rate,
                             "bytes_per_second", rate * (double)bytes, "samples_per_second",
                             rate * (double)loop->samples, "peak_memory_bytes", json_of_count(peak),
                             "device_memory_bytes", json_of_count(status.device_bytes));
    json_object_set_new(call->report, "work", json_string(work_names[options->work].name));
    json_object_set_new(call->report, "clusters_per_second", json_real(rate * (double)loop->clusters));
}

static bool time_frame(invocation *call, const tpcd_frame *frame)
{
    const bench_options *options = call->options;
    frame_loop loop = {
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .error = &call->error};
    forget_peak_memory();
    if (!repeat_frame(call, frame, FRAMES_IN_FLIGHT, &loop)) /* allocates the buffers */
        return false;
    double start = tpcd_seconds();
    if (!repeat_frame(call, frame, options->frames, &loop))
        return false;
    double seconds = tpcd_seconds() - start;

    tpcd_processor_status status = tpcd_processor_get_status(call->setup.processor);
    if (status.frames_rerun > 0)
        return TPCD_FAIL(&call->error,
                         "the frames went from one engine to another, so their rate would be neither's");
    report_rates(call, frame, &loop, options->frames / seconds);
    /* The kinds of work after seeding run on the host. */
    bool is_on_device = options->work <= WORK_SEED && strcmp(status.engine, "cuda") == 0;
    return !is_on_device || bench_device(call, frame, options->work == WORK_CLUSTER, options->frames);
}

static bool time_work(invocation *call, const tpcd_frame *frame)
{
    work_kind work = ((const bench_options *)call->options)->work;
    if (work == WORK_CLUSTER)
        return time_frame(call, frame);
    tpcd_data_kind kind = later_steps[work].input;
    call->setup.request.products = later_steps[work].products;
    tpcd_request making = call->setup.request;
    call->setup.request.keeps_arrays = later_steps[work].keeps_arrays;
    making.keeps_arrays =
        later_steps[work].keeps_arrays && tpcd_frame_holds(frame) & TPCD_HOLDS_ANY_COMPRESSED;
    if (tpcd_frame_count(frame, kind) > 0)
        return time_frame(call, frame);
    derived_frame input = {0};
    bool ok = derived_frame_make(&input, kind, call->setup.processor, frame, making, &call->error) &&
              time_frame(call, &input.frame);
    derived_frame_clear(&input);
    return ok;
}

/* The steps that are timed, and those that make their input from the `held` kinds of data. */
static uint32_t steps_of_work(const invocation *call, uint32_t held)
{
    work_kind work = ((const bench_options *)call->options)->work;
    if (work == WORK_CLUSTER)
        return STEP_CHOOSE_PRODUCTS | STEP_LAY_OUT | steps_between(call, held, call->setup.request.products);
    uint32_t input = 1u << later_steps[work].input;
    bool is_given = tpcd_lowest_bit(held) == later_steps[work].input;
    if (later_steps[work].keeps_arrays)
        return steps_between(call, held, held & TPCD_HOLDS_ANY_COMPRESSED ? 0 : input);
    return STEP_LAY_OUT | steps_between(call, input, later_steps[work].products) |
           (is_given ? 0 : steps_between(call, held, input));
}

static exit_status time_file(invocation *call, char *path)
{
    const bench_options *options = call->options;
    const number_set *sectors = &options->simulation.sectors;
    for (uint32_t sector = 0; sectors->count < TPCD_SECTORS && sector < TPCD_SECTORS; sector++)
        if (sectors->has[sector])
            ranges_add(&call->selection.by[BY_SECTOR], (number_range){sector, sector});
    if (options->input_frame.is_set)
        ranges_add(&call->selection.by[BY_FRAME],
                   (number_range){options->input_frame.value, options->input_frame.value});
    source *frames;
    if (open_paths(call, &path, 1, options->work == WORK_CLUSTER ? TPCD_HOLDS_SAMPLES : TPCD_HOLDS_ANY_SOURCE,
                   &frames) != EXIT_DONE)
        return EXIT_FAILED;
    if (refuse_idle_settings(call, steps_of_work(call, source_holds(frames)), frames) != EXIT_DONE) {
        source_close(&frames);
        return EXIT_USAGE;
    }
    tpcd_frame frame = {0};
    load_outcome outcome = source_load(frames, 0, &frame, &call->error);
    if (outcome == FRAME_SKIPPED)
        tpcd_error_set(&call->error, "%s: its first frame cannot be read", path);
    source_warn_of_miss(frames);
    bool ok = (outcome == FRAME_LOADED || outcome == FRAME_PARTIAL) &&
              source_check_selection_by_loading(frames, &call->error) && time_work(call, &frame);
    source_unload(frames, &frame);
    source_close(&frames);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

static exit_status time_simulation(invocation *call)
{
    if (refuse_idle_settings(call, steps_of_work(call, TPCD_HOLDS_PAGES), NULL) != EXIT_DONE)
        return EXIT_USAGE;
    const bench_options *options = call->options;
    const tpcd_simulation simulation = simulation_of(&options->simulation, call->settings.orbits);
    simulated_frame input = {0};
    bool ok = simulated_frame_make(&input, &simulation, options->simulation.sectors.has, options->zs_format,
                                   threads_wanted(call), &call->error) &&
              time_work(call, &input.frame);
    simulated_frame_clear(&input);
    return ok ? EXIT_DONE : EXIT_FAILED;
}

static exit_status run(invocation *call)
{
    bench_options options = *(const bench_options *)call->options;
    if (options.input_frame.is_set && !options.input[0])
        return COMMAND_FAIL(call, EXIT_USAGE, "--input-frame needs --input");
    if (!command_start_processor(call))
        return EXIT_FAILED;
    return options.input[0] ? time_file(call, options.input) : time_simulation(call);
}

const command bench_command = {
    .name = "bench",
    .operands = "",
    .summary = "Time an engine on one frame in memory",
    .example = "tpcd bench --collisions pbpb --sectors 0,1",
    .options = option_table,
    .options_size = sizeof(bench_options),
    .run = run,
};
