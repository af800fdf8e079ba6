#include "slave/known_master.h"

#include <errno.h>

#include "base/log.h"
#include "protocol/cards.h"
#include "protocol/home.h"

int dg_known_master_open(struct dg_known_master *known, const char *state,
                         const struct dg_token *token, struct dg_error *error)
{
    const int rc = state ? dg_home_read_master(state, known->kept, error) : -ENOENT;

    known->state = state;
    known->is_member = rc == 0 && (!token || dg_card_has_key(known->kept, token->card));
    if (!token && rc == -ENOENT)
        return dg_error_set(error, -EINVAL,
                            "this slave has not joined a pool yet: add --join TOKEN, with a token "
                            "from 'deskgrid invite slave'");
    if (!token && rc < 0)
        return rc;

    /* A token in a config file may be older than the addresses that have been found since. */
    const bool keeps_addresses =
        !token || (known->is_member && !dg_card_listen_address(token->card));
    memcpy(known->card, keeps_addresses ? known->kept : token->card, DG_CARD_SIZE);
    if (token && keeps_addresses)
        dg_card_add_addresses(known->card, dg_card_addresses(token->card));
    return 0;
}

int dg_known_master_dial(struct dg_known_master *known, struct dg_courier *courier,
                         const char *listen, dg_peer *master, struct dg_error *error)
{
    if (known->state)
        dg_search_start(&known->search, courier, known->card, listen);
    return dg_office_introduce(courier->office, known->card, master, error);
}

int dg_known_master_confirm(struct dg_known_master *known, struct dg_error *error)
{
    const bool was_member = known->is_member;
    struct dg_error problem;

    known->is_member = true;
    if (dg_search_succeed(&known->search))
        dg_log("the master has a new address, and has proved itself there");
    if (!known->state || strcmp(known->card, known->kept) == 0)
        return 0;
    if (dg_home_write_master(known->state, known->card, &problem) == 0)
        memcpy(known->kept, known->card, DG_CARD_SIZE);
    else if (was_member)
        dg_log("the master's addresses are not remembered: %s", problem.text);
    else
        return dg_error_set(error, problem.code, "%s", problem.text);
    return 0;
}

void dg_known_master_close(struct dg_known_master *known)
{
    dg_search_abandon(&known->search);
}
