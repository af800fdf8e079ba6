/* Asking for memory ahead of its use. */
#ifndef DESKGRID_BASE_PREFETCH_H
#define DESKGRID_BASE_PREFETCH_H

#include <stddef.h>

enum {
    DG_CACHE_LINE = 64,
};

static inline void dg_prefetch(const void *memory, size_t size)
{
    for (size_t at = 0; at < size; at += DG_CACHE_LINE)
        __builtin_prefetch((const char *)memory + at);
}

#endif
