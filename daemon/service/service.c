#include "service/service.h"

#include "base/clock.h"
#include "report/json.h"
#include "report/log.h"
#include "service/assembly.h"
#include "service/control.h"
#include "service/health.h"
#include "service/inlet.h"
#include "service/wind_down.h"
#include "system/supervisor.h"
#include "web/server.h"

#include <ctype.h>
#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <tpcd.h>
#include <unistd.h>

#define MAX_TICK_SECONDS 0.05
#define IDLE_SECONDS 5.0 /* after which spare memory goes back to the system */

enum {
    TICKS_IN_TIMEOUT = 10,
    READS_IN_TURN = 32, /* from each input, so that a flood leaves time for the rest */
    MAX_PARSING = 256,
};

struct service {
    settings current; /* a reload changes some */
    const settings *configured;
    engine *worker;
    void *context;
    struct ev_loop *loop;
    ev_prepare turn;
    ev_idle hurry;
    ev_timer tick;
    ev_signal signals[2], hangup;

    backstage stage;
    ledger books;
    health condition;
    inlet input;
    assembly assembler;
    pipeline frames;
    outlet output;
    reply_socket stats;
    reloader reloads;
    saver saves;
    control commands;
    web_server *web;
    supervisor manager;

    double started, last_tick, idle_since;
    uint64_t messages_at_tick;
    bool is_trimmed;
    atomic_bool is_trimming;
    tpcd_work trim_chore;
    atomic_uint stop_requests;
    bool is_reloading, is_draining;
    wind_down last_reads;
    double drain_deadline;
};

/* The limits */

static uint64_t frames_in_flight(const service *self)
{
    return self->assembler.open.frames.count + self->frames.count + self->input.parsing;
}

/* What ZeroMQ may hold behind the messages that were read. */
static uint64_t queued_bytes(const service *self)
{
    const settings *configured = self->configured;
    return self->input.usual_bytes * TPCD_MAX(settings_senders(configured), self->input.count) *
           configured->queue_length;
}

/* Whether one more message would pass the limits. */
static bool is_full(const service *self)
{
    const settings *configured = self->configured;
    uint64_t held = self->stage.bytes, next = self->input.usual_bytes;
    if (held == 0 && frames_in_flight(self) == 0)
        return false;
    return self->frames.lacks_room || frames_in_flight(self) >= configured->limits.frames_in_flight ||
           held + queued_bytes(self) + next + job_expected_output(next, &self->stage.recipe->request) >
               configured->limits.bytes_in_flight;
}

/* A pause has the effect that input.when_full gives to the limits. */
static bool admits_no_frame(const service *self)
{
    return self->stage.is_paused || is_full(self);
}

/* is_full counts each message that is being parsed as a frame, and the frames that are being shed as well. A
 * frame is lost only if there is no room by the exact count. */
static bool lacks_room_for(const service *self, const arrival *message)
{
    const open_frames *open = &self->assembler.open;
    uint64_t frames = self->frames.count;
    for (size_t i = 0; i < open->frames.count; i++)
        frames += !open->frames.at[i]->is_shed;
    if (frames == 0 && self->stage.lent_payloads == 0)
        return false;
    const settings *configured = self->configured;
    uint64_t output = job_expected_output(message->message.bytes, &self->stage.recipe->request);
    return self->frames.lacks_room || frames >= configured->limits.frames_in_flight ||
           self->stage.bytes + queued_bytes(self) + output > configured->limits.bytes_in_flight;
}

static void take_message(service *self, arrival *message)
{
    if (self->configured->input.when_full == WHEN_FULL_DROP)
        message->read_when_full =
            self->stage.is_paused || (message->read_when_full && lacks_room_for(self, message));
    endpoints_note_pages(&self->books.endpoints, &message->content.heartbeats);
    assembly_take(&self->assembler, message);
}

/* A bit for each. */
static uint32_t readable_inputs(const service *self, bool full)
{
    if (!full || self->configured->input.when_full == WHEN_FULL_DROP)
        return UINT32_MAX;
    return assembly_awaited_inputs(&self->assembler);
}

/* Whether open frames alone fill the limits, so that waiting will free nothing. */
static bool is_stuck(const service *self)
{
    size_t open = self->assembler.open.frames.count;
    return open > 0 && frames_in_flight(self) == open && self->stage.closed_jobs == 0 && is_full(self) &&
           self->configured->input.when_full == WHEN_FULL_WAIT && !self->stage.is_paused;
}

