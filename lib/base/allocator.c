#include "base/allocator.h"

#include <sys/mman.h>

/* A huge page saves 511 page faults, but rounds up what is resident. */
enum { HUGE_PAGE_BYTES = 2 << 20, SPARSE_HUGE_PAGES_FROM_BYTES = 16 << 20 };

static tpcd_outcome map_pages(size_t size, bool are_huge, void **memory, tpcd_error *error)
{
    *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (*memory == MAP_FAILED) {
        tpcd_error_set(error, "out of memory for a buffer of %zu bytes", size);
        return TPCD_OUT_OF_MEMORY;
    }
    madvise(*memory, size, are_huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return TPCD_DONE;
}

tpcd_outcome tpcd_host_allocate(void *context, size_t size, void **memory, tpcd_error *error)
{
    (void)context;
    return map_pages(size, size >= SPARSE_HUGE_PAGES_FROM_BYTES, memory, error);
}

static tpcd_outcome allocate_scratch(void *context, size_t size, void **memory, tpcd_error *error)
{
    (void)context;
    return map_pages(size, size > HUGE_PAGE_BYTES, memory, error);
}

void tpcd_host_release(void *context, void *memory, size_t size)
{
    (void)context;
    munmap(memory, size);
}

const tpcd_allocator tpcd_host_allocator = {tpcd_host_allocate, tpcd_host_release, NULL};
const tpcd_allocator tpcd_scratch_allocator = {allocate_scratch, tpcd_host_release, NULL};
