#include "client/client.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/places.h"
#include "base/text.h"
#include "base/units.h"
#include "client/local_login.h"
#include "protocol/cards.h"
#include "protocol/home.h"
#include "protocol/reach.h"

#define CONTACT_CHECK_NS (250 * DG_MS)

void dg_client_on_notice(struct dg_client *client, void (*notice)(void *context, const char *text),
                         void *context)
{
    client->notice = notice;
    client->notice_context = context;
}

void dg_client_notice(const struct dg_client *client, const char *format, ...)
{
    char text[2 * sizeof client->failure.text];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dg_text_make_printable(text); /* it may hold the name of a file that a task has made */
    if (client->notice)
        client->notice(client->notice_context, text);
}

void dg_client_fail(struct dg_client *client, const struct dg_error *error)
{
    if (client->failure.code == 0)
        client->failure = *error;
    dg_loop_stop(&client->loop);
}

static void trace(const struct dg_client *client, const char *xml, size_t size)
{
    if (client->trace_fd > 0)
        dg_write_all(client->trace_fd, xml, strnlen(xml, size));
}

void dg_client_send(void *context, const struct dg_message *message)
{
    struct dg_client *client = context;
    struct dg_buffer bytes = {0};
    struct dg_error error;

    if (client->trace_fd > 0 && dg_message_encode(message, &bytes) == 0)
        trace(client, bytes.data, bytes.size);
    dg_buffer_free(&bytes);
    if (dg_courier_send(&client->courier, client->master, message) == 0)
        return;
    dg_error_set(&error, -EINVAL, "the request is over the limit of " DG_MESSAGE_LIMITS);
    dg_client_fail(client, &error);
}

/* A home that cannot be written only has the next command search again. */
static void on_contact(struct dg_client *client)
{
    char known[DG_CARD_SIZE];

    client->has_met = true;
    dg_timer_stop(&client->contact_check);
    if (dg_search_succeed(&client->search) && dg_home_read_master(client->home, known, NULL) == 0 &&
        dg_card_has_key(known, client->card))
        dg_home_write_master(client->home, client->card, NULL);
}

static void on_refusal(struct dg_client *client, const struct dg_refusal *refusal)
{
    struct dg_error error;

    dg_error_refused(&error, client->card, refusal->text, refusal->bad_input);
    dg_client_fail(client, &error);
}

static void on_message(void *context, dg_peer from, struct dg_message *message,
                       const struct dg_letter *letter)
{
    struct dg_client *client = context;

    (void)from;
    trace(client, dg_letter_data(letter), dg_letter_size(letter));
    on_contact(client);
    if (message->type == DG_MSG_ERROR)
        on_refusal(client, &message->error);
    else
        client->conversation->hear(client->conversation->context, message);
}

static void on_garbled(void *context, dg_peer from, const struct dg_error *cause,
                       const struct dg_letter *letter)
{
    struct dg_client *client = context;
    struct dg_error error;

    (void)from, (void)letter;
    dg_error_garbled(&error, client->card, cause);
    if (cause->code != -ENOMSG)
        dg_client_fail(client, &error);
}

/* A master that is only slow, or far away, has at least shaken hands. */
static bool is_connected(const struct dg_client *client)
{
    struct dg_peer_stats stats;

    return dg_office_peer_stats(client->courier.office, client->master, &stats) == 0 &&
           stats.link.received_packets > 0;
}

static void look_for_master(void *context)
{
    struct dg_client *client = context;
    struct dg_error error;

    if (is_connected(client)) {
        on_contact(client);
        return;
    }
    if (dg_now_ns() < client->give_up_ns) {
        dg_timer_start(&client->loop, &client->contact_check, CONTACT_CHECK_NS, look_for_master,
                       client);
        return;
    }
    if (client->has_met)
        dg_error_set(&error, -EHOSTUNREACH, "the master at %s has gone, and was not back after %s",
                     dg_card_addresses(client->card),
                     dg_duration_text(client->conversation->outage_ns / DG_MS).text);
    else if (!dg_client_is_private(client) && dg_local_login_is_down(client->home, client->card))
        dg_error_set(&error, -EHOSTUNREACH,
                     "cannot reach the master at %s: the pool is down until the next 'deskgrid up'",
                     dg_card_addresses(client->card));
    else
        dg_error_unreachable(&error, client->card);
    dg_client_fail(client, &error);
}

static void await_contact(struct dg_client *client, uint64_t patience_ns)
{
    client->give_up_ns = dg_now_ns() + patience_ns;
    if (!dg_client_is_private(client))
        dg_search_start(&client->search, &client->courier, client->card, NULL);
    dg_timer_start(&client->loop, &client->contact_check, CONTACT_CHECK_NS, look_for_master,
                   client);
}

static void hang_up(struct dg_client *client)
{
    dg_courier_forget(&client->courier, client->master);
    client->master = DG_ANYONE;
}

static void begin(struct dg_client *client)
{
    const struct dg_conversation *conversation = client->conversation;
    struct dg_error error;

    if (client->master == DG_ANYONE &&
        dg_office_introduce(client->courier.office, client->card, &client->master, &error) < 0) {
        dg_client_fail(client, &error);
        return;
    }
    if (conversation->request)
        dg_client_send(client, conversation->request);
    if (conversation->begin)
        conversation->begin(conversation->context);
}