static bool read_one(service *self, uint32_t input)
{
    bool full = admits_no_frame(self);
    if (!full)
        assembly_forgive(&self->assembler);
    /* At the limits and at a run's end, what comes of a message decides whether the next may be read. */
    const inlet_input *from = &self->input.inputs[input];
    bool must_wait = full || from->last_was_end ? from->parsing > 0 : self->input.parsing >= MAX_PARSING;
    uint32_t readable = readable_inputs(self, full) & ~assembly_paused_inputs(&self->assembler);
    return !must_wait && (readable >> input & 1) && inlet_read(&self->input, input, full);
}

static bool read_inputs(service *self)
{
    bool moved = false;
    for (uint32_t round = 0, read = 1; round < READS_IN_TURN && read > 0; round++) {
        read = 0;
        for (uint32_t input = 0; input < self->input.count; input++)
            read += read_one(self, input);
        moved |= read > 0;
    }
    return moved || (is_stuck(self) && assembly_make_room(&self->assembler));
}

/* Stopping */

static void begin_drain(service *self)
{
    const settings *configured = self->configured;
    self->is_draining = true;
    self->stage.is_paused = false; /* what has queued up behind a pause would be lost uncounted */
    self->drain_deadline = tpcd_seconds() + configured->limits.drain_time;
    supervisor_stopping(&self->manager, configured->limits.drain_time);
}

static bool close_inputs_in_pause(service *self)
{
    const settings *configured = self->configured;
    bool must_end = self->stop_requests > 1 || self->frames.engine_has_failed;
    if (!wind_down_advance(&self->last_reads, &self->input, admits_no_frame(self), must_end))
        return false;
    /* What ZeroMQ has queued has left its sender, and would be lost uncounted. */
    uint32_t queued = settings_senders(configured) * configured->queue_length;
    for (uint32_t input = 0; input < self->input.count; input++)
        for (uint32_t i = 0; i < queued && inlet_read(&self->input, input, false);)
            i++;
    inlet_close(&self->input);
    uint64_t frames = frames_in_flight(self);
    log_info("stopping, with %" PRIu64 " frame%s in flight", frames, plural(frames));
    return true;
}

static bool drain(service *self)
{
    if (!self->is_draining) {
        if (self->stop_requests == 0 && !self->frames.engine_has_failed)
            return false;
        begin_drain(self);
        return true;
    }
    if (self->input.count > 0)
        return close_inputs_in_pause(self);
    if (self->stop_requests > 1)
        self->drain_deadline = 0;
    if (!self->frames.is_abandoned && tpcd_seconds() >= self->drain_deadline) {
        pipeline_abandon(&self->frames, DROPPED_SHUTDOWN);
        return true;
    }
    if (self->input.parsing == 0 && self->assembler.open.frames.count > 0) {
        open_frames_close_all(&self->assembler.open);
        return true;
    }
    if (self->input.parsing == 0 && self->frames.processing == 0 && !self->frames.has_backlog)
        saver_finish(&self->saves);
    /* The bytes fall to 0 when ZeroMQ has sent the last product. */
    bool has_delivered = self->stage.bytes == 0 && self->saves.state == SAVER_IDLE;
    if (frames_in_flight(self) == 0 && (has_delivered || tpcd_seconds() >= self->drain_deadline))
        ev_break(self->loop, EVBREAK_ALL);
    return false;
}

void service_stop(service *self)
{
    unsigned none = 0;
    atomic_compare_exchange_strong(&self->stop_requests, &none, 1);
    backstage_wake(&self->stage);
}

static void on_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    (void)loop, (void)events;
    service *self = watcher->data;
    if (watcher->signum == SIGHUP)
        reloader_ask(&self->reloads);
    else
        self->stop_requests++;
}

/* Stats */

static activity current_activity(const service *self)
{
    const pipeline *frames = &self->frames;
    bool full = is_full(self), is_working = frames->processing > 0 || self->input.parsing > 0;
    if (frames->output_is_blocked || (full && frames->processing == 0 && self->stage.lent_payloads > 0))
        return WAITING_FOR_OUTPUT;
    if (is_working)
        return full || frames->has_backlog ? WORKING_BEHIND : WORKING;
    return self->stage.is_paused ? RESTING : WAITING_FOR_INPUT;
}

static void judge(service *self)
{
    health_judge(&self->condition, self->stage.is_paused, self->is_draining);
}

