/* A master: it lets members in, and runs their jobs on its slaves. */
#ifndef DESKGRID_MASTER_MASTER_H
#define DESKGRID_MASTER_MASTER_H

#include "base/loop.h"
#include "protocol/token.h"
#include "scheduler/policy.h"

struct dg_master;

struct dg_master_options {
    /* NULL for a private master, which writes no file and logs nothing. */
    const char *state;
    /* "ADDRESS:PORT". NULL, or a port of 0, takes what the last start had, if there was one. */
    const char *listen;
    /* Further addresses for its tokens: "HOST[:PORT]", with commas between them; or NULL. */
    const char *advertise;
    unsigned cache_mib;
    enum dg_policy matchmaking;
    /* For a private master: its slaves are on other hosts, so they may fall silent or need a relay.
     */
    bool spans_hosts;
};

int dg_master_open(struct dg_master **out, struct dg_loop *loop,
                   const struct dg_master_options *options, struct dg_error *error);

/* A master that cannot go on stops the loop. Then this says why. */
int dg_master_check(const struct dg_master *master, struct dg_error *error);

/* Accepts NULL. */
void dg_master_close(struct dg_master *master);

/* With the addresses that the machine has now, after those that are advertised. */
void dg_master_card(const struct dg_master *master, char card[DG_CARD_SIZE]);

/* Makes a token. Only a user has a name. */
int dg_master_invite(struct dg_master *master, enum dg_role role, const char *name,
                     struct dg_token *token, struct dg_error *error);

/* Makes the owner of that key, or card, the admin. */
int dg_master_appoint_admin(struct dg_master *master, const char *card, struct dg_error *error);

#endif
