#include "engine/buffer_cache.h"

#include <stdlib.h>

enum {
    HEADROOM_DIVISOR = 8, /* frames differ a little, and the next should fit too */
    LARGEST_WASTE = 4,    /* a small frame does not hold on to a large buffer */
    SMALL_BYTES = 1 << 20,
};

tpcd_buffer_cache tpcd_buffer_cache_of(tpcd_allocator allocator)
{
    return (tpcd_buffer_cache){.allocator = allocator, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void tpcd_buffer_cache_trim(tpcd_buffer_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    tpcd_buffer *spare = cache->spare;
    cache->spare = NULL;
    pthread_mutex_unlock(&cache->lock);
    while (spare) {
        tpcd_buffer *next = spare->next;
        tpcd_buffer_discard(&spare);
        spare = next;
    }
}

void tpcd_buffer_cache_close(tpcd_buffer_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    cache->is_closed = true;
    pthread_mutex_unlock(&cache->lock);
    tpcd_buffer_cache_trim(cache);
}

/* Takes the smallest spare that suits or, failing that, one that is too small and is to be replaced. One that
 * is far too large stays for the next large frame. */
static tpcd_buffer *take_spare(tpcd_buffer_cache *cache, size_t size)
{
    pthread_mutex_lock(&cache->lock);
    tpcd_buffer **chosen = NULL;
    for (tpcd_buffer **place = &cache->spare; *place; place = &(*place)->next) {
        if ((*place)->capacity / LARGEST_WASTE > TPCD_MAX(size, SMALL_BYTES))
            continue;
        size_t best = chosen ? (*chosen)->capacity : 0;
        if (best < size || ((*place)->capacity >= size && (*place)->capacity < best))
            chosen = place;
    }
    tpcd_buffer *buffer = chosen ? *chosen : NULL;
    if (buffer)
        *chosen = buffer->next;
    pthread_mutex_unlock(&cache->lock);
    return buffer;
}

tpcd_outcome tpcd_buffer_take(tpcd_buffer_cache *cache, size_t size, tpcd_buffer **buffer, tpcd_error *error)
{
    *buffer = take_spare(cache, size);
    if (*buffer && (*buffer)->capacity >= size)
        return TPCD_DONE;
    tpcd_buffer_discard(buffer);

    tpcd_buffer *fresh = malloc(sizeof *fresh);
    if (!fresh) {
        tpcd_error_set(error, "out of memory for a buffer");
        return TPCD_OUT_OF_MEMORY;
    }
    size_t capacity = size + size / HEADROOM_DIVISOR;
    void *bytes = NULL;
    tpcd_outcome outcome = cache->allocator.allocate(cache->allocator.context, capacity, &bytes, error);
    if (outcome != TPCD_DONE) {
        free(fresh);
        return outcome;
    }
    *fresh = (tpcd_buffer){.bytes = bytes, .capacity = capacity, .cache = cache};
    *buffer = fresh;
    return TPCD_DONE;
}

void tpcd_buffer_give_back(tpcd_buffer **buffer)
{
    if (!*buffer)
        return;
    tpcd_buffer_cache *cache = (*buffer)->cache;
    pthread_mutex_lock(&cache->lock);
    if (!cache->is_closed) {
        (*buffer)->next = cache->spare;
        cache->spare = *buffer;
        *buffer = NULL;
    }
    pthread_mutex_unlock(&cache->lock);
    tpcd_buffer_discard(buffer);
}

void tpcd_buffer_discard(tpcd_buffer **buffer)
{
    if (!*buffer)
        return;
    const tpcd_allocator *allocator = &(*buffer)->cache->allocator;
    allocator->release(allocator->context, (*buffer)->bytes, (*buffer)->capacity);
    free(*buffer);
    *buffer = NULL;
}
