/* The commands that act on a job, or bring its results. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "client/ask.h"
#include "commands/commands.h"
#include "commands/common.h"

/* One request, for each of the jobs that the words name, or once if they name none. */
struct batch {
    struct dg_message request;
    char **jobs;
};

static void tell_count(const struct dg_message *request, unsigned count)
{
    if (request->type == DG_MSG_RETRY && count == 0)
        dg_log("job %" PRIu64 " has no failed or cancelled task", request->job);
    else if (request->type == DG_MSG_RETRY)
        dg_log("job %" PRIu64 " has %u task%s queued again", request->job, count, dg_plural(count));
    else if (request->job == 0)
        dg_log("removed %u job%s", count, dg_plural(count));
}

static int ask_once(struct dg_client *client, const struct dg_message *request,
                    struct dg_error *error)
{
    struct dg_message reply;
    const int rc = dg_client_ask(client, request, &reply, error);

    if (rc == 0) {
        tell_count(request, reply.reply.count);
        dg_arena_free(&reply.arena);
    }
    return rc;
}

/* A job that is refused does not hold up the others. */
static int ask_for_each(struct dg_client *client, void *context, struct dg_error *error)
{
    struct batch *batch = context;
    int refusal = 0;
    int rc = *batch->jobs ? 0 : ask_once(client, &batch->request, error);

    for (char **job = batch->jobs; *job && rc == 0; job++) {
        batch->request.job = strtoull(*job, NULL, 10);
        rc = ask_once(client, &batch->request, error);
        if (rc == -EACCES || rc == -EINVAL) {
            dg_log_error(error);
            refusal = refusal ? refusal : rc;
            rc = 0;
        }
    }
    return rc == 0 && refusal < 0 ? dg_error_told(error, refusal) : rc;
}

static int act_on_jobs(const char *command, const char *about, enum dg_message_type type,
                       char **words)
{
    const struct dg_usage usage = {command, "JOB...", about, .operands = 1, .takes_rest = true};
    struct batch batch = {{.type = type, .cancel = {0}}, words};
    const int status = dg_parse_jobs(&usage, words);

    return status == DG_OPTIONS_GO_ON ? dg_perform(ask_for_each, &batch) : status;
}

int dg_command_cancel(char **words)
{
    return act_on_jobs("deskgrid cancel", "Stops a job. The results that it has are kept.",
                       DG_MSG_CANCEL, words);
}

int dg_command_retry(char **words)
{
    return act_on_jobs("deskgrid retry", "Runs a job's failed and cancelled tasks again.",
                       DG_MSG_RETRY, words);
}

int dg_command_remove(char **words)
{
    struct batch batch = {{.type = DG_MSG_REMOVE, .remove = {0}}, words};
    struct dg_remove *wish = &batch.request.remove;
    uint64_t age_ms = 0;
    const struct dg_option options[] = {
        {"--ended", .help = "all of your jobs that have ended; for the admin, everyone's",
         .flag = &wish->ended},
        dg_duration_option("--older-than", "those that ended at least 12h, 7d, ... ago", &age_ms),
        {0},
    };
    const struct dg_usage usage = {
        "deskgrid remove", "JOB... | --ended | --older-than TIME",
        "Makes the master forget jobs that have ended, with their logs and outputs.", options,
        .takes_rest = true};
    const int status = dg_parse_jobs(&usage, words);

    if (status != DG_OPTIONS_GO_ON)
        return status;
    wish->age_s = (age_ms + 999) / 1000;
    wish->ended |= age_ms > 0;
    if (wish->ended == (words[0] != NULL))
        return dg_usage_error(&usage, "give either the jobs, or --ended or --older-than");
    return dg_perform(ask_for_each, &batch);
}

struct results {
    uint64_t job;
    int task;
    bool is_stderr, follow;
    const char *folder;
};

static int parse_task(void *context, const char *value, struct dg_error *error)
{
    uint64_t task;

    if (!dg_parse_whole(value, INT_MAX, &task))
        return dg_error_set(error, -EINVAL, "give the number of a task or rank");
    *(int *)context = (int)task;
    return 0;
}

static struct dg_option task_option(struct results *results)
{
    return (struct dg_option){"--task", .value = "T", .help = "only of that task or rank",
                              .parse = parse_task, .context = &results->task};
}

static int get_results(const struct dg_usage *usage, char **words, dg_action *action,
                       struct results *results)
{
    int status = dg_options_parse(usage, words);

    if (status == DG_OPTIONS_GO_ON)
        status = dg_parse_job(usage, words[0], &results->job);
    return status == DG_OPTIONS_GO_ON ? dg_perform(action, results) : status;
}

static int print_logs(struct dg_client *client, void *context, struct dg_error *error)
{
    const struct results *results = context;
    const unsigned flags =
        (results->is_stderr ? DG_LOGS_STDERR : 0) | (results->follow ? DG_LOGS_FOLLOW : 0);
    const int rc = dg_client_logs(client, results->job, results->task, flags, STDOUT_FILENO, error);

    return rc == -EPIPE ? 0 : rc;
}

int dg_command_logs(char **words)
{
    struct results results = {.task = DG_ALL_TASKS};
    const struct dg_option options[] = {
        task_option(&results),
        {"--follow", "-f", .help = "(or -f) go on printing until the tasks have ended",
         .flag = &results.follow},
        {"--stderr", .help = "their standard error instead", .flag = &results.is_stderr},
        {0},
    };
    const struct dg_usage usage = {
        "deskgrid logs", "JOB [OPTION]...",
        "Prints the standard output of each task's last attempt, in the order of the tasks.",
        options, .operands = 1};

    return get_results(&usage, words, print_logs, &results);
}

static int fetch(struct dg_client *client, void *context, struct dg_error *error)
{
    const struct results *results = context;

    return dg_client_fetch(client, results->job, results->task, results->folder, error);
}

int dg_command_fetch(char **words)
{
    struct results results = {.task = DG_ALL_TASKS, .folder = "."};
    const struct dg_option options[] = {
        {"--to", .value = "DIR", .help = "where to put them (default: the current folder)",
         .text = &results.folder},
        task_option(&results),
        {0},
    };
    const struct dg_usage usage = {
        "deskgrid fetch", "JOB [OPTION]...",
        "Puts each task's outputs in DIR/TASK/. What is there already is not fetched again.",
        options, .operands = 1};

    return get_results(&usage, words, fetch, &results);
}
