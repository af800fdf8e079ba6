#include "slave/bond.h"

#include <errno.h>

#include "base/log.h"
#include "protocol/home.h"

int dg_bond_open(struct dg_bond *bond, const char *state, const struct dg_token *token,
                 struct dg_error *error)
{
    const int rc = state ? dg_home_read_master(state, bond->kept, error) : -ENOENT;

    bond->state = state;
    bond->is_member = rc == 0 && (!token || dg_card_has_key(bond->kept, token->card));
    if (!token && rc == -ENOENT)
        return dg_error_set(error, -EINVAL,
                            "this slave has not joined a pool yet: add --join TOKEN, with a token "
                            "from 'deskgrid invite slave'");
    if (!token && rc < 0)
        return rc;

    /* A token in a config file may be older than the addresses that have been found since. */
    const bool keeps_addresses =
        !token || (bond->is_member && !dg_card_listen_address(token->card));
    memcpy(bond->card, keeps_addresses ? bond->kept : token->card, DG_CARD_SIZE);
    if (token && keeps_addresses)
        dg_card_add_addresses(bond->card, dg_card_addresses(token->card));
    return 0;
}

int dg_bond_dial(struct dg_bond *bond, struct dg_courier *courier, const char *listen,
                 dg_peer *master, struct dg_error *error)
{
    if (bond->state)
        dg_search_start(&bond->search, courier, bond->card, listen);
    return dg_office_introduce(courier->office, bond->card, master, error);
}

int dg_bond_confirm(struct dg_bond *bond, struct dg_error *error)
{
    const bool was_member = bond->is_member;
    struct dg_error problem;

    bond->is_member = true;
    if (dg_search_succeed(&bond->search))
        dg_log("the master has a new address, and has proved itself there");
    if (!bond->state || strcmp(bond->card, bond->kept) == 0)
        return 0;
    if (dg_home_write_master(bond->state, bond->card, &problem) == 0)
        memcpy(bond->kept, bond->card, DG_CARD_SIZE);
    else if (was_member)
        dg_log("the master's addresses are not remembered: %s", problem.text);
    else
        return dg_error_set(error, problem.code, "%s", problem.text);
    return 0;
}

void dg_bond_close(struct dg_bond *bond)
{
    dg_search_abandon(&bond->search);
}
