#include "work/commits.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include <deskgrid/checkpoint.h>

#include "base/file.h"
#include "protocol/rules.h"
#include "work/harvest.h"

static void reply(struct dg_commits *commits, const char *problem)
{
    struct dg_commit_answer answer = {.caller = commits->caller};

    snprintf(answer.problem, sizeof answer.problem, "%s", problem ? problem : "");
    dg_write_all(commits->answers_fd, &answer, sizeof answer); /* full only if nobody listens */
    commits->caller = 0;
    commits->requests.events = POLLIN;
}

static void discard(const struct dg_harvest_plan *plan, const struct dg_files *files)
{
    char path[PATH_MAX];

    for (size_t i = 0; i < files->count; i++)
        if (dg_shelf_path(path, plan->job_folder, plan->mark, files->items[i].hash, NULL) == 0)
            unlink(path);
}

/* A commit that fails uses up its number too, so that a gang's ranks stay in step. */
static void take_snapshot(struct dg_commits *commits)
{
    const char *everything = DG_EVERYTHING;
    const struct dg_harvest_plan plan = {
        commits->workspace, commits->keeper->site->folder,      DG_CHECKPOINT_FOLDER,
        {&everything, 1},   {commits->unit, ++commits->number}, .is_in_use = true,
    };
    struct dg_harvest harvest = {0};
    struct dg_error error;

    if (dg_harvest(&harvest, &plan, &error) < 0) {
        discard(&plan, &harvest.files);
        reply(commits, error.text);
    } else {
        dg_channel_send(
            &commits->keeper->slave,
            &(struct dg_message){
                .type = DG_MSG_CHECKPOINT,
                .attempt = commits->unit.attempt,
                .rank = commits->unit.task,
                .checkpoint = {commits->unit.task, commits->number, .files = harvest.files},
            });
    }
    dg_arena_free(&harvest.arena);
}

static void on_request(void *context)
{
    struct dg_commits *commits = context;
    struct dg_commit_request request;

    if (read(commits->requests.fd, &request, sizeof request) != sizeof request || !request.caller)
        return;
    commits->caller = request.caller;
    commits->requests.events = 0;
    if (request.version == DG_COMMIT_VERSION)
        take_snapshot(commits);
    else
        reply(commits, "the program was built for a newer deskgrid than this slave's");
}

/* For reading and writing, so that neither end ever finds the other missing. */
static int open_fifo(const struct dg_commits *commits, const char *name)
{
    return openat(commits->workspace->fd, name, O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
}

static int open_fifos(struct dg_commits *commits, struct dg_error *error)
{
    dg_commits_close(commits);
    commits->answers_fd = open_fifo(commits, DG_CHECKPOINT_FOLDER DG_COMMIT_ANSWERS);
    if (commits->answers_fd < 0)
        return dg_error_errno(error, "cannot open a FIFO");

    const int fd = open_fifo(commits, DG_CHECKPOINT_FOLDER DG_COMMIT_REQUESTS);
    if (fd < 0) {
        close(commits->answers_fd);
        return dg_error_errno(error, "cannot open a FIFO");
    }
    dg_watch_start(&commits->keeper->loop, &commits->requests, fd, on_request, commits);
    commits->repairs = commits->workspace->repairs;
    return 0;
}

int dg_commits_begin(struct dg_commits *commits, const struct dg_assignment *assignment,
                     struct dg_error *error)
{
    commits->unit = assignment->unit;
    commits->number = assignment->checkpoint.number;
    commits->is_warned = commits->is_saved = false;
    commits->requests.events = POLLIN;
    /* A FIFO that has been used is made anew, and so holds nothing of the last task's. */
    return commits->repairs == commits->workspace->repairs ? 0 : open_fifos(commits, error);
}

void dg_commits_answer(struct dg_commits *commits, const struct dg_checkpoint *kept)
{
    if (!commits->caller || kept->task != commits->unit.task || kept->number != commits->number)
        return;
    commits->is_saved =
        commits->is_warned && !kept->problem && commits->number > commits->number_at_warning;
    reply(commits, kept->problem);
}

void dg_commits_warn(struct dg_commits *commits)
{
    commits->is_warned = true;
    commits->number_at_warning = commits->number;
    if (dg_watch_is_started(&commits->requests))
        mknodat(commits->workspace->fd, DG_CHECKPOINT_FOLDER DG_EVICTION_FLAG, S_IFREG | 0600, 0);
}

void dg_commits_end(struct dg_commits *commits)
{
    commits->caller = 0;
    commits->requests.events = 0;
}

void dg_commits_close(struct dg_commits *commits)
{
    if (dg_watch_is_started(&commits->requests))
        close(commits->answers_fd);
    dg_watch_close(&commits->requests);
    commits->caller = 0;
}
