#include "commands/command.h"

#include "base/clock.h"
#include "net/message.h"
#include "service/counters.h"

enum { MAX_REPLY_BYTES = 16 << 20, NAME_COLUMN = 32, MAX_SHOWN_ITEMS = 16 };

typedef struct {
    address_list address;
    double timeout;
    bool shows_zeros, wants_manual;
} stats_options;

static const field option_table[] = {
    {"address", offsetof(stats_options, address), FIELD_ADDRESSES, .most = 1,
     .help = "Where to ask, instead of stats.address."},
    {"timeout", offsetof(stats_options, timeout), FIELD_SECONDS, .least = 1e-3, .most = 3600,
     .initial = "2 s", .help = "How long to wait for the answer."},
    {"all", offsetof(stats_options, shows_zeros), FIELD_SWITCH,
     .help = "Also show the counters that are 0, and the long lists of numbers."},
    {"manual", offsetof(stats_options, wants_manual), FIELD_SWITCH,
     .help = "Describe every counter instead, in Markdown."},
    {0},
};

static void print_manual(void)
{
    puts("# Counters\n\n<!-- Made by `tpcd stats --manual` from daemon/service/counters.h. -->\n\n"
         "A dotted name is a path in the stats reply. Counters start at 0 and only rise; gauges also fall.\n"
         "[Stats](stats.md) describes the rest of the reply.\n\n"
         "| Name | Kind | Meaning |\n|---|---|---|");
    for (const counter_description *entry = counter_descriptions; entry < counter_descriptions + COUNTERS;
         entry++)
        printf("| `%s` | %s | %s |\n", entry->path, entry->is_gauge ? "gauge" : "counter", entry->meaning);
}

static json_t *ask(net_socket *socket, double timeout, tpcd_error *error)
{
    double deadline = tpcd_seconds() + timeout;
    zmq_send(socket->handle, "stats", strlen("stats"), ZMQ_DONTWAIT);
    while (!net_socket_can_receive(socket) && tpcd_seconds() < deadline)
        net_socket_wait(socket, TPCD_MAX(0.001, deadline - tpcd_seconds()));
    net_message reply = {0};
    json_t *stats = NULL;
    if (net_receive(socket, &reply, MAX_REPLY_BYTES, 1) && reply.is_whole)
        stats = json_loadb((const char *)reply.parts.at[0].bytes, reply.parts.at[0].size, 0, NULL);
    if (!json_is_object(stats)) {
        tpcd_error_set(error,
                       reply.part_count ? "what answers at %s is not tpcd"
                                        : "no answer from %s; is `tpcd serve` running there?",
                       socket->address);
        json_decref(stats);
        stats = NULL;
    }
    net_message_clear(&reply);
    return stats;
}

/* The reply is a peer's, so names and values are printed only in JSON's escaped form or if they are plain. */
static void print_members(json_t *object, const char *prefix, bool shows_zeros)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        char path[128];
        int plain = (int)strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789_-");
        snprintf(path, sizeof path, "%s%s%.*s", prefix, *prefix ? "." : "", plain, key);
        bool is_table = json_array_size(value) > MAX_SHOWN_ITEMS && !json_is_object(json_array_get(value, 0));
        bool is_nothing = json_is_null(value) || (json_is_number(value) && json_number_value(value) == 0) ||
                          (json_is_array(value) && json_array_size(value) == 0);
        if (json_is_object(value)) {
            print_members(value, path, shows_zeros);
        } else if (shows_zeros || !(is_nothing || is_table)) {
            printf("%-*s ", NAME_COLUMN, path);
            json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
            putchar('\n');
        }
    }
}

static exit_status run(invocation *call)
{
    const stats_options *options = call->options;
    const address_list *address = options->address.count ? &options->address : &call->settings.stats_address;
    if (options->wants_manual) {
        print_manual();
        return EXIT_DONE;
    }
    if (address->count == 0)
        return COMMAND_FAIL(call, EXIT_USAGE, "stats.address is off; give --address");
    const socket_plan plan = {ZMQ_REQ, METHOD_CONNECT, .queue_length = 1, .max_part_bytes = MAX_REPLY_BYTES};
    net_socket socket = {0};
    void *context = net_context_new(1, &call->error);
    if (context && net_socket_open_peer(&socket, context, &plan, address->at[0], &call->error))
        call->report = ask(&socket, options->timeout, &call->error);
    net_socket_close(&socket, 0);
    net_context_destroy(&context);
    if (call->report && !call->wants_json && !call->is_quiet)
        print_members(call->report, "", options->shows_zeros);
    return call->report ? EXIT_DONE : EXIT_FAILED;
}

const command stats_command = {
    .name = "stats",
    .operands = "[--address ADDRESS]",
    .summary = "Ask a running daemon for its counters",
    .example = "tpcd stats --json",
    .options = option_table,
    .options_size = sizeof(stats_options),
    .run = run,
};
