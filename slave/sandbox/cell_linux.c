#include <errno.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "sandbox/landlock.h"
#include "sandbox/parts.h"
#include "sandbox/priority.h"

/* The kernel's own ceilings lie this much above the limits, so that a task which runs into one has
 * broken the limit, and can be told so. */
#define HEADROOM DG_MIB

/* The view's root also holds its /tmp and /dev/shm. */
static const struct dg_permit in_view[] = {
    {"/", DG_ACCESS_LIST},         {"/tmp", DG_ACCESS_WRITE},     {"/var/tmp", DG_ACCESS_WRITE},
    {"/dev/shm", DG_ACCESS_WRITE}, {"/dev/pts", DG_ACCESS_WRITE},
};

static const struct dg_permit machines_shm = {"/dev/shm", DG_ACCESS_NAMED};

static int write_rules(void *context, struct dg_error *error)
{
    struct dg_cell *cell = context;
    const struct dg_policy *policy = &cell->sandbox->policy;
    const struct dg_permits *permits = &cell->sandbox->permits;
    const struct dg_permit own = {cell->folder, DG_ACCESS_WRITE};
    const unsigned version = policy->landlock;
    int rc;

    if (!version)
        return 0;
    if ((rc = dg_landlock_create(version, error)) < 0)
        return rc;
    cell->ruleset = rc;
    if ((rc = dg_landlock_allow(cell->ruleset, version, permits->items, permits->count, error)) <
            0 ||
        (rc = dg_landlock_allow(cell->ruleset, version, &own, 1, error)) < 0)
        return rc;
    if (policy->has_views)
        return dg_landlock_allow(cell->ruleset, version, in_view, DG_LENGTH(in_view), error);
    if (dg_path_is_within(policy->state, machines_shm.path))
        return 0;
    return dg_landlock_allow(cell->ruleset, version, &machines_shm, 1, error);
}

static void tear_down_walls(struct dg_cell *cell)
{
    dg_view_close(&cell->view);
    if (cell->ruleset >= 0)
        close(cell->ruleset);
    cell->ruleset = -1;
}

static int build_walls(struct dg_cell *cell, struct dg_error *error)
{
    const struct dg_sandbox *sandbox = cell->sandbox;
    const uint64_t memory =
        sandbox->quota.memory ? sandbox->quota.memory : sandbox->quota.lent_memory;

    if (!sandbox->policy.has_views)
        return write_rules(cell, error);
    return dg_view_open(&cell->view, &sandbox->scaffold, &sandbox->permits, cell->folder,
                        memory + HEADROOM, write_rules, cell, error);
}

/* Cells are in the order of their numbers, and a new one takes the first that is free. */
static void enrol(struct dg_cell *cell)
{
    struct dg_list *cells = &cell->sandbox->cells;
    struct dg_list *next = cells->next;

    cell->mark = cell->sandbox->mark;
    for (cell->mark.cell = 1;
         next != cells && DG_OWNER(next, struct dg_cell, node)->mark.cell == cell->mark.cell;
         cell->mark.cell++)
        next = next->next;
    dg_list_append(next, &cell->node);
}

/* RLIMIT_NPROC may count all of the user's processes. It only holds a runaway until the patrol. */
static uint64_t process_ceiling(const struct dg_policy *policy)
{
    struct sysinfo machine = {0};

    sysinfo(&machine);
    return machine.procs + (uint64_t)(policy->slots + 1) * DG_MAX(policy->processes, 1024);
}

int dg_cell_open(struct dg_cell **out, struct dg_sandbox *sandbox, const char *folder,
                 struct dg_error *error)
{
    *out = NULL;
    if (!sandbox)
        return 0;

    struct dg_cell *cell = malloc(sizeof *cell);
    if (!cell)
        return dg_error_no_memory(error);
    *cell = (struct dg_cell){
        .sandbox = sandbox,
        .folder = realpath(folder, NULL),
        .view = {.namespace_fd = -1, .root_fd = -1},
        .ruleset = -1,
        .process_ceiling = process_ceiling(&sandbox->policy),
        .memory_kills = sandbox->policy.is_dedicated ? 0 : dg_meter_memory_kills(),
    };
    enrol(cell);

    int rc =
        cell->folder ? build_walls(cell, error) : dg_error_errno(error, "cannot find %s", folder);
    if (rc == 0 && sandbox->policy.cgroup)
        rc = dg_cgroup_open(&cell->cgroup, sandbox->policy.cgroup, cell->mark.cell,
                            sandbox->quota.memory, sandbox->quota.processes, error);
    if (rc < 0)
        dg_cell_close(cell);
    else
        *out = cell;
    return rc;
}

