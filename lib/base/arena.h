/* Many small allocations that are freed together. Start from {0}. A failure sticks, so that a
 * caller can build a whole structure and look at `failed` once before using it. */
#ifndef DESKGRID_BASE_ARENA_H
#define DESKGRID_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

struct dg_arena {
    struct dg_arena_block *blocks;
    bool failed;
};

/* These return NULL when memory runs out. */

/* Zeroed room for `count` items. */
void *dg_arena_array(struct dg_arena *arena, size_t count, size_t size);
char *dg_arena_text(struct dg_arena *arena, const char *text);
char *dg_arena_printf(struct dg_arena *arena, const char *format, ...) DG_PRINTF(2, 3);

/* Returns the array, perhaps moved, with a zeroed item after the `count` that it has. The array
 * must have been built by this function alone, from NULL. */
void *dg_arena_extend(struct dg_arena *arena, void *items, size_t count, size_t size);

/* Returns an arena that owns the allocations, and leaves this one empty. */
struct dg_arena dg_arena_take(struct dg_arena *arena);

/* Leaves an empty arena that can be used again. */
void dg_arena_free(struct dg_arena *arena);

#endif
