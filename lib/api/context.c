#include "objects.h"

#include <stdlib.h>

static void keep_trouble(void *context, bool is_warning, const char *message)
{
    tpcd_context *self = context;
    if (!is_warning)
        return;
    pthread_mutex_lock(&self->lock);
    text_separate(&self->trouble, "; ");
    text_add(&self->trouble, "%s", message);
    pthread_mutex_unlock(&self->lock);
}

void api_pass_on_trouble(tpcd_context *context)
{
    tpcd_context *self = context->base ? context->base : context;
    pthread_mutex_lock(&self->lock);
    if (self->trouble.length > 0)
        listener_warn(&api_listener, "%s", self->trouble.chars);
    self->trouble.length = 0;
    pthread_mutex_unlock(&self->lock);
}

static bool parse_gain(tpcd_context *self, const tpcd_bytes *content)
{
    tpcd_error doubt, *error = api_error();
    self->setup.request.clustering.gain = self->setup.gain = gain_file_parse(
        "", (tpcd_span){content->at, content->count}, self->values.gain_values, &doubt, error);
    if (doubt.message[0])
        listener_warn(&api_listener, "clustering.gain: %s", doubt.message);
    return self->setup.gain || TPCD_FAIL(error, "clustering.gain: %s", error->message);
}

static tpcd_status start_context(tpcd_context *self, const tpcd_settings *given)
{
    tpcd_status status = api_settings_values(given, &self->values);
    if (status != TPCD_OK)
        return status;
    if (!processor_setup_prepare(&self->setup, &self->values, &api_listener, api_error()) ||
        (given && given->gain.count > 0 && !parse_gain(self, &given->gain)))
        return TPCD_ERROR_ARGUMENT;
    if (self->base)
        self->setup.processor = self->base->setup.processor;
    else if (!processor_setup_start(&self->setup, &self->values,
                                    &(tpcd_listener){.notify = keep_trouble, .context = self}, api_error()))
        return TPCD_ERROR_ENGINE;
    api_pass_on_trouble(self);
    return TPCD_OK;
}

static tpcd_status make_context(tpcd_context *base, const tpcd_settings *given, tpcd_context **made)
{
    tpcd_context *self = calloc(1, sizeof *self);
    if (!self)
        return API_NO_MEMORY();
    atomic_init(&self->references, 1);
    pthread_mutex_init(&self->lock, NULL);
    self->base = base;
    if (base)
        base->references++;
    tpcd_status status = start_context(self, given);
    if (status == TPCD_OK)
        *made = self;
    else
        tpcd_context_free(self);
    return status;
}

tpcd_status tpcd_context_new(const tpcd_settings *given, tpcd_context **made)
{
    if (!made)
        return API_NULL_ARGUMENT();
    *made = NULL;
    return make_context(NULL, given, made);
}

tpcd_status tpcd_context_derive(const tpcd_context *base, const tpcd_settings *given, tpcd_context **made)
{
    if (made)
        *made = NULL;
    if (!base || !made)
        return API_NULL_ARGUMENT();
    return make_context(base->base ? base->base : (tpcd_context *)base, given, made);
}

void tpcd_context_free(tpcd_context *self)
{
    while (self && atomic_fetch_sub(&self->references, 1) == 1) {
        tpcd_context *base = self->base;
        if (base)
            self->setup.processor = NULL;
        processor_setup_stop(&self->setup);
        pthread_mutex_destroy(&self->lock);
        free(self);
        self = base;
    }
}

const char *tpcd_context_engine(const tpcd_context *self)
{
    return self ? tpcd_processor_get_status(self->setup.processor).engine : "";
}
