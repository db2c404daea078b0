#include "service/peers.h"

#include "base/clock.h"
#include "transport/monitor.h"
#include "util/json.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

/* ZeroMQ announces a retry as soon as a peer leaves, but gives up for good after a protocol error. */
#define RETRY_NOTICE_SECONDS 0.25
#define LOOKUP_SECONDS 1.0 /* between two lookups, and before the log names one that has not answered */

enum {
    STEPS_IN_TURN = 512, /* so that a flood of connections leaves time for frames */
    MOST_CONNECTIONS = 1024,
    MOST_CLIENTS = 256, /* of a reply socket, which queues replies for each */
};

uint32_t peers_share_descriptors(const settings *configured)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;
    /* Half are left for files, for ZeroMQ itself, and for connections that the loop has yet to close. */
    uint64_t sockets = configured->input.addresses.count + configured->output.addresses.count + 2;
    uint64_t share = TPCD_MIN(limit.rlim_cur / 2 / sockets, MOST_CONNECTIONS);
    return (uint32_t)TPCD_MAX(share, settings_senders(configured) + 1);
}

bool peers_open(peers *self, net_socket *socket, surplus_policy surplus, service_common *common,
                void *context, tpcd_error *error)
{
    *self = (peers){.socket = socket, .common = common, .surplus = surplus};
    if (!net_monitor_open(&self->monitor, socket, context, error))
        return false;
    event_loop_watch(&common->loop, &self->watch, &self->monitor);
    return true;
}

bool peers_attach(peers *self, const char *address, tpcd_error *error)
{
    self->has_name = self->socket->method == METHOD_CONNECT && net_address_has_name(address);
    if (!self->has_name)
        return net_socket_attach(self->socket, address, error);
    snprintf(self->socket->address, sizeof self->socket->address, "%s", address);
    return true;
}

void peers_close(peers *self)
{
    if (!self->socket)
        return;
    event_loop_unwatch(&self->common->loop, &self->watch);
    net_monitor_close(&self->monitor, self->socket);
    net_connections_clear(&self->connections);
    net_connections_clear(&self->closing);
    net_connections_clear(&self->ended_early);
    net_lookup_release(&self->lookup);
    *self = (peers){0};
}

static bool take_event(peers *self, peer_listener *listener, void *context)
{
    connection_event event;
    int descriptor;
    if (!socket_watch_has_message(&self->watch, &self->monitor) ||
        !net_monitor_take(&self->monitor, &event, &descriptor))
        return false;
    bool has_begun = event == CONNECTION_BEGAN, has_ended = event == CONNECTION_ENDED;
    if (has_begun && !net_connections_remove(&self->ended_early, descriptor))
        net_connections_add(&self->connections, descriptor);
    if (has_ended && !net_connections_remove(&self->closing, descriptor) &&
        !net_connections_remove(&self->connections, descriptor))
        net_connections_add(&self->ended_early, descriptor);
    self->last_ended = has_ended ? descriptor : self->last_ended;
    if (!has_begun)
        self->lost_at = has_ended && self->socket->method == METHOD_CONNECT ? tpcd_seconds() : 0;
    if (listener && (has_ended || event == CONNECTION_GREETED))
        listener(context, has_ended ? PEER_DISCONNECTED : PEER_CONNECTED);
    return true;
}

/* ZeroMQ reports an end before it closes the descriptor. So if no event is waiting after the descriptor has
 * been copied, the copy is of this connection, and not of a later one that has its number. */
bool peers_disconnect(peers *self, size_t index, int directions)
{
    int descriptor = self->connections.at[index], copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    self->watch.is_quiet = false;
    bool is_certain = !socket_watch_has_message(&self->watch, &self->monitor);
    if (is_certain) {
        shutdown(copy >= 0 ? copy : descriptor, directions);
        net_connections_remove(&self->connections, descriptor);
        net_connections_add(&self->closing, descriptor);
    }
    if (copy >= 0)
        close(copy);
    return is_certain;
}

static bool close_surplus(peers *self)
{
    uint32_t most = self->common->max_connections;
    if (self->surplus == CLOSE_OLDEST)
        most = TPCD_MIN(most, MOST_CLIENTS);
    if (self->connections.count <= most)
        return false;
    if (peers_disconnect(self, self->surplus == CLOSE_OLDEST ? 0 : self->connections.count - 1, SHUT_RDWR))
        stats_warn(&self->common->stats, CONNECTIONS_SURPLUS, 1,
                   "%s has more than %u connections; closed the %s", self->socket->address, most,
                   self->surplus == CLOSE_OLDEST ? "oldest" : "newest");
    return true;
}

/* Each address gets a line of its own, once until its name is found. */
static void warn_of_lookup(peers *self, const char *why)
{
    if (self->has_warned_of_lookup || self->connections.count > 0)
        return;
    self->has_warned_of_lookup = true;
    stats_log_next(&self->common->stats, LOOKUPS_FAILED);
    stats_warn(&self->common->stats, LOOKUPS_FAILED, 1, "cannot connect to %s yet: %s", self->socket->address,
               why);
}

/* Connecting anew discards what the socket has queued, so that is read first. */
static bool may_connect_anew(peers *self)
{
    return self->connections.count == 0 && !net_socket_holds_input(self->socket);
}

static void follow_name(peers *self)
{
    bool is_due = tpcd_seconds() - self->looked_up_at >= LOOKUP_SECONDS;
    if (!self->lookup) {
        if (is_due) {
            self->lookup = net_lookup_start(self->socket->address, self->socket->numeric);
            self->looked_up_at = tpcd_seconds();
        }
        return;
    }
    const net_lookup_answer *answer = net_lookup_poll(self->lookup);
    if (!answer) {
        if (is_due)
            warn_of_lookup(self, "the lookup of its name does not answer");
        return;
    }
    tpcd_error error = answer->failure;
    bool is_new = strcmp(answer->numeric, self->socket->numeric) != 0;
    if (*answer->numeric &&
        (!is_new || !may_connect_anew(self) || net_socket_connect(self->socket, answer->numeric, &error)))
        self->has_warned_of_lookup = false;
    else
        warn_of_lookup(self, error.message);
    net_lookup_release(&self->lookup);
}

bool peers_tend(peers *self, peer_listener *listener, void *context)
{
    if (!self->socket)
        return false;
    for (uint32_t steps = 1; take_event(self, listener, context) || close_surplus(self); steps++)
        if (steps == STEPS_IN_TURN)
            return true;
    if (self->has_name && (self->connections.count == 0 || self->lookup))
        follow_name(self);
    if (self->lost_at == 0 || tpcd_seconds() - self->lost_at < RETRY_NOTICE_SECONDS ||
        !may_connect_anew(self))
        return false;
    if (listener)
        listener(context, PEER_CUT_OFF);
    bool connects = net_socket_connect(self->socket, self->socket->numeric, &(tpcd_error){0});
    self->lost_at = connects ? 0 : tpcd_seconds();
    return false;
}

json_t *peers_to_json(const peers *self)
{
    return json_pack("{sososo}", "address", json_of_text(self->socket->address), "numeric",
                     json_of_text(self->socket->numeric), "connected",
                     json_of_count(self->connections.count));
}
