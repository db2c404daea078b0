/* Whole multipart messages, received and sent without copying their payloads and without blocking. */
#pragma once

#include "transport/socket.h"
#include "wire/capture.h"
#include "wire/outgoing.h"

typedef struct part_block part_block;

/* Parts in memory that is shared with a peer, and how to free them. All zero is none. */
typedef struct {
    void *parts;
    void (*free)(void *parts);
} net_loan;

void net_loan_return(net_loan *self);

/* All zero is empty. */
typedef struct {
    tpcd_spans parts;
    uint64_t bytes, part_count; /* as sent, even if not all were kept */
    bool is_whole;              /* false past a limit, or if memory ran out */
    bool is_orphan;             /* its sender has left; set by the caller, before a transport unpacks it */
    part_block *blocks;
    net_loan loan;
} net_message;

/* Fills an empty message. False if none is waiting. */
bool net_receive(net_socket *from, net_message *message, uint64_t max_bytes, uint64_t max_parts);

/* The kernel's descriptor of the connection on which a message came; -1 if no part was kept. */
int net_message_connection(const net_message *message);

/* For a message that must be read even when memory has run out. Copies the first part as far as it fits,
 * sets `size` to that, and discards the rest. Returns how many parts there were, 0 if none was waiting. */
uint64_t net_receive_short(net_socket *from, void *room, size_t capacity, size_t *size);

/* May be called in any thread. */
void net_message_clear(net_message *message);

/* Hears of each borrowed payload as ZeroMQ takes it and, in any thread, as it lets go. */
typedef struct {
    void (*lend)(void *context);
    zmq_free_fn *take_back;
    void *context;
} net_lender;

/* Only a transport that packs its messages has the last two. */
typedef enum { SEND_DONE, SEND_BLOCKED, SEND_NO_MEMORY, SEND_TOO_LARGE, SEND_PENDING } send_outcome;

/* Sends all of a message or none. One that reaches no subscriber counts as blocked. Without a lender, the
 * payloads must outlive the ZeroMQ context. */
send_outcome net_send(net_socket *to, const tpcd_outgoing *message, const net_lender *lender);

/* Queues a request on a socket of the type SOCKET_ASKS. */
void net_send_request(net_socket *to, const char *request);

/* The way back from a ROUTER socket to whoever sent a request: the parts up to the first empty one. */
typedef struct {
    zmq_msg_t parts[8];
    size_t count;
} net_route;

/* Leaves the request itself to be read. False if no message is waiting, or if it is no request, and then it
 * is discarded. Allocates nothing. */
bool net_receive_route(net_socket *from, net_route *route);

/* Uses up the route. A reply is dropped if its client has left or does not read. `fallback` is a constant
 * that is sent if `reply` is NULL or memory runs out. */
void net_send_reply(net_socket *to, net_route *route, const char *reply, const char *fallback);
