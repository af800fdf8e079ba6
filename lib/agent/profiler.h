/* What the master agent (MA) knows of one attempt of a job: each rank's figures and their history,
 * and the decisions of all levels. Its memory is bounded, however long the job runs. */
#ifndef DESKGRID_AGENT_PROFILER_H
#define DESKGRID_AGENT_PROFILER_H

#include "protocol/tuning.h"

enum {
    DG_HISTORY_LIMIT = 120,       /* points of one rank */
    DG_JOB_HISTORY_LIMIT = 32768, /* of all ranks, though each has at least 4 */
    DG_DECISION_LIMIT = 256,
    DG_DETAILED_RANK_LIMIT = 256, /* the first ranks, whose tunables and metrics are kept */
};

struct dg_profiler;

/* NULL when memory runs out. */
struct dg_profiler *dg_profiler_new(unsigned ranks);
void dg_profiler_free(struct dg_profiler *profiler);

/* Copies what it needs, and drops a summary that is out of date. Its rank must be the job's. */
void dg_profiler_hear(struct dg_profiler *profiler, const char *slave, struct dg_host_view host,
                      const struct dg_summary *summary);

/* Those of the lowest rank that has one of that name, or else any at all. Ranks differ if their
 * agents are on different communicators. */
struct dg_tunable_views dg_profiler_tunables(const struct dg_profiler *profiler, const char *name);

/* Fills in the hosts, the ranks that have reported (but for their flows), the slowest slave and the
 * decisions. It lasts until the profiler hears more. Look at the arena's `failed` afterwards. */
void dg_profiler_view(const struct dg_profiler *profiler, struct dg_arena *arena,
                      struct dg_profile *profile);

#endif
