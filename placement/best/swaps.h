/* The moves of annealing: a rank takes another slot, whose rank, if it has one, takes the first's.
 */
#ifndef DESKGRID_PLACEMENT_BEST_SWAPS_H
#define DESKGRID_PLACEMENT_BEST_SWAPS_H

#include "placement/best/search.h"

struct dg_swaps {
    struct dg_search *search;
    uint32_t batch;     /* moves in one call of dg_swaps_try */
    uint32_t next_rank; /* the ranks take turns */

    /* Where ranks have many partners and few moves are taken, it is quicker to keep what each rank
     * would cost in each place, and to update that with each move. NULL if that never pays. */
    float *cost_at, *pair_weight, *shift;
    bool tabulated; /* whether cost_at is in use, and so up to date */
    double taken;   /* the recent share of moves */
    double cost;    /* of the layout */
};

int dg_swaps_init(struct dg_swaps *swaps, struct dg_search *search, struct dg_arena *arena);

/* Call this after anything else has changed the layout. */
void dg_swaps_restart(struct dg_swaps *swaps);

void dg_swaps_try(struct dg_swaps *swaps, float temperature);

/* The mean size of the change that a random move would make. */
float dg_swaps_typical_change(struct dg_swaps *swaps);

#endif
