/* What happens to a socket's connections, as messages on a socket of its own. */
#pragma once

#include "transport/socket.h"

typedef enum { CONNECTION_BEGAN, CONNECTION_GREETED, CONNECTION_ENDED, CONNECTION_RETRIED } connection_event;

/* Call this before `watched` is attached. */
bool net_monitor_open(net_socket *self, net_socket *watched, void *context, tpcd_error *error);
void net_monitor_close(net_socket *self, net_socket *watched);

/* False if no event is waiting. It allocates nothing, since a missed event could leave the socket cut off. */
bool net_monitor_take(net_socket *self, connection_event *event, int *descriptor);
