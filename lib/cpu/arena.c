#include "cpu/arena.h"

/* With the cache's headroom a block is just under two huge pages. */
enum { BLOCK_BYTES = 7 << 19, ALIGNMENT = 64 };

tpcd_arena tpcd_arena_of(tpcd_buffer_cache *cache)
{
    return (tpcd_arena){.cache = cache, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static bool add_block(tpcd_arena *arena, size_t size)
{
    tpcd_buffer *block;
    tpcd_error error;
    if (tpcd_buffer_take(arena->cache, TPCD_MAX(size, BLOCK_BYTES), &block, &error) != TPCD_DONE)
        return false;
    block->next = arena->blocks;
    arena->blocks = block;
    arena->used = 0;
    return true;
}

void *tpcd_arena_take(tpcd_arena *arena, size_t size)
{
    size = TPCD_ROUND_UP(size, ALIGNMENT);
    void *piece = NULL;
    pthread_mutex_lock(&arena->lock);
    if ((arena->blocks && arena->used + size <= arena->blocks->capacity) || add_block(arena, size)) {
        piece = arena->blocks->bytes + arena->used;
        arena->used += size;
    }
    pthread_mutex_unlock(&arena->lock);
    return piece;
}

void tpcd_arena_clear(tpcd_arena *arena)
{
    while (arena->blocks) {
        tpcd_buffer *block = arena->blocks;
        arena->blocks = block->next;
        tpcd_buffer_give_back(&block);
    }
}
