#include "commands/common.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

static void log_notice(void *context, const char *text)
{
    (void)context;
    dg_log("%s", text);
}

int dg_perform(dg_action *action, void *context)
{
    struct dg_client *client = NULL;
    struct dg_error error;
    int rc = dg_client_new(&client, NULL, &error);

    if (rc == 0) {
        dg_client_on_notice(client, log_notice, NULL);
        rc = action(client, context, &error);
    }
    dg_client_free(client);
    if (rc == 0)
        return DG_EXIT_SUCCESS;
    if (*error.text)
        return dg_log_error(&error);
    return rc == -EINVAL ? DG_EXIT_BAD_INPUT : DG_EXIT_FAILURE;
}

int dg_error_told(struct dg_error *error, int code)
{
    return dg_error_set(error, code, "%s", "");
}

int dg_print(struct dg_buffer *text, struct dg_error *error)
{
    int rc = text->failed ? dg_error_no_memory(error) : 0;

    if (rc == 0 && dg_write_waiting(STDOUT_FILENO, text->data, text->size) < 0 && errno != EPIPE)
        rc = dg_error_errno(error, "cannot write the result");
    dg_buffer_free(text);
    return rc;
}

int dg_parse_job(const struct dg_usage *usage, const char *word, uint64_t *job)
{
    if (dg_parse_whole(word, INT64_MAX, job) && *job > 0)
        return DG_OPTIONS_GO_ON;
    return dg_usage_error(usage, "\"%.80s\" is not a job's number", word);
}

int dg_parse_jobs(const struct dg_usage *usage, char **words)
{
    int status = dg_parse_anywhere(usage, words);

    for (uint64_t job; status == DG_OPTIONS_GO_ON && *words; words++)
        status = dg_parse_job(usage, *words, &job);
    return status;
}

static int parse_duration(void *ms, const char *value, struct dg_error *error)
{
    const int rc = dg_parse_duration(value, ms, error);

    return rc == 0 && *(uint64_t *)ms == 0 ? dg_error_set(error, -EINVAL, "it must not be 0") : rc;
}

struct dg_option dg_duration_option(const char *name, const char *help, uint64_t *ms)
{
    return (struct dg_option){name, .value = "TIME", .help = help, .parse = parse_duration,
                              .context = ms};
}
