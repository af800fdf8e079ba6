#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "client/submit.h"
#include "commands/commands.h"
#include "commands/common.h"
#include "commands/dry_run.h"
#include "order/job_file.h"
#include "order/settings.h"

struct submission {
    struct dg_order order;
    const char *job_file;
};

static int submit(struct dg_client *client, void *context, struct dg_error *error)
{
    struct submission *submission = context;
    struct dg_order *order = &submission->order;
    struct dg_buffer text = {0};
    struct dg_message reply;
    int rc = submission->job_file ? dg_job_file_read(order, submission->job_file, error) : 0;

    if (rc < 0 || (rc = dg_client_prepare(client, order, false, error)) < 0)
        return rc;
    if (order->is_dry_run)
        return dg_show_dry_run(client, order, error);
    if ((rc = dg_client_submit(client, order, &reply, error)) < 0)
        return rc;

    const uint64_t id = reply.reply.jobs.items->id;
    dg_arena_free(&reply.arena);
    dg_buffer_printf(&text, "%" PRIu64 "\n", id);
    rc = dg_print(&text, error);
    return rc < 0 ? dg_error_wrap(error, rc, "the job is queued as number %" PRIu64, id) : 0;
}

static bool is_job_file(const char *word)
{
    const char *suffix = strrchr(word, '.');

    return suffix && strcasecmp(suffix, ".xml") == 0;
}

static int read_words(struct submission *submission, char **words)
{
    struct dg_order *order = &submission->order;
    struct dg_usage usage = {
        "deskgrid submit",
        "[OPTION]... PROGRAM [ARG]...\n"
        "       deskgrid submit [OPTION]... --lines FILE\n"
        "       deskgrid submit [OPTION]... JOB.xml",
        "Queues a job, and prints its number once the master has it on disk. A PROGRAM with a '/'\n"
        "in it is sent along; a bare name is looked up on the slave's PATH. In ARG, PATH and "
        "GLOB,\n"
        "{task} becomes the task's number. With --lines, {line} in ARG becomes the task's line, "
        "and\n"
        "without a PROGRAM each line is a shell command. Options override a job file.",
        .takes_rest = true};
    const int status = dg_settings_parse(order, DG_FOR_SUBMIT, usage, words);

    if (status != DG_OPTIONS_GO_ON)
        return status;
    if (!words[0])
        return order->lines.path
                   ? status
                   : dg_usage_error(&usage, "give a PROGRAM, --lines FILE or JOB.xml");
    if (!is_job_file(words[0])) {
        dg_order_set_command(order, words);

        return status;
    }
    submission->job_file = words[0];
    usage.takes_rest = false;
    return dg_settings_parse(order, DG_FOR_SUBMIT, usage, words + 1);
}

int dg_command_submit(char **words)
{
    struct submission submission = {0};
    int status = read_words(&submission, words);

    if (status == DG_OPTIONS_GO_ON)
        status = dg_perform(submit, &submission);
    dg_order_free(&submission.order);
    return status;
}