bool service_is_making_progress(const service *self)
{
    return pipeline_seconds_on_frame(&self->frames) <= self->configured->limits.stall_time;
}

static json_t *resident_bytes_to_json(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    const char *second = file && fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    if (file)
        fclose(file);
    return json_of_count(second ? strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : 0);
}

static void add_usage(json_t *root, const char *path, uint64_t used, uint64_t limit)
{
    json_set_path(root, path,
                  json_pack("{soso}", "used", json_of_count(used), "limit", json_of_count(limit)));
}

static json_t *run_to_json(const service *self)
{
    const run_state *run = &self->assembler.open.run;
    if (self->books.counts[RUNS_STARTED] == 0)
        return json_null();
    return json_pack("{sosbso}", "number", json_of_count(run->number), "active", run->is_active, "first_id",
                     json_of_count(run->first_id));
}

static void add_endpoints(const service *self, json_t *root)
{
    bool is_expected[TPCD_STREAMS]; /* the configured ones before the first run too */
    for (size_t stream = 0; stream < TPCD_STREAMS; stream++)
        is_expected[stream] =
            self->assembler.open.is_expected[stream] || self->configured->crus.has[stream / 2];
    endpoints_add_to_json(&self->books.endpoints, is_expected, self->configured->stats_window, root);
}

json_t *service_stats(service *self)
{
    const settings *configured = self->configured;
    judge(self);
    tpcd_processor_status status = tpcd_processor_get_status(self->worker->processor);
    self->books.counts[BYTES_IN_FLIGHT] = self->stage.bytes;
    json_t *root = ledger_to_json(&self->books);
    json_set_path(root, "version", json_string(tpcd_version()));
    json_set_path(root, "state",
                  json_string(self->is_draining ? "draining"
                              : is_full(self)   ? "full"
                                                : "ready"));
    json_set_path(root, "uptime", json_real(tpcd_seconds() - self->started));
    json_set_path(root, "engine.name", json_string(status.engine));
    json_set_path(root, "engine.description", json_of_text(status.description));
    json_set_path(root, "engine.threads", json_of_count(status.threads));
    json_set_path(root, "engine.failures", json_of_count(status.engine_failures));
    json_set_path(root, "engine.frames_rerun", json_of_count(status.frames_rerun));
    json_set_path(root, "engine.batches_rerun", json_of_count(status.batches_rerun));
    json_set_path(root, "engine.device_bytes", json_of_count(status.device_bytes));
    json_set_path(root, "engine.stuck", json_boolean(!service_is_making_progress(self)));
    json_set_path(root, "time_ms", json_of_count(tpcd_creation_now()));
    const char *commands = control_address(&self->commands);
    json_set_path(root, "control_address", commands ? json_of_text(commands) : json_null());
    json_set_path(root, "run", run_to_json(self));
    json_set_path(root, "resident_bytes", resident_bytes_to_json());
    add_usage(root, "usage.bytes", self->books.counts[BYTES_IN_FLIGHT], configured->limits.bytes_in_flight);
    add_usage(root, "usage.frames", frames_in_flight(self), configured->limits.frames_in_flight);
    add_usage(root, "usage.processor", self->frames.processing, pipeline_processor_slots(&self->frames));
    add_usage(root, "usage.device_bytes", status.device_bytes, configured->engine.device_memory);
    health_add_to_json(&self->condition, root);
    add_endpoints(self, root);
    return root;
}

static json_t *make_stats(void *context)
{
    return service_stats(context);
}

static json_t *answer_stats_request(void *context, tpcd_span request)
{
    static const char word[] = "stats";
    while (request.size > 0 && isspace(request.bytes[request.size - 1]))
        request.size--;
    bool is_known = request.size == strlen(word) && memcmp(request.bytes, word, request.size) == 0;
    return is_known ? service_stats(context) : json_pack("{ss}", "error", "unknown request; send \"stats\"");
}

/* The loop */

static bool tend_reloads(service *self)
{
    if (!self->is_reloading && reloader_is_busy(&self->reloads)) {
        self->is_reloading = true;
        supervisor_reloading(&self->manager);
    }
    bool has_ended = reloader_tend(&self->reloads);
    if (has_ended) {
        self->is_reloading = false;
        supervisor_reloaded(&self->manager);
    }
    return has_ended;
}

/* A ZeroMQ descriptor signals only changes, and any call on a socket can swallow the signal. So every turn
 * looks at every socket, and the loop sleeps only after a turn in which nothing moved. */
