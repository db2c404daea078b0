#include "client/daemon_request.h"

#include "base/clock.h"
#include "transport/message.h"

enum { MAX_REPLY_BYTES = 16 << 20, NAME_COLUMN = 32, MAX_SHOWN_ITEMS = 16 };

static json_t *ask(net_socket *socket, const char *request, double timeout, tpcd_error *error)
{
    double deadline = tpcd_seconds() + timeout;
    net_send_request(socket, request);
    while (!net_socket_can_receive(socket) && tpcd_seconds() < deadline)
        net_socket_wait(socket, TPCD_MAX(0.001, deadline - tpcd_seconds()));
    net_message reply = {0};
    json_t *answer = NULL;
    if (net_receive(socket, &reply, MAX_REPLY_BYTES, 1) && reply.is_whole)
        answer = json_loadb((const char *)reply.parts.at[0].bytes, reply.parts.at[0].size, 0, NULL);
    if (!json_is_object(answer)) {
        tpcd_error_set(error,
                       reply.part_count ? "what answers at %s is not tpcd"
                                        : "no answer from %s; is `tpcd serve` running there?",
                       socket->address);
        json_decref(answer);
        answer = NULL;
    }
    net_message_clear(&reply);
    return answer;
}

json_t *ask_daemon(const char *address, const char *request, double timeout, tpcd_error *error)
{
    const socket_plan plan = {SOCKET_ASKS, METHOD_CONNECT, .queue_length = 1,
                              .max_part_bytes = MAX_REPLY_BYTES, .lookup_seconds = timeout};
    net_socket socket = {0};
    json_t *answer = NULL;
    void *context = net_context_new(1, error);
    if (context && net_socket_open_peer(&socket, context, &plan, address, error))
        answer = ask(&socket, request, timeout, error);
    net_socket_close(&socket, 0);
    net_context_destroy(&context);
    return answer;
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
        if (!shows_zeros && strcmp(path, "settings") == 0)
            continue;
        if (json_is_object(value)) {
            print_members(value, path, shows_zeros);
        } else if (shows_zeros || !(is_nothing || is_table)) {
            printf("%-*s ", NAME_COLUMN, path);
            json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
            putchar('\n');
        }
    }
}

void print_answer(json_t *answer, bool shows_all)
{
    print_members(answer, "", shows_all);
}
