/* The page's questions are the master's XML requests: /api/v1/tasks?job=7&limit=50 is
 * <tasks job="7" limit="50"/>, under the same permissions, and the <reply> goes back as JSON. */
#include <errno.h>
#include <string.h>

#include "base/tree.h"
#include "dashboard/internal.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyz0123456789_"

/* So that no answer keeps the loop for long. */
enum {
    JOB_LIMIT = 1000,
    TASK_LIMIT = 1000,
    TASK_SPAN = 25000,
    LOG_LIMIT = 256 * 1024,
};

static bool is_plain(const char *text)
{
    return *text && !text[strspn(text, PLAIN)];
}

int dg_visit_read_query(const struct dg_visit *visit, const char *name, struct dg_message *message,
                        struct dg_error *error)
{
    const struct dg_http_request *request = visit->request;
    struct dg_buffer xml = {0};

    for (size_t i = 0; i < request->parameter_count; i++)
        if (!is_plain(request->parameters[i].name) || !is_plain(request->parameters[i].value))
            return dg_error_set(error, -EINVAL, "a parameter is a whole number, true or false");
    dg_buffer_printf(&xml, "<%s", name);
    for (size_t i = 0; i < request->parameter_count; i++)
        dg_buffer_printf(&xml, " %s='%s'", request->parameters[i].name,
                         request->parameters[i].value);

    const int rc = dg_buffer_printf(&xml, "/>") < 0
                       ? dg_error_no_memory(error)
                       : dg_message_decode(message, xml.data, xml.size, error);
    dg_buffer_free(&xml);
    return rc == -EPROTONOSUPPORT ? -EINVAL : rc;
}

/* In a query, 0 stands for no limit. */
static void bound(unsigned *value, unsigned limit)
{
    *value = *value ? DG_MIN(*value, limit) : limit;
}

static void bound_query(struct dg_message *message)
{
    if (message->type == DG_MSG_JOBS) {
        bound(&message->jobs.limit, JOB_LIMIT);
    } else if (message->type == DG_MSG_TASKS) {
        bound(&message->tasks.limit, TASK_LIMIT);
        bound(&message->tasks.span, TASK_SPAN);
    } else if (message->type == DG_MSG_LOGS) {
        message->logs.only = true;
        bound(&message->logs.limit, LOG_LIMIT);
    }
}

static void write_reply(void *context, const struct dg_message *message)
{
    struct dg_http_response *response = context;

    response->type = DG_JSON_TYPE;
    dg_record_write_json(&response->body, &dg_reply_schema, &message->reply);
}

int dg_route_question(struct dg_visit *visit, struct dg_error *error)
{
    struct dg_message message;
    int rc = dg_visit_read_query(visit, dg_path_name(visit->request->path), &message, error);

    if (rc < 0)
        return rc;
    bound_query(&message);
    rc = dg_master_answer(visit->dashboard->master, &visit->member, &message,
                          (struct dg_outlet){write_reply, visit->response}, error);
    dg_arena_free(&message.arena);
    return rc;
}
