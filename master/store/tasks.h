/* The records, logs and checkpoints of a job's tasks or ranks. */
#ifndef DESKGRID_STORE_TASKS_H
#define DESKGRID_STORE_TASKS_H

#include "scheduler/job.h"
#include "store/store.h"

void dg_store_save_task(struct dg_store *store, uint64_t job, const struct dg_task_record *record);

/* Queues the failed tasks again or, with `all`, all that are not done. */
void dg_store_requeue_tasks(struct dg_store *store, uint64_t job, bool all);

/* Hands the job, in order, up to `limit` of its records in that state from index `from` on. Returns
 * how many. */
int dg_store_restore_tasks(struct dg_store *store, struct dg_job *job, enum dg_job_state state,
                           unsigned from, unsigned limit, struct dg_error *error);

/* Fills in `tasks`, `more` and, for a span, `next`. Tasks that the job's end has cut short take its
 * state. */
int dg_store_list_tasks(struct dg_store *store, const struct dg_job_view *job,
                        const struct dg_task_query *query, struct dg_arena *arena,
                        struct dg_reply *reply, struct dg_error *error);

/* Excerpts may overlap earlier ones, but must leave no gap. */
void dg_store_save_log(struct dg_store *store, uint64_t job, struct dg_unit unit, bool is_stderr,
                       struct dg_excerpt excerpt);

/* Fills in `logs`, `more` and `next`. Returns how many tasks it has found. */
int dg_store_list_logs(struct dg_store *store, const struct dg_job_view *job,
                       const struct dg_log_query *query, struct dg_arena *arena,
                       struct dg_reply *reply, struct dg_error *error);

void dg_store_save_checkpoint(struct dg_store *store, uint64_t job,
                              const struct dg_checkpoint *checkpoint);
void dg_store_drop_checkpoint(struct dg_store *store, uint64_t job,
                              const struct dg_checkpoint *checkpoint);

/* Calls `take` for each, oldest first. It may take over the arena. */
int dg_store_restore_checkpoints(struct dg_store *store, uint64_t job,
                                 int (*take)(void *context, const struct dg_checkpoint *checkpoint,
                                             struct dg_arena *arena),
                                 void *context, struct dg_error *error);

#endif
