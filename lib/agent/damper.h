/* Keeps a split from swinging to and fro. Rates put a cost down to the rank, so where a few items
 * cost far more than the rest, each move overshoots. Once a move is turned back, the damper puts
 * costs down to the items, and finds each boundary between two ranks as in a bisection. */
#ifndef DESKGRID_AGENT_DAMPER_H
#define DESKGRID_AGENT_DAMPER_H

#include "agent/analysis.h"
#include "protocol/tuning.h"

struct dg_boundary {
    double step;  /* its last, in items */
    double limit; /* of the next, or 0 for none */
};

struct dg_damper {
    const struct dg_tunable_view *partition;
    struct dg_boundary *boundaries; /* one for each entry of a split, from {0} */
    bool is_engaged;
};

/* When conditions have changed, and earlier moves tell nothing. */
void dg_damper_release(struct dg_damper *damper);

/* Notes a move from `split` to `next`, and changes `next` if it is engaged after that. `costs` are
 * those of an item, and by rank, as is `scratch`. */
void dg_damper_apply(struct dg_damper *damper, const int64_t *split, const struct dg_moments *costs,
                     double *scratch, int64_t *next);

#endif
