#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "client/ask.h"
#include "commands/commands.h"
#include "commands/common.h"
#include "views/progress.h"
#include "views/status_line.h"
#include "views/table.h"

/* How long after --timeout the master may take to say how the job stands. */
#define LAST_ANSWER_NS (3 * DG_SECOND)

enum {
    REDRAW_MS = 200,
    CAUSES_TOLD = 8,
    TASKS_NAMED = 12,
};

struct waiting {
    char **jobs;
    uint64_t timeout_ms, deadline_ns;
    bool is_quiet;
    struct dg_status_line bar;
};

static void draw_bar(struct waiting *waiting, struct dg_progress *progress,
                     const struct dg_job_view *job)
{
    struct dg_buffer line = {0};

    dg_progress_write(progress, job, dg_now_ns(), &line);
    if (!line.failed)
        dg_status_line_show(&waiting->bar, line.data);
    dg_buffer_free(&line);
}

/* "3, 7, 9 and 20 more" */
static void name_failed_tasks(struct dg_client *client, const struct dg_job_view *job)
{
    const struct dg_message request = {
        .type = DG_MSG_TASKS, .job = job->id, .tasks = {.limit = TASKS_NAMED, .failed = true}};
    struct dg_buffer list = {0};
    struct dg_message reply;

    if (dg_client_ask(client, &request, &reply, NULL) < 0)
        return;

    const struct dg_task_views *tasks = &reply.reply.tasks;
    for (size_t i = 0; i < tasks->count; i++)
        dg_buffer_printf(&list, "%s%u", i > 0 ? ", " : "", tasks->items[i].task);
    if (tasks->count > 0 && tasks->count < job->tasks.failed)
        dg_buffer_printf(&list, " and %zu more", job->tasks.failed - tasks->count);
    if (list.data)
        dg_log("  the failed tasks are %s", list.data);
    dg_buffer_free(&list);
    dg_arena_free(&reply.arena);
}

static void tell_causes(struct dg_client *client, const struct dg_job_view *job)
{
    const size_t count = DG_MIN(job->failures.count, CAUSES_TOLD);

    for (size_t i = 0; i < count; i++) {
        const struct dg_failure_view *failure = &job->failures.items[i];

        if (failure->count == 1)
            dg_log("  task %u %s", failure->first_task, failure->cause);
        else
            dg_log("  task %u and %u more %s", failure->first_task, failure->count - 1,
                   failure->cause);
    }
    if (job->tasks.failed > count)
        name_failed_tasks(client, job);
}

static void tell_failure(struct dg_client *client, const struct dg_job_view *job)
{
    const bool has_several = job->failures.count > 0 && job->tasks.failed > 1;

    if (has_several && job->state == DG_JOB_FAILED)
        dg_log("job %" PRIu64 " failed in %u of its %u tasks:", job->id, job->tasks.failed,
               job->tasks.total);
    else
        dg_log("job %" PRIu64 " %s%s%s", job->id,
               job->state == DG_JOB_CANCELLED ? "was cancelled" : "failed", job->reason ? ": " : "",
               job->reason ? job->reason : "");
    if (has_several)
        tell_causes(client, job);
    if (job->failures.count > 0)
        dg_log("see 'deskgrid logs %" PRIu64 " --stderr --task %u', and 'deskgrid retry %" PRIu64
               "'",
               job->id, job->failures.items->first_task, job->id);
}

/* How long the master may hold the next answer back; 0 for as long as the job takes. */
static unsigned next_timeout_ms(const struct waiting *waiting)
{
    const uint64_t now_ns = dg_now_ns();
    const uint64_t left_ms = (waiting->deadline_ns - DG_MIN(now_ns, waiting->deadline_ns)) / DG_MS;

    if (waiting->is_quiet && waiting->timeout_ms == 0)
        return 0;
    return (unsigned)DG_MIN(left_ms + 1, waiting->is_quiet ? INT_MAX : REDRAW_MS);
}

/* Returns the state that the job has ended in. */
static int wait_for(struct dg_client *client, struct waiting *waiting, uint64_t id,
                    struct dg_error *error)
{
    struct dg_message request = {.type = DG_MSG_WAIT, .job = id};
    struct dg_progress progress = {0};
    struct dg_message reply;
    int rc;

    do {
        request.wait.timeout_ms = next_timeout_ms(waiting);
        if ((rc = dg_client_ask_about(client, &request, &reply, error)) < 0)
            break;

        const struct dg_job_view *job = reply.reply.jobs.items;
        rc = (int)job->state;
        if (job->state >= DG_JOB_DONE)
            dg_status_line_erase(&waiting->bar);
        else if (dg_now_ns() >= waiting->deadline_ns)
            rc = dg_error_set(error, -ETIMEDOUT, "job %" PRIu64 " is still %s after %s", id,
                              dg_job_state_names[job->state],
                              dg_duration_text(waiting->timeout_ms).text);
        else if (!waiting->is_quiet)
            draw_bar(waiting, &progress, job);
        if (job->state > DG_JOB_DONE)
            tell_failure(client, job);
        else if (job->state == DG_JOB_DONE && !waiting->is_quiet)
            dg_log("job %" PRIu64 " is done: %u task%s", id, job->tasks.done,
                   dg_plural(job->tasks.done));
        dg_arena_free(&reply.arena);
    } while (rc == DG_JOB_QUEUED || rc == DG_JOB_RUNNING);
    dg_status_line_erase(&waiting->bar);
    return rc;
}

static void on_silence(void *client)
{
    struct dg_error error;

    dg_error_set(&error, -ETIMEDOUT, "the time is up, and the master does not answer");
    dg_client_fail(client, &error);
}

static int wait_for_all(struct dg_client *client, void *context, struct dg_error *error)
{
    struct waiting *waiting = context;
    struct dg_timer silence = {0};
    bool has_failed = false;
    int rc = 0;

    dg_client_on_notice(client, dg_status_line_log, &waiting->bar);
    if (waiting->deadline_ns != DG_NEVER)
        dg_timer_start(&client->loop, &silence, waiting->timeout_ms * DG_MS + LAST_ANSWER_NS,
                       on_silence, client);
    for (char **job = waiting->jobs; *job && rc >= 0; job++) {
        rc = wait_for(client, waiting, strtoull(*job, NULL, 10), error);
        has_failed |= rc != DG_JOB_DONE;
    }
    dg_timer_stop(&silence);
    if (rc < 0)
        return rc;
    return has_failed ? dg_error_told(error, -ECANCELED) : 0;
}

int dg_command_wait(char **words)
{
    struct waiting waiting = {.jobs = words, .is_quiet = !dg_is_screen(STDERR_FILENO)};
    const struct dg_option options[] = {
        dg_duration_option("--timeout", "give up, with status 1, after 90s, 10m, ...",
                           &waiting.timeout_ms),
        {"--quiet", "-q", .help = "(or -q) show no progress bar", .flag = &waiting.is_quiet},
        {0},
    };
    const struct dg_usage usage = {
        "deskgrid wait",
        "JOB... [OPTION]...",
        "Waits until a job has ended. The status is 0 only if every task has succeeded. Ctrl-C\n"
        "leaves the job running.",
        options,
        .operands = 1,
        .takes_rest = true};
    const int status = dg_parse_jobs(&usage, words);

    if (status != DG_OPTIONS_GO_ON)
        return status;
    waiting.deadline_ns = waiting.timeout_ms == 0 || waiting.timeout_ms > DG_NEVER / 2 / DG_MS
                              ? DG_NEVER
                              : dg_now_ns() + waiting.timeout_ms * DG_MS;
    return dg_perform(wait_for_all, &waiting);
}
