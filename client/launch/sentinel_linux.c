#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "client/ask.h"
#include "launch/sentinel.h"

static _Noreturn void stand_guard(int fd, const char *home)
{
    struct dg_message cancel = {.type = DG_MSG_CANCEL, .cancel = {.discard = true}};
    struct dg_message reply;
    struct dg_client *client;

    /* Out of the client's process group, and off the pipes whose end others wait for. */
    setsid();
    prctl(PR_SET_NAME, "deskgrid-guard");
    dup2(fd, STDIN_FILENO);
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);

    while (read(STDIN_FILENO, &cancel.job, sizeof cancel.job) > 0)
        continue;
    if (cancel.job != 0 && dg_client_new(&client, home, NULL) == 0) {
        dg_client_ask(client, &cancel, &reply, NULL);
        dg_client_free(client);
    }
    _exit(0);
}

void dg_sentinel_post(struct dg_sentinel *sentinel, const char *home)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return;

    const pid_t pid = fork();
    if (pid == 0)
        stand_guard(ends[0], home);
    close(ends[0]);
    if (pid < 0)
        close(ends[1]);
    else
        *sentinel = (struct dg_sentinel){pid, ends[1]};
}

void dg_sentinel_guard(const struct dg_sentinel *sentinel, uint64_t job)
{
    if (sentinel->pid > 0)
        dg_write_all(sentinel->fd, &job, sizeof job);
}

void dg_sentinel_dismiss(struct dg_sentinel *sentinel)
{
    if (sentinel->pid <= 0)
        return;
    kill(sentinel->pid, SIGKILL);
    waitpid(sentinel->pid, NULL, 0);
    close(sentinel->fd);
    *sentinel = (struct dg_sentinel){0};
}