static void on_gone(void *context, dg_peer peer, int code)
{
    struct dg_client *client = context;
    const uint64_t outage_ns = client->conversation->outage_ns;
    const bool may_pass = code == -ESHUTDOWN || code == -ECONNRESET || code == -EHOSTUNREACH;
    const bool is_news = !client->has_met || !dg_timer_is_started(&client->contact_check);
    struct dg_error error;

    (void)peer;
    if (code == -EHOSTUNREACH && !client->has_met) {
        dg_error_unreachable(&error, client->card);
        dg_client_fail(client, &error);
        return;
    }
    dg_error_set(&error, code, "the master at %s %s", dg_card_addresses(client->card),
                 dg_courier_explain(code));
    if (!may_pass || outage_ns == 0) {
        dg_client_fail(client, &error);
        return;
    }
    if (is_news)
        await_contact(client, outage_ns);
    if (is_news && code != -ECONNRESET && outage_ns >= DG_SHORT_OUTAGE_NS)
        dg_client_notice(client, "%s; trying again for %s", error.text,
                         dg_duration_text(outage_ns / DG_MS).text);
    client->has_met = true;
    hang_up(client); /* what was sent since the end would be answered twice */
    begin(client);
}

static int find_master(struct dg_client *client, struct dg_error *error)
{
    const int rc = dg_home_read_master(client->home, client->card, error);

    if (rc != -ENOENT)
        return rc;
    return dg_error_set(error, rc,
                        "%s is not logged in to a pool: start one with 'deskgrid up', use "
                        "'deskgrid login TOKEN', or set DESKGRID_HOME to the master's DIR/admin",
                        client->home);
}

static int open_trace(struct dg_client *client, struct dg_error *error)
{
    const char *path = getenv("DESKGRID_TRACE");

    if (!path || !*path || client->trace_fd > 0)
        return 0;
    client->trace_fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return client->trace_fd < 0 ? dg_error_errno(error, "cannot write DESKGRID_TRACE, %s", path)
                                : 0;
}

int dg_client_dial(struct dg_client *client, const char *card, struct dg_error *error)
{
    static const struct dg_courier_handler handler = {on_message, on_garbled, on_gone};
    const bool has_home = !dg_client_is_private(client);
    char key_file[PATH_MAX];
    int rc;

    dg_courier_close(&client->courier);
    client->master = DG_ANYONE;
    client->has_met = false;
    if (card)
        snprintf(client->card, sizeof client->card, "%s", card);
    if ((!card && (rc = find_master(client, error)) < 0) ||
        (has_home && (rc = dg_home_key_path(client->home, key_file, error)) < 0) ||
        (rc = open_trace(client, error)) < 0)
        return rc;

    const struct dg_office_options office = {
        .key_file = has_home ? key_file : NULL,
        .listen = dg_card_listen_address(client->card),
        .patience_ms = has_home ? DG_POOL_PATIENCE_MS : DG_PRIVATE_PATIENCE_MS,
    };
    return dg_courier_open(&client->courier, &client->loop, &office, &handler, client, error);
}

int dg_client_converse(struct dg_client *client, const struct dg_conversation *conversation,
                       struct dg_error *error)
{
    int rc = client->courier.office ? 0 : dg_client_dial(client, NULL, error);

    if (rc < 0)
        return rc;
    client->conversation = conversation;
    if (!dg_client_is_private(client) && !client->has_met)
        await_contact(client, DG_FIRST_CONTACT_MS * DG_MS);
    begin(client);
    rc = dg_loop_run(&client->loop);
    dg_timer_stop(&client->contact_check);
    dg_search_abandon(&client->search);
    client->conversation = NULL;
    if (rc == 0 && client->failure.code == 0)
        return 0;
    hang_up(client);
    errno = -rc;
    if (rc < 0)
        rc = dg_error_errno(error, "cannot wait for the master");
    else
        rc = dg_error_set(error, client->failure.code, "%s", client->failure.text);
    client->failure.code = 0;
    return rc;
}

/* $DESKGRID_HOME, else deskgrid/ in the XDG config folder. */
static int set_home(struct dg_client *client, const char *home, struct dg_error *error)
{
    const char *own = home ? home : getenv("DESKGRID_HOME");

    if (own && *own) {
        if (snprintf(client->home, PATH_MAX, "%s", own) >= PATH_MAX)
            return dg_error_set(error, -EINVAL, "the path of deskgrid's home is too long");
        return 0;
    }
    if (dg_config_folder(client->home, NULL) == 0)
        return 0;
    return dg_error_set(error, -EINVAL, "there is no folder for deskgrid's key: set DESKGRID_HOME");
}

int dg_client_open(struct dg_client *client, const char *home, const char *card,
                   struct dg_error *error)
{
    *client = (struct dg_client){0};
    dg_loop_init(&client->loop);

    const int rc = home ? set_home(client, home, error) : 0;
    return rc < 0 ? rc : dg_client_dial(client, card, error);
}

void dg_client_close(struct dg_client *client)
{
    dg_courier_close(&client->courier);
    dg_loop_free(&client->loop);
    if (client->trace_fd > 0)
        close(client->trace_fd);
}

int dg_client_new(struct dg_client **out, const char *home, struct dg_error *error)
{
    struct dg_client *client = calloc(1, sizeof *client);

    if (!client)
        return dg_error_no_memory(error);
    dg_loop_init(&client->loop);

    const int rc = set_home(client, home, error);
    if (rc < 0)
        dg_client_free(client);
    else
        *out = client;
    return rc;
}

void dg_client_free(struct dg_client *client)
{
    if (client)
        dg_client_close(client);
    free(client);
}
