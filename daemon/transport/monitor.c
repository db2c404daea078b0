#include "transport/monitor.h"

#include "transport/message.h"

enum { QUEUE_LENGTH = 100000, BEGINNINGS = ZMQ_EVENT_CONNECTED | ZMQ_EVENT_ACCEPTED };

bool net_monitor_open(net_socket *self, net_socket *watched, void *context, tpcd_error *error)
{
    const socket_plan plan = {ZMQ_PAIR, METHOD_CONNECT, .queue_length = QUEUE_LENGTH};
    int events =
        BEGINNINGS | ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CONNECT_RETRIED;
    char address[64];
    snprintf(address, sizeof address, "inproc://monitor-%p", (void *)self);
    if (zmq_socket_monitor(watched->handle, address, events) != 0)
        return TPCD_FAIL(error, "cannot monitor a socket: %s", zmq_strerror(zmq_errno()));
    return net_socket_open_peer(self, context, &plan, address, error);
}

void net_monitor_close(net_socket *self, net_socket *watched)
{
    /* Otherwise ZeroMQ's thread would block on an event that nobody takes. */
    zmq_socket_monitor(watched->handle, NULL, 0);
    net_socket_close(self, 0);
}

/* An event is two parts: its kind and value, then an address. */
bool net_monitor_take(net_socket *self, connection_event *event, int *descriptor)
{
    uint8_t bytes[sizeof(uint16_t) + sizeof(uint32_t)] = {0};
    bool is_taken = net_receive_short(self, bytes, sizeof bytes, &(size_t){0}) > 0;
    uint16_t kind = tpcd_load16(bytes);
    *descriptor = (int)tpcd_load32(bytes + sizeof kind);
    *event = kind & BEGINNINGS                       ? CONNECTION_BEGAN
             : kind == ZMQ_EVENT_HANDSHAKE_SUCCEEDED ? CONNECTION_GREETED
             : kind == ZMQ_EVENT_DISCONNECTED        ? CONNECTION_ENDED
                                                     : CONNECTION_RETRIED;
    return is_taken;
}
