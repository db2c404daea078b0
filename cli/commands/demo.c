#include "invocation/file_command.h"

#include "base/clock.h"
#include "base/thread.h"
#include "client/publisher.h"
#include "clustering/cluster.h"
#include "files/output/frame_writer.h"
#include "service/service.h"
#include "settings/simulation_options.h"
#include "util/json.h"
#include "util/log.h"
#include "wire/dpl.h"

#include <inttypes.h>
#include <stdlib.h>

#define STOP_CHECK_SECONDS 0.05

enum { DISTINCT_FRAMES = 2, FRAMES_IN_FLIGHT = 4, QUEUE_LENGTH = 1, DEMO_RUN = 1, DENSE_FORMAT = 4 };

typedef struct {
    simulation_options simulation;
    double seconds;
} demo_options;

static const field option_table[] = {
    {"time", offsetof(demo_options, seconds), FIELD_SECONDS, .least = 1e-3, .most = 86400, .initial = "3 s",
     .help = "How long to send."},
    SIMULATION_OPTIONS(demo_options, "0, 18"),
    {0},
};

typedef struct {
    double seconds;
    tpcd_bytes pages[DISTINCT_FRAMES];
    tpcd_frame frames[DISTINCT_FRAMES];
    service *daemon;
    atomic_bool stop;
    publisher sender;
    net_socket receiver;
    double started, ended;
    uint64_t frames_received, clusters_received;
} demo;

static bool append_bytes(void *context, tpcd_span bytes, tpcd_error *error)
{
    return tpcd_bytes_append(context, bytes.bytes, bytes.size) || TPCD_FAIL(error, "out of memory");
}

static bool simulate_frames(demo *self, invocation *call)
{
    const demo_options *options = call->options;
    const tpcd_simulation simulation = simulation_of(&options->simulation, call->settings.orbits);
    tpcd_error *error = &call->error;
    log_info("simulating %d frames of %u sector%s", DISTINCT_FRAMES, options->simulation.sectors.count,
             plural(options->simulation.sectors.count));
    frame_writer writer = {TPCD_FILE_RAW, DENSE_FORMAT, .pool = tpcd_pool_new(threads_wanted(call), error)};
    bool made = writer.pool != NULL;
    for (uint32_t i = 0; made && i < DISTINCT_FRAMES; i++) {
        tpcd_frame *frame = &self->frames[i];
        tpcd_bytes *pages = &self->pages[i];
        frame->identity = (tpcd_frame_identity){
            .run = DEMO_RUN, .first_orbit = (i + 1) * simulation.orbits, .orbits = simulation.orbits};
        const digit_supply supply = {.simulation = &simulation,
                                     .simulated_sectors = options->simulation.sectors.has,
                                     .simulated_frame = i};
        made = frame_writer_encode(&writer, &(tpcd_sink){append_bytes, pages}, &frame->identity, &supply,
                                   error) &&
               (tpcd_frame_add_pages(frame, (tpcd_span){pages->at, pages->count}, false) ||
                TPCD_FAIL(error, "out of memory"));
    }
    tpcd_pool_destroy(&writer.pool);
    return made;
}

static void *publish(void *context)
{
    demo *self = context;
    bool sent = true;
    for (uint64_t id = 1; sent && !self->stop && (id == 1 || tpcd_seconds() < self->started + self->seconds);
         id++) {
        tpcd_frame *frame = &self->frames[id % DISTINCT_FRAMES];
        frame->identity.id = id;
        sent = publisher_send_frame(&self->sender, frame);
    }
    if (!publisher_end_run(&self->sender))
        service_stop(self->daemon);
    return NULL;
}

static void count_result(demo *self, const tpcd_spans *parts)
{
    tpcd_dpl_reader reader = tpcd_dpl_reader_of(parts->at, parts->count);
    tpcd_error unused;
    for (tpcd_span payload; tpcd_dpl_next(&reader, &payload, &unused);)
        if (tpcd_stack_names(&reader.stack, "TPC", "CLUSTERNATIVE"))
            self->clusters_received += (payload.size - TPCD_COUNT_TABLE_BYTES) / sizeof(tpcd_cluster);
    self->frames_received++;
    self->ended = tpcd_seconds();
}

static void *consume(void *context)
{
    demo *self = context;
    while (!self->stop) {
        net_message message = {0};
        if (!net_receive(&self->receiver, &message, UINT64_MAX, UINT64_MAX))
            net_socket_wait(&self->receiver, STOP_CHECK_SECONDS);
        else if (!message.is_whole || tpcd_dpl_is_end_of_run(message.parts.at, message.parts.count))
            service_stop(self->daemon);
        else
            count_result(self, &message.parts);
        net_message_clear(&message);
    }
    return NULL;
}

