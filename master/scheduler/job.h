/* What bags and gangs have in common. */
#ifndef DESKGRID_SCHEDULER_JOB_H
#define DESKGRID_SCHEDULER_JOB_H

#include "base/clock.h"
#include "protocol/message.h"
#include "scheduler/account.h"
#include "scheduler/fit.h"
#include "scheduler/shelf.h"

enum {
    DG_KILLED_BY_SIGNAL = 128, /* plus its number, as a shell has it */
    DG_CANNOT_RUN = 127,
    DG_FAULT_LIMIT = 10, /* then a task is taken to cause them */
    DG_CAUSE_LIMIT = 16, /* kinds of failure that a job counts apart */
    DG_REASON_SIZE = 640,
};

/* What a job needs, besides its view and its tasks' records, to go on after a restart. */
struct dg_progress {
    bool attached; /* it is `run`, and ends with its client */
    bool staged;   /* its inputs are stored */
    bool cancelled;
    bool stopping;      /* a bag as a whole; a gang's attempt */
    bool restarting;    /* a gang, once it has stopped */
    uint64_t next_task; /* no index from here on has been granted */
    unsigned failures, faults;
};

extern const struct dg_schema dg_progress_schema;

struct dg_task_record {
    struct dg_task_view view; /* without the slave's name */
    uint64_t slave;
    unsigned failures;
};

/* Why a job is kept off a slave. */
struct dg_bar {
    char slave[DG_NAME_LIMIT + 1];
    uint64_t until_ns;
    bool is_unloadable;
    char problem[300];
};

struct dg_job {
    /* The caller sets these, and zeroes the rest. The spec must have been checked, and its task
     * files sorted. */
    uint64_t id;
    const struct dg_job_spec *spec;
    struct dg_progress progress;

    struct dg_scheduler *scheduler;
    struct dg_account *account;
    struct dg_list node, watch; /* on its account's jobs; on the scheduler's `watched` */
    bool is_ready;
    uint64_t opened_ns;
    enum dg_job_state state;
    unsigned exit_status;
    char reason[DG_REASON_SIZE];
    uint64_t cpu_us;
    struct dg_map bars; /* by the slave's id */
    struct dg_shelf checkpoints;
    /* One of: */
    struct dg_bag *bag;
    struct dg_gang *gang;
};

/* `saved` is its last view; of a new job, only the user is set. Returns 0, or -ENOMEM; free it in
 * any case. */
int dg_job_open(struct dg_job *job, struct dg_scheduler *scheduler,
                const struct dg_job_view *saved);
void dg_job_free(struct dg_job *job);

/* For each task or rank whose record is `running`, and for a bag also as dg_bag_wants_records asks.
 * Returns 0 or -ENOMEM. */
int dg_job_restore_task(struct dg_job *job, const struct dg_task_record *record);

/* From now on it may run. */
void dg_job_set_ready(struct dg_job *job);

/* These end a queued job at once, and a running one when its slaves have stopped it. */
void dg_job_fail(struct dg_job *job, unsigned exit_status, const char *format, ...) DG_PRINTF(3, 4);
void dg_job_cancel(struct dg_job *job, const char *reason);

/* Fails it if it has waited for its first start for as long as it may. */
void dg_job_check_expiry(struct dg_job *job);

/* Queues what has failed or was cancelled, and returns how many tasks that is. The caller does the
 * same to their records. A job that has ended is opened again for this; one that is `stopping`
 * must end first. */
unsigned dg_job_retry(struct dg_job *job);

bool dg_job_has_ended(const struct dg_job *job);

/* Whether that attempt at the task or rank is under way on the slave. */
bool dg_job_runs(const struct dg_job *job, const struct dg_pool_slave *slave, struct dg_unit unit);

/* Whether the slave may have the job's files. */
bool dg_job_involves(const struct dg_job *job, const struct dg_pool_slave *slave);

/* Points into the job and the arena. Returns 0 or -ENOMEM. */
int dg_job_view(const struct dg_job *job, struct dg_arena *arena, struct dg_job_view *view);

/* For bags and gangs. */

int dg_job_tell(const struct dg_job *job, const struct dg_pool_slave *slave,
                struct dg_message message);
void dg_job_changed(struct dg_job *job);
void dg_job_end(struct dg_job *job, enum dg_job_state state);

/* Takes what that many tasks need on the slave, or gives it back. */
void dg_job_hold(struct dg_job *job, struct dg_pool_slave *slave, int tasks);

/* Whether the slave meets the job's needs; and whether it also takes its work now. */
bool dg_job_fits(const struct dg_job *job, const struct dg_pool_slave *slave);
bool dg_job_may_use(const struct dg_job *job, const struct dg_pool_slave *slave);
/* Whether it may use any but that one. */
bool dg_job_has_other_slave(const struct dg_job *job, const struct dg_pool_slave *slave);

/* Keeps the job off the slave for a while. */
void dg_job_bar(struct dg_job *job, const struct dg_pool_slave *slave, const char *problem,
                bool is_unloadable);

/* One of the bars, if the program has failed to load on so many slaves that the rest are too few.
 */
const struct dg_bar *dg_job_loads_nowhere(const struct dg_job *job);

#endif
