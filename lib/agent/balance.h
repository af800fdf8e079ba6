/* The consultant for a partition. It gives each rank items in proportion to its measured rate, once
 * the imbalance stands out from the noise and the move will repay its cost. It checks each move by
 * the time of an iteration, takes back one that did harm, and grows warier after a mistake. */
#ifndef DESKGRID_AGENT_BALANCE_H
#define DESKGRID_AGENT_BALANCE_H

#include "protocol/tuning.h"

struct dg_balancer;

/* What one look has shown, under the present split. Times are for one iteration. */
struct dg_round {
    const double *busy_ns; /* by rank */
    double iteration_ns;
    double iterations;     /* in this look */
    double remaining;      /* iterations; INFINITY if that is not known */
    double move_ns;        /* what the move just before it has cost, or 0 */
    const bool *is_barred; /* by rank: it is to have the fewest items; or NULL */
    bool is_by_rule;       /* the busy times are not measured, so moves are not checked */
};

/* NULL when memory runs out. `move_ns` is a guess at what moving one item costs. */
struct dg_balancer *dg_balancer_new(const struct dg_tunable_view *partition, double move_ns);
void dg_balancer_free(struct dg_balancer *balancer);

/* Returns the reason if the split should become `next`, and otherwise NULL. It expects to be
 * obeyed, and forgets what it has seen if the split changes in any other way. */
const char *dg_balancer_consult(struct dg_balancer *balancer, const int64_t *split,
                                const struct dg_round *round, int64_t *next);

#endif
