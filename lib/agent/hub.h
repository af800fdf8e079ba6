/* The consultant for a partition whose items travel. Some programs send them out from rank 0's
 * host, the hub, and back in each iteration. If carrying an item takes longer than working on it,
 * then no balance among the hosts is as good as keeping them all there. Start from {0}. */
#ifndef DESKGRID_AGENT_HUB_H
#define DESKGRID_AGENT_HUB_H

#include "agent/balance.h"
#include "agent/tunable.h"

struct dg_hub {
    bool keeps_items;
    unsigned signs; /* looks in a row by which it should */

    /* Its own: */
    double spread_ns;         /* an iteration, when the items were last spread */
    double kept_ns;           /* the time since then */
    unsigned slower;          /* looks in a row that were no faster than that */
    unsigned rest, rest_left; /* in looks, after it was wrong */
    char reason[DG_TUNING_TEXT_SIZE];
};

/* Returns the reason if the split should become `next`, and otherwise NULL. `looks` and `scratch`
 * are by rank. */
const char *dg_hub_consult(struct dg_hub *hub, const struct dg_tunable *partition,
                           const struct dg_look *looks, const struct dg_round *round,
                           double *scratch, int64_t *next);

#endif
