#include "settings/engine.h"

#include "cuda_factory.h"
#include "files/input_file.h"
#include "report/log.h"

bool engine_prepare(engine *self, const settings *configured, tpcd_error *error)
{
    self->request = configured->request;
    if (!configured->gain_path[0])
        return true;
    input_file file;
    if (!input_file_open(&file, configured->gain_path, error))
        return TPCD_FAIL(error, "clustering.gain: %s", error->message);
    self->request.clustering.gain = self->gain = tpcd_gain_map_new(file.content, error);
    input_file_close(&file);
    return self->gain || TPCD_FAIL(error, "clustering.gain: %s: %s", configured->gain_path, error->message);
}

static void log_notice(void *context, bool is_warning, const char *message)
{
    (void)context;
    log_line(is_warning ? LOG_WARNING : LOG_INFO, "%s", message);
}

bool engine_start(engine *self, const settings *configured, tpcd_error *error)
{
    tpcd_processor_options options = configured->engine;
    options.new_cuda_engine = tpcd_cuda_factory;
    options.notify = log_notice;
    self->processor = tpcd_processor_new(&options, error);
    return self->processor != NULL;
}

void engine_stop(engine *self)
{
    tpcd_processor_destroy(&self->processor);
    tpcd_gain_map_destroy(&self->gain);
}
