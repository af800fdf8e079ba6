/* Offers in a k-d tree, for finding the one with the lowest key that fits a request. */
#ifndef DESKGRID_PLACEMENT_MATCHMAKING_OFFER_TREE_H
#define DESKGRID_PLACEMENT_MATCHMAKING_OFFER_TREE_H

#include <stdbool.h>

#include <deskgrid/matchmaking.h>

#include "base/arena.h"

#define DG_NO_OFFER UINT32_MAX

enum {
    DG_AMOUNTS = 4,
};

struct dg_tree_offer {
    double amount[DG_AMOUNTS];
    double key; /* ties go to the lower number */
    uint32_t number;
    bool is_taken;
};

struct dg_offer_tree {
    struct dg_tree_offer *items; /* leaf by leaf */
    struct dg_offer_node *nodes;
    uint32_t count, leaves;
    /* Optional: an item's key is no less than its amounts times these. It speeds up a search. */
    double scale[DG_AMOUNTS];
};

/* Reorders the items, and keeps them. Returns 0 or -ENOMEM. */
int dg_offer_tree_init(struct dg_offer_tree *tree, struct dg_tree_offer *items, uint32_t count,
                       struct dg_arena *arena);

/* With items of its own. Returns 0 or -ENOMEM. */
int dg_offer_tree_copy(struct dg_offer_tree *copy, const struct dg_offer_tree *tree,
                       struct dg_arena *arena);

/* These two return an index into `items` of one that is not taken, or DG_NO_OFFER. */
uint32_t dg_offer_tree_find_lowest(const struct dg_offer_tree *tree, const double *needs);
uint32_t dg_offer_tree_find_any(const struct dg_offer_tree *tree, const double *needs);

void dg_offer_tree_take(struct dg_offer_tree *tree, uint32_t index);

/* Call this after changing `is_taken` directly. */
void dg_offer_tree_refresh(struct dg_offer_tree *tree);

static inline bool dg_amounts_fit(const double *has, const double *needs)
{
    return (has[0] >= needs[0]) & (has[1] >= needs[1]) & (has[2] >= needs[2]) &
           (has[3] >= needs[3]);
}

#endif
