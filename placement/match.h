/* The matchmaking policies. Each serves requests that wait, and returns 0 or -ENOMEM. */
#ifndef DESKGRID_PLACEMENT_MATCH_H
#define DESKGRID_PLACEMENT_MATCH_H

#include "placement/shelf.h"

struct dg_market {
    const struct dg_match_round *round;
    struct dg_shelved *offers; /* those that have not expired, oldest first, with keys of 0 */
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

/* Shelves the offers with their sizes as keys: the sum of the amounts, each scaled by the largest.
 */
int dg_market_shelve_by_size(struct dg_market *market, struct dg_shelf *shelf);

int dg_match_batch(struct dg_market *market);
int dg_match_least_distance(struct dg_market *market);

#endif
