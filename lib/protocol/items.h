/* Lists in messages, and adding to those that start from {0} and grow in one arena. */
#ifndef DESKGRID_PROTOCOL_ITEMS_H
#define DESKGRID_PROTOCOL_ITEMS_H

#include "base/arena.h"

/* The members of a struct that is a list. */
#define DG_ITEMS(type) \
    type *items;       \
    size_t count

struct dg_any_list {
    DG_ITEMS(char);
};

struct dg_texts {
    DG_ITEMS(const char *);
};

/* Appends a zeroed item and returns it; NULL when memory runs out. */
void *dg_items_add(void *list, size_t item_size, struct dg_arena *arena);
#define DG_ADD_ITEM(list, arena) dg_items_add(list, sizeof *(list)->items, arena)

/* False when memory runs out, or has: the text may be the NULL of a failed dg_arena_printf. */
static inline bool dg_texts_add(struct dg_texts *texts, struct dg_arena *arena, const char *text)
{
    const char **item = text ? DG_ADD_ITEM(texts, arena) : NULL;

    if (item)
        *item = text;
    return item != NULL;
}

#endif
