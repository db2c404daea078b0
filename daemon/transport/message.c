#include "transport/message.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A zmq_msg_t must not move, and a small part lies inside it, so parts are kept in blocks that never grow. */
struct part_block {
    part_block *next;
    size_t count, capacity;
    zmq_msg_t parts[];
};

enum { FIRST_BLOCK_PARTS = 4, MAX_BLOCK_PARTS = 4096 };

static bool keep(net_message *message, zmq_msg_t *part)
{
    part_block *block = message->blocks;
    if (!block || block->count == block->capacity) {
        size_t capacity = block ? TPCD_MIN(2 * block->capacity, MAX_BLOCK_PARTS) : FIRST_BLOCK_PARTS;
        block = malloc(sizeof *block + capacity * sizeof block->parts[0]);
        if (!block)
            return false;
        *block = (part_block){.next = message->blocks, .capacity = capacity};
        message->blocks = block;
    }
    zmq_msg_t *kept = &block->parts[block->count++];
    zmq_msg_init(kept);
    zmq_msg_move(kept, part);
    return TPCD_APPEND(&message->parts, (tpcd_span){zmq_msg_data(kept), zmq_msg_size(kept)});
}

static bool receive_part(net_socket *from, zmq_msg_t *part)
{
    while (zmq_msg_recv(part, from->handle, ZMQ_DONTWAIT) < 0)
        if (errno != EINTR)
            return false;
    return true;
}

bool net_receive(net_socket *from, net_message *message, uint64_t max_bytes, uint64_t max_parts)
{
    zmq_msg_t part;
    zmq_msg_init(&part);
    bool more = true, kept = true;
    while (more && receive_part(from, &part)) {
        more = zmq_msg_more(&part);
        message->bytes += zmq_msg_size(&part);
        message->part_count++;
        kept =
            kept && message->bytes <= max_bytes && message->part_count <= max_parts && keep(message, &part);
    }
    zmq_msg_close(&part);
    message->is_whole = kept && !more;
    return message->part_count > 0;
}

uint64_t net_receive_short(net_socket *from, void *room, size_t capacity, size_t *size)
{
    zmq_msg_t part;
    zmq_msg_init(&part);
    uint64_t parts = 0;
    *size = 0;
    for (bool more = true; more && receive_part(from, &part); more = zmq_msg_more(&part)) {
        if (parts++ == 0) {
            *size = TPCD_MIN(capacity, zmq_msg_size(&part));
            memcpy(room, zmq_msg_data(&part), *size);
        }
    }
    zmq_msg_close(&part);
    return parts;
}

int net_message_connection(const net_message *message)
{
    return message->blocks ? zmq_msg_get(&message->blocks->parts[0], ZMQ_SRCFD) : -1;
}

void net_loan_return(net_loan *self)
{
    if (self->parts)
        self->free(self->parts);
    *self = (net_loan){0};
}

void net_message_clear(net_message *message)
{
    net_loan_return(&message->loan);
    for (part_block *block = message->blocks, *next; block; block = next) {
        next = block->next;
        for (size_t i = 0; i < block->count; i++)
            zmq_msg_close(&block->parts[i]);
        free(block);
    }
    free(message->parts.at);
    *message = (net_message){0};
}

static bool wrap(zmq_msg_t *part, const tpcd_outgoing *message, size_t index, const net_lender *lender)
{
    tpcd_span span = tpcd_outgoing_part(message, index);
    if (span.size == 0)
        return zmq_msg_init(part) == 0;
    if (!message->parts.at[index].borrowed) {
        if (zmq_msg_init_size(part, span.size) != 0)
            return false;
        memcpy(zmq_msg_data(part), span.bytes, span.size);
        return true;
    }
    if (zmq_msg_init_data(part, (void *)span.bytes, span.size, lender ? lender->take_back : NULL,
                          lender ? lender->context : NULL) != 0)
        return false;
    if (lender)
        lender->lend(lender->context);
    return true;
}

/* A publishing socket accepts a message that it can queue for no subscriber, and frees each part at once. A
 * part that it has queued stays in this thread's hands until the last part is sent. */
