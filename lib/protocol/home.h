/* What a member keeps in its folder: its key pair, and the card of its master. */
#ifndef DESKGRID_PROTOCOL_HOME_H
#define DESKGRID_PROTOCOL_HOME_H

#include <deskgrid/postoffice.h>

#include "base/tree.h"

enum {
    DG_MASTER_PORT = 7411,
    /* With the office's keep-alive, silence shows within a quarter more than this. */
    DG_POOL_PATIENCE_MS = 10000,
    /* The parts of a private pool are one process, which can only fall silent as a whole: under
     * Ctrl-Z, say. */
    DG_PRIVATE_PATIENCE_MS = 24 * 24 * 3600 * 1000,
    /* How long someone at a terminal is left waiting for a master that may not be there. */
    DG_FIRST_CONTACT_MS = 5000,
};

/* Says that the master with that card does not answer, and returns -EHOSTUNREACH. */
int dg_error_unreachable(struct dg_error *error, const char *card);

/* The master's <error>, or else why its message could not be read. Where the cause is that the two
 * are of different releases, these say which side to upgrade. */
int dg_error_refused(struct dg_error *error, const char *card, const char *text, bool is_bad_input);
int dg_error_garbled(struct dg_error *error, const char *card, const struct dg_error *cause);

int dg_home_key_path(const char *folder, char path[PATH_MAX], struct dg_error *error);

/* -ENOENT if the member has not joined a master. */
int dg_home_read_master(const char *folder, char card[DG_CARD_SIZE], struct dg_error *error);
int dg_home_write_master(const char *folder, const char *card, struct dg_error *error);

/* The part of a card after its key. */
const char *dg_card_addresses(const char *card);

/* Whether the card starts with the key, which may itself be a card. */
bool dg_card_has_key(const char *card, const char *key);

/* Puts addresses, with commas between them, before the card's own. Host names go first of all, and
 * what a card has no room for is dropped from the end. */
void dg_card_add_addresses(char card[DG_CARD_SIZE], const char *addresses);

/* Where to listen so as to reach the card's owner: on loopback if it is only there, so that a pool
 * on one machine shows nothing to the network, and otherwise NULL, for all addresses. */
const char *dg_card_listen_address(const char *card);

#endif