static void on_turn(struct ev_loop *loop, ev_prepare *watcher, int events)
{
    (void)events;
    service *self = watcher->data;
    bool moved = reply_socket_answer(&self->stats, answer_stats_request, self);
    moved |= control_answer(&self->commands);
    moved |= tend_reloads(self);
    moved |= saver_tend(&self->saves);
    inlet_tend(&self->input);
    moved |= outlet_tend(&self->output);
    for (arrival *message; (message = inlet_take(&self->input)); moved = true)
        take_message(self, message);
    moved |= pipeline_advance(&self->frames);
    moved |= self->input.count > 0 && read_inputs(self);
    moved |= drain(self);
    health_switch(&self->condition, current_activity(self));
    if (moved)
        ev_idle_start(loop, &self->hurry);
    else
        ev_idle_stop(loop, &self->hurry);
}

static void on_hurry(struct ev_loop *loop, ev_idle *watcher, int events)
{
    (void)loop, (void)watcher, (void)events;
}

static void trim(void *context)
{
    service *self = context;
    tpcd_processor_trim(self->worker->processor);
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    self->is_trimming = false;
}

static void trim_if_idle(service *self, double now, bool is_idle)
{
    if (!is_idle) {
        self->idle_since = now;
        self->is_trimmed = false;
    } else if (!self->is_trimmed && !self->is_trimming && now - self->idle_since > IDLE_SECONDS) {
        self->is_trimmed = true;
        self->is_trimming = true;
        backstage_run(&self->stage, &self->trim_chore, trim, self);
    }
}

static void on_tick(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop, (void)events;
    service *self = watcher->data;
    double now = tpcd_seconds();
    /* A stall of this process, or of its parsing, is not a sender's silence. */
    uint64_t messages = self->books.counts[MESSAGES_RECEIVED];
    bool is_stalled = self->is_draining || (self->input.parsing > 0 && messages == self->messages_at_tick);
    uint32_t inputs_read = is_stalled ? 0 : readable_inputs(self, admits_no_frame(self));
    assembly_tick(&self->assembler, fmin(now - self->last_tick, 2 * watcher->repeat), inputs_read,
                  is_stuck(self));
    self->last_tick = now;
    supervisor_tick(&self->manager, now, !service_is_making_progress(self));
    judge(self);
    ledger_release_lines(&self->books, false);
    trim_if_idle(self, now, self->stage.bytes == 0 && messages == self->messages_at_tick);
    self->messages_at_tick = messages;
}

static void start_watchers(service *self)
{
    static const int stop_signals[TPCD_LENGTH(self->signals)] = {SIGTERM, SIGINT};
    double tick = fmin(MAX_TICK_SECONDS, self->configured->frame_timeout / TICKS_IN_TIMEOUT);
    ev_prepare_init(&self->turn, on_turn);
    ev_idle_init(&self->hurry, on_hurry);
    ev_timer_init(&self->tick, on_tick, tick, tick);
    self->turn.data = self->tick.data = self;
    ev_prepare_start(self->loop, &self->turn);
    ev_timer_start(self->loop, &self->tick);
    for (size_t i = 0; i < TPCD_LENGTH(self->signals); i++) {
        ev_signal_init(&self->signals[i], on_signal, stop_signals[i]);
        self->signals[i].data = self;
        ev_signal_start(self->loop, &self->signals[i]);
    }
}

static bool open_stats(service *self, tpcd_error *error)
{
    const address_list *address = &self->configured->stats_address;
    return address->count == 0 ||
           (reply_socket_create(&self->stats, &self->stage, self->context, error) &&
            net_socket_attach(&self->stats.socket, address->at[0], error)) ||
           TPCD_FAIL(error, "stats.address: %s", error->message);
}