/* Fails only where the inherited limit is lower still. */
static void set_ceiling(int resource, uint64_t value)
{
    setrlimit64(resource, &(struct rlimit64){value, value});
}

/* Those of root, or of the keeper in its user namespace. With no_new_privs, exec regains none. */
static int drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    const struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

    return syscall(SYS_capset, &header, none) < 0 ? -errno : 0;
}

int dg_cell_enter(const struct dg_cell *cell)
{
    if (!cell)
        return 0;

    const struct dg_sandbox *sandbox = cell->sandbox;
    const struct dg_policy *policy = &sandbox->policy;
    int rc = cell->failure;

    if (rc < 0 || (cell->cgroup.path && (rc = dg_cgroup_enter(&cell->cgroup)) < 0) ||
        (policy->has_views && (rc = dg_view_enter(&cell->view)) < 0) ||
        (policy->landlock && (rc = dg_landlock_enter(cell->ruleset)) < 0) ||
        (rc = dg_mark_self(cell->mark, sandbox->pass)) < 0)
        return rc;
    if (!cell->cgroup.path)
        set_ceiling(RLIMIT_NPROC, cell->process_ceiling);
    /* This one holds for files in memory too. */
    if (sandbox->quota.disk)
        set_ceiling(RLIMIT_FSIZE, DG_MAX(sandbox->quota.disk, sandbox->quota.memory) + HEADROOM);
    if ((policy->landlock || policy->has_views) && (rc = drop_capabilities()) < 0)
        return rc;
    if (!policy->is_dedicated)
        dg_priority_lower_task();
    return 0;
}

struct delivery {
    struct dg_mark mark;
    int signal;
};

static void deliver(void *context, pid_t pid)
{
    const struct delivery *delivery = context;
    struct dg_mark mark;

    if (dg_mark_read(pid, &mark) && mark.keeper == delivery->mark.keeper &&
        mark.cell == delivery->mark.cell)
        kill(pid, delivery->signal);
}

void dg_cell_signal(const struct dg_cell *cell, int signal)
{
    if (cell)
        dg_processes_each("/proc", deliver, &(struct delivery){cell->mark, signal});
}

/* For a task that was too quick for the patrol, or that the kernel has stopped. */
static enum dg_breach find_last_breach(struct dg_cell *cell, int signal, uint64_t in_memory)
{
    const struct dg_quota *quota = &cell->sandbox->quota;
    const bool lacked_memory = dg_cgroup_was_out_of_memory(&cell->cgroup);
    const bool lacked_processes = dg_cgroup_was_out_of_processes(&cell->cgroup);
    const struct dg_consumption left = {
        .memory = in_memory,
        .disk = quota->disk ? dg_meter_folder(cell->folder) : 0,
    };

    if (lacked_memory)
        return quota->memory ? DG_BREACH_MEMORY : DG_BREACH_LENT_MEMORY;
    if (lacked_processes)
        return DG_BREACH_PROCESSES;
    if (signal == SIGXFSZ && quota->disk)
        return DG_BREACH_DISK;
    return dg_quota_judge(quota, &left, in_memory);
}

const char *dg_cell_finish(struct dg_cell *cell, int signal)
{
    uint64_t in_memory;

    if (!cell)
        return NULL;

    const bool has_files = dg_view_has_files(&cell->view, &in_memory);
    const enum dg_breach last = find_last_breach(cell, signal, in_memory);
    const enum dg_breach breach = cell->breach ? cell->breach : last;

    cell->breach = DG_BREACH_NONE;
    if (cell->sandbox->policy.has_views)
        dg_scaffold_drop_ipc();
    if (has_files || cell->failure) {
        tear_down_walls(cell);
        cell->failure = build_walls(cell, NULL);
    }
    if (!breach)
        return NULL;
    dg_quota_explain(&cell->sandbox->quota, breach, cell->reason, sizeof cell->reason);
    return cell->reason;
}

bool dg_cell_was_oom_killed(struct dg_cell *cell, int signal)
{
    if (!cell || signal != SIGKILL || cell->sandbox->policy.is_dedicated)
        return false;

    const uint64_t before = cell->memory_kills;
    cell->memory_kills = dg_meter_memory_kills();
    return cell->memory_kills > before;
}

void dg_cell_close(struct dg_cell *cell)
{
    if (!cell)
        return;
    dg_list_remove(&cell->node);
    tear_down_walls(cell);
    dg_cgroup_close(&cell->cgroup);
    free(cell->folder);
    free(cell);
}
