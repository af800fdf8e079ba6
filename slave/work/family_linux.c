/* Finding and signalling descendants, by way of /proc. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/map.h"
#include "machine/processes.h"
#include "work/process.h"

#define FIRST_NAP_NS (20 * DG_US)
#define LONGEST_NAP_NS (10 * DG_MS)
/* Killed children that take longer are taken to be held by a descendant. */
#define DYING_NS (100 * DG_MS)
/* After so long without an end, the rest are taken to be stuck in the kernel. */
#define KILLING_NS (2 * DG_SECOND)

struct relative {
    pid_t pid;
    struct dg_process_status status;
};

struct family {
    DG_ITEMS(struct relative);
    struct dg_buffer memory;
};

static void add_relative(void *memory, pid_t pid)
{
    struct relative relative = {.pid = pid};

    if (dg_process_status("/proc", pid, &relative.status))
        dg_buffer_append(memory, &relative, sizeof relative);
}

static void list_everyone(struct family *family)
{
    *family = (struct family){0};
    dg_processes_each("/proc", add_relative, &family->memory);
    family->items = (void *)family->memory.data;
    family->count = family->memory.size / sizeof *family->items;
}

/* Moves the parent's children up to the first `found` items, and returns how many those are now. */
static size_t gather_children(struct family *family, size_t found, pid_t parent, bool if_started)
{
    for (size_t i = found; i < family->count; i++) {
        const struct relative relative = family->items[i];

        if (relative.status.parent != parent || (if_started && relative.status.is_starting))
            continue;
        family->items[i] = family->items[found];
        family->items[found++] = relative;
    }
    return found;
}

/* Leaves only the first `found` items and their descendants. Parents come before their children. */
static void keep_descendants(struct family *family, size_t found)
{
    for (size_t i = 0; i < found; i++)
        found = gather_children(family, found, family->items[i].pid, false);
    family->count = found;
}

static void list_descendants(struct family *family, const pid_t *roots, size_t count)
{
    size_t found = 0;

    list_everyone(family);
    for (size_t i = 0; i < count; i++)
        found = gather_children(family, found, roots[i], roots[i] != getpid());
    keep_descendants(family, found);
}

/* A process with a signal pending cannot complete a fork, so a round that finds nobody new has
 * found all. */
void dg_freeze_descendants(const pid_t *roots, size_t count)
{
    struct dg_map stopped = {0};
    size_t known;

    do {
        struct family family;

        known = stopped.count;
        list_descendants(&family, roots, count);
        for (size_t i = 0; i < family.count; i++) {
            kill(family.items[i].pid, SIGSTOP);
            dg_map_put(&stopped, (uint64_t)family.items[i].pid, &stopped);
        }
        dg_buffer_free(&family.memory);
    } while (stopped.count > known);
    dg_map_free(&stopped);
}

/* Children first, so that no parent sees one stopped. */
void dg_thaw_descendants(void)
{
    struct family family;

    list_descendants(&family, &(pid_t){getpid()}, 1);
    for (size_t i = family.count; i-- > 0;)
        kill(family.items[i].pid, SIGCONT);
    dg_buffer_free(&family.memory);
}

void dg_signal_listeners(int signal)
{
    struct family family;

    list_descendants(&family, &(pid_t){getpid()}, 1);
    for (size_t i = 0; i < family.count; i++)
        if (family.items[i].status.caught >> (signal - 1) & 1)
            kill(family.items[i].pid, signal);
    dg_buffer_free(&family.memory);
}

bool dg_has_children(void)
{
    siginfo_t info;

    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

void dg_reap_children(bool (*is_spared)(void *context, pid_t pid), void *context)
{
    for (;;) {
        siginfo_t end = {0};

        if (waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT) < 0 || end.si_pid == 0 ||
            is_spared(context, end.si_pid))
            return;
        waitpid(end.si_pid, NULL, WNOHANG);
    }
}

bool dg_await_child(pid_t pid, uint64_t deadline_ns, int *status)
{
    for (uint64_t nap_ns = FIRST_NAP_NS;; nap_ns = DG_MIN(2 * nap_ns, LONGEST_NAP_NS)) {
        const pid_t found = waitpid(pid, status, WNOHANG | WUNTRACED | __WALL);
        const struct timespec nap = dg_timespec(nap_ns);

        if (found < 0)
            *status = -1;
        if (found < 0 || (found > 0 && !WIFSTOPPED(*status)))
            return true;
        /* Only if it is stopped: this would also undo the stop that a debugger is waiting for. */
        if (found > 0)
            kill(pid, SIGCONT);
        if (dg_now_ns() >= deadline_ns)
            return false;
        nanosleep(&nap, NULL);
    }
}

/* Returns how many those are. They are now the first items. */
static size_t list_children(struct family *family, bool (*is_spared)(void *context, pid_t pid),
                            void *context)
{
    size_t found = 0;

    list_everyone(family);
    for (size_t i = 0; i < family->count; i++) {
        const struct relative relative = family->items[i];

        if (relative.status.parent != getpid() || (is_spared && is_spared(context, relative.pid)))
            continue;
        family->items[i] = family->items[found];
        family->items[found++] = relative;
    }
    return found;
}

static void kill_descendants(bool (*is_spared)(void *context, pid_t pid), void *context)
{
    struct family family;

    keep_descendants(&family, list_children(&family, is_spared, context));
    for (size_t i = 0; i < family.count; i++)
        kill(family.items[i].pid, SIGKILL);
    dg_buffer_free(&family.memory);
}

void dg_kill_descendants(void)
{
    kill_descendants(NULL, NULL);
}

struct toll {
    size_t killed, reaped;
};

/* Children are the safest to signal, because their ids cannot be reused before we reap them. */
static struct toll kill_a_generation(bool (*is_spared)(void *context, pid_t pid), void *context)
{
    struct family family;
    struct toll toll = {0};
    const size_t children = list_children(&family, is_spared, context);
    int status;

    for (size_t i = 0; i < children; i++) {
        const pid_t pid = family.items[i].pid;

        kill(-pid, SIGKILL); /* its group, if it leads one, so that forking cannot outrun us */
        if (kill(pid, SIGKILL) == 0)
            family.items[toll.killed++].pid = pid;
    }

    const uint64_t deadline_ns = dg_now_ns() + DYING_NS;
    for (size_t i = 0; i < toll.killed; i++)
        toll.reaped += dg_await_child(family.items[i].pid, deadline_ns, &status);
    dg_buffer_free(&family.memory);
    return toll;
}

void dg_kill_children(bool (*is_spared)(void *context, pid_t pid), void *context)
{
    /* Counted in rounds, so that time in which the caller itself could not run counts for little.
     */
    for (uint64_t fruitless = 0; fruitless < KILLING_NS / DYING_NS && dg_has_children();) {
        const struct toll toll = kill_a_generation(is_spared, context);

        if (toll.killed == 0)
            return;
        if (toll.reaped < toll.killed)
            kill_descendants(is_spared, context);
        fruitless = toll.reaped > 0 ? 0 : fruitless + 1;
    }
}
