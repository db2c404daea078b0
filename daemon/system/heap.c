#include "system/heap.h"

#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A thread's heap is a chain of pieces of this size. glibc unmaps an empty one unless told to keep as much
 * in reserve, and always maps a block of more than half of it on its own. */
enum { HEAP_PIECE_BYTES = 64 << 20 };

void heap_keep_freed_memory(void)
{
#ifdef __GLIBC__
    mallopt(M_TOP_PAD, HEAP_PIECE_BYTES);
    mallopt(M_MMAP_THRESHOLD, HEAP_PIECE_BYTES / 2);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
#endif
}

void heap_trim(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

uint64_t heap_resident_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    const char *second = file && fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    if (file)
        fclose(file);
    return second ? strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}
