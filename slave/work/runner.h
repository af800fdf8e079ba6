/* Runs one task of a bag at a time, as a process or as a call of the library's worker, and makes
 * its result. */
#ifndef DESKGRID_SLAVE_WORK_RUNNER_H
#define DESKGRID_SLAVE_WORK_RUNNER_H

#include "work/worker.h"

struct dg_runner {
    struct dg_station station; /* prepare it before each start */
    bool is_busy;
    uint64_t started_ns; /* on the keeper's clock */
    /* Its own: */
    void (*done)(void *context, const struct dg_result *result);
    void *context;
    struct dg_worker worker;
    struct dg_mishap mishap;
    struct dg_timer timer; /* for the time limit, a warning, or helpers that linger */
    uint64_t limit_ms, ended_ns, linger_until_ns;
    uint64_t reaped_cpu_ns, worker_cpu_ns; /* what earlier tasks have been charged */
    int status;                            /* as waitpid has it */
    bool has_ended, is_warned;
    int input_fd;
};

/* `done` must not start the next task. */
void dg_runner_init(struct dg_runner *runner, struct dg_keeper *keeper,
                    void (*done)(void *, const struct dg_result *), void *context);

/* Unless this fails, `done` is called later. */
int dg_runner_start(struct dg_runner *runner, struct dg_error *error);

/* For this task and later ones; 0 is no limit. Call it again after a thaw. */
void dg_runner_set_limit(struct dg_runner *runner, uint64_t limit_ms);

/* Ends the task as `stopped`, unless it has ended. With `warn`, it first gets the job's warning. */
void dg_runner_stop(struct dg_runner *runner, bool warn);

void dg_runner_note_kept(struct dg_runner *runner, const struct dg_checkpoint *kept);
void dg_runner_note_exit(struct dg_runner *runner, pid_t pid, int status);

void dg_runner_close(struct dg_runner *runner);

#endif
