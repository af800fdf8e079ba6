#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct dg_arena_block {
    struct dg_arena_block *next;
    max_align_t bytes[];
};

void *dg_arena_array(struct dg_arena *arena, size_t count, size_t size)
{
    struct dg_arena_block *block = NULL;

    if (count <= SIZE_MAX / 4 / size)
        block = calloc(1, sizeof *block + count * size);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

char *dg_arena_text(struct dg_arena *arena, const char *text)
{
    const size_t size = strlen(text) + 1;
    char *copy = dg_arena_array(arena, size, 1);

    return copy ? memcpy(copy, text, size) : NULL;
}

char *dg_arena_printf(struct dg_arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = dg_arena_array(arena, size, 1);
    va_start(arguments, format);
    if (text)
        vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *dg_arena_extend(struct dg_arena *arena, void *items, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if (count & (count - 1))
        return items;

    void *larger = dg_arena_array(arena, DG_MAX(2 * count, 1), size);
    if (larger && count > 0)
        memcpy(larger, items, count * size);
    return larger;
}

struct dg_arena dg_arena_take(struct dg_arena *arena)
{
    const struct dg_arena taken = *arena;

    *arena = (struct dg_arena){0};
    return taken;
}

void dg_arena_free(struct dg_arena *arena)
{
    struct dg_arena_block *block = dg_arena_take(arena).blocks;

    while (block) {
        struct dg_arena_block *next = block->next;

        free(block);
        block = next;
    }
}
