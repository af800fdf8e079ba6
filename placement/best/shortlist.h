/* Which hosts are worth a search, and what their speed is worth against latency. */
#ifndef DESKGRID_PLACEMENT_BEST_SHORTLIST_H
#define DESKGRID_PLACEMENT_BEST_SHORTLIST_H

#include "base/arena.h"
#include "placement/method.h"

/* A host that computes twice as long is as bad as one that is this much farther away. */
#define DG_SLOWNESS_US 250.0

struct dg_shortlist {
    uint32_t *hosts; /* each has a free slot */
    uint32_t count;
    double *slowness; /* of every host in the table */
};

/* These return 0 or -ENOMEM. */

int dg_shortlist_all(struct dg_shortlist *list, const struct dg_problem *problem,
                     struct dg_arena *arena);

/* From such a list: the closest group of hosts that holds the job, and some to spare nearby. It
 * reads the table once. */
int dg_shortlist_narrow(struct dg_shortlist *list, const struct dg_shortlist *all,
                        const struct dg_problem *problem, struct dg_arena *arena);

#endif
