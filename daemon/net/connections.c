#include "net/connections.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

void net_connections_add(net_connections *self, int descriptor)
{
    net_connections_remove(self, descriptor);
    (void)TPCD_APPEND(self, descriptor);
}

void net_connections_remove(net_connections *self, int descriptor)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->at[i] == descriptor)
            self->at[i] = self->at[--self->count];
}

void net_connections_clear(net_connections *self)
{
    free(self->at);
    *self = (net_connections){0};
}

static bool is_busy(int connection, double seconds)
{
    int unread = 0;
    if (ioctl(connection, FIONREAD, &unread) == 0 && unread > 0)
        return true;
    struct tcp_info state;
    socklen_t size = sizeof state;
    return getsockopt(connection, IPPROTO_TCP, TCP_INFO, &state, &size) == 0 &&
           state.tcpi_last_data_recv < 1000 * seconds;
}

bool net_connections_are_busy(const net_connections *self, double seconds)
{
    for (size_t i = 0; i < self->count; i++)
        if (is_busy(self->at[i], seconds))
            return true;
    return false;
}
