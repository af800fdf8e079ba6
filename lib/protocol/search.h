/* Looking on the LAN for a master that does not answer at its known addresses. A search lives
 * inside its owner and starts zeroed. */
#ifndef DESKGRID_PROTOCOL_SEARCH_H
#define DESKGRID_PROTOCOL_SEARCH_H

#include "protocol/courier.h"
#include "protocol/hail.h"
#include "protocol/lan.h"

enum {
    DG_HINT_LIMIT = 4,
};

struct dg_search {
    struct dg_courier *courier;
    char *card;               /* the owner's, which gains the hints */
    char known[DG_CARD_SIZE]; /* as it was before */
    struct dg_address own, hints[DG_HINT_LIMIT];
    size_t hint_count; /* so far; only the latest are kept */
    uint8_t key[DG_KEY_SIZE], hail[DG_HAIL_SIZE];
    uint64_t interval_ns;
    struct dg_timer timer;
    struct dg_lan_receiver receiver;
};

/* Gives the known addresses a head start, and then hails at ever longer intervals. Whoever answers
 * is added to `card`, and dialled. `listen` is the office's, and may be NULL. Does nothing if the
 * search runs already, or unless dg_hail_is_allowed. */
void dg_search_start(struct dg_search *search, struct dg_courier *courier, char card[DG_CARD_SIZE],
                     const char *listen);

/* Once the handshake has proved the master. Returns whether the card has gained an address. */
bool dg_search_succeed(struct dg_search *search);

/* Also takes the hints out of the card again. */
void dg_search_abandon(struct dg_search *search);

#endif
