/* A circular, doubly linked list whose nodes live inside their items. The same struct is the
 * list's head and an item's node; a node that is on no list points to itself. */
#ifndef DESKGRID_BASE_LIST_H
#define DESKGRID_BASE_LIST_H

#include <stdbool.h>

#include "base/macros.h"

struct dg_list {
    struct dg_list *next, *previous;
};

/* Visits each node. The body may remove that node, but no other. */
#define DG_LIST_EACH(node, list)                                                                \
    for (struct dg_list * (node) = (list)->next, *node##_next = (node)->next; (node) != (list); \
         (node) = node##_next, node##_next = (node)->next)

static inline void dg_list_init(struct dg_list *list)
{
    list->next = list->previous = list;
}

/* For a node: whether it is on no list. */
static inline bool dg_list_is_empty(const struct dg_list *list)
{
    return list->next == list;
}

/* Given a node instead of a head, inserts before that node. */
static inline void dg_list_append(struct dg_list *list, struct dg_list *node)
{
    node->next = list;
    node->previous = list->previous;
    list->previous->next = node;
    list->previous = node;
}

/* Does nothing to a node that is on no list. */
static inline void dg_list_remove(struct dg_list *node)
{
    node->previous->next = node->next;
    node->next->previous = node->previous;
    dg_list_init(node);
}

/* Removes and returns the first node; NULL if there is none. */
static inline struct dg_list *dg_list_pop(struct dg_list *list)
{
    struct dg_list *node = list->next;

    if (node == list)
        return NULL;
    list->next = node->next;
    node->next->previous = list;
    dg_list_init(node);
    return node;
}

#endif