static bool open_parts(service *self, tpcd_error *error)
{
    const settings *configured = self->configured;
    self->input = (inlet){.configured = configured, .stage = &self->stage, .books = &self->books};
    self->output = (outlet){.configured = configured, .stage = &self->stage};
    self->frames = (pipeline){.configured = configured,
                              .worker = self->worker,
                              .output = &self->output,
                              .books = &self->books,
                              .saves = &self->saves};
    self->reloads = (reloader){.configured = &self->current, .stage = &self->stage, .books = &self->books};
    self->saves = (saver){.configured = configured, .stage = &self->stage, .books = &self->books};
    self->commands = (control){.stage = &self->stage, .reloads = &self->reloads, .saves = &self->saves};
    self->assembler.open = (open_frames){
        .configured = configured, .stage = &self->stage, .books = &self->books, .next = &self->frames};
    health_start(&self->condition, configured, &self->books);
    start_watchers(self);
    if (!backstage_open(&self->stage, self->loop, error))
        return false;
    self->stage.recipe = recipe_new(&self->worker->request);
    if (!self->stage.recipe)
        return TPCD_FAIL(error, "out of memory");
    self->context = net_context_new(configured->io_threads, error);
    /* The input comes last, so that a daemon that cannot start takes nothing from a sender. */
    return self->context && outlet_open(&self->output, self->context, error) && open_stats(self, error) &&
           control_open(&self->commands, self->context, configured->control_address, error) &&
           web_server_open(&self->web, self->loop, configured->http_address, (stats_source){make_stats, self},
                           error) &&
           inlet_open(&self->input, self->context, error);
}

service *service_new(const settings *configured, engine *worker, tpcd_error *error)
{
    service *self = calloc(1, sizeof *self);
    struct ev_loop *loop = self ? ev_loop_new(EVFLAG_AUTO) : NULL;
    if (!loop) {
        tpcd_error_set(error, "cannot make the event loop");
        free(self);
        return NULL;
    }
    self->current = *configured;
    self->configured = &self->current;
    self->worker = worker;
    self->loop = loop;
    self->started = self->last_tick = self->idle_since = tpcd_seconds();
    if (!open_parts(self, error))
        service_destroy(&self);
    return self;
}

void service_reload_from(service *self, settings_source source)
{
    self->reloads.source = source;
    ev_signal_init(&self->hangup, on_signal, SIGHUP);
    self->hangup.data = self;
    ev_signal_start(self->loop, &self->hangup);
}

const char *service_input_address(const service *self)
{
    return self->input.inputs[0].socket.address;
}

const char *service_output_address(const service *self)
{
    return self->output.outputs[0].socket.address;
}

bool service_run(service *self, tpcd_error *error)
{
    if (control_address(&self->commands))
        log_info("the control socket is %s", control_address(&self->commands));
    log_info("ready: input %s%s, output %s%s, stats %s", service_input_address(self),
             self->input.count > 1 ? " and more" : "", service_output_address(self),
             self->output.count > 1 ? " and more" : "",
             self->stats.socket.handle ? self->stats.socket.address : "off");
    supervisor_ready(&self->manager);
    ev_run(self->loop, 0);
    outlet_tend(&self->output); /* the last product has just made room for an end of run */
    saver_close(&self->saves);
    saver_tend(&self->saves);
    ledger_release_lines(&self->books, true);
    const uint64_t *counts = self->books.counts;
    log_info("stopped: published %" PRIu64 " of %" PRIu64 " frame%s", counts[FRAMES_PUBLISHED],
             counts[FRAMES_RECEIVED], plural(counts[FRAMES_RECEIVED]));
    if (self->stage.lent_payloads > 0 && tpcd_seconds() >= self->drain_deadline)
        log_warning("the last published results are lost: their consumer is not taking them");
    return !self->frames.engine_has_failed ||
           TPCD_FAIL(error, "the engine failed: %s", self->frames.engine_failure.message);
}

/* ZeroMQ gives the products back through the chores, and the processor must outlive its results. The loop
 * goes last, as all three wake it. */
void service_destroy(service **handle)
{
    service *self = *handle;
    if (!self)
        return;
    inlet_close(&self->input);
    web_server_close(&self->web);
    reply_socket_close(&self->stats, &self->stage);
    control_close(&self->commands);
    reloader_close(&self->reloads);
    ipc_linger unread = {0};
    outlet_close(&self->output, fmax(0, self->drain_deadline - tpcd_seconds()), &unread);
    net_context_destroy(&self->context);
    ipc_linger_wait(&unread, self->drain_deadline, NULL);
    assembly_clear(&self->assembler);
    backstage_close(&self->stage);
    engine_stop(self->worker);
    recipe_release(&self->stage.recipe);
    for (size_t i = 0; i < TPCD_LENGTH(self->signals); i++)
        ev_signal_stop(self->loop, &self->signals[i]);
    ev_signal_stop(self->loop, &self->hangup);
    ev_loop_destroy(self->loop);
    free(self);
    *handle = NULL;
}
