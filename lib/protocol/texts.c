#include "protocol/texts.h"

void dg_texts_add(struct dg_texts *texts, struct dg_arena *arena, const char *text)
{
    const char **items =
        text ? dg_arena_extend(arena, texts->items, texts->count, sizeof text) : NULL;

    if (items) {
        items[texts->count++] = text;
        texts->items = items;
    }
}
