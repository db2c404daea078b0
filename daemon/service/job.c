#include "service/job.h"

#include <stdlib.h>

/* For each byte of dense pages of Pb-Pb, rounded up. */
#define CLUSTER_BYTES 0.6
#define DIGIT_BYTES 5.5

job *job_new(backstage *stage, const tpcd_frame_identity *identity, int32_t source)
{
    job *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (job){.frame.identity = *identity, .source = source, .stage = stage, .references = 1};
    if (identity->creation_ms == 0)
        self->frame.identity.creation_ms = tpcd_creation_now();
    return self;
}

bool job_add_pages(job *self, arrival *holder, const tpcd_heartbeat *heartbeat)
{
    if (self->arrivals.count == 0 || self->arrivals.at[self->arrivals.count - 1] != holder) {
        if (!TPCD_APPEND(&self->arrivals, holder)) /* NOLINT(bugprone-sizeof-expression): of pointers */
            return false;
        arrival_retain(holder);
    }
    if (!tpcd_frame_add_pages(&self->frame, heartbeat->payload.span, heartbeat->payload.mixed_detectors))
        return false;
    self->input_bytes += heartbeat->payload.span.size;
    return true;
}

uint64_t job_expected_output(uint64_t input_bytes, uint32_t products)
{
    double factor =
        (products & TPCD_WANT_CLUSTERS ? CLUSTER_BYTES : 0) + (products & TPCD_WANT_DIGITS ? DIGIT_BYTES : 0);
    return (uint64_t)(factor * (double)input_bytes);
}

void job_reserve_output(job *self, uint32_t products)
{
    self->held_bytes = sizeof(tpcd_result) + job_expected_output(self->input_bytes, products);
    self->stage->closed_jobs++;
    backstage_hold(self->stage, self->held_bytes);
}

static void release_input(job *self)
{
    for (size_t i = 0; i < self->arrivals.count; i++)
        arrival_release(&self->arrivals.at[i]);
    self->arrivals.count = 0;
}

void job_finish(void *context, tpcd_result *result)
{
    job *self = context;
    backstage *stage = self->stage;
    uint64_t reserved = self->held_bytes;
    self->held_bytes = sizeof *result + result->payload_bytes;
    backstage_hold(stage, self->held_bytes);
    release_input(self);
    self->result = result; /* from here on the loop may free the job */
    backstage_let_go(stage, reserved);
}

static void dispose(void *context)
{
    job *self = context;
    tpcd_result *result = self->result;
    tpcd_result_release(&result);
    release_input(self);
    free(self->arrivals.at);
    tpcd_frame_clear(&self->frame);
    self->stage->closed_jobs -= self->held_bytes > 0;
    backstage_let_go(self->stage, self->held_bytes);
    free(self);
}

void job_release(job **self)
{
    if (*self && --(*self)->references == 0)
        backstage_run((*self)->stage, &(*self)->chore, dispose, *self);
    *self = NULL;
}

static void lend(void *context)
{
    job *self = context;
    self->references++;
    self->stage->lent_payloads++;
}

static void take_back(void *payload, void *context)
{
    (void)payload;
    job *self = context;
    self->stage->lent_payloads--;
    job_release(&self);
}

net_lender job_lender(job *self)
{
    return (net_lender){lend, take_back, self};
}
