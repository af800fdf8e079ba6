#include "base/heap.h"

#include <malloc.h>

void dg_heap_share_among_threads(void)
{
    mallopt(M_ARENA_MAX, 1);
}

void dg_heap_trim(void)
{
    malloc_trim(0);
}
