/* A bag of independent tasks. Only those that are granted, or wait to be granted again, take
 * memory: the rest are a cursor into the array, and records on disk.
 *
 * A stint is a bag's time on one slave. It holds seats, each with the resources of one task, and
 * claims: the units that run in them or wait there. It never has more seats than claims. */
#ifndef DESKGRID_SCHEDULER_BAG_H
#define DESKGRID_SCHEDULER_BAG_H

#include "protocol/array.h"
#include "scheduler/scheduler.h"

struct dg_task {
    struct dg_list node; /* while it waits */
    unsigned index, attempt, failures, faults;
    unsigned claims;          /* two while a straggler is run twice */
    bool has_had_twin;        /* since it was last queued */
    uint64_t failed_on;       /* the id of a slave, or 0 */
    uint64_t shuns_until_ns;  /* that slave */
    uint64_t successes_there; /* when it failed */
    uint64_t lost_on;         /* the id of a slave that may yet come back with it */
};

struct dg_claim {
    struct dg_list node;
    struct dg_task *task; /* NULL once its result is of no use */
    struct dg_unit unit;
    uint64_t started_ns; /* when it was first seen to have a seat, or 0 */
};

struct dg_stint {
    struct dg_list of_job, of_slave, hunger;
    struct dg_job *job;
    struct dg_pool_slave *slave;
    struct dg_list claims; /* oldest first; the last `untold` have not been sent */
    struct dg_map by_unit;
    unsigned seats, untold;
    unsigned told_seats;
    uint64_t told_limit_ms;
    unsigned idle_ticks;
    unsigned failures, prompt_successes; /* the latter of tasks that had not failed before */
    bool is_briefed, is_recalled;
};

/* Of the tasks that have succeeded, or failed by themselves, since the master started. */
struct dg_run_times {
    uint64_t count, successes;
    double mean_us, deviation_us; /* of the recent ones */
    uint64_t longest_success_us;
};

struct dg_bag {
    struct dg_array array;
    unsigned fresh, done, failed;
    struct dg_map tasks;
    struct dg_list retries; /* which go before the fresh tasks */
    struct dg_list strays;  /* which go after them, since their slaves may come back */
    unsigned waiting;       /* in those two lists */
    unsigned next_record;
    struct dg_list stints;
    unsigned seats, claims;
    uint64_t input_bytes;
    struct dg_run_times times;
    unsigned quiet_ticks; /* since a task has last ended */
    struct dg_failure_view causes[DG_CAUSE_LIMIT];
    unsigned cause_count;
    struct dg_arena cause_texts;
    struct dg_buffer matches; /* the market's, which hold for one review: */
    uint64_t matched_in;
};

/* bag.c: the tasks. */

int dg_bag_open(struct dg_job *job, const struct dg_job_view *saved);
void dg_bag_free(struct dg_job *job);
int dg_bag_restore_task(struct dg_job *job, const struct dg_task_record *record);
void dg_bag_give_up(struct dg_job *job, unsigned exit_status, const char *reason, bool is_cancel);
unsigned dg_bag_forget_failures(struct dg_job *job);
bool dg_bag_runs(const struct dg_job *job, const struct dg_pool_slave *slave, struct dg_unit unit);
void dg_bag_view(const struct dg_job *job, struct dg_job_view *view);

/* Whether to restore a batch of its `queued` records, from index `next_record` on. Ask only while
 * all that was saved is on disk. */
bool dg_bag_wants_records(const struct dg_job *job);

/* Takes a task that the slave may try off the queue. NULL if there is none. */
struct dg_task *dg_bag_take(struct dg_job *job, const struct dg_pool_slave *slave);
bool dg_bag_has_task_for(const struct dg_job *job, const struct dg_pool_slave *slave);

/* Whether the slave has a stint, or has come back with a task that nobody else has been given. */
bool dg_bag_knows(const struct dg_job *job, const struct dg_pool_slave *slave,
                  const struct dg_units *held);

/* Takes the task off the queue if that slave has come back with that attempt at it. */
struct dg_task *dg_bag_take_stray(struct dg_job *job, const struct dg_pool_slave *slave,
                                  struct dg_unit unit);

/* Ends a claim that will have no result. */
void dg_bag_abandon(struct dg_stint *stint, struct dg_claim *claim, bool may_have_started);

