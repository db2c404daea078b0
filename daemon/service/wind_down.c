#include "service/wind_down.h"

#include "base/clock.h"

#include <math.h>

#define POLL_SECONDS 0.001
#define LONGEST_PAUSE_SECONDS 0.03
#define SETTLING_SECONDS 1.0
#define WIRE_BYTES_A_SECOND 4e9

/* More than both kernels hold of a connection, at Linux's default limits of 4 MiB and 6 MiB. */
enum { BYTES_PAST_LIMITS = 16 << 20, READS_IN_TURN = 32 };

static void on_poll(struct ev_loop *loop, ev_timer *watcher, int events)
{
    (void)loop, (void)watcher, (void)events;
}

/* A steady stream has no long pause, so ever shorter ones will do, down to the time that a message takes. */
static double pause_needed(const inlet *input, double elapsed)
{
    double least = POLL_SECONDS + (double)input->usual_bytes / WIRE_BYTES_A_SECOND;
    return fmin(LONGEST_PAUSE_SECONDS, fmax(least, LONGEST_PAUSE_SECONDS * (1 - elapsed / SETTLING_SECONDS)));
}

/* A sender may have no end of data, and others may be there to take them, so the limits give only a little.
 */
static void read_backlog(wind_down *self, inlet *input, uint32_t index)
{
    uint64_t *read = &self->read_past_limits[index];
    for (uint32_t i = 0; i < READS_IN_TURN && *read < BYTES_PAST_LIMITS; i++) {
        uint64_t before = input->read_bytes;
        if (!inlet_read(input, index, false))
            return;
        *read += input->read_bytes - before;
    }
}

static bool has_senders(const inlet *input)
{
    for (uint32_t i = 0; i < input->count; i++)
        if (input->inputs[i].connections.count > 0)
            return true;
    return false;
}

static bool is_busy(inlet *input, double pause)
{
    for (inlet_input *from = input->inputs; from < input->inputs + input->count; from++)
        if (net_connections_are_busy(&from->connections, pause) || net_socket_can_receive(&from->socket))
            return true;
    return false;
}

static bool finds_pause(wind_down *self, inlet *input, double now)
{
    double pause = pause_needed(input, now - self->began);
    if (is_busy(input, pause)) {
        self->last_busy = now;
        return false;
    }
    return !has_senders(input) || now - fmax(self->last_busy, input->last_read) >= pause;
}

bool wind_down_advance(wind_down *self, inlet *input, bool is_full, bool must_end)
{
    double now = tpcd_seconds();
    if (self->began == 0) {
        self->began = self->last_busy = now;
        ev_timer_init(&self->poll, on_poll, POLL_SECONDS, POLL_SECONDS);
        ev_timer_start(input->stage->loop, &self->poll);
    }
    for (uint32_t i = 0; is_full && !must_end && i < input->count; i++)
        read_backlog(self, input, i);
    bool has_paused = finds_pause(self, input, now);
    if (!has_paused && !must_end && now - self->began < input->configured->limits.drain_time / 2)
        return false;
    if (!has_paused)
        ledger_warn(input->books, CLOSED_BUSY, 1,
                    "closing the input while data are still coming: what is queued for this tpcd is lost");
    ev_timer_stop(input->stage->loop, &self->poll);
    return true;
}
