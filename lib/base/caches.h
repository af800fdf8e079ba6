/* Steering the processor's caches: asking for memory ahead of its use, and writing past them. */
#ifndef DESKGRID_BASE_CACHES_H
#define DESKGRID_BASE_CACHES_H

#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/macros.h"

enum {
    DG_CACHE_LINE = 64,
};

static inline void dg_prefetch(const void *memory, size_t size)
{
    for (size_t at = 0; at < size; at += DG_CACHE_LINE)
        __builtin_prefetch((const char *)memory + at);
}

/* Like memcpy, but it neither fetches nor keeps the whole lines that it writes. */
static inline void dg_copy_past_caches(uint8_t *to, const uint8_t *from, size_t size)
{
#ifdef __SSE2__
    const size_t start = DG_MIN(-(uintptr_t)to % DG_CACHE_LINE, size);
    const size_t end = size - (size - start) % DG_CACHE_LINE;

    memcpy(to, from, start);
    for (size_t at = start; at < end; at += sizeof(__m128i))
        _mm_stream_si128((void *)(to + at), _mm_loadu_si128((const void *)(from + at)));
    memcpy(to + end, from + end, size - end);
    _mm_sfence();
#else
    memcpy(to, from, size);
#endif
}

#endif
