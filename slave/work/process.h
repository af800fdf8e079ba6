/* Starting, freezing and ending processes: all that the slave needs of the operating system for
 * that. */
#ifndef DESKGRID_SLAVE_WORK_PROCESS_H
#define DESKGRID_SLAVE_WORK_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "sandbox/sandbox.h"

/* The slave's program is each of these, when it is started under that name. */
#define DG_KEEPER_NAME "deskgrid-keeper"
#define DG_WORKER_NAME "deskgrid-worker"
#define DG_TOOL_NAME "deskgrid-checkpoint"

#define DG_OWN_PROGRAM "/proc/self/exe"

enum {
    DG_KEEPER_FD = 3,
};

/* Fails where no keeper could be started, as in a bare chroot. */
int dg_keeper_check_system(struct dg_error *error);

/* Starts this same program again as a keeper, in a session of its own. Safe among threads. */
int dg_keeper_spawn(int channel_fd, pid_t *pid, struct dg_error *error);

/* For the keeper itself: takes its name, closes what it inherited, and raises its limits. */
void dg_keeper_settle(void);
/* And once it has cleared up. */
void dg_keeper_prepare_exit(void);

void dg_process_rename(const char *name);

/* From now on, descendants that lose their parent become this process's children. */
void dg_adopt_orphans(void);

bool dg_has_children(void);

/* Reaps a child, and wakes it if it is stopped. Returns false if it is still there at the deadline.
 * Otherwise *status is that of waitpid, or -1 if there is no such child. */
bool dg_await_child(pid_t pid, uint64_t deadline_ns, int *status);

/* Kills and reaps children, and those adopted meanwhile, until only spared ones are left; or ones
 * that have outlasted SIGKILL by 2 s, as in a read from a dead server. `is_spared` may be NULL. */
void dg_kill_children(bool (*is_spared)(void *context, pid_t pid), void *context);

/* Reaps children that have ended, without waiting. It stops at the first that is spared. */
void dg_reap_children(bool (*is_spared)(void *context, pid_t pid), void *context);

/* Stops every descendant of these subreapers, whatever its group or session. A child that another
 * process than the caller is just starting is left to that one, which waits for its exec. */
void dg_freeze_descendants(const pid_t *roots, size_t count);

/* These are for the caller's own descendants. */
void dg_thaw_descendants(void);
void dg_signal_listeners(int signal); /* only those that have a handler for it */
/* Without waiting. A child's end is not heard of while a tracer that is stopped or stuck lives. */
void dg_kill_descendants(void);

/* Signals the group that a child leads, and the child itself if it has left that. */
void dg_process_signal(pid_t pid, int signal);

/* Moves a descriptor above the numbers that shell scripts use. Returns the new one, or -1. */
int dg_move_out_of_the_way(int fd);

/* Skips those that are -1. */
void dg_close_all(const int *fds, size_t count);

/* How much processor time a child has used; 0 if that is not known. */
uint64_t dg_processor_time_ns(pid_t pid);

/* The same for all the children that have been reaped, with theirs. */
uint64_t dg_reaped_processor_time_ns(void);

unsigned dg_core_count(void);

struct dg_process {
    const char *path;
    const char *const *arguments, *const *environment; /* each ends with NULL */
    const char *folder;                                /* NULL to stay */
    const struct dg_cell *cell;
    int standard_fds[3];
    const int *inherited_fds;
    size_t inherited_count;
};

/* Starts a child as the leader of a process group. It dies with the caller. If the program itself
 * cannot be run, *refusal is the errno value for that, and the child exits as a shell would. */
int dg_process_start(const struct dg_process *process, pid_t *pid, int *refusal,
                     struct dg_error *error);

#endif
