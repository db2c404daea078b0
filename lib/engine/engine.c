#include "engine/engine.h"

#include <sys/mman.h>

/* A huge page saves 511 page faults, but rounds up what is resident. */
enum { HUGE_PAGES_FROM_BYTES = 16 << 20 };

tpcd_outcome tpcd_host_allocate(tpcd_engine *engine, size_t size, void **memory, tpcd_error *error)
{
    (void)engine;
    *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (*memory == MAP_FAILED) {
        tpcd_error_set(error, "out of memory for a buffer of %zu bytes", size);
        return TPCD_OUT_OF_MEMORY;
    }
    madvise(*memory, size, size >= HUGE_PAGES_FROM_BYTES ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return TPCD_DONE;
}

void tpcd_host_release(tpcd_engine *engine, void *memory, size_t size)
{
    (void)engine;
    munmap(memory, size);
}

void tpcd_job_end_out_of_memory(tpcd_job *job)
{
    job->outcome = TPCD_OUT_OF_MEMORY;
    if (job->decompression)
        tpcd_error_set(&job->error, "out of memory for decompression");
    else
        tpcd_error_set(&job->error, "out of memory for sector %u",
                       job->batch ? job->batch->sector : job->seedings->sector);
    job->step_ended(job);
}
