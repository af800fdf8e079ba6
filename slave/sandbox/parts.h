/* What a sandbox, its cells and its patrol know of each other. */
#ifndef DESKGRID_SLAVE_SANDBOX_PARTS_H
#define DESKGRID_SLAVE_SANDBOX_PARTS_H

#include "machine/processes.h"
#include "sandbox/cgroup.h"
#include "sandbox/meter.h"
#include "sandbox/quota.h"
#include "sandbox/view.h"

struct dg_sandbox {
    struct dg_arena arena;
    struct dg_policy policy;
    struct dg_quota quota;
    struct dg_permits permits;
    struct dg_scaffold scaffold;
    struct dg_mark mark;
    unsigned long pass; /* to change a mark; tasks never learn it */
    struct dg_list cells;
    struct dg_loop *loop;
    struct dg_timer patrol;
    bool is_session_low;
};

struct dg_cell {
    struct dg_list node;
    struct dg_sandbox *sandbox;
    char *folder;
    struct dg_mark mark;
    struct dg_view view;
    struct dg_cgroup cgroup;
    int ruleset;              /* -1 if there is none */
    int failure;              /* why it cannot be entered, or 0 */
    uint64_t process_ceiling; /* for RLIMIT_NPROC */
    enum dg_breach breach;    /* by the present task */
    uint64_t memory_kills;    /* on the whole machine, when it last looked */
    char reason[160];

    /* As of the last patrol. */
    struct dg_consumption used;
    struct dg_memory memory;
    struct dg_deleted_files deleted;
};

/* Keeps looking at the cells' processes: kills those over a limit, and lowers the priority of the
 * sessions that they start. */
void dg_patrol_start(struct dg_sandbox *sandbox);

#endif
