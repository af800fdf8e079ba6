/* Finding and signalling descendants, by way of /proc. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/map.h"
#include "base/text.h"
#include "work/process.h"

enum {
    /* Fields of /proc/PID/stat, as proc(5) numbers them. */
    STATE_FIELD = 3,
    PARENT_FIELD = 4,
    FLAGS_FIELD = 9,
    CAUGHT_FIELD = 34,
    FORKED_WITHOUT_EXEC = 0x40,
};

struct relative {
    pid_t pid, parent;
    uint64_t caught; /* signals, as bits */
    bool is_starting, is_busy;
};

struct family {
    DG_ITEMS(struct relative);
    struct dg_buffer memory;
};

static bool read_relative(pid_t pid, struct relative *relative)
{
    char text[1024];

    snprintf(text, sizeof text, "/proc/%d/stat", pid);

    const int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;

    const ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    text[DG_MAX(size, 0)] = '\0';

    /* "PID (NAME) STATE PARENT ...", where the name may hold anything. */
    const char *at = strrchr(text, ')');
    const bool is_busy = at && (strncmp(at, ") R", 3) == 0 || strncmp(at, ") D", 3) == 0);
    uint64_t fields[CAUGHT_FIELD + 1] = {0};
    for (int i = STATE_FIELD; at && i <= CAUGHT_FIELD && (at = strchr(at + 1, ' ')); i++)
        fields[i] = strtoull(at, NULL, 10);
    *relative = (struct relative){pid, (pid_t)fields[PARENT_FIELD], fields[CAUGHT_FIELD],
                                  fields[FLAGS_FIELD] & FORKED_WITHOUT_EXEC, is_busy};
    return at != NULL;
}

bool dg_process_is_busy(pid_t pid)
{
    struct relative relative;

    return read_relative(pid, &relative) && relative.is_busy;
}

static void list_everyone(struct family *family)
{
    DIR *processes = opendir("/proc");

    *family = (struct family){0};
    if (!processes)
        return;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        struct relative relative;
        uint64_t pid;

        if (dg_parse_whole(entry->d_name, INT_MAX, &pid) && read_relative((pid_t)pid, &relative))
            dg_buffer_append(&family->memory, &relative, sizeof relative);
    }
    closedir(processes);
    family->items = (void *)family->memory.data;
    family->count = family->memory.size / sizeof *family->items;
}

/* Moves the parent's children up to the first `found` items, and returns how many those are now. */
static size_t gather_children(struct family *family, size_t found, pid_t parent, bool if_started)
{
    for (size_t i = found; i < family->count; i++) {
        const struct relative relative = family->items[i];

        if (relative.parent != parent || (if_started && relative.is_starting))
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
        if (family.items[i].caught >> (signal - 1) & 1)
            kill(family.items[i].pid, signal);
    dg_buffer_free(&family.memory);
}

bool dg_has_children(void)
{
    siginfo_t info;

    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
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
