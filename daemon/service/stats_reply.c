#include "service/stats_reply.h"

#include "base/clock.h"
#include "config/settings_json.h"
#include "engine/cuda_factory.h"
#include "service/admission.h"
#include "system/gpu_presence.h"
#include "system/heap.h"
#include "util/json.h"

#include <ctype.h>
#include <tpcd.h>

void service_look_for_gpu(service *self)
{
    tpcd_processor_status status = tpcd_processor_get_status(self->setup->processor);
    char pci_address[32];
    /* Unless `auto` has begun on the CPU, only a GPU that fails can make it fall back. */
    self->has_gpu = !status.fallback_cause || status.engine_failures > 0 || kernel_lists_nvidia_gpu("") ||
                    (tpcd_cuda_locator && tpcd_cuda_locator(0, pci_address, sizeof pci_address));
}

void service_judge_health(service *self)
{
    tpcd_processor_status status = tpcd_processor_get_status(self->setup->processor);
    /* A consumer that is only slow holds the results that fill its queue. */
    const health_situation situation = {
        .is_paused = self->common.is_paused,
        .is_draining = self->is_draining,
        .lacks_consumer = self->frames.output_is_blocked && pipeline_lacks_consumer(&self->frames),
        .segment_stuck_since = self->output.packing.stuck_since,
        .why_gpu_unused = self->has_gpu ? status.fallback_cause : NULL,
        .frames_rerun = status.frames_rerun,
    };
    health_judge(&self->health, &situation);
}

bool service_is_making_progress(const service *self)
{
    return pipeline_seconds_on_frame(&self->frames) <= self->common.configured.limits.stall_time;
}

static void add_usage(json_t *root, const char *path, uint64_t used, uint64_t limit)
{
    json_set_path(root, path,
                  json_pack("{soso}", "used", json_of_count(used), "limit", json_of_count(limit)));
}

static json_t *run_to_json(const service *self)
{
    const builder_status run = builder_get_status(self->assembly.builder);
    if (self->common.stats.counts[RUNS_STARTED] == 0)
        return json_null();
    return json_pack("{sosbso}", "number", json_of_count(run.run_number), "active", run.has_run, "first_id",
                     json_of_count(run.first_id));
}

static void add_endpoints(const service *self, json_t *root)
{
    const bool *is_expected = builder_get_status(self->assembly.builder).expected_endpoints;
    endpoints_add_to_json(&self->common.stats.endpoints, is_expected, self->common.configured.stats_window,
                          root);
}

static void add_peers(const service *self, json_t *root)
{
    json_t *inputs = json_array(), *outputs = json_array();
    for (uint32_t i = 0; i < self->input.count; i++)
        json_append(&inputs, peers_to_json(&self->input.inputs[i].senders));
    for (uint32_t i = 0; i < self->output.count; i++)
        json_append(&outputs, peers_to_json(&self->output.outputs[i].consumers));
    json_set_path(root, "peers.input", inputs);
    json_set_path(root, "peers.output", outputs);
}

json_t *service_stats(service *self)
{
    const settings *configured = &self->common.configured;
    service_judge_health(self);
    tpcd_processor_status status = tpcd_processor_get_status(self->setup->processor);
    self->common.stats.counts[BYTES_IN_FLIGHT] = self->common.budget.bytes;
    json_t *root = stats_to_json(&self->common.stats);
    json_set_path(root, "version", json_string(tpcd_version()));
    json_set_path(root, "state",
                  json_string(self->is_draining         ? "draining"
                              : admission_is_full(self) ? "full"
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
    json_set_path(root, "resident_bytes", json_of_count(heap_resident_bytes()));
    add_usage(root, "usage.bytes", self->common.stats.counts[BYTES_IN_FLIGHT],
              configured->limits.bytes_in_flight);
    add_usage(root, "usage.frames", admission_frames_in_flight(self), configured->limits.frames_in_flight);
    add_usage(root, "usage.processor", self->frames.processing, pipeline_processor_slots(&self->frames));
    add_usage(root, "usage.device_bytes", status.device_bytes, status.device_limit);
    health_add_to_json(&self->health, root);
    add_endpoints(self, root);
    add_peers(self, root);
    json_set_path(root, "gain_map", shared_request_gain_to_json(self->common.request, configured->gain_path));
    json_set_path(root, "settings", settings_to_json(configured));
    return root;
}

json_t *service_make_stats(void *context)
{
    return service_stats(context);
}

json_t *service_answer_stats(void *context, tpcd_span request)
{
    static const char word[] = "stats";
    while (request.size > 0 && isspace(request.bytes[request.size - 1]))
        request.size--;
    bool is_known = request.size == strlen(word) && memcmp(request.bytes, word, request.size) == 0;
    return is_known ? service_stats(context) : json_pack("{ss}", "error", "unknown request; send \"stats\"");
}
