/* Confines work, limits it and lowers its priority. What is costly is done as rarely as it can be:
 *
 *   a plan     for each slave: what the kernel can do, and what the owner allows
 *   a sandbox  for each job, in the process that starts its tasks
 *   a cell     for each seat or rank; its tasks run one after another */
#ifndef DESKGRID_SLAVE_SANDBOX_SANDBOX_H
#define DESKGRID_SLAVE_SANDBOX_SANDBOX_H

#include "base/error.h"
#include "base/loop.h"
#include "protocol/schema.h"

struct dg_sandbox;
struct dg_cell;

struct dg_sandbox_options {
    struct dg_texts readable, writable; /* paths beyond the usual ones */
    unsigned processes;                 /* and threads, for each task; 0 for the default */
    bool allows_unix_sockets;           /* even where they would reach the owner's programs */
    bool is_off;                        /* only limits and priority are left */
};

/* What the slave lends. Sizes are in bytes, for all its slots together; 0 is no cap. */
struct dg_loan {
    const char *state; /* the slave's folder, which must exist */
    uint64_t memory, disk;
    unsigned slots;
    bool is_dedicated;
};

struct dg_sandbox_plan {
    const char *level; /* a word for `deskgrid slaves` */
    char *text;        /* for dg_sandbox_open; the caller frees it */
};

/* Logs what is left unprotected. Call it before the process has a thread or a child. */
int dg_sandbox_plan(struct dg_sandbox_plan *plan, const struct dg_sandbox_options *options,
                    const struct dg_loan *loan, struct dg_error *error);

struct dg_sandbox_job {
    const char *shared; /* a folder that all its tasks may read and run programs from, or NULL */
    unsigned cores;     /* these three are what each task has asked for, or 0 */
    uint64_t memory, disk;
    bool is_gang; /* its ranks share /dev/shm */
};

/* Changes the calling process for good: it must lead a session and have one thread. From then on
 * clone3 fails with ENOSYS, and socket(AF_UNIX) may fail. Limits are watched on the loop, among the
 * caller's descendants. A NULL plan gives a NULL sandbox and NULL cells, which do nothing. */
int dg_sandbox_open(struct dg_sandbox **out, struct dg_loop *loop, const char *plan,
                    const struct dg_sandbox_job *job, struct dg_error *error);

/* Close its cells first. */
void dg_sandbox_close(struct dg_sandbox *sandbox);

/* Its tasks may do anything below `folder`, which is absolute and must stay the same folder. */
int dg_cell_open(struct dg_cell **out, struct dg_sandbox *sandbox, const char *folder,
                 struct dg_error *error);

/* For a child of fork or vfork, before its chdir and exec. Async-signal-safe; 0 or -errno. */
int dg_cell_enter(const struct dg_cell *cell);

/* Signals every process in the cell, whatever its group, session or parent. It looks at all of the
 * machine's processes, so it is not for every task. */
void dg_cell_signal(const struct dg_cell *cell, int signal);

/* Call it when a task's processes have ended, before its folder is emptied; `signal` is the one
 * that killed it, or 0. Clears its /tmp, /dev/shm and IPC. Returns NULL or, until the next call,
 * which limit the task broke, such as "went over its memory limit of 64 MiB". The sandbox has sent
 * such a task SIGKILL, unless it ended first. */
const char *dg_cell_finish(struct dg_cell *cell, int signal);

/* Whether a task that has broken no limit seems to have been killed to free memory for the owner's
 * programs. */
bool dg_cell_was_oom_killed(struct dg_cell *cell, int signal);

void dg_cell_close(struct dg_cell *cell);

#endif
