/* Jobs as a whole, and what they have used. */
#ifndef DESKGRID_STORE_JOBS_H
#define DESKGRID_STORE_JOBS_H

#include "scheduler/scheduler.h"
#include "store/store.h"

enum {
    DG_RUNS_KEPT = 1000, /* a job that was `run` goes once this many later jobs have come */
    DG_RUNS_LISTED = 100,
    DG_JOBS_LISTED = 10000,
    DG_DETAILS_LISTED = 32768, /* ranks, connections and failures in a list of jobs */
    DG_USAGE_LISTED = 65536,
};

struct dg_job_record {
    struct dg_job_view view;
    struct dg_progress progress;
};

/* The highest id that was ever stored. */
int dg_store_last_job(struct dg_store *store, uint64_t *id, struct dg_error *error);

/* A new job needs both. */
void dg_store_save_spec(struct dg_store *store, uint64_t id, const struct dg_run *request);
void dg_store_save_job(struct dg_store *store, const struct dg_job_record *record);

/* Removes the ended runs that are DG_RUNS_KEPT or more jobs before that one. */
void dg_store_drop_old_runs(struct dg_store *store, uint64_t newest);

/* These return -ENOENT, and write no error, if there is no such job. */
int dg_store_load_job(struct dg_store *store, uint64_t id, struct dg_arena *arena,
                      struct dg_job_record *record, struct dg_error *error);
int dg_store_load_spec(struct dg_store *store, uint64_t id, struct dg_arena *arena,
                       struct dg_job_spec *spec, struct dg_error *error);
int dg_store_find_ticket(struct dg_store *store, const char *ticket, const char *user, uint64_t *id,
                         struct dg_error *error);

/* Sets *id to that of the next job that has not ended, or returns -ENOENT. */
int dg_store_next_unended(struct dg_store *store, uint64_t *id, struct dg_error *error);

/* Oldest first, and only the user's own unless `user` is NULL. A `limit` other than 0 picks that
 * many of the newest, and that many of the oldest that have not ended. Once the newer
 * have more than DG_DETAILS_LISTED ranks and failures, the older come without. */
int dg_store_list_jobs(struct dg_store *store, const char *user, unsigned limit,
                       struct dg_arena *arena, struct dg_job_views *views, struct dg_error *error);

/* Removes the ended job `id` or, for 0, the user's that had ended by then. Returns how many, once
 * that is on disk. What else they have becomes rubbish. */
int dg_store_remove_jobs(struct dg_store *store, uint64_t id, const char *user, uint64_t ended_by,
                         struct dg_error *error);

/* Clears a few milliseconds' worth of rubbish, and gives the job that it was of, or 0. Returns
 * whether there was any. */
int dg_store_clear_rubbish(struct dg_store *store, uint64_t *id, struct dg_error *error);

void dg_store_charge(struct dg_store *store, const char *user, const char *slave,
                     struct dg_charge charge);
/* Gives one row more than DG_USAGE_LISTED, if there are more. */
int dg_store_list_usage(struct dg_store *store, const char *user, struct dg_arena *arena,
                        struct dg_usage_views *views, struct dg_error *error);

#endif
