#include <signal.h>

#include "sandbox/parts.h"
#include "sandbox/priority.h"

/* A task that has named its needs is watched more closely. */
#define CLOSE_WATCH_NS (20 * DG_MS)
#define LOOSE_WATCH_NS (100 * DG_MS)
#define LONGEST_REST_NS (5 * DG_SECOND)

enum {
    REST_PER_WORK = 100, /* so that patrols take 1 % of a core */
};

struct census {
    struct dg_sandbox *sandbox;
    bool is_exact;
    uint64_t all_memory;
};

static struct dg_cell *find_cell(const struct dg_sandbox *sandbox, struct dg_mark mark)
{
    if (mark.keeper != sandbox->mark.keeper)
        return NULL;
    DG_LIST_EACH (node, &sandbox->cells) {
        struct dg_cell *cell = DG_OWNER(node, struct dg_cell, node);

        if (cell->mark.cell == mark.cell)
            return cell;
    }
    return NULL;
}

static void count_process(void *context, pid_t pid)
{
    struct census *census = context;
    const struct dg_sandbox *sandbox = census->sandbox;
    struct dg_process_status status;
    struct dg_memory memory = {0};
    struct dg_mark mark;

    if (!dg_mark_read(pid, &mark) || mark.slave != sandbox->mark.slave || mark.cell == 0)
        return;

    /* Others' tasks matter only to one that lives on what they leave. */
    struct dg_cell *cell = find_cell(sandbox, mark);
    if ((!cell && (sandbox->quota.memory || !census->is_exact)) ||
        !dg_process_status("/proc", pid, &status))
        return;
    if (census->is_exact && !status.is_zombie)
        dg_meter_memory(&memory, pid, status.resident);
    else
        memory.own = status.resident;
    census->all_memory += memory.own + memory.shared;
    if (!cell)
        return;

    cell->memory.own += memory.own;
    cell->memory.shared += memory.shared;
    cell->used.processes += status.threads;
    if (sandbox->quota.disk)
        dg_meter_deleted_files(&cell->deleted, pid, cell->folder);
    if (!sandbox->policy.is_dedicated && status.session != sandbox->mark.keeper)
        dg_priority_lower_session(pid);
}

/* Without `is_exact`, memory is overstated, and that of other keepers is left out. */
static uint64_t take_census(struct dg_sandbox *sandbox, bool is_exact)
{
    struct census census = {.sandbox = sandbox, .is_exact = is_exact};

    DG_LIST_EACH (node, &sandbox->cells) {
        struct dg_cell *cell = DG_OWNER(node, struct dg_cell, node);

        cell->used = (struct dg_consumption){0};
        cell->memory = (struct dg_memory){0};
        cell->deleted = (struct dg_deleted_files){0};
    }
    dg_processes_each("/proc", count_process, &census);
    DG_LIST_EACH (node, &sandbox->cells) {
        struct dg_cell *cell = DG_OWNER(node, struct dg_cell, node);
        uint64_t in_files;

        /* What is mapped of its files in memory is in both numbers. */
        dg_view_has_files(&cell->view, &in_files);
        const uint64_t unmapped = in_files - DG_MIN(in_files, cell->memory.shared);
        if (!cell->cgroup.path)
            cell->used.memory = cell->memory.own + cell->memory.shared + unmapped;
        census.all_memory += unmapped;
    }
    return census.all_memory;
}

static bool may_be_short_of_memory(const struct dg_sandbox *sandbox)
{
    const struct dg_quota *quota = &sandbox->quota;
    const uint64_t safe = quota->memory ? quota->memory : quota->share;

    DG_LIST_EACH (node, &sandbox->cells)
        if (safe && DG_OWNER(node, struct dg_cell, node)->used.memory > safe)
            return true;
    return false;
}

static void enforce(struct dg_cell *cell, uint64_t *all_memory)
{
    const struct dg_quota *quota = &cell->sandbox->quota;

    if (cell->used.processes == 0)
        return;
    if (quota->disk)
        cell->used.disk = dg_meter_folder(cell->folder) + cell->deleted.size;
    if (!cell->breach && dg_cgroup_was_out_of_processes(&cell->cgroup))
        cell->breach = DG_BREACH_PROCESSES;
    if (!cell->breach)
        cell->breach = dg_quota_judge(quota, &cell->used, *all_memory);
    if (cell->breach) {
        dg_cell_signal(cell, SIGKILL);
        *all_memory -= DG_MIN(*all_memory, cell->used.memory);
    }
}

static uint64_t shortest_rest_ns(const struct dg_sandbox *sandbox)
{
    return sandbox->quota.memory || sandbox->quota.disk ? CLOSE_WATCH_NS : LOOSE_WATCH_NS;
}

static void patrol(void *context)
{
    struct dg_sandbox *sandbox = context;
    const uint64_t start_ns = dg_thread_cpu_ns();
    uint64_t all_memory = take_census(sandbox, false);

    if (may_be_short_of_memory(sandbox))
        all_memory = take_census(sandbox, true);
    DG_LIST_EACH (node, &sandbox->cells)
        enforce(DG_OWNER(node, struct dg_cell, node), &all_memory);
    if (!sandbox->policy.is_dedicated && !sandbox->is_session_low)
        sandbox->is_session_low = dg_priority_lower_session(sandbox->mark.keeper);

    const uint64_t rest_ns = (dg_thread_cpu_ns() - start_ns) * REST_PER_WORK;
    dg_timer_start(sandbox->loop, &sandbox->patrol,
                   DG_CLAMP(rest_ns, shortest_rest_ns(sandbox), LONGEST_REST_NS), patrol, sandbox);
}

void dg_patrol_start(struct dg_sandbox *sandbox)
{
    dg_timer_start(sandbox->loop, &sandbox->patrol, shortest_rest_ns(sandbox), patrol, sandbox);
}
