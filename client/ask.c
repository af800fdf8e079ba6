#include "client/ask.h"

#include <errno.h>
#include <time.h>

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

int dg_client_offer(struct dg_client *client, const struct dg_message *request,
                    const struct dg_bundle *files, struct dg_message *reply, struct dg_error *error)
{
    return expect_one_job(put_question(&(struct question){client, files, reply}, request, error),
                          reply, error);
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
