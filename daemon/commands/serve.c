#include "commands/command.h"

#include "service/service.h"
#include "system/placement.h"

static exit_status run(invocation *call)
{
    place_near_gpu(&call->settings);
    if (!engine_start(&call->engine, &call->settings, &call->error))
        return EXIT_FAILED;
    service *daemon = service_new(&call->settings, &call->engine, &call->error);
    if (!daemon)
        return EXIT_FAILED;
    bool served = service_run(daemon, &call->error);
    call->report = service_stats(daemon);
    service_destroy(&daemon);
    return served ? EXIT_DONE : EXIT_FAILED;
}

const command serve_command = {
    .name = "serve",
    .operands = "[-c FILE]",
    .summary = "Run the daemon: pages in over ZeroMQ, clusters out",
    .example = "tpcd serve --set input.address=tcp://127.0.0.1:5550 --set frame.orbits=32",
    .run = run,
};
