#include "minimpiexec/delegation.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/signals.h"
#include "base/text.h"
#include "minimpiexec/envoy.h"
#include "minimpiexec/ssh.h"
#include "protocol/rules.h"

#define EXIT_WAIT_NS (2 * DG_SECOND)
#define LINE_LIMIT (4 * DG_KIB)

enum {
    NOTICE_S = 5, /* after which the user is told who is being waited for */
    STATUS_NOT_FOUND = 127,
};

enum stage {
    CALLED,
    GREETED,
    READY,
};

/* The ssh connection to one envoy. */
struct contact {
    struct dg_delegation *delegation;
    const struct dg_host *host;
    pid_t pid; /* 0 once it is reaped */
    int fd;
    enum stage stage;
    struct dg_watch watch;
    struct dg_buffer heard;
    char own_name[DG_NAME_LIMIT + 1], slave_name[DG_NAME_LIMIT + 1];
};

struct dg_delegation {
    struct dg_delegation_options options;
    struct dg_loop *loop;
    struct dg_client *client; /* NULL while they are gathered */
    struct dg_timer second;
    unsigned waited_s; /* counted in ticks, so that time spent suspended does not count */
    struct dg_error failure;
    size_t count, greetings;
    struct contact contacts[];
};

/* Only the first failure is told. */
static void fail(struct contact *contact, const char *cause)
{
    struct dg_delegation *delegation = contact->delegation;

    if (delegation->failure.code < 0)
        return;
    dg_error_set(&delegation->failure, -EHOSTUNREACH, "host %s: %s", contact->host->name, cause);
    if (delegation->client)
        dg_client_fail(delegation->client, &delegation->failure);
    else
        dg_loop_stop(delegation->loop);
}

static void on_hello(struct contact *contact, const char *text)
{
    struct dg_delegation *delegation = contact->delegation;
    const size_t version_size = strcspn(text, " ");

    if (version_size != strlen(DG_VERSION) || strncmp(text, DG_VERSION, version_size) != 0) {
        fail(contact, "it has another version of minimpiexec: install " DG_VERSION " there too");
        return;
    }
    snprintf(contact->own_name, sizeof contact->own_name, "%s",
             text + version_size + (text[version_size] == ' '));
    contact->stage = GREETED;
    if (++delegation->greetings == delegation->count)
        dg_loop_stop(delegation->loop);
}

/* What follows the prefix; NULL if the text does not start with it. */
static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static void on_text(struct contact *contact, const char *text)
{
    const char *rest;

    if ((rest = after(text, DG_ENVOY_MARK "hello ")) && contact->stage == CALLED)
        on_hello(contact, rest);
    else if ((rest = after(text, DG_ENVOY_MARK "error ")))
        fail(contact, rest);
    else if (after(text, DG_ENVOY_MARK "ready"))
        contact->stage = READY;
}

static void on_hang_up(struct contact *contact)
{
    const int status = dg_ssh_finish(contact->pid, dg_now_ns() + EXIT_WAIT_NS);
    const int number = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
    const char *advice =
        number == STATUS_NOT_FOUND
            ? "the ssh command must exist here, and minimpiexec at the same path there"
            : "check that you can log in there with ssh";
    char cause[200];

    contact->pid = 0;
    dg_watch_stop(&contact->watch);
    snprintf(cause, sizeof cause, "the connection ended with %s %d%s%s",
             WIFEXITED(status) ? "status" : "signal", number, contact->stage == CALLED ? ": " : "",
             contact->stage == CALLED ? advice : "");
    fail(contact, cause);
}

static void on_readable(void *context)
{
    struct contact *contact = context;
    struct dg_buffer *heard = &contact->heard;
    char *room = dg_buffer_reserve(heard, LINE_LIMIT);
    const ssize_t size = room ? read(contact->fd, room, LINE_LIMIT) : -1;

    if (size <= 0) {
        on_hang_up(contact);
        return;
    }
    dg_buffer_commit(heard, (size_t)size);
    for (char *end; (end = memchr(heard->data, '\n', heard->size));) {
        *end = '\0';
        heard->data[strcspn(heard->data, "\r")] = '\0';
        on_text(contact, heard->data);
        dg_buffer_consume(heard, (size_t)(end + 1 - heard->data));
    }
    if (heard->size > LINE_LIMIT) /* no envoy's */
        dg_buffer_consume(heard, heard->size);
}

static void on_second(void *context)
{
    struct dg_delegation *delegation = context;
    const enum stage awaited = delegation->client ? READY : GREETED;
    struct contact *late = delegation->contacts;
    char cause[100];

    while (late < delegation->contacts + delegation->count && late->stage >= awaited)
        late++;
    if (late == delegation->contacts + delegation->count)
        return;
    if (++delegation->waited_s >= delegation->options.timeout_s) {
        snprintf(cause, sizeof cause, "it has not started in %u s (--ssh-timeout allows more)",
                 delegation->waited_s);
        fail(late, cause);
        return;
    }
    if (delegation->waited_s == NOTICE_S)
        dg_log("still waiting for host %s", late->host->name);
    dg_timer_start(delegation->loop, &delegation->second, DG_SECOND, on_second, delegation);
}

static void listen_on(struct dg_delegation *delegation, struct dg_loop *loop)
{
    delegation->loop = loop;
    delegation->waited_s = 0;
    for (struct contact *contact = delegation->contacts;
         contact < delegation->contacts + delegation->count; contact++)
        dg_watch_start(loop, &contact->watch, contact->fd, on_readable, contact);
    dg_timer_start(loop, &delegation->second, DG_SECOND, on_second, delegation);
}