void dg_bag_save_granted(struct dg_job *job, const struct dg_task *task,
                         const struct dg_pool_slave *slave);

/* After claims have ended. This may end the job, and free all its stints. */
void dg_bag_follow_up(struct dg_job *job);

/* For results.c. */
void dg_bag_save(struct dg_job *job, const struct dg_task *task, const struct dg_pool_slave *slave,
                 struct dg_task_view view);
/* For a task that has just lost a claim. `view` says how. */
void dg_bag_put_back(struct dg_job *job, struct dg_task *task, const struct dg_pool_slave *slave,
                     struct dg_task_view view);
/* The claim that is left on a task that has been run twice, and its stint. */
struct dg_claim *dg_bag_find_twin(const struct dg_job *job, const struct dg_task *task,
                                  struct dg_stint **stint);
void dg_bag_forget(struct dg_bag *bag, struct dg_task *task);
void dg_bag_count_cause(struct dg_bag *bag, const char *cause, unsigned task, unsigned count);

/* results.c: how attempts end. */

/* Results of attempts that are not under way there are ignored. Their files must be stored. */
void dg_bag_hear(struct dg_job *job, struct dg_pool_slave *slave,
                 const struct dg_result_list *results);

/* stint.c: what a slave has of a bag. */

struct dg_stint *dg_stint_find(const struct dg_job *job, const struct dg_pool_slave *slave);
/* Finds or makes it. NULL when memory runs out. */
struct dg_stint *dg_stint_get(struct dg_job *job, struct dg_pool_slave *slave);
/* Frees its claims too, and tells nobody. */
void dg_stint_free(struct dg_stint *stint);
/* Also has the slave kill and forget it. */
void dg_stint_close(struct dg_stint *stint);

/* Adds the task's current attempt. NULL when memory runs out. */
struct dg_claim *dg_stint_claim(struct dg_stint *stint, struct dg_task *task);
struct dg_claim *dg_stint_find_claim(const struct dg_stint *stint, struct dg_unit unit);
void dg_stint_release(struct dg_stint *stint, struct dg_claim *claim);

void dg_stint_set_seats(struct dg_stint *stint, unsigned seats);

/* Has the next review feed it, and tell its slave. Changes of its seats and claims do so too. */
void dg_stint_make_hungry(struct dg_stint *stint);

/* Starts a new attempt at the task there. Short of memory, it puts the task back and fails. */
bool dg_stint_assign(struct dg_stint *stint, struct dg_task *task);

/* Sends what the slave has not been told. This may end the job. */
void dg_stint_tell(struct dg_stint *stint);

/* Asks for the units that have not started, once. */
void dg_stint_recall(struct dg_stint *stint);

/* The slave is gone. Frees the stint. */
void dg_stint_lose(struct dg_stint *stint);

/* The slave has come back with `held`. If it is `returning`, what it lacks has never reached it. */
void dg_stint_reconcile(struct dg_job *job, struct dg_pool_slave *slave,
                        const struct dg_held_job *held, bool is_returning);

/* pace.c: how much a bag is given, by what its tasks have taken so far. */

void dg_run_times_add(struct dg_run_times *times, uint64_t run_us, bool is_success);

/* Whether it could use another seat somewhere. */
bool dg_bag_wants_seat(const struct dg_job *job);

/* Whether a seat on that slave would shorten the job. */
bool dg_bag_gains_from(const struct dg_job *job, const struct dg_pool_slave *slave);

/* Whether it has a unit for a seat there. */
bool dg_bag_can_sit(const struct dg_job *job, const struct dg_pool_slave *slave);
/* Takes that seat, unless memory runs out. */
bool dg_bag_sit(struct dg_job *job, struct dg_pool_slave *slave);

/* There is a free seat but no task for it: has the busiest slave give back what it has not started.
 */
void dg_bag_steal(struct dg_job *job);

/* Adds units to wait behind those that run. */
void dg_stint_feed(struct dg_stint *stint);

/* 0 for none. */
uint64_t dg_bag_time_limit_ms(const struct dg_job *job);

/* Closes idle stints, and runs stragglers twice. */
void dg_bag_tick(struct dg_job *job);

#endif
