#include "service/stats_socket.h"

#include "net/message.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_REQUEST_BYTES = 4096, QUEUE_LENGTH = 4 };

bool stats_socket_open(stats_socket *self, backstage *stage, void *context, const char *address,
                       tpcd_error *error)
{
    const socket_plan plan = {ZMQ_REP, METHOD_BIND, .queue_length = QUEUE_LENGTH,
                              .max_part_bytes = MAX_REQUEST_BYTES};
    if (!net_socket_create(&self->socket, context, &plan, error) ||
        !net_socket_attach(&self->socket, address, error))
        return TPCD_FAIL(error, "stats.address: %s", error->message);
    backstage_watch(stage, &self->watcher, net_socket_descriptor(&self->socket));
    return true;
}

void stats_socket_close(stats_socket *self, backstage *stage)
{
    ev_io_stop(stage->loop, &self->watcher);
    net_socket_close(&self->socket, 0);
}

static bool asks_for_stats(const net_message *request)
{
    static const char word[] = "stats";
    if (!request->is_whole)
        return false;
    tpcd_span part = request->parts.at[0];
    while (part.size > 0 && isspace(part.bytes[part.size - 1]))
        part.size--;
    return part.size == strlen(word) && memcmp(part.bytes, word, part.size) == 0;
}

bool stats_socket_answer(stats_socket *self, json_t *(*make_stats)(void *context), void *context)
{
    net_message request = {0};
    if (!self->socket.handle || !net_socket_can_receive(&self->socket) ||
        !net_receive(&self->socket, &request, MAX_REQUEST_BYTES, 1))
        return false;
    json_t *reply = asks_for_stats(&request) ? make_stats(context)
                                             : json_pack("{ss}", "error", "unknown request; send \"stats\"");
    net_message_clear(&request);
    char *encoded = json_dumps(reply, JSON_COMPACT | JSON_REAL_PRECISION(9));
    /* REP takes no further request until it has replied, and drops a reply that its client does not read. */
    const char *bytes = encoded ? encoded : "{\"error\":\"out of memory\"}";
    while (zmq_send(self->socket.handle, bytes, strlen(bytes), ZMQ_DONTWAIT) < 0 && zmq_errno() == EINTR)
        continue;
    free(encoded);
    json_decref(reply);
    return true;
}