static void stop_listening(struct dg_delegation *delegation)
{
    for (size_t i = 0; i < delegation->count; i++)
        dg_watch_stop(&delegation->contacts[i].watch);
    dg_timer_stop(&delegation->second);
}

int dg_delegation_open(struct dg_delegation **out, const struct dg_delegation_options *options,
                       struct dg_error *error)
{
    const struct dg_mapping *mapping = options->mapping;
    struct dg_delegation *delegation =
        calloc(1, sizeof *delegation + mapping->host_count * sizeof *delegation->contacts);

    *out = delegation;
    if (!delegation)
        return dg_error_no_memory(error);
    delegation->options = *options;
    for (; delegation->count < mapping->host_count; delegation->count++) {
        struct contact *contact = &delegation->contacts[delegation->count];

        *contact =
            (struct contact){.delegation = delegation, .host = &mapping->hosts[delegation->count]};

        const int rc =
            dg_ssh_start(options->ssh, contact->host->name, &contact->pid, &contact->fd, error);
        if (rc < 0)
            return dg_error_wrap(error, rc, "host %s", contact->host->name);
    }
    return 0;
}

int dg_delegation_gather(struct dg_delegation *delegation, int signal_fd, struct dg_error *error)
{
    struct dg_loop loop;

    dg_loop_init(&loop);
    listen_on(delegation, &loop);

    const int rc = dg_loop_run_until(&loop, signal_fd, error);
    stop_listening(delegation);
    delegation->loop = NULL;
    dg_loop_free(&loop);
    if (delegation->failure.code < 0) {
        *error = delegation->failure;
        return error->code;
    }
    return rc == 0 && delegation->greetings < delegation->count ? -EINTR : rc;
}

static bool own_names_will_do(const struct dg_delegation *delegation)
{
    for (size_t i = 0; i < delegation->count; i++) {
        if (dg_check_name(delegation->contacts[i].own_name, NULL) < 0)
            return false;
        for (size_t other = 0; other < i; other++)
            if (strcmp(delegation->contacts[i].own_name, delegation->contacts[other].own_name) == 0)
                return false;
    }
    return true;
}

/* As under mpiexec, hosts go by what they call themselves; but slaves' names must differ. */
static void name_slaves(struct dg_delegation *delegation)
{
    const bool by_own_names = own_names_will_do(delegation);

    for (size_t i = 0; i < delegation->count; i++) {
        struct contact *contact = &delegation->contacts[i];
        const char *name = by_own_names ? contact->own_name : contact->host->name;

        if (strlen(name) > DG_NAME_LIMIT)
            snprintf(contact->slave_name, sizeof contact->slave_name, "%.50s~%u", name,
                     (unsigned)i);
        else
            memcpy(contact->slave_name, name, strlen(name) + 1);
    }
}

static int send_orders(const struct contact *contact, const struct dg_token *token,
                       struct dg_error *error)
{
    char token_text[DG_TOKEN_TEXT_SIZE];
    char slots[16];
    const char *const orders[DG_ENVOY_ORDER_COUNT] = {
        [DG_ENVOY_TOKEN] = token_text,
        [DG_ENVOY_NAME] = contact->slave_name,
        [DG_ENVOY_SLOTS] = slots,
        [DG_ENVOY_FOLDER] = contact->delegation->options.folder,
        [DG_ENVOY_SEARCH_PATH] = contact->delegation->options.search_path,
    };
    struct dg_buffer bytes = {0};

    dg_token_format(token, token_text);
    snprintf(slots, sizeof slots, "%u", contact->host->ranks);
    for (size_t i = 0; i < DG_ENVOY_ORDER_COUNT; i++)
        dg_buffer_append(&bytes, orders[i], strlen(orders[i]) + 1);

    const int rc = bytes.failed ? dg_error_no_memory(error) : 0;
    if (rc == 0) /* a broken connection shows, with its cause, when it is read */
        dg_write_all(contact->fd, bytes.data, bytes.size);
    dg_buffer_free(&bytes);
    return rc;
}

int dg_delegation_enlist(struct dg_delegation *delegation, struct dg_master *master,
                         struct dg_error *error)
{
    struct dg_token token;
    int rc = 0;

    name_slaves(delegation);
    for (size_t i = 0; i < delegation->count && rc == 0; i++)
        if ((rc = dg_master_invite(master, DG_ROLE_SLAVE, NULL, &token, error)) == 0)
            rc = send_orders(&delegation->contacts[i], &token, error);
    return rc;
}

const char *dg_delegation_name(const struct dg_delegation *delegation, unsigned host)
{
    return delegation->contacts[host].slave_name;
}

void dg_delegation_watch(struct dg_delegation *delegation, struct dg_client *client)
{
    delegation->client = client;
    listen_on(delegation, &client->loop);
}

void dg_delegation_close(struct dg_delegation *delegation)
{
    if (!delegation)
        return;

    const uint64_t deadline = dg_now_ns() + EXIT_WAIT_NS;
    struct contact *const end = delegation->contacts + delegation->count;

    stop_listening(delegation);
    for (struct contact *contact = delegation->contacts; contact < end; contact++) {
        shutdown(contact->fd, SHUT_WR);
        if (contact->pid > 0 && contact->stage == CALLED)
            kill(contact->pid, SIGTERM);
    }
    for (struct contact *contact = delegation->contacts; contact < end; contact++) {
        if (contact->pid > 0)
            dg_ssh_finish(contact->pid, deadline);
        close(contact->fd);
        dg_buffer_free(&contact->heard);
    }
    free(delegation);
}
