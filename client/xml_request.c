#include "client/xml_request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "client/ask.h"
#include "client/submit.h"
#include "order/job_file.h"
#include "postoffice/xml_reader.h"

struct dg_answer {
    struct dg_buffer text;
    struct dg_xml *tree; /* parsed on first use */
};

/* One dg_client_request. */
struct call {
    struct dg_client *client;
    const struct dg_xml *root;
    const char *path;
    struct dg_buffer *out;
    unsigned line; /* if the request is at fault, and the error does not say where */
};

enum job_need {
    NO_JOB,
    ANY_JOB,
    ONE_JOB,
};

/* Those that go to the master as they are written. */
static const struct {
    enum dg_message_type type;
    enum job_need job;
} plain_requests[] = {
    {DG_MSG_WAIT, ONE_JOB},  {DG_MSG_STATUS, ONE_JOB}, {DG_MSG_TASKS, ONE_JOB},
    {DG_MSG_WHY, ONE_JOB},   {DG_MSG_LOGS, ONE_JOB},   {DG_MSG_CANCEL, ONE_JOB},
    {DG_MSG_RETRY, ONE_JOB}, {DG_MSG_REMOVE, ANY_JOB}, {DG_MSG_JOBS, NO_JOB},
    {DG_MSG_SLAVES, NO_JOB}, {DG_MSG_LATENCY, NO_JOB}, {DG_MSG_USAGE, NO_JOB},
    {DG_MSG_INVITE, NO_JOB}, {DG_MSG_MEMBERS, NO_JOB}, {DG_MSG_REVOKE, NO_JOB},
    {DG_MSG_TUNE, ONE_JOB},  {DG_MSG_DOCTOR, NO_JOB},  {DG_MSG_DASHBOARD, NO_JOB},
};

static int write_page(void *context, const struct dg_reply *page, struct dg_error *error)
{
    struct dg_buffer *out = context;

    for (size_t i = 0; i < page->tasks.count; i++)
        dg_record_write_xml(out, "task", &dg_task_view_schema, NULL, &page->tasks.items[i]);
    for (size_t i = 0; i < page->logs.count; i++)
        dg_record_write_xml(out, "log", &dg_log_view_schema, NULL, &page->logs.items[i]);
    return out->failed ? dg_error_no_memory(error) : 0;
}

static int write_and_free(int rc, struct dg_message *reply, struct dg_buffer *out)
{
    if (rc == 0) {
        dg_message_encode(reply, out);
        dg_arena_free(&reply->arena);
    }
    return rc;
}

int dg_request_write_reply(struct dg_client *client, const struct dg_message *request,
                           struct dg_buffer *out, struct dg_error *error)
{
    const bool is_paged =
        request->type == DG_MSG_LOGS ||
        (request->type == DG_MSG_TASKS && !request->tasks.limit && !request->tasks.span);
    struct dg_message reply;

    if (!is_paged)
        return write_and_free(dg_client_ask(client, request, &reply, error), &reply, out);
    dg_buffer_printf(out, "<reply version=\"%d\">\n", DG_PROTOCOL_VERSION);

    const int rc = dg_client_page(client, request, write_page, out, error);
    dg_buffer_printf(out, "</reply>\n");
    return rc;
}

static int check(struct call *call, const struct dg_form *form, const char *required,
                 struct dg_error *error)
{
    const int rc = dg_form_check(form, call->root, &call->line, error);

    if (rc == 0 && required && !dg_xml_attribute(call->root, required))
        return dg_error_set(error, -EINVAL, "<%s> needs a %s=\"...\"", dg_xml_name(call->root),
                            required);
    return rc;
}

static int pass_on(struct call *call, enum dg_message_type type, enum job_need job,
                   struct dg_error *error)
{
    struct dg_form form = {.attributes = {job == NO_JOB ? NULL : "job"}};
    struct dg_message request;
    int rc;

    for (const struct dg_field *field = dg_message_schema(type)->fields; field->name; field++)
        dg_form_allow(field->element ? form.children : form.attributes,
                      field->element ? field->element : field->name);
    dg_form_allow(form.attributes, "version");
    if ((rc = check(call, &form, job == ONE_JOB ? "job" : NULL, error)) < 0 ||
        (rc = dg_message_from_xml(&request, call->root, error)) < 0)
        return rc;
    call->line = 0;
    if (type == DG_MSG_LOGS && dg_xml_attribute(call->root, "task") &&
        !dg_xml_attribute(call->root, "only"))
        request.logs.only = true;
    rc = dg_request_write_reply(call->client, &request, call->out, error);
    dg_arena_free(&request.arena);
    return rc;
}

static int submit(struct call *call, const struct dg_xml *job, struct dg_error *error)
{
    const bool is_dry = strcmp(dg_xml_name(call->root), dg_message_name(DG_MSG_DRY_RUN)) == 0;
    struct dg_order order = {0};
    struct dg_message reply;
    int rc;

    call->line = 0;
    if ((rc = dg_job_file_take(&order, job, call->path, error)) == 0 &&
        (rc = dg_client_prepare(call->client, &order, false, error)) == 0)
        rc = write_and_free(
            (is_dry ? dg_client_dry_run : dg_client_submit)(call->client, &order, &reply, error),
            &reply, call->out);
    dg_order_free(&order);
    return rc;
}

static int do_job(struct call *call, struct dg_error *error)
{
    return submit(call, call->root, error);
}

