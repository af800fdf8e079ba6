#include <errno.h>
#include <string.h>

#include "client/ask.h"
#include "commands/commands.h"
#include "commands/common.h"
#include "postoffice/card.h"
#include "protocol/token.h"

enum {
    OWN_ADDRESS_LIMIT = 64,
};

static bool is_own(const struct dg_address *address)
{
    struct dg_address own[OWN_ADDRESS_LIMIT];
    const size_t count = dg_address_list_own(&(struct dg_address){0}, own, DG_LENGTH(own));

    for (size_t i = 0; i < count; i++)
        if (memcmp(own[i].ip, address->ip, sizeof address->ip) == 0)
            return true;
    return dg_address_is_loopback(address);
}

/* NULL if the master is on this machine. One address that is also ours proves nothing: every
 * machine with containers has the same one on its bridge. */
static const struct dg_address *find_remote(const struct dg_card *card)
{
    for (size_t i = 0; i < card->count; i++)
        if (!is_own(&card->addresses[i]))
            return &card->addresses[i];
    return NULL;
}

static void suggest_tunnel(const struct dg_address *http, const struct dg_address *master)
{
    char target[DG_ADDRESS_TEXT_SIZE];
    char host[DG_ADDRESS_TEXT_SIZE];
    const bool is_bracketed = *dg_address_format(master, host) == '[';

    host[strcspn(host, is_bracketed ? "]" : ":")] = '\0';
    dg_log(
        "the master serves it only on its own machine, so open a tunnel first: ssh -N -L %u:%s %s",
        http->port, dg_address_format(http, target), host + is_bracketed);
}

static int print_link(const struct dg_client *client, const struct dg_reply *reply,
                      struct dg_error *error)
{
    char text[DG_ADDRESS_TEXT_SIZE];
    struct dg_buffer link = {0};
    struct dg_address http;
    struct dg_card card;
    int rc;

    if (!reply->http || !reply->token || reply->token[strspn(reply->token, "0123456789abcdef")])
        return dg_error_set(error, -EPROTO, "the master's reply has no login link");
    if ((rc = dg_address_parse(&http, reply->http, error)) < 0 ||
        (rc = dg_card_parse(&card, client->card, error)) < 0)
        return rc;

    const struct dg_address *remote = find_remote(&card);
    const bool needs_tunnel = remote && dg_address_is_loopback(&http);
    struct dg_address shown = http;

    if (needs_tunnel)
        suggest_tunnel(&http, remote);
    if (needs_tunnel || dg_address_is_any(&http))
        shown = remote && !needs_tunnel
                    ? *remote
                    : dg_address_from_ipv4((struct in_addr){htonl(INADDR_LOOPBACK)});
    shown.port = http.port;
    dg_log("open this link in a browser; it works once, within %d minutes",
           DG_LINK_LIFETIME_S / 60);
    dg_buffer_printf(&link, "http://%s/#login=%s\n", dg_address_format(&shown, text), reply->token);
    return dg_print(&link, error);
}

static int get_link(struct dg_client *client, void *context, struct dg_error *error)
{
    struct dg_message reply;
    int rc = dg_client_ask(client, &(struct dg_message){.type = DG_MSG_DASHBOARD}, &reply, error);

    (void)context;
    if (rc < 0)
        return rc;
    rc = print_link(client, &reply.reply, error);
    dg_arena_free(&reply.arena);
    return rc;
}

int dg_command_dashboard(char **words)
{
    const struct dg_usage usage = {
        "deskgrid dashboard", "",
        "Prints a link that logs a browser in to the pool's dashboard, where you see the slaves,\n"
        "the network and your jobs. The link works once. If the master is on another machine,\n"
        "this also says how to reach it through ssh.",
        .operands = 0};
    const int status = dg_options_parse(&usage, words);

    return status == DG_OPTIONS_GO_ON ? dg_perform(get_link, NULL) : status;
}