/* The engine and clustering settings hold; the sockets are the demo's own, on free ports. */
static bool adapt_settings(settings *configured, tpcd_error *error)
{
    static const char *const overrides[][2] = {
        {"input.address", "tcp://127.0.0.1:*"},
        {"input.method", "bind"},
        {"input.socket", "pull"},
        {"input.transport", "zeromq"},
        {"input.format", "dpl"},
        {"input.senders", "auto"},
        {"input.when_full", "wait"},
        {"output.address", "tcp://127.0.0.1:*"},
        {"output.method", "bind"},
        {"output.socket", "push"},
        {"output.transport", "zeromq"},
        {"output.when_full", "wait"},
        {"stats.address", "off"},
        {"stats.http", "off"},
        {"input.crus", "auto"},
        {"control.address", "off"},
    };
    for (size_t i = 0; i < TPCD_LENGTH(overrides); i++)
        if (!settings_set(configured, overrides[i][0], overrides[i][1], error))
            return false;
    configured->limits.frames_in_flight = TPCD_MIN(configured->limits.frames_in_flight, FRAMES_IN_FLIGHT);
    return true;
}

static bool run_all_three(demo *self, tpcd_error *error)
{
    const socket_plan sending = {net_sending_type(PATTERN_PIPELINE), METHOD_CONNECT, .sends = true,
                                 .queue_length = QUEUE_LENGTH};
    const socket_plan receiving = {net_receiving_type(PATTERN_PIPELINE), METHOD_CONNECT,
                                   .queue_length = QUEUE_LENGTH};
    void *context = net_context_new(1, error);
    bool done = context &&
                net_transport_open(&self->sender.transport, TRANSPORT_ZEROMQ, TRANSPORT_SENDS, NULL, error) &&
                net_socket_open_peer(&self->sender.socket, context, &sending,
                                     service_input_address(self->daemon), error) &&
                net_socket_open_peer(&self->receiver, context, &receiving,
                                     service_output_address(self->daemon), error);
    pthread_t consumer, producer;
    self->started = self->ended = tpcd_seconds();
    bool consumes = done && tpcd_thread_start(&consumer, "tpcd-consumer", consume, self, error);
    bool produces = consumes && tpcd_thread_start(&producer, "tpcd-publisher", publish, self, error);
    done = produces && service_run(self->daemon, error);
    self->stop = true;
    if (produces)
        pthread_join(producer, NULL);
    if (consumes)
        pthread_join(consumer, NULL);
    net_socket_close(&self->sender.socket, 0);
    net_socket_close(&self->receiver, 0);
    net_context_destroy(&context);
    return done;
}

static exit_status report(const demo *self, invocation *call)
{
    json_t *stats = service_stats(self->daemon);
    double seconds = TPCD_MAX(self->ended - self->started, 1e-9);
    double bytes = json_number_value(json_object_get(json_object_get(stats, "bytes"), "received"));
    json_int_t digits = json_integer_value(json_object_get(stats, "digits"));
    text rate = {0};
    text_add_bytes(&rate, bytes / seconds);
    command_say(call,
                "Simulated data went through the daemon over loopback TCP for %.1f s:\n"
                "  frames    %" PRIu64 " sent, %" PRIu64 " received, %.1f a second\n"
                "  digits    %lld, %.1f million a second (%s/s of pages)\n"
                "  clusters  %" PRIu64,
                seconds, self->sender.frames, self->frames_received, (double)self->frames_received / seconds,
                digits, (double)digits / seconds / 1e6, rate.chars, self->clusters_received);
    call->report =
        json_pack("{sbsfsososIsoso}", "simulated", true, "seconds", seconds, "frames_sent",
                  json_of_count(self->sender.frames), "frames", json_of_count(self->frames_received),
                  "digits", digits, "clusters", json_of_count(self->clusters_received), "stats", stats);
    if (self->frames_received == self->sender.frames)
        return EXIT_DONE;
    return COMMAND_FAIL(call, EXIT_FAILED, "%" PRIu64 " frames were sent, but %" PRIu64 " came back",
                        self->sender.frames, self->frames_received);
}

static exit_status run(invocation *call)
{
    const demo_options *options = call->options;
    demo self = {.seconds = options->seconds};
    self.sender = publisher_of(SEND_AS_SEQUENCE, &self.stop);
    if (adapt_settings(&call->settings, &call->error) && command_start_processor(call) &&
        simulate_frames(&self, call))
        self.daemon = service_new(&call->settings, &call->setup, NULL, &call->error);
    exit_status status =
        self.daemon && run_all_three(&self, &call->error) ? report(&self, call) : EXIT_FAILED;
    service_destroy(&self.daemon);
    for (size_t i = 0; i < DISTINCT_FRAMES; i++) {
        tpcd_frame_clear(&self.frames[i]);
        free(self.pages[i].at);
    }
    return status;
}

const command demo_command = {
    .name = "demo",
    .operands = "[--time SECONDS]",
    .summary = "Run a simulated publisher, the daemon and a consumer on loopback",
    .example = "tpcd demo --collisions pbpb --sectors 0",
    .options = option_table,
    .options_size = sizeof(demo_options),
    .run = run,
};
