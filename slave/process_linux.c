#include "slave/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "protocol/frame.h"

enum {
    FIRST_QUIET_FD = 32,
    KILL_BATCH = 1024,
    LOWEST_PRIORITY = 19,
    /* As a shell has them. */
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
};

/* Ranks get the limit that the slave was started with, not the keeper's raised one. */
static struct rlimit inherited_file_limit;

int dg_keeper_spawn(int channel_fd, pid_t *pid, struct dg_error *error)
{
    char *const arguments[] = {DG_KEEPER_NAME, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, channel_fd, DG_KEEPER_FD);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);

    const int rc = posix_spawn(pid, "/proc/self/exe", &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = rc;
    return rc ? dg_error_errno(error, "cannot start a process") : 0;
}

void dg_keeper_settle(void)
{
    prctl(PR_SET_NAME, DG_KEEPER_NAME);
    closefrom(DG_KEEPER_FD + 1);
    fcntl(DG_KEEPER_FD, F_SETFD, FD_CLOEXEC);
    getrlimit(RLIMIT_NOFILE, &inherited_file_limit);
    setrlimit(RLIMIT_NOFILE,
              &(struct rlimit){inherited_file_limit.rlim_max, inherited_file_limit.rlim_max});
}

void dg_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static pid_t parent_of(pid_t pid)
{
    struct dg_buffer text = {0};
    char path[32];
    pid_t parent = 0;

    /* "PID (NAME) STATE PARENT ...", where the name may hold anything. */
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    if (dg_file_read(path, 4 * DG_KIB, &text, NULL) == 0 && strrchr(text.data, ')'))
        parent = (pid_t)strtol(strrchr(text.data, ')') + strlen(") S"), NULL, 10);
    dg_buffer_free(&text);
    return parent;
}

/* Only children are signalled, because their ids cannot be reused before we reap them. */
static size_t kill_some_children(bool (*is_spared)(void *context, pid_t pid), void *context)
{
    DIR *processes = opendir("/proc");
    pid_t killed[KILL_BATCH];
    size_t count = 0;

    if (!processes)
        return 0;
    for (const struct dirent *entry; count < KILL_BATCH && (entry = readdir(processes));) {
        uint64_t number = 0;
        const bool is_process = dg_parse_whole(entry->d_name, INT_MAX, &number);
        const pid_t pid = (pid_t)number;

        if (!is_process || parent_of(pid) != getpid() || (is_spared && is_spared(context, pid)))
            continue;
        kill(-pid, SIGKILL); /* its group, if it leads one, so that forking cannot outrun us */
        if (kill(pid, SIGKILL) == 0)
            killed[count++] = pid;
    }
    closedir(processes);
    for (size_t i = 0; i < count; i++)
        waitpid(killed[i], NULL, 0);
    return count;
}

void dg_kill_children(bool (*is_spared)(void *context, pid_t pid), void *context)
{
    siginfo_t info;

    while (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0)
        if (kill_some_children(is_spared, context) == 0)
            return;
}

void dg_lower_priority(void)
{
    /* A nice value counts only within a session's autogroup, so that is lowered too. */
    const int fd = open("/proc/self/autogroup", O_WRONLY | O_CLOEXEC);

    if (fd >= 0) {
        dprintf(fd, "%d", LOWEST_PRIORITY);
        close(fd);
    }
    setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
}

int dg_move_out_of_the_way(int fd)
{
    const int moved = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_QUIET_FD);

    close(fd);
    return moved;
}

uint64_t dg_processor_time_ns(pid_t pid)
{
    struct timespec used;
    clockid_t clock;

    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
        return 0;
    return (uint64_t)used.tv_sec * DG_SECOND + (uint64_t)used.tv_nsec;
}

unsigned dg_core_count(void)
{
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        return (unsigned)CPU_COUNT(&cores);
    return (unsigned)DG_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

static _Noreturn void fail_to_run(const struct dg_process *process)
{
    const char *program = process->arguments[0];
    const unsigned status = errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    const char *why = strerror(errno);
    char cause[512];

    if (errno == ENOENT && !strchr(program, '/'))
        why = "it is not on the slave's PATH (a program named with a '/' is sent along)";
    else if (errno == ENOENT && access(program, F_OK) == 0)
        why = "the interpreter that it names is missing (or its first line ends in CRLF)";
    snprintf(cause, sizeof cause, "cannot run %.200s: %s", program, why);
    dg_frame_send(process->link_fd,
                  &(struct dg_message){.type = DG_MSG_ABORTED, .aborted = {status, cause}}, 0);
    _exit((int)status);
}

static _Noreturn void become(const struct dg_process *process, pid_t keeper)
{
    sigset_t none;

    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != keeper)
        _exit(STATUS_CANNOT_RUN);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(process->standard_fds[fd], fd);
    fcntl(process->link_fd, F_SETFD, 0);
    for (size_t i = 0; i < process->shared_count; i++)
        fcntl(process->shared_fds[i], F_SETFD, 0);
    setrlimit(RLIMIT_NOFILE, &inherited_file_limit);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    if (!process->folder || chdir(process->folder) == 0)
        execvpe(process->arguments[0], (char *const *)process->arguments,
                (char *const *)process->environment);
    fail_to_run(process);
}

int dg_process_start(const struct dg_process *process, pid_t *pid, struct dg_error *error)
{
    const pid_t keeper = getpid();
    const pid_t child = fork();

    if (child < 0)
        return dg_error_errno(error, "cannot start a process");
    if (child == 0)
        become(process, keeper);
    setpgid(child, child); /* in both, so that the group is there whichever runs first */
    *pid = child;
    return 0;
}
