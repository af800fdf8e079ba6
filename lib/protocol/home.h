/* What a member keeps in its folder: its key pair, and the card of its master. */
#ifndef DESKGRID_PROTOCOL_HOME_H
#define DESKGRID_PROTOCOL_HOME_H

#include <deskgrid/postoffice.h>

#include "base/tree.h"

int dg_home_key_path(const char *folder, char path[PATH_MAX], struct dg_error *error);

/* -ENOENT if the member has not joined a master. */
int dg_home_read_master(const char *folder, char card[DG_CARD_SIZE], struct dg_error *error);
int dg_home_write_master(const char *folder, const char *card, struct dg_error *error);

/* The part of a card after its key. */
const char *dg_card_addresses(const char *card);

/* Whether the card starts with the key, which may itself be a card. */
bool dg_card_has_key(const char *card, const char *key);

/* Where to listen so as to reach the card's owner: on loopback if it is only there, so that a pool
 * on one machine shows nothing to the network, and otherwise NULL, for all addresses. */
const char *dg_card_listen_address(const char *card);

#endif
