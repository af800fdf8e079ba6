#include "client/ask.h"

#include <errno.h>
#include <time.h>

#include "base/file.h"
#include "protocol/home.h"
#include "protocol/token.h"
#include "protocol/transfer.h"

#define FOLLOWING_PAUSE_NS (200 * DG_MS)

struct question {
    struct dg_client *client;
    const struct dg_bundle *files; /* that the master may fetch meanwhile; or NULL */
    struct dg_message *reply;
};

static void hear(void *context, struct dg_message *message)
{
    struct question *question = context;

    if (message->type == DG_MSG_FETCH && question->files)
        dg_serve_fetch(message, dg_bundle_source(question->files, message->fetch.hash),
                       (struct dg_outlet){dg_client_send, question->client});
    if (message->type != DG_MSG_REPLY)
        return;
    *question->reply = *message;
    question->reply->arena = dg_arena_take(&message->arena);
    dg_loop_stop(&question->client->loop);
}

static int put_question(struct question *question, const struct dg_message *request,
                        struct dg_error *error)
{
    const bool waits_for_job =
        request->type == DG_MSG_WAIT || (request->type == DG_MSG_LOGS && request->logs.follow);
    const struct dg_conversation conversation = {
        .request = request,
        .hear = hear,
        .context = question,
        .outage_ns = waits_for_job ? DG_LONG_OUTAGE_NS : DG_SHORT_OUTAGE_NS,
    };

    *question->reply = (struct dg_message){.reply = {0}};
    return dg_client_converse(question->client, &conversation, error);
}

int dg_client_require_new_master(struct dg_client *client, struct dg_error *error)
{
    struct dg_message reply;
    const int rc = put_question(&(struct question){client, NULL, &reply},
                                &(struct dg_message){.type = DG_MSG_USAGE}, error);

    dg_arena_free(&reply.arena);
    return rc;
}

int dg_client_ask(struct dg_client *client, const struct dg_message *request,
                  struct dg_message *reply, struct dg_error *error)
{
    const bool limits_a_token =
        request->type == DG_MSG_INVITE && (request->invite.uses > 1 || request->invite.lifetime_s);
    const int rc = limits_a_token ? dg_client_require_new_master(client, error) : 0;

    return rc < 0 ? rc : put_question(&(struct question){client, NULL, reply}, request, error);
}

static int expect_one_job(int rc, struct dg_message *reply, struct dg_error *error)
{
    if (rc < 0 || reply->reply.jobs.count == 1)
        return rc;
    dg_arena_free(&reply->arena);
    return dg_error_set(error, -EPROTO, "cannot understand the master: its reply names no job");
}

int dg_client_ask_about(struct dg_client *client, const struct dg_message *request,
                        struct dg_message *reply, struct dg_error *error)
{
    return expect_one_job(dg_client_ask(client, request, reply, error), reply, error);
}

int dg_client_submit(struct dg_client *client, const struct dg_order *order,
                     struct dg_message *reply, struct dg_error *error)
{
    const struct dg_message request = {.type = DG_MSG_SUBMIT,
                                       .submit = {order->ticket, order->spec}};
    const int rc = put_question(&(struct question){client, &order->bundle, reply}, &request, error);

    if (rc == -EHOSTUNREACH && client->has_met)
        return dg_error_wrap(error, rc,
                             "the job may have been accepted, so see 'deskgrid jobs' first");
    if (rc == 0 && reply->reply.warning)
        dg_client_notice(client, "warning: %s", reply->reply.warning);
    return expect_one_job(rc, reply, error);
}

/* Makes the request ask for what comes after the page. False if that is nothing. */
static bool turn_page(struct dg_message *request, const struct dg_reply *page)
{
    if (request->type == DG_MSG_LOGS) {
        request->logs.task = page->next.task;
        request->logs.task_attempt = page->next.task_attempt;
        request->logs.offset = page->next.offset;
        return page->more;
    }
    if (page->tasks.count == 0)
        return false;
    request->tasks.from = page->tasks.items[page->tasks.count - 1].task + 1;
    return page->more;
}

int dg_client_page(struct dg_client *client, const struct dg_message *request,
                   int (*take)(void *context, const struct dg_reply *page, struct dg_error *error),
                   void *context, struct dg_error *error)
{
    const struct timespec pause = dg_timespec(FOLLOWING_PAUSE_NS);
    struct dg_message next = *request;
    int rc = 0;

    for (bool has_more = true; has_more && rc == 0;) {
        struct dg_message page;

        if ((rc = dg_client_ask(client, &next, &page, error)) < 0)
            break;
        rc = take(context, &page.reply, error);
        has_more = turn_page(&next, &page.reply);
        if (has_more && next.type == DG_MSG_LOGS && next.logs.follow && page.reply.logs.count == 0)
            nanosleep(&pause, NULL);
        dg_arena_free(&page.arena);
    }
    return rc;
}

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
        if (dg_write_all(writer->fd, log->text.data, log->text.size) < 0)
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

/* A home has room for one pool, and would lose the one that it has. */
static int check_home(const char *home, const char *card, struct dg_error *error)
{
    char known[DG_CARD_SIZE];

    if (dg_home_read_master(home, known, NULL) < 0 || dg_card_has_key(card, known))
        return 0;
    return dg_error_set(error, -EINVAL,
                        "%s is logged in to another pool, at %s: set DESKGRID_HOME to a new folder "
                        "for this one",
                        home, dg_card_addresses(known));
}

int dg_client_login(struct dg_client *client, const char *token, struct dg_error *error)
{
    struct dg_message reply;
    struct dg_token parts;
    int rc = dg_token_parse(&parts, token, error);

    if (rc < 0)
        return rc;
    if (parts.role != DG_ROLE_USER)
        return dg_error_set(error, -EINVAL,
                            "that token is for 'deskgrid-slave --join': get one from 'deskgrid "
                            "invite user NAME'");

    const struct dg_message request = {.type = DG_MSG_LOGIN, .login = {parts.secret}};
    if ((rc = check_home(client->home, parts.card, error)) < 0 ||
        (rc = dg_folder_make(client->home, 0700, error)) < 0 ||
        (rc = dg_client_dial(client, parts.card, error)) < 0 ||
        (rc = dg_client_ask(client, &request, &reply, error)) < 0)
        return rc;
    rc = dg_home_write_master(client->home, client->card, error);
    if (rc == 0)
        dg_client_notice(client, "logged in to the pool at %s as %s",
                         dg_card_addresses(client->card),
                         reply.reply.user ? reply.reply.user : "a user");
    dg_arena_free(&reply.arena);
    return rc;
}
