/* Starting and ending processes: all that the slave needs of the operating system for that. */
#ifndef DESKGRID_SLAVE_PROCESS_H
#define DESKGRID_SLAVE_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

#define DG_KEEPER_NAME "deskgrid-keeper"

enum {
    DG_KEEPER_FD = 3,
};

/* Starts this same program again as a keeper, in a session of its own. Safe among threads. */
int dg_keeper_spawn(int channel_fd, pid_t *pid, struct dg_error *error);

/* For the keeper itself: takes its name, closes what it inherited, and raises its limits. */
void dg_keeper_settle(void);

/* From now on, descendants that lose their parent become this process's children. */
void dg_adopt_orphans(void);

/* Kills and reaps children, and those adopted meanwhile, until only spared ones are left.
 * `is_spared` may be NULL. */
void dg_kill_children(bool (*is_spared)(void *context, pid_t pid), void *context);

/* Has the caller's session, and whatever it starts, yield the processor to everything else. */
void dg_lower_priority(void);

/* Moves a descriptor above the numbers that shell scripts use. Returns the new one, or -1. */
int dg_move_out_of_the_way(int fd);

/* How much processor time a child has used; 0 if that is not known. */
uint64_t dg_processor_time_ns(pid_t pid);

unsigned dg_core_count(void);

struct dg_process {
    const char *const *arguments, *const *environment; /* each ends with NULL */
    const char *folder;                                /* NULL to stay */
    int standard_fds[3];
    int link_fd;
    const int *shared_fds;
    size_t shared_count;
};

/* Starts a rank as the leader of a process group. It dies with the caller, which must have only one
 * thread. If the program cannot be run, the rank says why on its link and exits. */
int dg_process_start(const struct dg_process *process, pid_t *pid, struct dg_error *error);

#endif
