/* Which master a slave belongs to, and where that is now. Start from {0}. */
#ifndef DESKGRID_SLAVE_KNOWN_MASTER_H
#define DESKGRID_SLAVE_KNOWN_MASTER_H

#include "protocol/search.h"
#include "protocol/token.h"

struct dg_known_master {
    const char *state; /* NULL for a private slave */
    bool is_member;    /* the master has known this key */
    char card[DG_CARD_SIZE], kept[DG_CARD_SIZE];
    struct dg_search search;
};

/* By the state folder and the token, of which either may be NULL. */
int dg_known_master_open(struct dg_known_master *known, const char *state,
                         const struct dg_token *token, struct dg_error *error);

/* Makes the master a peer and, unless it soon answers, looks for it on the LAN. */
int dg_known_master_dial(struct dg_known_master *known, struct dg_courier *courier,
                         const char *listen, dg_peer *master, struct dg_error *error);

/* The master has let it in: remembers where that was. */
int dg_known_master_confirm(struct dg_known_master *known, struct dg_error *error);

void dg_known_master_close(struct dg_known_master *known);

#endif
