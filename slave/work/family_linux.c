/* Finding and signalling descendants, by way of /proc. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/map.h"
#include "machine/processes.h"
#include "work/process.h"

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

/* Parents come before their children. */
static void list_descendants(struct family *family, const pid_t *roots, size_t count)
{
    size_t found = 0;

    list_everyone(family);
    for (size_t i = 0; i < count; i++)
        found = gather_children(family, found, roots[i], roots[i] != getpid());
    for (size_t i = 0; i < found; i++)
        found = gather_children(family, found, family->items[i].pid, false);
    family->count = found;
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

/* Only children are signalled, because their ids cannot be reused before we reap them. */
static size_t kill_a_generation(bool (*is_spared)(void *context, pid_t pid), void *context)
{
    struct family family;
    size_t killed = 0;

    list_everyone(&family);

    const size_t children = gather_children(&family, 0, getpid(), false);
    for (size_t i = 0; i < children; i++) {
        const pid_t pid = family.items[i].pid;

        if (is_spared && is_spared(context, pid))
            continue;
        kill(-pid, SIGKILL); /* its group, if it leads one, so that forking cannot outrun us */
        if (kill(pid, SIGKILL) == 0)
            family.items[killed++].pid = pid;
    }
    for (size_t i = 0; i < killed; i++)
        waitpid(family.items[i].pid, NULL, __WALL);
    dg_buffer_free(&family.memory);
    return killed;
}

void dg_kill_children(bool (*is_spared)(void *context, pid_t pid), void *context)
{
    while (dg_has_children() && kill_a_generation(is_spared, context) > 0)
        continue;
}
