/* Keeps freed objects of one size for reuse, so that a steady flow of messages allocates nothing.
 * Start from {0}. A spare object's first word is overwritten. */
#ifndef DESKGRID_MINIMPI_MESSAGES_POOL_H
#define DESKGRID_MINIMPI_MESSAGES_POOL_H

#include <stdlib.h>
#include <string.h>

enum {
    MM_POOL_LIMIT = 16384,
};

struct mm_pool {
    void *spare;
    size_t count;
};

/* NULL if out of memory. */
static inline void *mm_pool_take(struct mm_pool *pool, size_t size)
{
    void *object = pool->spare;

    if (!object)
        return malloc(size);
    memcpy(&pool->spare, object, sizeof pool->spare);
    pool->count--;
    return object;
}

static inline void mm_pool_give(struct mm_pool *pool, void *object)
{
    if (pool->count == MM_POOL_LIMIT) {
        free(object);
        return;
    }
    memcpy(object, &pool->spare, sizeof pool->spare);
    pool->spare = object;
    pool->count++;
}

static inline void mm_pool_free(struct mm_pool *pool)
{
    while (pool->spare)
        free(mm_pool_take(pool, 1));
}

#endif
