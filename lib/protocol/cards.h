/* Reading and editing a card as text, without resolving the names in it. */
#ifndef DESKGRID_PROTOCOL_CARDS_H
#define DESKGRID_PROTOCOL_CARDS_H

#include <deskgrid/postoffice.h>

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
