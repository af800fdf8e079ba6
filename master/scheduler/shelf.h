/* The checkpoints of a job. A task's latest counts; of a gang's, the latest that every rank has. */
#ifndef DESKGRID_SCHEDULER_SHELF_H
#define DESKGRID_SCHEDULER_SHELF_H

#include "base/map.h"
#include "protocol/work.h"

struct dg_job;

struct dg_shelf {
    struct dg_map tasks;
    unsigned complete; /* the number of a gang's that counts, or 0 */
};

/* Whether it is newer than what the task has. */
bool dg_shelf_wants(const struct dg_job *job, const struct dg_checkpoint *checkpoint);

/* For one that is wanted. Takes over the arena that holds it, and drops those that it outdates.
 * Returns 0 or -ENOMEM. */
int dg_shelf_add(struct dg_job *job, const struct dg_checkpoint *checkpoint,
                 struct dg_arena *arena);

/* What the task's next attempt starts from, or NULL. */
const struct dg_checkpoint *dg_shelf_find(const struct dg_job *job, unsigned task);

/* Drop all of one task's; and all of the job's but those numbered `spared`. */
void dg_shelf_drop(struct dg_job *job, unsigned task);
void dg_shelf_drop_all(struct dg_job *job, unsigned spared);

/* Forgets them without dropping them. */
void dg_shelf_free(struct dg_shelf *shelf);

#endif
