/* The matchmaking policies. Each serves requests that wait, and returns 0 or -ENOMEM. */
#ifndef DESKGRID_PLACEMENT_MATCHMAKING_MATCH_H
#define DESKGRID_PLACEMENT_MATCHMAKING_MATCH_H

#include "placement/matchmaking/offer_tree.h"

struct dg_matching {
    const struct dg_match_round *round;
    struct dg_tree_offer *offers; /* those that have not expired, oldest first, with keys of 0 */
    uint32_t offer_count;
    size_t *offer_of;
    struct dg_arena arena;
};

struct dg_amounts {
    double of[DG_AMOUNTS];
};

static inline struct dg_amounts dg_amounts_of(const struct dg_resources *resources)
{
    return (struct dg_amounts){
        {resources->cpu, resources->memory, resources->bandwidth, resources->disk}};
}

/* An offer's key is its size: the sum of its amounts, each scaled by the largest. */
int dg_matching_tree_by_size(struct dg_matching *matching, struct dg_offer_tree *tree);

int dg_match_batch(struct dg_matching *matching);
int dg_match_least_distance(struct dg_matching *matching);

#endif
