#include "bystanders.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <deskgrid/checkpoint.h>

#include "base/file.h"
#include "fuzz.h"
#include "launch/sentinel.h"
#include "owner/owner.h"
#include "work/keeper.h"
#include "work/layout.h"
#include "work/process.h"

enum {
    KEEPER_LIMIT = 4,
    TASK_LIMIT = 8,
    FIRST_PID = 1 << 30, /* which Linux never gives out */
};

static struct bystanders {
    int keeper_fds[KEEPER_LIMIT];
    unsigned keepers, keepers_run;
    bool is_starting_keeper;
    int tasks, tasks_ended, tasks_reaped, status;
    int voice_fd; /* these three are of the last task */
    bool is_worker;
    char requests[PATH_MAX];
} all;

static int signal_fd = -1;

/* Keepers. */

WRAP(int, dg_keeper_spawn, int channel_fd, pid_t *pid, struct dg_error *error)
{
    if (all.keepers == KEEPER_LIMIT)
        return dg_error_set(error, -EAGAIN, "cannot start a process");
    all.keeper_fds[all.keepers++] = dup(channel_fd);
    *pid = FIRST_PID - 1;
    return 0;
}

WRAP(void, dg_channel_open, struct dg_channel *channel, struct dg_loop *loop, int fd,
     const struct dg_channel_handler *handler, void *context)
{
    if (all.is_starting_keeper) { /* which expects its socket to be DG_KEEPER_FD */
        close(fd);
        fd = all.keeper_fds[all.keepers_run++];
    }
    all.is_starting_keeper = false;
    __real_dg_channel_open(channel, loop, fd, handler, context);
}

void bystanders_run_keeper(void)
{
    all.is_starting_keeper = all.keepers_run < all.keepers;
    if (all.is_starting_keeper)
        require(dg_keeper_run() == 0);
}

void bystanders_forget(void)
{
    while (all.keepers_run < all.keepers)
        close(all.keeper_fds[all.keepers_run++]);
    if (all.voice_fd > 0)
        close(all.voice_fd);
    eventfd_read(signal_fd, &(eventfd_t){0});
    all = (struct bystanders){0};
}

/* Tasks. */

WRAP(int, dg_process_start, const struct dg_process *process, pid_t *pid, int *refusal,
     struct dg_error *error)
{
    if (all.tasks == TASK_LIMIT)
        return dg_error_set(error, -EAGAIN, "cannot start a process");
    require(write(process->standard_fds[STDERR_FILENO], "hello\n", 6) != 0);
    if (all.voice_fd > 0)
        close(all.voice_fd);
    all.is_worker = strcmp(process->arguments[0], DG_WORKER_NAME) == 0;
    all.voice_fd = process->inherited_count > 0 ? dup(process->inherited_fds[all.is_worker]) : 0;
    *pid = FIRST_PID + all.tasks++;
    *refusal = 0;
    return dg_path_join(all.requests, process->folder, DG_CHECKPOINT_FOLDER DG_COMMIT_REQUESTS,
                        error);
}

void bystanders_speak(const struct dg_reader *bytes)
{
    uint8_t header[4];

    if (all.voice_fd <= 0)
        return;
    dg_put_fixed(header, dg_reader_left(bytes), sizeof header);
    dg_write_all(all.voice_fd, header, all.is_worker ? 0 : sizeof header);
    dg_write_all(all.voice_fd, bytes->at, dg_reader_left(bytes));
}

void bystanders_commit(const struct dg_reader *bytes)
{
    const int fd = open(all.requests, O_WRONLY | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return;
    dg_write_all(fd, bytes->at, dg_reader_left(bytes));
    close(fd);
}

void bystanders_end_tasks(int status)
{
    all.tasks_ended = all.tasks;
    all.status = status;
    if (all.tasks_reaped < all.tasks_ended)
        eventfd_write(signal_fd, 1);
}

WRAP(pid_t, waitpid, pid_t pid, int *status, int options)
{
    (void)options;
    if (status)
        *status = pid == -1 ? all.status : 0;
    if (pid != -1)
        return pid;
    return all.tasks_reaped < all.tasks_ended ? FIRST_PID + all.tasks_reaped++ : 0;
}

WRAP(int, dg_signals_open, int extra, struct dg_error *error)
{
    (void)extra, (void)error;
    if (signal_fd < 0)
        signal_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    return signal_fd;
}

WRAP(int, dg_signals_take, int fd)
{
    eventfd_t count;

    return eventfd_read(fd, &count) == 0 ? SIGCHLD : 0;
}

WRAP(int, kill, pid_t pid, int signal)
{
    (void)signal;
    require(abs(pid) >= FIRST_PID - 1);
    return 0;
}

/* What would reach this process's own family, or the machine. */

WRAP(void, dg_keeper_settle, void)
{
}
WRAP(void, dg_adopt_orphans, void)
{
}
WRAP(void, dg_kill_strays, void)
{
}
WRAP(void, dg_thaw_descendants, void)
{
}
WRAP(void, dg_kill_descendants, void)
{
}

WRAP(void, dg_signal_listeners, int signal)
{
    (void)signal;
}

WRAP(void, dg_freeze_descendants, const pid_t *roots, size_t count)
{
    (void)roots, (void)count;
}

WRAP(void, dg_kill_children, bool (*is_spared)(void *context, pid_t pid), void *context)
{
    (void)is_spared, (void)context;
}

WRAP(void, dg_reap_children, bool (*is_spared)(void *context, pid_t pid), void *context)
{
    (void)is_spared, (void)context;
}

WRAP(void, dg_sentinel_post, struct dg_sentinel *sentinel, const char *home)
{
    (void)sentinel, (void)home;
}

WRAP(int, dg_sandbox_plan, struct dg_sandbox_plan *plan, const struct dg_sandbox_options *options,
     const struct dg_loan *loan, struct dg_error *error)
{
    (void)options, (void)loan, (void)error;
    *plan = (struct dg_sandbox_plan){.level = "none"};
    return 0;
}

WRAP(int, dg_owner_open, struct dg_owner **out, struct dg_loop *loop, const char *state,
     bool is_dedicated, const struct dg_owner_options *options,
     const struct dg_owner_handler *handler, void *context, struct dg_error *error)
{
    (void)loop, (void)state, (void)is_dedicated, (void)options, (void)handler, (void)context;
    (void)error;
    *out = NULL;
    return 0;
}

/* These would only take most of the time. */

WRAP(unsigned, dg_gauge_speed, void)
{
    return 100;
}

WRAP(int, dg_file_copy, const char *from, const char *to, mode_t mode, struct dg_error *error)
{
    if (strcmp(from, DG_OWN_PROGRAM) != 0)
        return __real_dg_file_copy(from, to, mode, error);
    fuzz_write_file(to, "", 0);
    return 0;
}

WRAP(int, nanosleep, const struct timespec *duration, struct timespec *left)
{
    (void)duration, (void)left;
    return 0;
}
