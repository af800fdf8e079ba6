#include "machine/processes.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "machine/kernel_files.h"

/* A mark is the hard RLIMIT_LOCKS, which Linux inherits but has not used since 2.4. Such a limit
 * can only go down, so cells count downward. */
enum {
    CELL_BITS = 12,
    PID_BITS = 22,
    PID_MASK = (1 << PID_BITS) - 1,
    SIGNATURE_SHIFT = CELL_BITS + 2 * PID_BITS,
    SIGNATURE = 0x64,
};

/* The fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
    STAT_FIRST_NUMBER = 4,
    STAT_PARENT = 4,
    STAT_SESSION = 6,
    STAT_FLAGS = 9,
    STAT_FIRST_TIME = 14,
    STAT_LAST_TIME = 17,
    STAT_THREADS = 20,
    STAT_RESIDENT = 24,
    STAT_CAUGHT = 34,

    FORKED_WITHOUT_EXEC = 0x40, /* among the flags */
};

int dg_mark_self(struct dg_mark mark, unsigned long pass)
{
    const uint64_t value = (uint64_t)SIGNATURE << SIGNATURE_SHIFT |
                           (uint64_t)mark.slave << (CELL_BITS + PID_BITS) |
                           (uint64_t)mark.keeper << CELL_BITS | (DG_MARK_CELL_LIMIT - mark.cell);
    const struct rlimit64 limit = {value, value};

    return syscall(SYS_prlimit64, 0L, (long)RLIMIT_LOCKS, &limit, NULL, pass) < 0 ? -errno : 0;
}

bool dg_mark_read(pid_t pid, struct dg_mark *mark)
{
    struct rlimit64 limit;

    if (prlimit64(pid, RLIMIT_LOCKS, NULL, &limit) < 0 ||
        limit.rlim_max >> SIGNATURE_SHIFT != SIGNATURE)
        return false;
    mark->slave = (pid_t)(limit.rlim_max >> (CELL_BITS + PID_BITS) & PID_MASK);
    mark->keeper = (pid_t)(limit.rlim_max >> CELL_BITS & PID_MASK);
    mark->cell = DG_MARK_CELL_LIMIT - (unsigned)(limit.rlim_max & DG_MARK_CELL_LIMIT);
    return true;
}

void dg_processes_each(const char *proc, void (*visit)(void *context, pid_t pid), void *context)
{
    DIR *processes = opendir(proc);
    uint64_t pid;

    if (!processes)
        return;
    for (const struct dirent *entry; (entry = readdir(processes));)
        if (dg_parse_whole(entry->d_name, INT_MAX, &pid))
            visit(context, (pid_t)pid);
    closedir(processes);
}

static bool is_keeper(pid_t pid)
{
    struct dg_process_status status;
    struct dg_mark mark;

    return dg_mark_read(pid, &mark) && mark.keeper == pid &&
           dg_process_status("/proc", pid, &status) && !status.is_zombie;
}

/* The ids in a mark mean nothing outside its container. */
static bool shares_our_ids(pid_t pid)
{
    char path[32];
    struct stat own;
    struct stat other;

    snprintf(path, sizeof path, "/proc/%d/ns/pid", pid);
    return stat("/proc/self/ns/pid", &own) == 0 && stat(path, &other) == 0 &&
           own.st_ino == other.st_ino;
}

static void kill_if_stray(void *context, pid_t pid)
{
    struct dg_mark mark;

    (void)context;
    if (dg_mark_read(pid, &mark) && mark.cell > 0 && !is_keeper(mark.keeper) && shares_our_ids(pid))
        kill(pid, SIGKILL);
}

void dg_kill_strays(void)
{
    dg_processes_each("/proc", kill_if_stray, NULL);
}

bool dg_process_status(const char *proc, pid_t pid, struct dg_process_status *status)
{
    uint64_t fields[STAT_CAUGHT + 1];
    char text[1024];

    /* "PID (NAME) STATE NUMBER...", where the name may hold anything. */
    char *at =
        dg_kernel_read(text, sizeof text, "%s/%d/stat", proc, pid) ? strrchr(text, ')') : NULL;
    if (!at || strlen(at) < strlen(") S"))
        return false;

    const char state = at[2];
    at += strlen(") S");
    for (size_t i = STAT_FIRST_NUMBER; i < DG_LENGTH(fields); i++)
        fields[i] = strtoull(at, &at, 10);
    *status = (struct dg_process_status){
        .is_zombie = state == 'Z' && fields[STAT_THREADS] <= 1,
        .is_busy = state == 'R' || state == 'D',
        .is_starting = fields[STAT_FLAGS] & FORKED_WITHOUT_EXEC,
        .parent = (pid_t)fields[STAT_PARENT],
        .caught = fields[STAT_CAUGHT],
        .session = (pid_t)fields[STAT_SESSION],
        .threads = (unsigned)fields[STAT_THREADS],
        .resident = fields[STAT_RESIDENT] * (uint64_t)sysconf(_SC_PAGESIZE),
    };
    for (size_t i = STAT_FIRST_TIME; i <= STAT_LAST_TIME; i++)
        status->ticks += fields[i];
    return true;
}
