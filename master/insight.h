/* What a master shows to the dashboard, which runs on its loop. */
#ifndef DESKGRID_MASTER_INSIGHT_H
#define DESKGRID_MASTER_INSIGHT_H

#include "master/master.h"
#include "protocol/transfer.h"
#include "store/jobs.h"
#include "store/members.h"
#include "survey/surveyor.h"

/* Since the master started. */
struct dg_totals {
    uint64_t ended_jobs[DG_JOB_CANCELLED + 1], ended_tasks[DG_JOB_CANCELLED + 1]; /* by state */
    uint64_t cpu_us, slot_us;
};

struct dg_master_figures {
    uint64_t jobs[DG_JOB_RUNNING + 1], tasks[DG_JOB_RUNNING + 1]; /* unended, by state */
    struct dg_totals totals;
    struct dg_office_stats drops;
    bool is_store_failing;
};

struct dg_loop *dg_master_loop(const struct dg_master *master);
struct dg_store *dg_master_store(const struct dg_master *master);
const struct dg_surveyor *dg_master_surveyor(const struct dg_master *master);
struct dg_master_figures dg_master_figures(const struct dg_master *master);

/* Where its login links lead: "ADDRESS:PORT", or "" for nowhere. */
void dg_master_set_http(struct dg_master *master, const char *address);

/* Answers a member who has no connection, by the same rules. Only for a request that changes
 * nothing and is answered at once. */
int dg_master_answer(struct dg_master *master, const struct dg_member *member,
                     struct dg_message *request, struct dg_outlet outlet, struct dg_error *error);
/* The job as it is now, if the member may see it. */
int dg_master_find_job(struct dg_master *master, const struct dg_member *member, uint64_t id,
                       struct dg_arena *arena, struct dg_job_record *record,
                       struct dg_error *error);

/* Seconds since 1970, for display and for tokens; no timer goes by it. */
uint64_t dg_wall_clock(void);

#endif
