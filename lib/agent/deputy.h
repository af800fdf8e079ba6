/* The master agent's deputy, which decides for the whole job from inside rank 0. A round trip to
 * the master may take dozens of iterations, and a job need not have a master at all.
 *
 * It hears of a look while the next is under way, and its verdict holds from the one after that. */
#ifndef DESKGRID_AGENT_DEPUTY_H
#define DESKGRID_AGENT_DEPUTY_H

#include "agent/process.h"

struct dg_deputy;

struct dg_verdict {
    int values[DG_TUNABLE_LIMIT]; /* by index; only those of the job's tunables count */
    int64_t *split;               /* must be there if the program has a partition */
};

struct dg_hearing {
    const struct dg_look *looks; /* by rank */
    double iterations;           /* in each look */
    double remaining;            /* INFINITY if that is not known */
    uint64_t first_iteration;    /* of the verdict */
};

/* For rank 0's agent, once it has all its tunables. `move_ns` is a guess at what moving one item
 * costs. NULL when memory runs out. */
struct dg_deputy *dg_deputy_new(struct dg_process_agent *agent, double move_ns);
void dg_deputy_free(struct dg_deputy *deputy);

void dg_deputy_decide(struct dg_deputy *deputy, const struct dg_hearing *hearing,
                      struct dg_verdict *verdict);

/* The iterations that a quarter of a look must have, so that ranks do not wait for its verdicts. */
unsigned dg_deputy_least_stride(const struct dg_deputy *deputy);

/* On every rank. Returns whether the partition has changed. */
bool dg_verdict_apply(const struct dg_verdict *verdict, struct dg_process_agent *agent);

#endif
