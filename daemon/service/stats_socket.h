/* The REP socket on which the daemon answers `stats`. */
#pragma once

#include "net/socket.h"
#include "service/backstage.h"

/* All zero is closed. */
typedef struct {
    net_socket socket;
    ev_io watcher;
} stats_socket;

bool stats_socket_open(stats_socket *self, backstage *stage, void *context, const char *address,
                       tpcd_error *error);
void stats_socket_close(stats_socket *self, backstage *stage);

/* Answers one request, and returns whether there was one. */
bool stats_socket_answer(stats_socket *self, json_t *(*make_stats)(void *context), void *context);
