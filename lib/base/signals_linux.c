#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/signals.h"

void dg_process_prepare(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return;
}

int dg_signals_open(int extra, struct dg_error *error)
{
    struct sigaction hangup;
    sigset_t wanted;

    sigemptyset(&wanted);
    sigaddset(&wanted, SIGINT);
    sigaddset(&wanted, SIGTERM);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&wanted, SIGHUP);
    if (extra)
        sigaddset(&wanted, extra);
    pthread_sigmask(SIG_BLOCK, &wanted, NULL);

    const int fd = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
    return fd < 0 ? dg_error_errno(error, "cannot watch for signals") : fd;
}

int dg_signals_take(int fd)
{
    struct signalfd_siginfo info;

    return read(fd, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

static void stop(void *loop)
{
    dg_loop_stop(loop);
}

int dg_loop_run_until(struct dg_loop *loop, int fd, struct dg_error *error)
{
    struct dg_watch watch = {0};

    dg_watch_start(loop, &watch, fd, stop, loop);
    const int rc = dg_loop_run(loop);
    dg_watch_stop(&watch);
    errno = -rc;
    return rc < 0 ? dg_error_errno(error, "cannot wait for events") : 0;
}
