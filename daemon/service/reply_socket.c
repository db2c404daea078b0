#include "service/reply_socket.h"

#include "base/clock.h"
#include "transport/message.h"

#include <math.h>
#include <stdlib.h>

/* Of the loop's time, what the clients of one socket can have after a first burst. */
#define SHARE_OF_TIME 0.2
#define BURST_SECONDS 0.1

enum { MAX_REQUEST_BYTES = 8192, QUEUE_LENGTH = 4 };

bool reply_socket_create(reply_socket *self, service_common *common, void *context, tpcd_error *error)
{
    const socket_plan plan = {SOCKET_ANSWERS, METHOD_BIND, .queue_length = QUEUE_LENGTH,
                              .max_part_bytes = MAX_REQUEST_BYTES};
    if (!net_socket_create(&self->socket, context, &plan, error) ||
        !peers_open(&self->clients, &self->socket, CLOSE_OLDEST, common, context, error))
        return false;
    event_loop_watch(&common->loop, &self->watch, &self->socket);
    return true;
}

void reply_socket_close(reply_socket *self, service_common *common)
{
    event_loop_unwatch(&common->loop, &self->watch);
    peers_close(&self->clients);
    net_socket_close(&self->socket, 0);
}

static double thread_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static bool can_afford_answer(reply_socket *self)
{
    double now = tpcd_seconds();
    self->debt = fmax(0, self->debt - SHARE_OF_TIME * (now - self->debt_at));
    self->debt_at = now;
    return self->debt < BURST_SECONDS;
}

static void answer(reply_socket *self, reply_maker *make_reply, void *context)
{
    net_route route;
    if (!net_receive_route(&self->socket, &route))
        return;
    uint8_t request[MAX_REQUEST_BYTES];
    size_t size;
    uint64_t parts = net_receive_short(&self->socket, request, sizeof request, &size);
    json_t *reply = make_reply(context, parts == 1 ? (tpcd_span){request, size} : (tpcd_span){0});
    char *encoded = json_dumps(reply, JSON_COMPACT | JSON_REAL_PRECISION(9));
    net_send_reply(&self->socket, &route, encoded, "{\"error\":\"out of memory\"}");
    free(encoded);
    json_decref(reply);
}

bool reply_socket_answer(reply_socket *self, reply_maker *make_reply, void *context)
{
    if (!self->socket.handle || !socket_watch_has_message(&self->watch, &self->socket) ||
        !can_afford_answer(self))
        return false;
    double before = thread_seconds();
    answer(self, make_reply, context);
    self->debt += thread_seconds() - before;
    return true;
}
