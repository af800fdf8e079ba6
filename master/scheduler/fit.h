/* Whether, and how often, a job's tasks fit a slave. */
#ifndef DESKGRID_SCHEDULER_FIT_H
#define DESKGRID_SCHEDULER_FIT_H

#include "scheduler/pool.h"

/* The first need that a slave does not meet, however idle it is. */
enum dg_lack {
    DG_LACKS_NOTHING,
    DG_LACKS_LEVEL,
    DG_LACKS_PLATFORM,
    DG_LACKS_CORES,
    DG_LACKS_MEMORY,
    DG_LACKS_DISK,
    DG_LACKS_SPEED,
    DG_LACKS_BANDWIDTH,
    DG_LACKS_SOFTWARE,
    DG_LACKS_LABEL,
    DG_LACK_KINDS,
};

/* A slave that is not described yet gets the benefit of the doubt. `missing`, unless it is NULL,
 * gets the name of the software or label. Only a job that `is_attached` can use level 1. */
enum dg_lack dg_slave_lack(const struct dg_pool_slave *slave, const struct dg_job_spec *spec,
                           bool is_attached, const char **missing);

/* Equal for two jobs if, and all but only if, they fit the same slaves equally often. */
uint64_t dg_spec_needs_key(const struct dg_job_spec *spec, bool is_attached);

/* What that many tasks take. */
struct dg_portion dg_spec_resources(const struct dg_job_spec *spec, unsigned tasks);

/* How many tasks fit on the slave beside what is taken. A gang that reserves has one on each. */
unsigned dg_slave_room(const struct dg_pool_slave *slave, const struct dg_job_spec *spec,
                       struct dg_portion taken);

/* The same, but a gang that names its hosts has room only for the ranks that are to be there. */
unsigned dg_slave_room_for_ranks(const struct dg_pool_slave *slave, const struct dg_job_spec *spec,
                                 struct dg_portion taken);

/* The job as that slave is to see it: with its platform's program, and without what only the master
 * uses. It points into `spec` and the arena. Returns 0 or -ENOMEM. */
int dg_spec_for_slave(const struct dg_job_spec *spec, const struct dg_pool_slave *slave,
                      struct dg_arena *arena, struct dg_job_spec *out);

void dg_files_sort_by_rank(struct dg_files *files);

/* Those of one task or rank, among files that are sorted. */
struct dg_files dg_files_of_rank(const struct dg_files *all, unsigned rank);

#endif
