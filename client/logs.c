/* Writing out what a submitted job's tasks have printed. */
#include "base/file.h"
#include "client/ask.h"

struct log_writer {
    struct dg_client *client;
    int fd;
    unsigned task, attempt; /* of what was written last; attempts count from 1 */
};

static int write_logs(void *context, const struct dg_reply *page, struct dg_error *error)
{
    struct log_writer *writer = context;

    for (size_t i = 0; i < page->logs.count; i++) {
        const struct dg_log_view *log = &page->logs.items[i];

        if (writer->attempt > 0 && log->task == writer->task && log->attempt != writer->attempt)
            dg_client_notice(writer->client, "task %u has started again, as attempt %u", log->task,
                             log->attempt);
        writer->task = log->task;
        writer->attempt = log->attempt;
        if (dg_write_waiting(writer->fd, log->text.data, log->text.size) < 0)
            return dg_error_errno(error, "cannot write the logs");
    }
    return 0;
}

int dg_client_logs(struct dg_client *client, uint64_t job, int task, unsigned flags, int fd,
                   struct dg_error *error)
{
    const struct dg_message request = {
        .type = DG_MSG_LOGS,
        .job = job,
        .logs = {.task = (unsigned)DG_MAX(task, 0),
                 .only = task >= 0,
                 .is_stderr = flags & DG_LOGS_STDERR,
                 .follow = flags & DG_LOGS_FOLLOW},
    };

    return dg_client_page(client, &request, write_logs,
                          &(struct log_writer){.client = client, .fd = fd}, error);
}
