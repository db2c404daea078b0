/* A ZeroMQ socket at one address, set up so that it neither loses messages silently nor hoards them. */
#pragma once

#include "settings/settings.h"

#include <zmq.h>

/* All zero is closed. */
typedef struct {
    void *handle;
    int type;
    socket_method method;
    char address[ADDRESS_CHARS]; /* once bound, with any wildcard resolved */
    char numeric[ADDRESS_CHARS]; /* what ZeroMQ was given: the address with a number for any name */
    bool has_wrong_name;         /* binding failed, and would fail again: the name is not of this machine */
    int lock;                    /* on an ipc path; 0 for none */
    uint32_t topics;             /* that subscribers want and that messages can have */
    const char *message_start;
    double lookup_seconds;
} net_socket;

/* The types of the two ends of a request and its reply. To its clients the ROUTER is a REP. A real one
 * swallows the next client's reply once it has discarded a malformed request from one whose queue is full. */
enum { SOCKET_ASKS = ZMQ_REQ, SOCKET_ANSWERS = ZMQ_ROUTER };

typedef struct {
    int type;
    socket_method method;
    bool sends; /* and so must not queue for a peer that is not there */
    uint32_t queue_length;
    uint64_t max_part_bytes;   /* that it takes in; 0 for any */
    uint64_t io_threads;       /* a mask of those that its connections may use; 0 for any */
    const char *message_start; /* of all that it publishes, or NULL. A topic that differs matches nothing */
    double lookup_seconds;     /* that attaching waits for a name; 0 for the usual */
} socket_plan;

void *net_context_new(uint32_t io_threads, tpcd_error *error);

/* Waits for the closed sockets' last messages, as long as each was told to. Takes NULL. */
void net_context_destroy(void **context);

int net_sending_type(socket_pattern pattern);
int net_receiving_type(socket_pattern pattern);
socket_method net_other_end(socket_method method);

/* Opening is these two steps, between which a monitor can be set. The second waits for the lookup
 * of a name. After a failure, close the socket. */
bool net_socket_create(net_socket *self, void *context, const socket_plan *plan, tpcd_error *error);
bool net_socket_attach(net_socket *self, const char *address, tpcd_error *error);

/* Connects to an address without a name, in place of any earlier one. What is queued is discarded. */
bool net_socket_connect(net_socket *self, const char *numeric, tpcd_error *error);

/* Creates and attaches the peer of a socket at `address`: a wildcard host means this machine to one that
 * connects. */
bool net_socket_open_peer(net_socket *self, void *context, const socket_plan *plan, const char *address,
                          tpcd_error *error);

/* Unsent messages get `linger` seconds, or for ever if that is negative. */
void net_socket_close(net_socket *self, double linger);

/* These two functions also clear the signal on the socket's descriptor, which only says that something may
 * have changed. */
bool net_socket_can_receive(net_socket *self);
bool net_socket_can_send(net_socket *self);

/* Whether a publishing socket sends to the others while a subscriber is full. At first it does not. */
void net_socket_skip_full_subscribers(net_socket *self, bool skips);

/* Whether data are waiting to be read. Subscriptions are not data. */
bool net_socket_holds_input(net_socket *self);

int net_socket_descriptor(const net_socket *self);

/* Waits until the socket's descriptor signals, a signal arrives or the time is up. */
void net_socket_wait(const net_socket *self, double seconds);
