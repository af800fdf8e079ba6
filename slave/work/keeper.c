#include "work/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/signals.h"
#include "work/layout.h"
#include "work/libraries.h"
#include "work/process.h"
#include "work/records.h"

static int open_lines(struct dg_keeper *keeper, struct dg_error *error)
{
    const struct dg_job_spec *spec = keeper->spec;
    char path[PATH_MAX];

    if (!spec->array.lines)
        return 0;
    dg_lines_close(&keeper->lines);
    for (size_t i = 0; i < spec->libraries.count; i++) {
        const struct dg_file *file = &spec->libraries.items[i];

        if (file->hash && strcmp(file->path, spec->array.lines) == 0 &&
            dg_path_join(path, keeper->site->cache, file->hash, NULL) == 0)
            return dg_lines_open(&keeper->lines, path, error);
    }
    return dg_error_set(error, -EINVAL, "the job's list of lines is not among its files");
}

int dg_keeper_furnish(struct dg_keeper *keeper, struct dg_error *error)
{
    const struct dg_job_spec *spec = keeper->spec;
    char shared[PATH_MAX];
    const struct dg_sandbox_job job = {shared, spec->needs.cores, spec->needs.memory,
                                       spec->needs.disk, .is_gang = spec->mpi.ranks > 0};
    int rc;

    if (keeper->is_furnished || !keeper->site->folder)
        return 0;
    if ((rc = dg_path_join(shared, keeper->site->folder, DG_SHARED_FOLDER, error)) < 0)
        return rc;
    if (!keeper->sandbox && (rc = dg_sandbox_open(&keeper->sandbox, &keeper->loop,
                                                  keeper->site->sandbox, &job, error)) < 0)
        return rc;
    if ((rc = dg_libraries_install(keeper->site, spec, error)) < 0 ||
        (rc = open_lines(keeper, error)) < 0)
        return rc;
    keeper->is_furnished = true;
    return 0;
}

uint64_t dg_keeper_now_ns(const struct dg_keeper *keeper)
{
    return (keeper->is_frozen ? keeper->changed_ns : dg_now_ns()) - keeper->frozen_ns;
}

void dg_describe_overrun(uint64_t limit_ms, struct dg_error *why)
{
    dg_error_set(why, -ETIMEDOUT, "ran for more than its time limit of %.10g s",
                 (double)limit_ms / 1000);
}

static void freeze(struct dg_keeper *keeper)
{
    dg_freeze_descendants(&(pid_t){getpid()}, 1);
    if (!keeper->is_frozen)
        keeper->changed_ns = dg_now_ns();
    keeper->is_frozen = true;
}

static void thaw(struct dg_keeper *keeper)
{
    const uint64_t now_ns = dg_now_ns();

    if (!keeper->is_frozen)
        return;
    keeper->is_frozen = false;
    keeper->frozen_ns += now_ns - keeper->changed_ns;
    keeper->changed_ns = now_ns;
    dg_thaw_descendants();
    keeper->duty->thawed(keeper->part);
}

uint64_t dg_keeper_warn(struct dg_keeper *keeper)
{
    dg_signal_listeners(SIGUSR1);
    thaw(keeper);
    return keeper->spec->warning_s * DG_SECOND;
}

static void take_order(struct dg_keeper *keeper, struct dg_message *message)
{
    const bool is_gang = message->type == DG_MSG_LAUNCH;

    dg_message_keep(&keeper->order, message);
    keeper->spec = is_gang ? &keeper->order.launch.spec : &keeper->order.brief.spec;
    keeper->duty = is_gang ? &dg_crew_duty : &dg_seat_duty;
    keeper->part = keeper->duty->open(keeper);
    if (!keeper->part)
        dg_loop_stop(&keeper->loop);
}

static void on_message(void *context, struct dg_message *message)
{
    struct dg_keeper *keeper = context;

    if (message->type == DG_MSG_SITE) {
        dg_message_keep(&keeper->site_message, message);
    } else if (message->type == DG_MSG_LAUNCH || message->type == DG_MSG_BRIEF) {
        take_order(keeper, message);
    } else if (!keeper->part) {
        return;
    } else if (message->type == DG_MSG_RELEASE) {
        dg_loop_stop(&keeper->loop);
    } else if (message->type == DG_MSG_OUTPUT_RECEIPT) {
        dg_output_window_confirm(&keeper->window, message->receipt.bytes);
    } else if (message->type != DG_MSG_HOLD) {
        keeper->duty->handle(keeper->part, message);
    } else if (message->hold.held) {
        freeze(keeper);
    } else {
        thaw(keeper);
    }
}

static void on_slave_gone(void *context, const struct dg_error *error)
{
    struct dg_keeper *keeper = context;

    if (error)
        dg_log_error(error);
    keeper->takes_job_folder = !error;
    dg_loop_stop(&keeper->loop);
}

static void on_signal(void *context)
{
    struct dg_keeper *keeper = context;
    const int signal = dg_signals_take(keeper->signals.fd);
    int status;

    if (signal != SIGCHLD && signal != 0) {
        dg_loop_stop(&keeper->loop);
        return;
    }
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        if (keeper->part)
            keeper->duty->reaped(keeper->part, pid, status);
}

static void clear_up(struct dg_keeper *keeper)
{
    const struct dg_site *site = keeper->site;
    char own[PATH_MAX];

    dg_channel_close(&keeper->slave);
    dg_kill_children(NULL, NULL);
    if (keeper->part)
        keeper->duty->close(keeper->part);
    dg_sandbox_close(keeper->sandbox);
    dg_lines_close(&keeper->lines);
    if (site->folder && keeper->takes_job_folder)
        dg_tree_remove(site->folder);
    else if (site->folder && dg_workspace_folder(own, site->folder, site->keeper, NULL) == 0)
        dg_tree_remove(own);
    dg_arena_free(&keeper->site_message.arena);
    dg_arena_free(&keeper->order.arena);
    dg_loop_free(&keeper->loop);
}

int dg_keeper_run(void)
{
    static const struct dg_channel_handler handler = {on_message, on_slave_gone};
    struct dg_keeper keeper = {.site = &keeper.site_message.site};
    struct dg_error error;

    dg_keeper_settle();
    dg_adopt_orphans();

    const int signal_fd = dg_signals_open(SIGCHLD, &error);
    if (signal_fd < 0)
        return dg_log_error(&error);
    dg_loop_init(&keeper.loop);
    dg_watch_start(&keeper.loop, &keeper.signals, signal_fd, on_signal, &keeper);
    /* The original stays open, so that the slave sees the channel end only when all is done. */
    dg_channel_open(&keeper.slave, &keeper.loop, fcntl(DG_KEEPER_FD, F_DUPFD_CLOEXEC, 0), &handler,
                    &keeper);
    dg_output_window_init(&keeper.window, &keeper.loop, &keeper.slave);

    const int rc = dg_loop_run(&keeper.loop);
    clear_up(&keeper);
    dg_keeper_prepare_exit();
    return rc < 0 ? DG_EXIT_FAILURE : DG_EXIT_SUCCESS;
}
