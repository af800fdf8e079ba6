#include "minimpiexec/ssh.h"

#include <errno.h>
#include <ifaddrs.h>
#include <limits.h>
#include <netdb.h>
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/shell.h"
#include "minimpiexec/envoy.h"

#define GLANCE_NS (200 * DG_US)

enum {
    STATUS_NOT_FOUND = 127,
};

static bool is_own_address(const char *text)
{
    struct ifaddrs *list;
    char own[NI_MAXHOST];
    bool is_own = false;

    if (getifaddrs(&list) < 0)
        return false;
    for (const struct ifaddrs *item = list; item && !is_own; item = item->ifa_next)
        is_own = item->ifa_addr &&
                 getnameinfo(item->ifa_addr, sizeof(struct sockaddr_in6), own, sizeof own, NULL, 0,
                             NI_NUMERICHOST) == 0 &&
                 strcasecmp(own, text) == 0;
    freeifaddrs(list);
    return is_own;
}

bool dg_is_this_host(const char *name)
{
    char own[HOST_NAME_MAX + 1] = "";
    const bool is_address = name[strspn(name, "0123456789.")] == '\0' || strchr(name, ':');

    if (is_address)
        return is_own_address(name);
    gethostname(own, sizeof own - 1);
    if (!strchr(name, '.'))
        own[strcspn(own, ".")] = '\0';
    return strcasecmp(name, "localhost") == 0 || strcasecmp(name, own) == 0;
}

/* ssh stays in the terminal's process group, so that it can ask for a password. It must then
 * outlive Ctrl-C, which is for the ranks, and does so if it finds SIGINT ignored. */
static _Noreturn void become(const char *const *words, int fd, pid_t parent)
{
    sigset_t none;

    signal(SIGINT, SIG_IGN);
    signal(SIGPIPE, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() == parent && dup2(fd, STDIN_FILENO) >= 0 && dup2(fd, STDOUT_FILENO) >= 0)
        execv(words[0], (char *const *)words);
    _exit(STATUS_NOT_FOUND);
}

static int spawn(const char *const *words, pid_t *pid, int *fd, struct dg_error *error)
{
    const pid_t parent = getpid();
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return dg_error_errno(error, "cannot make a socket");

    const pid_t child = fork();
    if (child == 0)
        become(words, ends[1], parent);

    const int rc = child < 0 ? dg_error_errno(error, "cannot start a process") : 0;
    close(ends[1]);
    if (rc < 0) {
        close(ends[0]);
        return rc;
    }
    *pid = child;
    *fd = ends[0];
    return 0;
}

int dg_ssh_start(const char *command, const char *host, pid_t *pid, int *fd, struct dg_error *error)
{
    struct dg_buffer local = {0};
    struct dg_buffer remote = {0};
    char self[PATH_MAX] = "";

    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return dg_error_errno(error, "cannot find this program's own path");
    if (dg_is_this_host(host))
        return spawn((const char *[]){self, DG_ENVOY_OPTION, NULL}, pid, fd, error);

    dg_buffer_printf(&local, "exec ");
    if (access(command, X_OK) == 0)
        dg_append_shell_word(&local, command);
    else
        dg_buffer_printf(&local, "%s", command);
    dg_buffer_printf(&local, " \"$@\"");
    dg_buffer_printf(&remote, "exec ");
    dg_append_shell_word(&remote, self);
    dg_buffer_printf(&remote, " " DG_ENVOY_OPTION);

    const char *const words[] = {"/bin/sh", "-c",        local.data, "minimpiexec",
                                 host,      remote.data, NULL};
    const int rc =
        local.failed || remote.failed ? dg_error_no_memory(error) : spawn(words, pid, fd, error);
    dg_buffer_free(&local);
    dg_buffer_free(&remote);
    return rc;
}

int dg_ssh_finish(pid_t pid, uint64_t deadline_ns)
{
    const struct timespec glance = dg_timespec(GLANCE_NS);
    int status = 0;

    while (waitpid(pid, &status, WNOHANG) == 0) {
        if (dg_now_ns() >= deadline_ns) {
            kill(pid, SIGKILL);
            waitpid(pid, &status, 0);
            break;
        }
        nanosleep(&glance, NULL);
    }
    return status;
}
