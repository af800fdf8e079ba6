#include "work/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    FIRST_QUIET_FD = 32,
    /* As a shell has them. */
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
};

/* Tasks get the limit that the slave was started with, not the keeper's raised one. */
static struct rlimit inherited_file_limit;

int dg_keeper_check_system(struct dg_error *error)
{
    if (access(DG_OWN_PROGRAM, F_OK) < 0 || access("/dev/null", F_OK) < 0)
        return dg_error_set(error, -ENOENT, "a slave needs /proc and /dev: mount them here");
    return 0;
}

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

    const int rc = posix_spawn(pid, DG_OWN_PROGRAM, &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = rc;
    return rc ? dg_error_errno(error, "cannot start a process") : 0;
}

void dg_keeper_settle(void)
{
    sigset_t quiet;

    dg_process_rename(DG_KEEPER_NAME);
    /* A keeper that has been stopped must still clear up after its slave. */
    prctl(PR_SET_PDEATHSIG, SIGCONT);
    closefrom(DG_KEEPER_FD + 1);
    fcntl(DG_KEEPER_FD, F_SETFD, FD_CLOEXEC);
    getrlimit(RLIMIT_NOFILE, &inherited_file_limit);
    setrlimit(RLIMIT_NOFILE,
              &(struct rlimit){inherited_file_limit.rlim_max, inherited_file_limit.rlim_max});
    /* Blocked rather than ignored, so that one call gives a task all its signals back. */
    sigemptyset(&quiet);
    sigaddset(&quiet, SIGPIPE);
    sigaddset(&quiet, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &quiet, NULL);
}

/* A keeper often ends together with its slave. The SIGCONT for that would cancel the stop by which
 * LeakSanitizer attaches to it at exit, and both would wait for ever. */
void dg_keeper_prepare_exit(void)
{
    prctl(PR_SET_PDEATHSIG, 0);
}

void dg_process_rename(const char *name)
{
    prctl(PR_SET_NAME, name);
}

void dg_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void dg_process_signal(pid_t pid, int signal)
{
    if (pid > 0 && (kill(-pid, signal) < 0 || getpgid(pid) != pid))
        kill(pid, signal);
}

int dg_move_out_of_the_way(int fd)
{
    const int moved = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_QUIET_FD);

    close(fd);
    return moved;
}

void dg_close_all(const int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fds[i] >= 0)
            close(fds[i]);
}

uint64_t dg_processor_time_ns(pid_t pid)
{
    struct timespec used;
    clockid_t clock;

    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
        return 0;
    return (uint64_t)used.tv_sec * DG_SECOND + (uint64_t)used.tv_nsec;
}

uint64_t dg_reaped_processor_time_ns(void)
{
    struct rusage used = {0};

    getrusage(RUSAGE_CHILDREN, &used);
    return (uint64_t)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * DG_SECOND +
           (uint64_t)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * DG_US;
}

unsigned dg_core_count(void)
{
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        return (unsigned)CPU_COUNT(&cores);
    return (unsigned)DG_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

/* What the child of vfork leaves in the memory that it shares with its parent. */
struct last_words {
    int setup_errno, exec_errno;
};

static _Noreturn void become(const struct dg_process *process, pid_t keeper,
                             volatile struct last_words *words)
{
    sigset_t none;

    setpgid(0, 0);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(process->standard_fds[fd], fd);
    for (size_t i = 0; i < process->inherited_count; i++)
        fcntl(process->inherited_fds[i], F_SETFD, 0);
    setrlimit(RLIMIT_NOFILE, &inherited_file_limit);
    words->setup_errno = -dg_cell_enter(process->cell);
    if (!words->setup_errno && process->folder && chdir(process->folder) < 0)
        words->setup_errno = errno;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (words->setup_errno || getppid() != keeper)
        _exit(STATUS_CANNOT_RUN);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execve(process->path, (char *const *)process->arguments, (char *const *)process->environment);
    words->exec_errno = errno;
    _exit(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

int dg_process_start(const struct dg_process *process, pid_t *pid, int *refusal,
                     struct dg_error *error)
{
    volatile struct last_words words = {0};
    const pid_t keeper = getpid();
    /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): fork would halve the task rate */
    const pid_t child = vfork();

    if (child == 0)
        become(process, keeper, &words); /* NOLINT(clang-analyzer-unix.Vfork): system calls only */
    if (child < 0)
        return dg_error_errno(error, "cannot start a process");
    errno = words.setup_errno;
    if (errno)
        return dg_error_errno(error, "cannot confine a process to its folder");
    *refusal = words.exec_errno;
    *pid = child;
    return 0;
}
