#include "service/backstage.h"

static void on_bell(struct ev_loop *loop, ev_async *watcher, int events)
{
    (void)loop, (void)watcher, (void)events;
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)watcher, (void)events;
}

bool backstage_open(backstage *self, struct ev_loop *loop, tpcd_error *error)
{
    self->loop = loop;
    ev_async_init(&self->bell, on_bell);
    ev_async_start(loop, &self->bell);
    self->chores = tpcd_pool_new(1, error);
    if (self->chores)
        tpcd_pool_name(self->chores, "tpcd-chores");
    return self->chores != NULL;
}

void backstage_close(backstage *self)
{
    tpcd_pool *chores = self->chores; /* a last chore may still start another */
    tpcd_pool_destroy(&chores);
}

void backstage_wake(backstage *self)
{
    ev_async_send(self->loop, &self->bell);
}

void backstage_hold(backstage *self, uint64_t bytes)
{
    self->bytes += bytes;
}

void backstage_let_go(backstage *self, uint64_t bytes)
{
    self->bytes -= bytes;
    backstage_wake(self);
}

void backstage_run(backstage *self, tpcd_work *work, void (*chore)(void *context), void *context)
{
    *work = (tpcd_work){.finish = chore, .context = context};
    tpcd_pool_start(self->chores, work);
}

void backstage_watch(backstage *self, ev_io *watcher, int descriptor)
{
    ev_io_init(watcher, on_readable, descriptor, EV_READ);
    ev_io_start(self->loop, watcher);
}
