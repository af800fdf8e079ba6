#include "owner/inquiry.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_POLL_NS (2 * DG_MS)
#define LONGEST_POLL_NS (50 * DG_MS)

enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_SIGNALLED = 128,
};

static void kill_own_group(int signal)
{
    (void)signal;
    kill(0, SIGKILL);
}

static _Noreturn void become(const struct dg_inquiry *inquiry, const char *argument)
{
    const char *const words[] = {"sh", "-c", inquiry->command, "sh", argument, NULL};
    const int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);

    dup2(null_fd, STDIN_FILENO);
    dup2(null_fd, STDERR_FILENO);
    signal(SIGPIPE, SIG_DFL);
    execve("/bin/sh", (char *const *)words, inquiry->environment ? inquiry->environment : environ);
    _exit(STATUS_CANNOT_RUN);
}

/* Stays between the slave and the shell, so that a slave that is killed takes the whole of a
 * hanging command with it. */
static _Noreturn void chaperone(const struct dg_inquiry *inquiry, const char *argument,
                                int output_fd, pid_t slave)
{
    sigset_t none;
    int status;

    setpgid(0, 0);
    signal(SIGHUP, kill_own_group);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    dup2(output_fd, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1); /* such as the slave's lock */

    const pid_t shell = getppid() == slave ? fork() : -1;
    if (shell == 0)
        become(inquiry, argument);
    if (shell < 0 || waitpid(shell, &status, 0) < 0)
        _exit(STATUS_CANNOT_RUN);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status));
}

static void read_output(void *context)
{
    struct dg_inquiry *inquiry = context;
    char bytes[16 * DG_KIB];
    const ssize_t size = read(inquiry->pipe.fd, bytes, sizeof bytes);
    const size_t kept =
        DG_MIN((size_t)DG_MAX(size, 0), sizeof inquiry->output - 1 - inquiry->output_size);

    memcpy(inquiry->output + inquiry->output_size, bytes, kept);
    inquiry->output_size += kept;
    inquiry->output[inquiry->output_size] = '\0';
    if (size == 0)
        dg_watch_close(&inquiry->pipe);
}

static void poll_child(void *context);

static void poll_later(struct dg_inquiry *inquiry)
{
    const uint64_t waited_ns = dg_now_ns() - inquiry->started_ns;

    dg_timer_start(inquiry->loop, &inquiry->timer,
                   DG_CLAMP(waited_ns, FIRST_POLL_NS, LONGEST_POLL_NS), poll_child, inquiry);
}

/* What has been killed may take long to die, as on a dead network mount. No other run starts
 * meanwhile, so they cannot pile up. */
static void reap_group(void *context)
{
    struct dg_inquiry *inquiry = context;
    pid_t reaped;

    while ((reaped = waitpid(-inquiry->pid, NULL, WNOHANG)) > 0)
        continue;
    if (reaped == 0)
        dg_timer_start(inquiry->loop, &inquiry->timer, LONGEST_POLL_NS, reap_group, inquiry);
    else
        inquiry->pid = 0;
}

static void poll_child(void *context)
{
    struct dg_inquiry *inquiry = context;
    siginfo_t end = {0};
    int status = DG_INQUIRY_NO_ANSWER;

    /* It is not reaped yet, so that its group's number stays its own. */
    if (waitid(P_PID, (id_t)inquiry->pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 &&
        end.si_pid == 0 && dg_now_ns() - inquiry->started_ns < DG_INQUIRY_PATIENCE_S * DG_SECOND) {
        poll_later(inquiry);
        return;
    }
    if (end.si_pid != 0)
        status = end.si_status + (end.si_code == CLD_EXITED ? 0 : STATUS_SIGNALLED);
    kill(-inquiry->pid, SIGKILL);
    if (dg_watch_is_started(&inquiry->pipe))
        read_output(inquiry);
    dg_watch_close(&inquiry->pipe);
    reap_group(inquiry);
    inquiry->answered(inquiry->context, status, inquiry->output);
}

void dg_inquiry_start(struct dg_inquiry *inquiry, const char *argument)
{
    int fds[2];

    if (inquiry->pid)
        return;
    inquiry->started_ns = dg_now_ns();
    inquiry->output[inquiry->output_size = 0] = '\0';
    if (pipe2(fds, O_CLOEXEC) < 0) {
        inquiry->answered(inquiry->context, STATUS_CANNOT_RUN, "");
        return;
    }

    const pid_t slave = getpid();
    const pid_t child = fork();
    if (child == 0)
        chaperone(inquiry, argument, fds[1], slave);
    close(fds[1]);
    if (child < 0) {
        close(fds[0]);
        inquiry->answered(inquiry->context, STATUS_CANNOT_RUN, "");
        return;
    }
    setpgid(child, child); /* in both, so that the group is there whichever runs first */
    inquiry->pid = child;
    fcntl(fds[0], F_SETFL, O_NONBLOCK);
    dg_watch_start(inquiry->loop, &inquiry->pipe, fds[0], read_output, inquiry);
    poll_later(inquiry);
}

void dg_inquiry_cancel(struct dg_inquiry *inquiry)
{
    if (inquiry->pid) {
        kill(-inquiry->pid, SIGKILL);
        waitpid(inquiry->pid, NULL, WNOHANG);
    }
    inquiry->pid = 0;
    dg_timer_stop(&inquiry->timer);
    dg_watch_close(&inquiry->pipe);
}
