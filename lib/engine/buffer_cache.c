#include "engine/buffer_cache.h"

#include <stdlib.h>

enum {
    HEADROOM_DIVISOR = 8, /* frames differ a little, and the next should fit too */
    LARGEST_WASTE = 4,    /* a small frame does not hold on to a large buffer */
    SMALL_BYTES = 1 << 20,
};

void tpcd_buffer_cache_init(tpcd_buffer_cache *cache, tpcd_engine *engine)
{
    *cache = (tpcd_buffer_cache){.engine = engine, .lock = PTHREAD_MUTEX_INITIALIZER};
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

static bool suits(const tpcd_buffer *buffer, size_t size)
{
    return buffer->capacity >= size && buffer->capacity / LARGEST_WASTE <= TPCD_MAX(size, SMALL_BYTES);
}

/* Takes a spare that suits or, failing that, the one that has waited longest. */
static tpcd_buffer *take_spare(tpcd_buffer_cache *cache, size_t size)
{
    pthread_mutex_lock(&cache->lock);
    tpcd_buffer **place = &cache->spare;
    while (*place && (*place)->next && !suits(*place, size))
        place = &(*place)->next;
    tpcd_buffer *buffer = *place;
    if (buffer)
        *place = buffer->next;
    pthread_mutex_unlock(&cache->lock);
    return buffer;
}

tpcd_outcome tpcd_buffer_take(tpcd_buffer_cache *cache, size_t size, tpcd_buffer **buffer, tpcd_error *error)
{
    *buffer = take_spare(cache, size);
    if (*buffer && suits(*buffer, size))
        return TPCD_DONE;
    tpcd_buffer_discard(buffer);

    tpcd_buffer *fresh = malloc(sizeof *fresh);
    if (!fresh) {
        tpcd_error_set(error, "out of memory for a buffer");
        return TPCD_OUT_OF_MEMORY;
    }
    size_t capacity = size + size / HEADROOM_DIVISOR;
    void *bytes = NULL;
    tpcd_outcome outcome = cache->engine->allocate(cache->engine, capacity, &bytes, error);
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
    (*buffer)->next = cache->spare;
    cache->spare = *buffer;
    pthread_mutex_unlock(&cache->lock);
    *buffer = NULL;
}

void tpcd_buffer_discard(tpcd_buffer **buffer)
{
    if (!*buffer)
        return;
    tpcd_engine *engine = (*buffer)->cache->engine;
    engine->release(engine, (*buffer)->bytes, (*buffer)->capacity);
    free(*buffer);
    *buffer = NULL;
}