static _Thread_local bool first_part_is_freed;

/* ZeroMQ orders a part's making before its release, but ThreadSanitizer does not see how. */
static atomic_bool first_part_is_made;

static void free_first_part(void *bytes, void *unused)
{
    (void)unused, (void)atomic_load(&first_part_is_made);
    free(bytes);
    first_part_is_freed = true;
}

static bool wrap_first_published(zmq_msg_t *part, tpcd_span span)
{
    void *copy = malloc(span.size + 1);
    if (copy && span.size > 0)
        memcpy(copy, span.bytes, span.size);
    atomic_store(&first_part_is_made, true);
    if (copy && zmq_msg_init_data(part, copy, span.size, free_first_part, NULL) == 0)
        return true;
    free(copy);
    return false;
}

static bool send_part(net_socket *to, zmq_msg_t *part, bool more)
{
    while (zmq_msg_send(part, to->handle, ZMQ_DONTWAIT | (more ? ZMQ_SNDMORE : 0)) < 0)
        if (errno != EINTR)
            return false;
    return true;
}

/* If the peer leaves in mid-message, ZeroMQ takes back what was sent and swallows the remaining parts. */
static send_outcome send_parts(net_socket *to, zmq_msg_t *parts, size_t count)
{
    first_part_is_freed = false;
    if (!send_part(to, &parts[0], count > 1))
        return SEND_BLOCKED;
    bool sent = count == 1 || !first_part_is_freed;
    for (size_t i = 1; i < count; i++)
        sent = send_part(to, &parts[i], i + 1 < count) && sent;
    return sent ? SEND_DONE : SEND_BLOCKED;
}

send_outcome net_send(net_socket *to, const tpcd_outgoing *message, const net_lender *lender)
{
    if (!net_socket_can_send(to))
        return SEND_BLOCKED;
    /* All parts are made before the first is sent, since half a message cannot be withdrawn. */
    size_t count = message->parts.count, made = 0;
    zmq_msg_t *parts = message->out_of_memory ? NULL : malloc(count * sizeof *parts);
    bool watches_first = to->type == ZMQ_XPUB && count > 1;
    while (parts && made < count &&
           (made == 0 && watches_first ? wrap_first_published(parts, tpcd_outgoing_part(message, 0))
                                       : wrap(&parts[made], message, made, lender)))
        made++;
    send_outcome outcome = parts && made == count ? send_parts(to, parts, count) : SEND_NO_MEMORY;
    for (size_t i = 0; i < made; i++)
        zmq_msg_close(&parts[i]);
    free(parts);
    return outcome;
}

void net_send_request(net_socket *to, const char *request)
{
    zmq_send(to->handle, request, strlen(request), ZMQ_DONTWAIT);
}

static void clear_route(net_route *route)
{
    while (route->count > 0)
        zmq_msg_close(&route->parts[--route->count]);
}

bool net_receive_route(net_socket *from, net_route *route)
{
    bool more = true;
    for (route->count = 0; more && route->count < TPCD_LENGTH(route->parts);) {
        zmq_msg_t *part = &route->parts[route->count++];
        zmq_msg_init(part);
        more = receive_part(from, part) && zmq_msg_more(part);
        if (more && zmq_msg_size(part) == 0)
            return true;
    }
    if (more)
        net_receive_short(from, &(uint8_t){0}, 0, &(size_t){0});
    clear_route(route);
    return false;
}

void net_send_reply(net_socket *to, net_route *route, const char *reply, const char *fallback)
{
    zmq_msg_t body;
    if (reply && zmq_msg_init_size(&body, strlen(reply)) == 0)
        memcpy(zmq_msg_data(&body), reply, zmq_msg_size(&body));
    else
        zmq_msg_init_data(&body, (void *)fallback, strlen(fallback), NULL, NULL);
    for (size_t i = 0; i < route->count; i++)
        send_part(to, &route->parts[i], true);
    send_part(to, &body, false);
    zmq_msg_close(&body);
    clear_route(route);
}
