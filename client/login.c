/* Joining a pool as a user. */
#include <errno.h>

#include "client/ask.h"
#include "protocol/cards.h"
#include "protocol/home.h"
#include "protocol/token.h"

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
