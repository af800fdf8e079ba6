#include "protocol/items.h"

#include <string.h>

void *dg_items_add(void *list, size_t item_size, struct dg_arena *arena)
{
    struct dg_any_list any;

    memcpy(&any, list, sizeof any);
    any.items = dg_arena_extend(arena, any.items, any.count++, item_size);
    if (!any.items)
        return NULL;
    memcpy(list, &any, sizeof any);
    return any.items + (any.count - 1) * item_size;
}
