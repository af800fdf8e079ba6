#include "sandbox/doorman.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "machine/processes.h"

struct group_check {
    pid_t group;
    struct dg_mark asker;
    bool has_stranger;
};

bool dg_doorman_is_possible(void)
{
    struct utsname system;
    char *rest;

    /* SECCOMP_USER_NOTIF_FLAG_CONTINUE came with Linux 5.5, and cannot be asked for. */
    uname(&system);

    const long major = strtol(system.release, &rest, 10);
    return major > 5 || (major == 5 && *rest && strtol(rest + 1, NULL, 10) >= 5);
}

static bool is_cellmate(struct dg_mark asker, pid_t pid)
{
    struct dg_mark mark;

    return dg_mark_read(pid, &mark) && mark.keeper == asker.keeper && mark.cell == asker.cell;
}

static void check_member(void *context, pid_t pid)
{
    struct group_check *check = context;

    /* The second look is for a member that has just ended. */
    check->has_stranger |= getpgid(pid) == check->group && !is_cellmate(check->asker, pid) &&
                           getpgid(pid) == check->group;
}

static int judge_group(struct dg_mark asker, pid_t group)
{
    struct group_check check = {.group = group, .asker = asker};

    dg_processes_each("/proc", check_member, &check);
    return check.has_stranger ? -EPERM : 0;
}

/* Returns 0 or the error that the call fails with. */
static int judge(const struct seccomp_notif *question)
{
    const struct seccomp_data *call = &question->data;
    const pid_t target = (pid_t)call->args[call->nr == SCMP_SYS(setpriority) ? 1 : 0];
    struct dg_mark asker;

    if (!dg_mark_read((pid_t)question->pid, &asker))
        return -EPERM;
    if (asker.cell == 0)
        return 0;
    if (call->nr == SCMP_SYS(prlimit64) && (uint32_t)call->args[1] == RLIMIT_LOCKS)
        return -EPERM;
    if (call->nr == SCMP_SYS(kill) && target <= 0 && target != -1 && target != INT_MIN)
        return judge_group(asker, target ? -target : getpgid((pid_t)question->pid));
    if (target <= 0)
        return -EPERM;
    if (is_cellmate(asker, target))
        return 0;
    return getpgid(target) < 0 ? -ESRCH : -EPERM;
}

static void serve(int door_fd)
{
    for (;;) {
        struct seccomp_notif question = {0};

        if (ioctl(door_fd, SECCOMP_IOCTL_NOTIF_RECV, &question) < 0) {
            if (errno == EINTR || errno == ENOENT)
                continue;
            return;
        }

        /* Going on is safe, since the verdict rests on no memory that the task could change. */
        const int verdict = judge(&question);
        struct seccomp_notif_resp answer = {
            .id = question.id,
            .error = verdict,
            .flags = verdict == 0 ? SECCOMP_USER_NOTIF_FLAG_CONTINUE : 0,
        };
        ioctl(door_fd, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
}

static void *run(void *context)
{
    const int pipe_fd = *(int *)context;
    int door_fd;
    const bool has_door = read(pipe_fd, &door_fd, sizeof door_fd) == sizeof door_fd;

    close(pipe_fd);
    if (has_door) {
        serve(door_fd);
        close(door_fd); /* so that calls fail, rather than wait */
    }
    return NULL;
}

int dg_doorman_start(struct dg_error *error)
{
    static int pipe_fds[2];
    sigset_t all;
    sigset_t before;
    pthread_t thread;

    if (pipe2(pipe_fds, O_CLOEXEC) < 0)
        return dg_error_errno(error, "cannot make a pipe");
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    const int rc = pthread_create(&thread, NULL, run, &pipe_fds[0]);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (rc == 0) {
        pthread_detach(thread);
        return pipe_fds[1];
    }
    close(pipe_fds[0]);
    close(pipe_fds[1]);
    errno = rc;
    return dg_error_errno(error, "cannot start a thread");
}
