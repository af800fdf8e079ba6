/* Limits that the kernel enforces, where the slave has been given a cgroup (version 2) of its own:
 *
 *   slave/            the slave and its keepers
 *   work/             capped at the memory that is lent
 *   work/KEEPER-N/    a cell */
#ifndef DESKGRID_SLAVE_SANDBOX_CGROUP_H
#define DESKGRID_SLAVE_SANDBOX_CGROUP_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Finds the caller's cgroup. `root` is "" but for tests. */
bool dg_cgroup_find(const char *root, char own[PATH_MAX]);

/* Lays out the tree, if the cgroup is writable, has no other process, and controls memory and
 * processes. */
bool dg_cgroup_adopt(const char *own, uint64_t memory, char work[PATH_MAX]);

/* Cgroups share the processor before priorities count. Gives the caller's the least share, if it
 * has it to itself. False if it is left competing with the owner's programs as an equal. */
bool dg_cgroup_yield(const char *own);

struct dg_cgroup {
    char *path; /* NULL if there is none */
    int members_fd;
    uint64_t kills, refusals; /* so far */
};

/* `memory` may be 0. */
int dg_cgroup_open(struct dg_cgroup *cgroup, const char *work, unsigned cell, uint64_t memory,
                   unsigned processes, struct dg_error *error);

/* Async-signal-safe; 0 or -errno. */
int dg_cgroup_enter(const struct dg_cgroup *cgroup);

/* Whether that has happened since the last call. */
bool dg_cgroup_was_out_of_memory(struct dg_cgroup *cgroup);
bool dg_cgroup_was_out_of_processes(struct dg_cgroup *cgroup);

void dg_cgroup_close(struct dg_cgroup *cgroup);

#endif