static int do_submit(struct call *call, struct dg_error *error)
{
    const struct dg_xml *job = dg_xml_child(call->root, "job");
    const int rc = check(call, &(struct dg_form){{"version"}, .children = {"job"}}, NULL, error);

    if (rc < 0)
        return rc;
    if (!job || dg_xml_next(job, "job"))
        return dg_error_set(error, -EINVAL, "<%s> holds one <job>", dg_xml_name(call->root));
    return submit(call, job, error);
}

static int write_nothing(int rc, struct call *call)
{
    call->line = 0;
    return write_and_free(rc, &(struct dg_message){.type = DG_MSG_REPLY, .reply = {0}}, call->out);
}

static int read_number(const struct call *call, const char *name, uint64_t limit, uint64_t *number,
                       struct dg_error *error)
{
    const char *text = dg_xml_attribute(call->root, name);

    if (!text || dg_parse_whole(text, limit, number))
        return 0;
    return dg_error_set(error, -EINVAL, "%s=\"%.40s\" is not a whole number in range", name, text);
}

static int do_fetch(struct call *call, struct dg_error *error)
{
    static const struct dg_form form = {.attributes = {"job", "task", "to", "version"}};
    const char *to = dg_xml_attribute(call->root, "to");
    const char *path = call->path && !(to && *to == '/') ? call->path : "";
    struct dg_arena arena = {0};
    uint64_t task = UINT64_MAX;
    uint64_t job = 0;
    int rc;

    if ((rc = check(call, &form, "job", error)) < 0 ||
        (rc = read_number(call, "job", INT64_MAX, &job, error)) < 0 ||
        (rc = read_number(call, "task", INT_MAX, &task, error)) < 0)
        return rc;

    const char *folder = dg_arena_printf(&arena, "%.*s%s", (int)(dg_path_name(path) - path), path,
                                         to && *to ? to : ".");
    rc = folder ? dg_client_fetch(call->client, job, task > INT_MAX ? DG_ALL_TASKS : (int)task,
                                  folder, error)
                : dg_error_no_memory(error);
    dg_arena_free(&arena);
    return write_nothing(rc, call);
}

static int do_login(struct call *call, struct dg_error *error)
{
    const int rc =
        check(call, &(struct dg_form){.attributes = {"token", "version"}}, "token", error);

    if (rc < 0)
        return rc;
    return write_nothing(
        dg_client_login(call->client, dg_xml_attribute(call->root, "token"), error), call);
}

/* Those that take work on this side too. */
static const struct {
    const char *name;
    int (*carry_out)(struct call *call, struct dg_error *error);
} local_requests[] = {{"job", do_job},
                      {"submit", do_submit},
                      {"dry-run", do_submit},
                      {"fetch", do_fetch},
                      {"login", do_login}};

static int carry_out(struct call *call, struct dg_error *error)
{
    const char *name = dg_xml_name(call->root);
    const char *known[DG_LENGTH(local_requests) + DG_LENGTH(plain_requests) + 1] = {0};
    size_t count = 0;

    for (size_t i = 0; i < DG_LENGTH(local_requests); i++)
        if (strcmp(known[count++] = local_requests[i].name, name) == 0)
            return local_requests[i].carry_out(call, error);
    for (size_t i = 0; i < DG_LENGTH(plain_requests); i++)
        if (strcmp(known[count++] = dg_message_name(plain_requests[i].type), name) == 0)
            return pass_on(call, plain_requests[i].type, plain_requests[i].job, error);
    call->line = dg_xml_line(call->root);
    return dg_form_refuse_element(name, NULL, known, error);
}

static int answer_text(struct call *call, const void *xml, size_t size, struct dg_error *error)
{
    struct dg_xml *root = NULL;
    int rc = dg_form_parse(&root, xml, size, error);
    bool names_line = rc < 0;

    if (rc == 0) {
        call->root = root;
        rc = carry_out(call, error);
        names_line = rc < 0 && call->line > 0;
        if (names_line)
            dg_error_wrap(error, rc, "line %u", call->line);
    }
    if (names_line && call->path)
        dg_error_wrap(error, rc, "%s", call->path);
    dg_xml_free(root);
    return rc == 0 && call->out->failed ? dg_error_no_memory(error) : rc;
}

int dg_client_request(struct dg_client *client, const void *xml, size_t size, const char *path,
                      struct dg_answer **answer, struct dg_error *error)
{
    struct dg_buffer text = {0};
    struct dg_error failure;
    const int rc = answer_text(&(struct call){.client = client, .path = path, .out = &text}, xml,
                               size, &failure);

    if (rc < 0) {
        dg_buffer_free(&text);
        dg_message_encode(
            &(struct dg_message){.type = DG_MSG_ERROR, .error = {failure.text, rc == -EINVAL}},
            &text);
    }
    if (answer && (*answer = text.failed ? NULL : malloc(sizeof **answer)))
        **answer = (struct dg_answer){.text = text};
    else
        dg_buffer_free(&text);
    if (rc < 0)
        return dg_error_set(error, rc, "%s", failure.text);
    return answer && !*answer ? dg_error_no_memory(error) : 0;
}

const char *dg_answer_text(const struct dg_answer *answer)
{
    return answer->text.data;
}

const struct dg_xml *dg_answer_xml(struct dg_answer *answer)
{
    if (!answer->tree)
        dg_xml_parse(&answer->tree, answer->text.data, answer->text.size, NULL);
    return answer->tree;
}

void dg_answer_free(struct dg_answer *answer)
{
    if (!answer)
        return;
    dg_xml_free(answer->tree);
    dg_buffer_free(&answer->text);
    free(answer);
}
