#include "client/client.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/home.h"

int dg_client_find_home(char home[PATH_MAX], struct dg_error *error)
{
    const char *own = getenv("DESKGRID_HOME");
    const char *config = getenv("XDG_CONFIG_HOME");
    const char *user = getenv("HOME");

    if (own && *own) {
        if (snprintf(home, PATH_MAX, "%s", own) >= PATH_MAX)
            return dg_error_set(error, -EINVAL, "DESKGRID_HOME is too long");
        return 0;
    }
    if (config && *config == '/')
        return dg_path_join(home, config, "deskgrid", error);
    if (user && *user)
        return dg_path_join(home, user, ".config/deskgrid", error);
    return dg_error_set(error, -EINVAL, "there is no folder for deskgrid's key: set DESKGRID_HOME");
}

void dg_client_fail(struct dg_client *client, const struct dg_error *error)
{
    if (client->failure.code == 0)
        client->failure = *error;
    dg_loop_stop(&client->loop);
}

static void on_message(void *context, dg_peer from, struct dg_message *message,
                       const struct dg_letter *letter)
{
    struct dg_client *client = context;
    struct dg_error error;

    (void)from, (void)letter;
    client->has_heard = true;
    if (message->type != DG_MSG_ERROR) {
        client->hear(client->context, message);
        return;
    }
    dg_error_set(&error, message->error.bad_input ? -EINVAL : -EACCES, "%s", message->error.text);
    dg_client_fail(client, &error);
}

static void on_garbled(void *client, dg_peer from, const struct dg_error *cause,
                       const struct dg_letter *letter)
{
    struct dg_error error;

    (void)from, (void)letter;
    dg_error_set(&error, -EPROTO, "cannot understand the master: %s", cause->text);
    if (cause->code != -ENOMSG)
        dg_client_fail(client, &error);
}

static void on_gone(void *context, dg_peer peer, int code)
{
    struct dg_client *client = context;
    struct dg_error error;

    (void)peer;
    if (code == -EHOSTUNREACH && !client->has_heard)
        dg_error_unreachable(&error, client->card);
    else
        dg_error_set(&error, code, "the master at %s %s", dg_card_addresses(client->card),
                     dg_courier_explain(code));
    dg_client_fail(client, &error);
}

/* A master that is only slow, or far away, has at least shaken hands by now. */
static void check_contact(void *context)
{
    struct dg_client *client = context;
    struct dg_peer_stats stats;

    if (!client->has_heard &&
        (dg_office_peer_stats(client->courier.office, client->master, &stats) < 0 ||
         stats.link.received_packets == 0))
        on_gone(client, client->master, -EHOSTUNREACH);
}

static int find_master(struct dg_client *client, const char *home, struct dg_error *error)
{
    const int rc = dg_home_read_master(home, client->card, error);

    if (rc != -ENOENT)
        return rc;
    return dg_error_set(error, rc,
                        "%s is not logged in to a pool: use 'deskgrid login TOKEN', or set "
                        "DESKGRID_HOME to the master's DIR/admin",
                        home);
}

int dg_client_open(struct dg_client *client, const char *home, const char *card,
                   struct dg_error *error)
{
    static const struct dg_courier_handler handler = {on_message, on_garbled, on_gone};
    char key_file[PATH_MAX];
    int rc;

    *client = (struct dg_client){0};
    dg_loop_init(&client->loop);
    if (card)
        snprintf(client->card, sizeof client->card, "%s", card);
    if ((!card && (rc = find_master(client, home, error)) < 0) ||
        (home && (rc = dg_home_key_path(home, key_file, error)) < 0))
        return rc;

    const struct dg_office_options office = {
        .key_file = home ? key_file : NULL,
        .listen = dg_card_listen_address(client->card),
        .patience_ms = home ? DG_POOL_PATIENCE_MS : DG_PRIVATE_PATIENCE_MS,
    };
    rc = dg_courier_open(&client->courier, &client->loop, &office, &handler, client, error);
    if (rc < 0)
        return rc;
    if (home)
        dg_timer_start(&client->loop, &client->first_contact, DG_FIRST_CONTACT_MS * DG_MS,
                       check_contact, client);
    return dg_office_introduce(client->courier.office, client->card, &client->master, error);
}

void dg_client_close(struct dg_client *client)
{
    dg_courier_close(&client->courier);
    dg_loop_free(&client->loop);
}

void dg_client_send(void *context, const struct dg_message *message)
{
    struct dg_client *client = context;
    struct dg_error error;

    if (dg_courier_send(&client->courier, client->master, message) == 0)
        return;
    dg_error_set(&error, -EINVAL, "the request is over the limit of " DG_MESSAGE_LIMITS);
    dg_client_fail(client, &error);
}

int dg_client_converse(struct dg_client *client, const struct dg_message *request,
                       void (*hear)(void *context, struct dg_message *message), void *context,
                       struct dg_error *error)
{
    client->hear = hear;
    client->context = context;
    dg_client_send(client, request);

    const int rc = dg_loop_run(&client->loop);
    if (rc < 0) {
        errno = -rc;
        return dg_error_errno(error, "cannot wait for the master");
    }
    *error = client->failure;
    return client->failure.code;
}

struct question {
    struct dg_client client;
    struct dg_message *reply;
};

static void hear_reply(void *context, struct dg_message *message)
{
    struct question *question = context;

    if (message->type != DG_MSG_REPLY)
        return;
    *question->reply = *message;
    question->reply->arena = dg_arena_take(&message->arena);
    dg_loop_stop(&question->client.loop);
}

int dg_client_ask(const char *home, const char *card, const struct dg_message *request,
                  struct dg_message *reply, struct dg_error *error)
{
    struct question question = {.reply = reply};
    int rc = dg_client_open(&question.client, home, card, error);

    *reply = (struct dg_message){.reply = {0}};
    if (rc == 0)
        rc = dg_client_converse(&question.client, request, hear_reply, &question, error);
    dg_client_close(&question.client);
    return rc;
}
